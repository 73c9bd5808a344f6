"""The technician's pages: starting a lot, and its four panels."""
