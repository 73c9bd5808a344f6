"""Lots, results and their records. The only code that opens a session."""
