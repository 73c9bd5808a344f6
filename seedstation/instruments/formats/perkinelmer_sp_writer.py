"""Writing a spectrum as a PerkinElmer .sp file, for the example."""

import struct
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import numpy as np

from seedstation.instruments.formats import details
from seedstation.instruments.formats import perkinelmer_chunks as chunks
from seedstation.instruments.formats.perkinelmer_chunks import Block, Data, Setting, Step, Tag
from seedstation.spectra.spectrum import Spectrum, Unit

DESCRIPTION = b"2D constant interval DataSet file"
WAVENUMBER_CODE = 10
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
LABELS = {Unit.ABSORBANCE: ("A", 1), Unit.PERCENT_TRANSMITTANCE: ("%T", 2), Unit.OTHER: ("EGY", 8)}


def write_sp(spectrum: Spectrum) -> bytes:
    """The format holds an evenly spaced axis only; the unit must be one of LABELS."""
    x, y = spectrum.wavenumbers, spectrum.values
    step = (x[-1] - x[0]) / (len(x) - 1)
    if not np.allclose(np.diff(x), step, rtol=0.01):
        raise ValueError("a .sp file needs evenly spaced wavenumbers")
    label, code = LABELS[spectrum.unit]
    data = {
        Data.HISTORY: _history(spectrum.details),
        Data.X_RANGE: struct.pack("<Hdd", Tag.PAIR, x[0], x[-1]),
        Data.Y_RANGE: struct.pack("<Hdd", Tag.PAIR, y.min(), y.max()),
        Data.X_STEP: struct.pack("<Hd", Tag.FLOAT, step),
        Data.COUNT: struct.pack("<HI", Tag.LONG, len(y)),
        Data.X_LABEL: _text("cm-1"),
        Data.Y_LABEL: _text(label),
        Data.X_CODE: struct.pack("<HH", Tag.SHORT, WAVENUMBER_CODE),
        Data.Y_CODE: struct.pack("<HH", Tag.SHORT, code),
        Data.KIND: _text("Spectrum"),
        Data.VALUES: struct.pack("<HI", Tag.ARRAY, 8 * len(y)) + y.astype("<f8").tobytes(),
        Data.NAME: _text(spectrum.details.get(details.TITLE, spectrum.name)),
        Data.QUALITY: _quality(_items(spectrum.details, details.QUALITY)),
    }
    return (chunks.SIGNATURE + DESCRIPTION).ljust(chunks.FIRST_CHUNK, b"\0") + _block({Block.DATA_SET: _block(data)})


def _history(known: Mapping[str, str]) -> bytes:
    identity = {
        Setting.MODEL: _text(known.get(details.INSTRUMENT, "")),
        Setting.SERIAL: _text(known.get(details.SERIAL, "")),
    }
    scans, resolution = int(known.get(details.SCANS, 0)), float(known.get(details.RESOLUTION, 0))
    settings = {
        Block.IDENTITY: _block(identity),
        Setting.SCANS: struct.pack("<HIHH", Tag.LONG, scans, Tag.IS_SET, scans > 0),
        Setting.RESOLUTION: struct.pack("<HdHH", Tag.FLOAT, resolution, Tag.IS_SET, resolution > 0),
        Setting.BEAM_TYPE: _text("Ratio"),
        Setting.ACCESSORY: _text(known.get(details.ACCESSORY, "")),
    }
    creation = {
        Step.USER: _text(known.get(details.ANALYST, "")),
        Step.OPERATION: _text("Created as New Dataset"),
        Step.DATE: _text(_date(datetime.fromisoformat(known[details.TIME])) if details.TIME in known else ""),
        Step.COMMENT: _text(known.get(details.DESCRIPTION, "")),
    }
    origin = {Block.STEP: _block(creation), Step.SETTINGS: _block({Block.INFRARED: _block(settings)})}
    history = _block({Block.ORIGIN: _block(origin)})
    for operation in _items(known, details.PROCESSING):
        history = _block({Block.STEP: _block({Step.OPERATION: _text(operation), Step.EARLIER: history})})
    return history


def _quality(verdicts: list[str]) -> bytes:
    unscored = struct.pack("<HI", Tag.LONG, 0)
    pairs = (each.split(": ", 1) for each in verdicts)
    rows = b"".join(unscored + _text(check) + 3 * unscored + _text(verdict) for check, verdict in pairs)
    return struct.pack("<HI", Tag.TABLE, len(verdicts)) + rows


def _date(time: datetime) -> str:
    zone = f"{time:%z}"
    day = f"{DAYS[time.weekday()]} {chunks.MONTHS[time.month - 1].title()} {time:%d %H:%M:%S %Y}"
    return f"{day} (GMT{zone[:3]}:{zone[3:]})" if zone else day


def _items(known: Mapping[str, str], key: str) -> list[str]:
    return known[key].split(details.LIST_SEPARATOR) if key in known else []


def _text(text: str) -> bytes:
    tag, encoded = (Tag.TEXT, text.encode()) if text.isascii() else (Tag.WIDE_TEXT, text.encode("utf-16-le"))
    return struct.pack("<HH", tag, len(encoded)) + encoded


def _block(members: Mapping[Any, bytes]) -> bytes:
    return b"".join(chunks.HEAD.pack(member, len(body)) + body for member, body in members.items())
