"""Training, validating, storing and running methods."""
