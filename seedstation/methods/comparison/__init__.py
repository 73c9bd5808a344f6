"""Measuring models side by side, on the same splits of the same references."""
