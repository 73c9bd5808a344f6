"""Making sure that a file can be written where it is wanted, before work or a certificate number is spent on it."""

import re
import secrets
from pathlib import Path

from seedstation.errors import SeedStationError

# How each kind of file starts. A method is a zip whose first member is format.json.
STARTS = {"PDF": rb"%PDF-", "method": rb"PK.{28}format\.json", "public key": rb"-----BEGIN CERTIFICATE"}


def check_output(path: Path, kind: str = "PDF", *, signed: bool = False) -> None:
    """Also keeps a slip of the hand from replacing a session, a method or a scan.

    Only a PDF that is `signed` itself may replace one that is, so a draft never takes a certificate's place.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        probe = path.parent / f".{secrets.token_hex(6)}.tmp"  # tempfile keeps retrying where Windows forbids it
        probe.touch()
        probe.unlink()
        start = b""
        if path.exists():
            with path.open("r+b") as file:  # refused on Windows while a PDF reader holds it
                start = file.read(64)
                if start.startswith(STARTS["PDF"]) and kind == "PDF" and not signed and is_signed(file.read()):
                    raise SeedStationError(
                        f"{path} is signed, as an issued certificate is, so it was not replaced.",
                        "Choose another name.",
                    )
    except OSError as error:
        raise SeedStationError(
            f"{path} cannot be written: {error.strerror}.",
            "Close any program that has it open, or choose another name.",
        ) from error
    if start and not re.match(STARTS[kind], start, re.DOTALL):
        raise SeedStationError(f"{path} exists and is not a {kind}, so it was not replaced.", "Choose another name.")


def is_signed(pdf: bytes) -> bool:
    """A signature lists the bytes that it covers, and that list is never compressed."""
    return re.search(rb"/ByteRange\s*\[", pdf) is not None
