"""Any text of wavenumbers and values: two-column exports (Bruker .dpt, Thermo CSV) and tables of many spectra."""

from seedstation.instruments.formats.tables import spectra_in_text
from seedstation.instruments.formats.text_rows import is_text
from seedstation.spectra.spectrum import Spectrum

NAME = "Text table"


def recognises(content: bytes) -> bool:
    return is_text(content)


def read(content: bytes, name: str) -> list[Spectrum]:
    return spectra_in_text(content, name)
