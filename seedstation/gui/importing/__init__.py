"""The Import panel: taking scans and photos into a lot."""
