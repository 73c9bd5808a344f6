"""Decoding, checking and augmenting photos."""
