"""Bruker OPUS, Thermo OMNIC, Galactic .spc and JCAMP-DX, which the openreadout library decodes."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

import numpy as np

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats.cells import is_number, number, with_warnings
from seedstation.instruments.formats.refusals import (
    MAX_JCAMP_BYTES,
    MAX_POINTS,
    MAX_SPECTRA,
    MAX_VALUES,
    Counted,
    not_readable,
    require_within,
)
from seedstation.instruments.formats.table_model import Format
from seedstation.instruments.formats.units import axis_details, unit_named
from seedstation.spectra.spectrum import Spectrum, Unit

Trace = dict[str, Any]

PREFERRED = ("absorbance", "transmittance", "reflectance")

VERSIONS = (b"K", b"L", b"M")

OMNIC_SPECTRUM_KEYS = ("2", "3")  # its header and its values

_OMNIC_PART = re.compile(r"record \d+ \(key (?P<key>\d+)\).*past the end|trace (?P<trace>\d+)")
_TABLE_LABEL = re.compile(rb"##[ \t]*(XYDATA|XYPOINTS|PEAK ?TABLE|NTUPLES)", re.I)
_FIGURE = re.compile(r"^[ \t]*##([XY]FACTOR|FIRST[XY]|LASTX|DELTAX)[ \t]*=([^$\n]*)", re.I | re.M)
_TABLE = re.compile(r"^([ \t]*##(?:XYDATA|XYPOINTS|DATA ?TABLE)[^\n]*)([^#]*)", re.I | re.M)
_REPEAT = re.compile(r"([S-Zs])(\d{2,9})")


def read_traces(
    content: bytes, name: str, suffix: str, choose: Callable[[list[Trace]], list[Trace]] = list
) -> list[Spectrum]:
    """The spectra of the traces that `choose` picks among a file's infrared ones."""
    import openreadout

    try:
        with openreadout.File(content, name=f"file.{suffix}") as file:
            if any(table.get("name") == "positions" for table in file.tables):
                raise SeedStationError(refusals.IMAGE_MAP)
            traces = choose(_infrared(file.traces))
            _require_size(file.traces)
            notes = _notes_on_damage(file.check()["findings"], traces if suffix == "spa" else None)
            alone = len(traces) == 1 and traces[0]["sweep_count"] == 1
            spectra = [
                _spectrum(file, trace, sweep, name if alone else _name_among_many(name, trace, sweep))
                for trace in traces
                for sweep in range(trace["sweep_count"])
            ]
            return with_warnings(spectra, notes) if spectra else spectra
    except openreadout.UnsupportedFeatureError as error:
        raise SeedStationError("reading.unsupported", detail=_reason(str(error))) from error
    except openreadout.UnknownFormatError as error:
        raise not_readable(content) from error
    except openreadout.OpenReadoutError as error:
        raise SeedStationError("damaged.decoder", detail=_reason(str(error))) from error


def _infrared(traces: list[Trace]) -> list[Trace]:
    """Files keep backgrounds, interferograms and peak tables beside the spectrum; alone, these are refused."""
    infrared, refused = [], []
    for trace in traces:
        extra = trace.get("extra", {})
        axis = extra.get("axis", {})
        try:
            refusals.refuse_foreign(extra.get("data_type", ""), axis.get("quantity", ""), extra.get("y_quantity", ""))
            refusals.refuse_foreign(_label(trace))
            axis_details(axis.get("unit") or "")
            infrared.append(trace)
        except SeedStationError as error:
            refused.append(error)
    if not infrared:
        raise refused[0] if refused else SeedStationError("damaged.no_spectrum")
    return infrared


def _require_size(traces: list[Trace]) -> None:
    require_within(max(trace["sample_count"] for trace in traces), MAX_POINTS, Counted.POINTS)
    require_within(sum(trace["sweep_count"] for trace in traces), MAX_SPECTRA, Counted.SPECTRA)
    require_within(sum(trace["sweep_count"] * trace["sample_count"] for trace in traces), MAX_VALUES, Counted.VALUES)


def _notes_on_damage(findings: list[Any], omnic_traces: list[Trace] | None) -> list[Message]:
    """Damage is refused, unless it lies in an OMNIC record that the spectra do not need."""
    notes = []
    for finding in findings:
        # Some JCAMP-DX writers close a table with a zero where its check value belongs.
        if finding["severity"] != "error" or (finding["code"] == "y_check" and "check value 0 " in finding["message"]):
            continue
        part = _OMNIC_PART.match(finding["message"])
        taken = [str(trace["index"]) for trace in omnic_traces or ()]
        if not (part and taken) or part["key"] in OMNIC_SPECTRUM_KEYS or part["trace"] in taken:
            raise SeedStationError("damaged.decoder", detail=_reason(finding["message"]))
        notes = [Message("reading.other_record_cut")]
    return notes


