"""Thermo OMNIC's .spa, and its groups and series of spectra."""

from seedstation.instruments.formats.openreadout_adapter import read_traces
from seedstation.spectra.spectrum import Spectrum

NAME = "Thermo OMNIC"


def recognises(content: bytes) -> bool:
    return content.startswith((b"Spectral Data File", b"Spectral Exte File"))


def read(content: bytes, name: str) -> list[Spectrum]:
    return read_traces(content, name, "spa")
