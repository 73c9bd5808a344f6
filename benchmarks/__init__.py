"""Measurements of speed, memory and accuracy. None of this ships."""
