"""Agilent's .asp: count, first and last wavenumber, two type codes and the resolution, then a value on each line."""

from itertools import islice

import numpy as np

from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats.limits import MAX_POINTS, Counted, require_within
from seedstation.instruments.formats.numbers import numbers
from seedstation.instruments.formats.text_rows import head_of, lines_of, require_whole_last_number
from seedstation.instruments.formats.units import unit_named
from seedstation.spectra.spectrum import Spectrum

NAME = "Agilent .asp"
HEADER_LINES = 6
# The type codes appear to be those of Galactic .spc.
WAVENUMBER_CODE = 1
LABELS = {1: "interferogram", 2: "absorbance", 128: "transmittance", 129: "reflectance", 130: "single beam"}


def recognises(content: bytes) -> bool:
    lines = list(islice(filter(str.strip, head_of(content).split("\n")), HEADER_LINES))
    header = numbers(lines)
    return (
        len(lines) == HEADER_LINES
        and all(lines[line].strip().isdecimal() for line in (0, 3, 4))
        and bool(np.isfinite(header).all() and header[3] == WAVENUMBER_CODE)
    )


def read(content: bytes, name: str) -> list[Spectrum]:
    require_whole_last_number(content)
    figures = numbers(list(filter(str.strip, lines_of(content))))
    (count, first, last, _, code, resolution), values = figures[:HEADER_LINES], figures[HEADER_LINES:]
    require_within(count, MAX_POINTS, Counted.POINTS)
    refusals.require_count(len(values), count)
    label = LABELS.get(code, "")
    refusals.refuse_foreign(label)
    found = details.stated({details.RESOLUTION: details.figure(resolution)})
    return [Spectrum(name, np.linspace(first, last, len(values)), values, unit_named(label, values), found)]
