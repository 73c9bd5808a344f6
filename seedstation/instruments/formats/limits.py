"""How much a file may hold. Each limit lies well above real use."""

from enum import Enum

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message

MAX_BYTES = 512 * 2**20  # of a file, and of what a compressed file unpacks to
MAX_JCAMP_BYTES = 64 * 2**20
MIN_POINTS = 32
MAX_POINTS = 500_000
MAX_SPECTRA = 50_000
MAX_VALUES = 40_000_000  # in all of a file's spectra
MAX_LINE = 8 * 2**20  # characters
MAX_SHEET_CELLS = 1_000_000  # in a sample sheet or a list of groups


class Counted(Enum):
    POINTS = Message("counted.points")
    VALUES = Message("counted.values")
    UNPACKED_BYTES = Message("counted.unpacked_bytes")
    BYTES = Message("counted.bytes")
    SPECTRA = Message("counted.spectra")
    STEPS = Message("counted.steps")
    CELLS = Message("counted.cells")
    COLUMNS = Message("counted.columns")
    CHARACTERS = Message("counted.characters")
    LINES = Message("counted.lines")
    ROWS = Message("counted.rows")


def require_within(count: int, limit: int, things: Counted) -> None:
    if count > limit:
        raise SeedStationError("reading.past_limit", limit=limit, things=things.value)
