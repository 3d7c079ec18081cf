"""The types that every layer and plugin shares. No I/O."""
