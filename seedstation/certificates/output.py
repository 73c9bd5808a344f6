"""Making sure that a PDF can be written where it is wanted, before a number is spent on it."""

import secrets
from pathlib import Path

from seedstation.errors import SeedStationError

PDF_START = b"%PDF-"


def check_output(path: Path) -> None:
    """Also keeps a slip of the hand from replacing a session, a method or a scan."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        probe = path.parent / f".{secrets.token_hex(6)}.tmp"  # tempfile keeps retrying where Windows forbids it
        probe.touch()
        probe.unlink()
        start = b""
        if path.exists():
            with path.open("r+b") as file:  # refused on Windows while a PDF reader holds it
                start = file.read(len(PDF_START))
    except OSError as error:
        raise SeedStationError(
            f"{path} cannot be written: {error.strerror}.",
            "Close any program that has it open, or choose another name.",
        ) from error
    if start not in (b"", PDF_START):
        raise SeedStationError(f"{path} exists and is not a PDF, so it was not replaced.", "Choose another name.")
