"""The one place that calls openreadout, which decodes JCAMP-DX, SPC, OPUS and OMNIC files."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

import numpy as np

from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats.limits import MAX_POINTS, MAX_SPECTRA, MAX_VALUES, Counted, require_within
from seedstation.instruments.formats.other_files import not_readable
from seedstation.instruments.formats.units import require_wavenumbers, unit_named
from seedstation.spectra.spectrum import Spectrum, Unit

Trace = dict[str, Any]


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
            _require_intact(file.check()["findings"])
            alone = len(traces) == 1 and traces[0]["sweep_count"] == 1
            return [
                _spectrum(file, trace, sweep, name if alone else _name_among_many(name, trace, sweep))
                for trace in traces
                for sweep in range(trace["sweep_count"])
            ]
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
            require_wavenumbers(axis.get("unit") or "")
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


def _require_intact(findings: list[Any]) -> None:
    for finding in findings:
        # Some JCAMP-DX writers close a table with a zero where its check value belongs.
        closing_zero = finding["code"] == "y_check" and "check value 0 " in finding["message"]
        if finding["severity"] == "error" and not closing_zero:
            raise SeedStationError("damaged.decoder", detail=_reason(finding["message"]))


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
    return Spectrum(name, np.array(axis), np.array(values), unit, details.stated(found))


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
