"""PerkinElmer's current binary .sp."""

import re
import struct
from datetime import datetime
from functools import lru_cache

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats import perkinelmer_chunks as chunks
from seedstation.instruments.formats.limits import MAX_POINTS, Counted, require_within
from seedstation.instruments.formats.perkinelmer_chunks import Block, Data, Members, Setting, Step, Tag
from seedstation.instruments.formats.units import require_wavenumbers, unit_named
from seedstation.spectra.spectrum import Spectrum

NAME = "PerkinElmer .sp"
MAX_STEPS = 1000

_DATE = re.compile(r"\w+ (\w{3}) +(\d\d?) (\d\d):(\d\d):(\d\d) (\d{4})(?:.*GMT([+-])(\d\d?):(\d\d))?")
_RESHAPING = re.compile(r"flat|smooth|normal|baseline|deriv|deconv|arithm|subtract|differ|tune", re.I)


def recognises(content: bytes) -> bool:
    return content.startswith(chunks.SIGNATURE)


def read(content: bytes, name: str) -> list[Spectrum]:
    data = _data_set(content)
    steps, origin = _history(data)
    instrument = origin | chunks.members(origin.get(Step.SETTINGS))  # the settings lie under the link or beside it
    if Block.FLUORESCENCE in instrument:
        raise SeedStationError(refusals.FLUORESCENCE)
    settings = chunks.members(instrument.get(Block.INFRARED))
    wavenumbers, values = _points(data)
    label = chunks.text(data, Data.Y_LABEL)
    refusals.refuse_foreign(chunks.text(data, Data.KIND), label)
    require_wavenumbers(chunks.text(data, Data.X_LABEL))
    unit = unit_named(label, values)
    # Samples are saved as EGY too; only the beam type tells them from backgrounds.
    if not unit.known and re.search("single|background", chunks.text(settings, Setting.BEAM_TYPE), re.I):
        raise SeedStationError(refusals.BACKGROUND)

    creation = chunks.members(origin.get(Block.STEP))
    identity = chunks.members(settings.get(Block.IDENTITY))
    operations = [chunks.text(step, Step.OPERATION) for step in steps]
    verdicts = _verdicts(bytes(data.get(Data.QUALITY, b"")))
    found = {
        details.TITLE: chunks.text(data, Data.NAME),
        details.DESCRIPTION: chunks.text(creation, Step.COMMENT),
        details.INSTRUMENT: chunks.text(identity, Setting.MODEL),
        details.SERIAL: chunks.text(identity, Setting.SERIAL),
        details.ACCESSORY: chunks.text(settings, Setting.ACCESSORY),
        details.ANALYST: chunks.text(creation, Step.USER),
        details.TIME: _time(chunks.text(creation, Step.DATE)),
        details.RESOLUTION: chunks.number(settings, Setting.RESOLUTION),
        details.SCANS: chunks.number(settings, Setting.SCANS),
        details.PROCESSING: details.listed(operations),
        details.QUALITY: details.listed(f"{check}: {verdict}" for check, verdict in verdicts),
        details.UNIT_LABEL: "" if unit.known else label,
    }
    return [Spectrum(name, wavenumbers, values, unit, details.stated(found), _warnings(operations, verdicts))]


def _data_set(content: bytes) -> Members:
    if len(content) < chunks.FIRST_CHUNK + chunks.HEAD.size:
        raise SeedStationError("damaged.ends_in_header")
    description = content[4 : chunks.FIRST_CHUNK].partition(b"\0")[0]
    if re.search(rb"[34]D", description):
        raise SeedStationError(refusals.IMAGE_MAP)
    if b"2D constant interval" not in description:
        raise SeedStationError("foreign.other_perkinelmer")
    return chunks.members(chunks.members(memoryview(content)[chunks.FIRST_CHUNK :]).get(Block.DATA_SET))


def _points(data: Members) -> tuple[Floats, Floats]:
    try:
        range_tag, first, last = struct.unpack_from("<Hdd", data[Data.X_RANGE])
        values_tag, size = struct.unpack_from("<HI", data[Data.VALUES])
    except (KeyError, struct.error):
        raise SeedStationError("damaged.values_missing") from None
    stored = data[Data.VALUES][6:]
    if (range_tag, values_tag) != (Tag.PAIR, Tag.ARRAY) or size > len(stored) or size % 8:
        raise SeedStationError("damaged.values")
    count = size // 8
    require_within(count, MAX_POINTS, Counted.POINTS)
    refusals.require_count(count, chunks.number(data, Data.COUNT) or 0)
    step = chunks.number(data, Data.X_STEP) or 0
    if not abs(first + step * (count - 1) - last) < abs(step) / 2:
        raise SeedStationError("damaged.axis")
    return _axis(first, last, count), np.frombuffer(stored, "<f8", count).copy()


@lru_cache(maxsize=8)
def _axis(first: float, last: float, count: int) -> Floats:
    """A day's scans share one axis, so it is made and held once."""
    axis = np.linspace(first, last, count)
    axis.flags.writeable = False
    return axis


def _history(data: Members) -> tuple[list[Members], Members]:
    """The processing steps, oldest first, and the record of the measurement under them."""
    steps: list[Members] = []
    link = chunks.members(data.get(Data.HISTORY))
    while Block.STEP in link:
        steps.append(chunks.members(link[Block.STEP]))
        require_within(len(steps), MAX_STEPS, Counted.STEPS)
        link = chunks.members(steps[-1].get(Step.EARLIER))
    return steps[::-1], chunks.members(link.get(Block.ORIGIN))


def _time(date: str) -> str:
    """Month names are English whatever the PC's language, so the locale must play no part."""
    if not (match := _DATE.match(date)):
        return ""
    month, day, hour, minute, second, year, sign, zone_hours, zone_minutes = match.groups()
    try:
        clock = f"{year}-{chunks.MONTHS.index(month.lower()) + 1:02}-{day:0>2}T{hour}:{minute}:{second}"
        return datetime.fromisoformat(clock + (f"{sign}{zone_hours:0>2}:{zone_minutes}" if sign else "")).isoformat()
    except ValueError:
        return ""


def _verdicts(table: bytes) -> list[tuple[str, str]]:
    """Spectrum's own quality checks: after a count come rows whose two texts are the check and its verdict."""
    body, texts, at = memoryview(table), [], 6
    for _ in range(chunks.MAX_MEMBERS):
        value, at = chunks.tagged(body, at)
        if value is None:
            break
        if isinstance(value, str):
            texts.append(value.strip())
    return list(zip(texts[::2], texts[1::2], strict=False))


def _warnings(operations: list[str], verdicts: list[tuple[str, str]]) -> tuple[Message, ...]:
    warnings = []
    if reshaping := tuple(dict.fromkeys(filter(_RESHAPING.search, operations))):
        warnings.append(Message("reading.processed", steps=reshaping))
    if failed := [check for check, verdict in verdicts if check and verdict == "Warning"]:
        warnings.append(Message("reading.instrument_warning", checks=failed))
    return tuple(warnings)
