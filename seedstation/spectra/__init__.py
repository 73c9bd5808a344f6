"""The spectrum, its preprocessing, quality checks and peaks."""
