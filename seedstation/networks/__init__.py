"""Torch modules only: no training, no files."""
