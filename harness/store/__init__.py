"""The one way to write: whole files or nothing, private files, owned folders, and scratch space."""
