"""SeedStation: from FTIR scans or photos of seeds to quality certificates."""

from pathlib import Path

__version__ = "0.2.0"
SOFTWARE = f"SeedStation {__version__}"  # as records and documents name it


# The wheel carries resources/ and docs/ inside the package; a clone has them at its top.
_PACKAGE = Path(__file__).parent
_TOP = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent
RESOURCES = _TOP / "resources"
DOCS = _TOP / "docs"
