"""The typed, versioned records of what was run and what came of it, and their migrations."""
