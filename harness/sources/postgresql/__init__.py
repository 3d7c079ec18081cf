"""Reads a PostgreSQL server: its address, one read-only session, and its tables."""
