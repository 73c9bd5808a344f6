"""What is refused: a file past a limit, each of which lies well above real use, and what is no infrared spectrum."""

import re
from enum import Enum
from functools import lru_cache

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message

MAX_BYTES = 512 * 2**20  # of a file, and of what a compressed file unpacks to
MAX_JCAMP_BYTES = 64 * 2**20
MIN_POINTS = 32
MAX_POINTS = 500_000
MAX_SPECTRA = 50_000
MAX_VALUES = 40_000_000  # in all of a file's spectra
MAX_LINE = 8 * 2**20  # characters
MAX_SHEET_CELLS = 1_000_000  # in a sample sheet or a list of groups or labels
MAX_LONG_CELLS = 10_000_000  # in a table with a row for each point

UV_VIS = Message("foreign.uv_vis")
FLUORESCENCE = Message("foreign.fluorescence")
RAMAN = Message("foreign.raman")
NMR = Message("foreign.nmr")
MASS = Message("foreign.mass")
INTERFEROGRAM = Message("foreign.interferogram")
BACKGROUND = Message("foreign.background")
IMAGE_MAP = Message("foreign.image_map")
PEAK_LIST = Message("foreign.peak_list")

_KINDS_BY_WORD = {
    r"raman": RAMAN,
    r"fluoresc|luminesc": FLUORESCENCE,
    r"\bnmr\b|\bppm\b|\bhz\b": NMR,
    r"mass spec|m/z|chromatogra": MASS,
    r"interferogra|\bifg\b|\bpoints\b|retardation": INTERFEROGRAM,
    r"background|single.?(beam|channel)|transformed spectrum": BACKGROUND,
    r"peak.?(table|list|assign)": PEAK_LIST,
    r"\buv": UV_VIS,
}

KINDS = {
    (b"MATLAB ", b"RDX", b"X\n\0\0", b"\x93NUMPY"): Message("foreign.program_data"),
    (b"%PDF",): Message("foreign.pdf"),
    (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF8", b"BM"): Message("foreign.picture"),
    (b"\x89HDF",): Message("foreign.hdf5"),
}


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


def require_within(count: int, limit: int, things: Counted) -> None:
    if count > limit:
        raise SeedStationError("reading.past_limit", limit=limit, things=things.value)


@lru_cache(maxsize=32)  # a day's files all say the same
def refuse_foreign(*labels: str) -> None:
    """Refuse where a file's own words for its technique or axes name something other than an infrared spectrum."""
    text = " ".join(labels).lower().replace("_", " ")
    for words, kind in _KINDS_BY_WORD.items():
        if re.search(words, text):
            raise SeedStationError(kind)


def require_count(found: int, declared: float) -> None:
    if found != declared:
        raise SeedStationError("damaged.point_count", declared=declared, found=found)


def not_readable(content: bytes) -> SeedStationError:
    kinds = (kind for signatures, kind in KINDS.items() if content.startswith(signatures))
    return SeedStationError(next(kinds, Message("foreign.unknown")))
