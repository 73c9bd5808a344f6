"""JCAMP-DX, in every encoding of its tables, with one spectrum or several."""

import re

from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats.limits import MAX_JCAMP_BYTES, MAX_POINTS, MAX_VALUES, Counted, require_within
from seedstation.instruments.formats.numbers import is_number, number
from seedstation.instruments.formats.openreadout_adapter import Trace, read_traces
from seedstation.spectra.spectrum import Spectrum

NAME = "JCAMP-DX"

_TABLE_LABEL = re.compile(rb"##[ \t]*(XYDATA|XYPOINTS|PEAK ?TABLE|NTUPLES)", re.I)
_FIGURE = re.compile(r"^[ \t]*##([XY]FACTOR|FIRST[XY]|LASTX|DELTAX)[ \t]*=([^$\n]*)", re.I | re.M)
_TABLE = re.compile(r"^([ \t]*##(?:XYDATA|XYPOINTS|DATA ?TABLE)[^\n]*)([^#]*)", re.I | re.M)
_REPEAT = re.compile(r"([S-Zs])(\d{2,9})")


def recognises(content: bytes) -> bool:
    return b"##" in (head := content[:256]) and b"\0" not in head and _TABLE_LABEL.search(content) is not None


def read(content: bytes, name: str) -> list[Spectrum]:
    require_within(len(content), MAX_JCAMP_BYTES, Counted.BYTES)
    text = _standard(content.decode("utf-8-sig", "replace"))
    _require_modest_repeats(text)
    return read_traces(text.encode(), name, "jdx", _without_peak_tables)


def _standard(text: str) -> str:
    """Mend the departures from the standard that openreadout would refuse or, worse, misread."""
    text = text[text.find("##") :].replace("\r\n", "\n").replace("\r", "\n")
    if not re.match(r"##\s*TITLE", text, re.I):
        text = f"##TITLE=\n{text}"
    text = re.sub(r"##XYDATA\s*=\s*\(XY\.\.XY\)", "##XYPOINTS=(XY..XY)", text, flags=re.I)
    if any("," in figure for _, figure in _FIGURE.findall(text)):
        text = _TABLE.sub(_with_decimal_points, text)
    return _FIGURE.sub(_plain_figure, text)


def _with_decimal_points(table: re.Match[str]) -> str:
    pairs_by_comma = "XY..XY" in table[1] and not re.search(r"\d,\d+[,;]?[ \t]+[-+\d]", table[2])
    return table[0] if pairs_by_comma else table[1] + re.sub(r"(?<=\d),(?=\d)", ".", table[2])


def _plain_figure(record: re.Match[str]) -> str:
    label, figure = record.groups()
    if is_number(figure):
        return f"##{label}={number(figure)!r} "
    if "FACTOR" in label.upper() and figure.strip():
        raise SeedStationError("damaged.factor", label=label)
    return record[0]


def _require_modest_repeats(text: str) -> None:
    """A few bytes can ask for a value to be repeated millions of times."""
    total = 0
    for _, table in _TABLE.findall(text):
        repeats = _REPEAT.findall(re.sub(r"\$\$.*", "", table))
        count = sum(int(f"{'STUVWXYZs'.index(first) + 1}{rest}") for first, rest in repeats)
        require_within(count, MAX_POINTS, Counted.POINTS)
        total += count
    require_within(total, MAX_VALUES, Counted.VALUES)


def _without_peak_tables(traces: list[Trace]) -> list[Trace]:
    """A table of peaks beside a spectrum is left out. One that is alone may be a spectrum under the wrong label."""
    return [trace for trace in traces if trace["extra"].get("kind") != "peak_table"] or traces
