"""The nested chunks of a PerkinElmer .sp file: an id, a length, then more chunks or a tagged value."""

import struct
from enum import IntEnum

from seedstation.common.errors import SeedStationError

SIGNATURE = b"PEPE"
FIRST_CHUNK = 44
HEAD = struct.Struct("<Hi")
MAX_MEMBERS = 1000
CODE_PAGE = "cp1252"

Members = dict[int, memoryview]


class Block(IntEnum):
    DATA_SET = 120
    STEP = 121
    ORIGIN = 122
    IDENTITY = 123
    INFRARED = 124
    FLUORESCENCE = 126


class Data(IntEnum):
    X_RANGE = 35698
    Y_RANGE = 35699
    X_STEP = 35700
    COUNT = 35701
    X_LABEL = 35703
    Y_LABEL = 35704
    X_CODE = 35705
    Y_CODE = 35706
    KIND = 35707
    VALUES = 35708
    HISTORY = 35711
    NAME = 35713
    QUALITY = 35715


class Step(IntEnum):
    """A history record reuses the ids of `Data` with other meanings."""

    USER = 35698
    OPERATION = 35699
    DATE = 35700
    COMMENT = 35702
    EARLIER = 35703
    SETTINGS = 35705


class Setting(IntEnum):
    MODEL = 35837
    SERIAL = 35838
    SCANS = 35840
    RESOLUTION = 35844
    BEAM_TYPE = 35847
    ACCESSORY = 35854


class Tag(IntEnum):
    TEXT = 0x7523
    WIDE_TEXT = 0x7511
    TABLE = 0x7512
    ARRAY = 0x7516
    FLOAT = 0x751B
    PAIR = 0x751D
    SHORT = 0x752C
    LONG = 0x752B
    IS_SET = 0x7524


MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_ENCODINGS: dict[int, str] = {Tag.TEXT: CODE_PAGE, Tag.WIDE_TEXT: "utf-16-le"}
_TAG = struct.Struct("<H")
_NUMBERS = {
    tag: struct.Struct(layout)
    for layout, tags in {"<d": (0x751B, 0x751C), "<H": (0x7515, 0x752C, 0x752D, 0x752F), "<I": (0x751A, 0x752B)}.items()
    for tag in tags
}


def members(body: memoryview | None) -> Members:
    """The chunks that lie directly in a body."""
    found: Members = {}
    if body is None:
        return found
    at, size = 0, len(body)
    for _ in range(MAX_MEMBERS):
        if at + 6 > size:
            return found
        member, length = HEAD.unpack_from(body, at)
        start, at = at + 6, at + 6 + length
        if length < 0 or at > size:
            raise SeedStationError("damaged.block_past_end")
        found.setdefault(member, body[start:at])
    raise SeedStationError("damaged.blocks")


def tagged(body: memoryview, at: int = 0) -> tuple[str | float | None, int]:
    """The text or number at an offset, or None for anything else, and the offset after it."""
    if at + 4 > len(body):
        return None, at
    (tag,) = _TAG.unpack_from(body, at)
    if tag in _ENCODINGS:
        end = at + 4 + _TAG.unpack_from(body, at + 2)[0]
        return str(body[at + 4 : end], _ENCODINGS[tag], "replace").partition("\0")[0], end
    if tag in _NUMBERS and (end := at + 2 + _NUMBERS[tag].size) <= len(body):
        return _NUMBERS[tag].unpack_from(body, at + 2)[0], end
    return None, at


def text(found: Members, member: int) -> str:
    value = tagged(found[member])[0] if member in found else None
    return value.strip() if isinstance(value, str) else ""


def number(found: Members, member: int) -> float | None:
    if member not in found:
        return None
    value, end = tagged(found[member])
    placeholder = found[member][end : end + 4] == struct.pack("<HH", Tag.IS_SET, 0)
    return None if placeholder or isinstance(value, str) else value
