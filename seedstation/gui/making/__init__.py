"""The method developer's path: references, their health, training, validation, and comparing models."""
