"""From files and queries to two relations, patients and events."""
