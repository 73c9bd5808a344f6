"""What instruments' software exports as text under a header of its own: PerkinElmer, Shimadzu, JASCO and Agilent."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats.cells import (
    HEAD_BYTES,
    PADDING,
    encoding_of,
    head_of,
    lines_of,
    numbers,
    require_whole_last_number,
    with_warnings,
)
from seedstation.instruments.formats.refusals import MAX_POINTS, Counted, require_within
from seedstation.instruments.formats.table_model import Format
from seedstation.instruments.formats.tables import only_spectrum_in, spectra_under_header
from seedstation.instruments.formats.units import axis_details, unit_named
from seedstation.spectra.spectrum import Spectrum, Unit

TECHNIQUES = {b"UV": refusals.UV_VIS, b"FL": refusals.FLUORESCENCE}
MAX_HEADER = 2**16
# Line numbers from 1. Only version 1.60 describes the instrument.
COMMON_LINES = {details.TITLE: 3, details.ANALYST: 8, details.DESCRIPTION: 9}
INSTRUMENT_LINES = {details.INSTRUMENT: 21, details.SERIAL: 25, details.ACCESSORY: 33}
DATE, CLOCK, SCANS, RESOLUTION, BEAM_TYPE = 4, 5, 11, 28, 30

_FIRST_LINE = re.compile(rb"PE[ \t]+([A-Z]{2,3})[ \t][^\r\n]{0,60}(?:ASCII|BINARY)")
_PEDS_DATA = re.compile(rb"[\r\n]#DATA[ \t]*(\r\n|\r|\n)")

# The first line's wording is translated, so the second tells the format.
_HEAD = re.compile(r'[^,;\t\n]*[,;\t](.*)\n\s*"?(?:cm-1|nm)"?[,;\t]"?(?:%[TR]|A|EGY|K-?M|INT)"?[,;\t ]*\n')

_COUNTS = re.compile(r"Num\.Spectra:\W+(\d{1,12})\W+Num\.Points per Spectrum:\W+(\d{1,12})", re.I)

_LABEL = re.compile(r'^[#" ]*([A-Z][A-Z /]*)"?[=,;\t](.*)', re.I | re.M)

_UNITS = re.compile(r"##[XY]UNITS ?=", re.I)

FOOTER_LABELS = {
    details.INSTRUMENT: "Model Name|機種名",
    details.SERIAL: "Serial Number|シリアル番号",
    details.ANALYST: "User|測定者",
    details.SCANS: "Accumulation|積算回数",
    details.RESOLUTION: "Resolution|分解",
}

_JASCO_DATA = re.compile(r'^"?XYDATA\b', re.I | re.M)

HEADER_LINES = 6
# The type codes appear to be those of Galactic .spc.
WAVENUMBER_CODE = 1
LABELS = {1: "interferogram", 2: "absorbance", 128: "transmittance", 129: "reflectance", 130: "single beam"}


def _is_peds(content: bytes) -> bool:
    return _FIRST_LINE.search(content[:256]) is not None


def _read_peds(content: bytes, name: str) -> list[Spectrum]:
    """PerkinElmer's PEDS files: the text .asc, and the older .sp, which has the same header over binary values."""
    first_line = next(_FIRST_LINE.finditer(content))
    if first_line[1] in TECHNIQUES:
        raise SeedStationError(TECHNIQUES[first_line[1]])
    refusals.refuse_foreign(first_line[0].decode("ascii", "replace"))
    marker = _PEDS_DATA.search(content[:MAX_HEADER])
    header = content[first_line.start() : marker.start() if marker else 0]
    encoding = encoding_of(header)
    lines = [line.decode(encoding, "replace").strip() for line in header.splitlines()]
    graph = lines[lines.index("#GR") + 1 :] if "#GR" in lines else []
    if marker is None or len(graph) < 7 or not np.isfinite(figures := numbers(graph[2:7])).all():
        raise SeedStationError("damaged.header")
    x_label, y_label = graph[:2]
    refusals.refuse_foreign(y_label)
    axis = axis_details(x_label)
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
    found = _peds_details(described) | axis | {details.UNIT_LABEL: y_label if unit is Unit.OTHER else ""}
    return [Spectrum(name, wavenumbers, values, unit, details.stated(found))]


