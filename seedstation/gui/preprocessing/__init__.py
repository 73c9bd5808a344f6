"""The Preprocessing panel."""
