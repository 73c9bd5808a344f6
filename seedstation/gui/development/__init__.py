"""The method developer's pages, from references to a saved method."""