def _spectrum(file: Any, trace: Trace, sweep: int, name: str) -> Spectrum:
    unreadable = None in (trace["extra"]["axis"].get(key, 0) for key in ("first", "step"))  # NaN in the file
    if unreadable or (axis := file.trace_axis(trace["index"])) is None:
        raise SeedStationError("damaged.no_wavenumbers")
    values = file.read_trace(trace["index"], sweep, channel=_value_channel(trace))
    label, extra = _label(trace), trace["extra"]
    unit = unit_named(label, values)
    log = extra.get("log", {})
    found = {
        details.TITLE: extra.get("sample_name") or extra.get("title"),
        details.DESCRIPTION: extra.get("comment"),
        details.INSTRUMENT: extra.get("instrument") or extra.get("spectrometer") or log.get("MODEL"),
        details.SERIAL: extra.get("instrument_serial"),
        details.ACCESSORY: extra.get("accessory"),
        details.ANALYST: extra.get("operator"),
        details.TIME: _time(extra),
        details.RESOLUTION: details.figure(extra.get("resolution_cm1") or extra.get("resolution")),
        details.SCANS: details.figure(extra.get("scans") or log.get("SCANS")),
        details.PROCESSING: _processing(extra.get("history", "")) or extra.get("data_processing"),
        details.UNIT_LABEL: label if unit is Unit.OTHER else "",
    }
    return Spectrum(
        name, np.array(axis), np.array(values), unit, details.stated(found) | axis_details(extra["axis"]["unit"])
    )


def _value_channel(trace: Trace) -> int:
    """An uneven axis is itself the first channel."""
    return int(trace["extra"].get("axis", {}).get("channel") == 0 and len(trace["channels"]) > 1)


def _label(trace: Trace) -> str:
    if not trace["channels"]:
        return ""
    unit = trace["channels"][_value_channel(trace)].get("unit") or ""
    return f"{trace['extra'].get('y_quantity', '')} {unit}".strip()


def _name_among_many(name: str, trace: Trace, sweep: int) -> str:
    own = (trace.get("name") or "").strip() if trace["sweep_count"] == 1 else ""
    return own or f"{name} {trace['index'] + sweep + 1}"


def _time(extra: dict[str, Any]) -> str:
    try:
        return datetime.fromisoformat(extra.get("acquired_at") or extra["recorded_at"]).isoformat(timespec="seconds")
    except (KeyError, ValueError):
        return details.year_first_time(extra.get("long_date") or extra.get("date", ""), extra.get("time", ""))


def _processing(history: str) -> str:
    """OMNIC's history has a paragraph for each step, the measurement first."""
    return details.listed(step.strip().splitlines()[0] for step in history.split("\r\n\r\n")[1:] if step.strip())


def _reason(message: str) -> str:
    return re.sub(r"^[\w-]+: (corrupt file|unsupported feature): ", "", message.partition(" (hint:")[0])[:200]


def _is_opus(content: bytes) -> bool:
    return content.startswith(b"\x0a\x0a\xfe\xfe")


def _read_opus(content: bytes, name: str) -> list[Spectrum]:
    """Bruker OPUS, whatever number it has for an extension."""
    return read_traces(content, name, "0", _result)


def _result(traces: list[Trace]) -> list[Trace]:
    """A file is one measurement. Of two results of one kind, the first listed is the one that OPUS exports."""
    results = [trace for trace in traces if trace["extra"].get("spectrum_role") == "result"]
    if not results:
        raise SeedStationError(refusals.BACKGROUND)
    return ([trace for trace in results if trace["extra"].get("y_quantity") in PREFERRED] or results)[:1]


OPUS = Format("Bruker OPUS", _is_opus, _read_opus)


def _is_omnic(content: bytes) -> bool:
    return content.startswith((b"Spectral Data File", b"Spectral Exte File"))


def _read_omnic(content: bytes, name: str) -> list[Spectrum]:
    return read_traces(content, name, "spa")


OMNIC = Format("Thermo OMNIC", _is_omnic, _read_omnic)


def _is_spc(content: bytes) -> bool:
    # The format has no signature but its version byte. A zip file has the same one, and text has no NUL.
    return content[1:2] in VERSIONS and b"\0" in content[2:32] and not content.startswith(b"PK\x03\x04")


def _read_spc(content: bytes, name: str) -> list[Spectrum]:
    return read_traces(content, name, "spc")


SPC = Format("Galactic .spc", _is_spc, _read_spc)


def _is_jcamp(content: bytes) -> bool:
    return b"##" in (head := content[:256]) and b"\0" not in head and _TABLE_LABEL.search(content) is not None


def _read_jcamp(content: bytes, name: str) -> list[Spectrum]:
    """JCAMP-DX, in every encoding of its tables, with one spectrum or several."""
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


JCAMP = Format("JCAMP-DX", _is_jcamp, _read_jcamp, is_text=True)
