"""Backing the station up, and restoring it."""
