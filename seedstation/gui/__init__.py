"""The window. The only code that imports Qt."""
