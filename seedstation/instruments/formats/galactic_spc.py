"""Galactic (GRAMS) .spc."""

from seedstation.instruments.formats.openreadout_adapter import read_traces
from seedstation.spectra.spectrum import Spectrum

NAME = "Galactic .spc"
VERSIONS = (b"K", b"L", b"M")


def recognises(content: bytes) -> bool:
    # The format has no signature but its version byte. A zip file has the same one, and text has no NUL.
    return content[1:2] in VERSIONS and b"\0" in content[2:32] and not content.startswith(b"PK\x03\x04")


def read(content: bytes, name: str) -> list[Spectrum]:
    return read_traces(content, name, "spc")
