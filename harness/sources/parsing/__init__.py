"""Tables, cells and dates as people write them."""
