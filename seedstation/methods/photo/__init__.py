"""Methods for photos."""
