"""PerkinElmer's PEDS files: the text .asc, and the older .sp, which has the same header over binary values."""

import re

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats.limits import MAX_POINTS, Counted, require_within
from seedstation.instruments.formats.numbers import numbers
from seedstation.instruments.formats.perkinelmer_chunks import CODE_PAGE
from seedstation.instruments.formats.tables import only_spectrum_in
from seedstation.instruments.formats.units import require_wavenumbers, unit_named
from seedstation.spectra.spectrum import Spectrum, Unit

NAME = "PerkinElmer .asc or older .sp"
TECHNIQUES = {b"UV": refusals.UV_VIS, b"FL": refusals.FLUORESCENCE}
MAX_HEADER = 2**16
# Line numbers from 1. Only version 1.60 describes the instrument.
COMMON_LINES = {details.TITLE: 3, details.ANALYST: 8, details.DESCRIPTION: 9}
INSTRUMENT_LINES = {details.INSTRUMENT: 21, details.SERIAL: 25, details.ACCESSORY: 33}
DATE, CLOCK, SCANS, RESOLUTION, BEAM_TYPE = 4, 5, 11, 28, 30

_FIRST_LINE = re.compile(rb"PE[ \t]+([A-Z]{2,3})[ \t][^\r\n]{0,60}(?:ASCII|BINARY)")
_DATA = re.compile(rb"[\r\n]#DATA[ \t]*(\r\n|\r|\n)")


def recognises(content: bytes) -> bool:
    return _FIRST_LINE.search(content[:256]) is not None


def read(content: bytes, name: str) -> list[Spectrum]:
    first_line = next(_FIRST_LINE.finditer(content))
    if first_line[1] in TECHNIQUES:
        raise SeedStationError(TECHNIQUES[first_line[1]])
    refusals.refuse_foreign(first_line[0].decode(CODE_PAGE, "replace"))
    marker = _DATA.search(content[:MAX_HEADER])
    header = content[first_line.start() : marker.start() if marker else 0]
    lines = [line.decode(CODE_PAGE, "replace").strip() for line in header.splitlines()]
    graph = lines[lines.index("#GR") + 1 :] if "#GR" in lines else []
    if marker is None or len(graph) < 7 or not np.isfinite(figures := numbers(graph[2:7])).all():
        raise SeedStationError("damaged.header")
    x_label, y_label = graph[:2]
    refusals.refuse_foreign(y_label)
    require_wavenumbers(x_label)
    require_within(figures[-1], MAX_POINTS, Counted.POINTS)
    if b"BINARY" in first_line[0]:
        wavenumbers, values = _binary_points(content[marker.end() :], *figures)
    else:
        table = only_spectrum_in(content, name, first_line=len(content[: marker.end()].splitlines()) + 1)
        wavenumbers, values = table.wavenumbers, table.values  # already scaled, whatever the header's scale
    refusals.require_count(len(values), figures[-1])
    unit = unit_named(y_label, values)
    described = dict(enumerate(lines[: lines.index("#HDR" if "#HDR" in lines else "#GR")], 1))
    if not unit.known and "SINGLE" in described.get(BEAM_TYPE, "").upper():
        raise SeedStationError(refusals.BACKGROUND)
    found = _details(described) | {details.UNIT_LABEL: y_label if unit is Unit.OTHER else ""}
    return [Spectrum(name, wavenumbers, values, unit, details.stated(found))]


def _binary_points(
    data: bytes, scale: float, offset: float, first: float, step: float, count: float
) -> tuple[Floats, Floats]:
    stored = np.frombuffer(data, "<i4", min(max(int(count), 0), len(data) // 4))
    return first + step * np.arange(len(stored)), stored * scale + offset


def _details(lines: dict[int, str]) -> dict[str, object]:
    found: dict[str, object] = {key: lines.get(line) for key, line in COMMON_LINES.items()}
    found[details.TIME] = details.year_first_time(lines.get(DATE, ""), lines.get(CLOCK, ""))
    if RESOLUTION in lines:
        found |= {key: lines.get(line, "").partition(",")[0] for key, line in INSTRUMENT_LINES.items()}
        found |= {details.SCANS: details.figure(lines[SCANS]), details.RESOLUTION: details.figure(lines[RESOLUTION])}
    return found
