"""Making the project's own network again. Nothing here is installed."""
