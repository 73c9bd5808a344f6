"""The simulated example, taken through the real pipeline."""
