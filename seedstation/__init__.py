"""SeedStation: from FTIR scans or photos of seeds to quality certificates."""

from pathlib import Path

__version__ = "0.1.0"
SOFTWARE = f"SeedStation {__version__}"  # as records and documents name it

RESOURCES = Path(__file__).parent / "resources"
