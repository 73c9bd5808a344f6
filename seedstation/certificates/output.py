"""Making sure that a PDF can be written where it is wanted, before a number is spent on it."""

from pathlib import Path
from tempfile import TemporaryFile

from seedstation.errors import SeedStationError

PDF_START = b"%PDF-"


def check_output(path: Path) -> None:
    """Also keeps a slip of the hand from replacing a session, a method or a scan."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=path.parent) as probe:
            probe.write(PDF_START)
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