def _binary_points(
    data: bytes, scale: float, offset: float, first: float, step: float, count: float
) -> tuple[Floats, Floats]:
    stored = np.frombuffer(data, "<i4", min(max(int(count), 0), len(data) // 4))
    return first + step * np.arange(len(stored)), stored * scale + offset


def _peds_details(lines: dict[int, str]) -> dict[str, object]:
    found: dict[str, object] = {key: lines.get(line) for key, line in COMMON_LINES.items()}
    found[details.TIME] = details.year_first_time(lines.get(DATE, ""), lines.get(CLOCK, ""))
    if RESOLUTION in lines:
        found |= {key: lines.get(line, "").partition(",")[0] for key, line in INSTRUMENT_LINES.items()}
        found |= {details.SCANS: details.figure(lines[SCANS]), details.RESOLUTION: details.figure(lines[RESOLUTION])}
    return found


PEDS = Format("PerkinElmer .asc or older .sp", _is_peds, _read_peds)


def _is_spectrum_csv(content: bytes) -> bool:
    return _HEAD.match(head_of(content).lstrip()) is not None


def _read_spectrum_csv(content: bytes, name: str) -> list[Spectrum]:
    """The CSV that PerkinElmer Spectrum exports: a line of description, a line of units, then the points."""
    head = head_of(content)
    known = details.stated({details.DESCRIPTION: next(_HEAD.finditer(head.lstrip()))[1].strip(PADDING)})
    # The description is written raw, so a quotation mark in it would swallow the rows.
    after_description = head.count("\n") - head.lstrip().count("\n") + 2
    spectra = spectra_under_header(content, name, after_description)
    return [replace(each, details={**each.details, **known}) for each in spectra]


SPECTRUM_CSV = Format("PerkinElmer Spectrum CSV", _is_spectrum_csv, _read_spectrum_csv, is_text=True)


def _is_series(content: bytes) -> bool:
    return _COUNTS.search(head_of(content)) is not None


def _read_series(content: bytes, name: str) -> list[Spectrum]:
    """Spectrum's export of a time series: declared counts, a row of times, then a column for each spectrum."""
    declared_spectra, declared_points = map(int, _COUNTS.findall(head_of(content))[0])
    columns = spectra_under_header(content, name)
    refusals.require_count(len(columns[0].values), declared_points)
    spectra = [
        replace(
            each, name=f"{name} {count}", details=details.stated({**each.details, details.DESCRIPTION: _moment(each)})
        )
        for count, each in enumerate(columns, 1)
    ]
    if len(spectra) == declared_spectra:
        return spectra
    return with_warnings(spectra, [Message("reading.spectrum_count", declared=declared_spectra, found=len(spectra))])


def _moment(column: Spectrum) -> str:
    seconds = details.figure(column.name)
    return seconds and f"At {seconds} s"


SERIES = Format("PerkinElmer time series", _is_series, _read_series, is_text=True)


def infrared_labels(header: str) -> dict[str, str]:
    """The header's values by label, if they describe an infrared spectrum."""
    labels = {label.upper().replace(" ", ""): value.strip(PADDING) for label, value in _LABEL.findall(header)}
    refusals.refuse_foreign(labels.get("DATATYPE", ""), labels.get("YUNITS", ""))
    return labels


def described(table: Spectrum, labels: dict[str, str], more: dict[str, object]) -> Spectrum:
    if declared := details.figure(labels.get("NPOINTS")):
        refusals.require_count(len(table.values), float(declared))
    axis = axis_details(labels["XUNITS"]) if labels.get("XUNITS") else {}
    unit = unit_named(labels.get("YUNITS", ""), table.values)
    found = {
        details.TITLE: labels.get("TITLE"),
        details.INSTRUMENT: labels.get("SPECTROMETER/DATASYSTEM"),
        details.TIME: details.year_first_time(labels.get("DATE", ""), labels.get("TIME", "")),
        details.RESOLUTION: details.figure(labels.get("RESOLUTION")),
        details.UNIT_LABEL: labels.get("YUNITS") if unit is Unit.OTHER else "",
    }
    return replace(table, unit=unit, details=details.stated(found) | details.stated(more) | axis)


def _is_shimadzu(content: bytes) -> bool:
    return _UNITS.search(head_of(content)) is not None


def _read_shimadzu(content: bytes, name: str) -> list[Spectrum]:
    """Shimadzu's text export: `##` labels as in JCAMP-DX, over plain pairs."""
    lines = head_of(content).split("\n")
    end = max(count for count, line in enumerate(lines, 1) if re.search("##(?!END)", line, re.I))
    labels = infrared_labels("\n".join(lines[:end]))
    return [described(only_spectrum_in(content, name, first_line=end + 1), labels, {})]


SHIMADZU = Format("Shimadzu text", _is_shimadzu, _read_shimadzu, is_text=True)


def _is_jasco(content: bytes) -> bool:
    return _JASCO_DATA.search(head_of(content)) is not None


def _read_jasco(content: bytes, name: str) -> list[Spectrum]:
    """JASCO's CSV and text export: labels, XYDATA, the points, then a footer in the PC's language."""
    header = _JASCO_DATA.split(head_of(content))[0]
    labels = infrared_labels(header)
    table = only_spectrum_in(content, name, first_line=header.count("\n") + 2)
    return [described(table, labels, _footer(content))]


def _footer(content: bytes) -> dict[str, object]:
    footer = content[-HEAD_BYTES:].decode(errors="replace")
    found = {
        key: match[1].strip(PADDING)
        for key, labels in FOOTER_LABELS.items()
        if (match := re.search(rf"^(?:{labels})[,;\t](.*)", footer, re.I | re.M))
    }
    return {**found, details.RESOLUTION: details.figure(found.get(details.RESOLUTION))}


JASCO = Format("JASCO text", _is_jasco, _read_jasco, is_text=True)


def _is_asp(content: bytes) -> bool:
    lines = list(islice(filter(str.strip, head_of(content).split("\n")), HEADER_LINES))
    header = numbers(lines)
    return (
        len(lines) == HEADER_LINES
        and all(lines[line].strip().isdecimal() for line in (0, 3, 4))
        and bool(np.isfinite(header).all() and header[3] == WAVENUMBER_CODE)
    )


def _read_asp(content: bytes, name: str) -> list[Spectrum]:
    """Agilent's .asp: count, first and last wavenumber, two type codes, the resolution, then a value on each line."""
    require_whole_last_number(content)
    figures = numbers(list(filter(str.strip, lines_of(content))))
    (count, first, last, _, code, resolution), values = figures[:HEADER_LINES], figures[HEADER_LINES:]
    require_within(count, MAX_POINTS, Counted.POINTS)
    refusals.require_count(len(values), count)
    label = LABELS.get(code, "")
    refusals.refuse_foreign(label)
    found = details.stated({details.RESOLUTION: details.figure(resolution)})
    return [Spectrum(name, np.linspace(first, last, len(values)), values, unit_named(label, values), found)]


ASP = Format("Agilent .asp", _is_asp, _read_asp, is_text=True)
