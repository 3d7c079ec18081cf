"""A fitted model: its file, its equation, its explanation and its validation."""
