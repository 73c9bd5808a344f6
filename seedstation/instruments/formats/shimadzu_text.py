"""Shimadzu's text export: `##` labels as in JCAMP-DX, over plain pairs."""

import re

from seedstation.instruments.formats.labelled_text import described, infrared_labels
from seedstation.instruments.formats.tables import only_spectrum_in
from seedstation.instruments.formats.text_rows import head_of
from seedstation.spectra.spectrum import Spectrum

NAME = "Shimadzu text"

_UNITS = re.compile(r"##[XY]UNITS ?=", re.I)


def recognises(content: bytes) -> bool:
    return _UNITS.search(head_of(content)) is not None


def read(content: bytes, name: str) -> list[Spectrum]:
    lines = head_of(content).split("\n")
    end = max(count for count, line in enumerate(lines, 1) if re.search("##(?!END)", line, re.I))
    labels = infrared_labels("\n".join(lines[:end]))
    return [described(only_spectrum_in(content, name, first_line=end + 1), labels, {})]
