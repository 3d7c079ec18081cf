"""Code systems: spelling, lists, roll-ups and names."""
