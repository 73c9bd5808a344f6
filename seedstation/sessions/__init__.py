"""Lots, results and their records. The only code that opens a session."""

SUFFIX = ".seedsession"  # our own, so that a double click takes no other program's HDF5 files
