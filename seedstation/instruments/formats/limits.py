"""How much a file may hold. Each limit lies well above real use."""

from seedstation.common.errors import SeedStationError

MAX_BYTES = 512 * 2**20  # of a file, and of what a compressed file unpacks to
MAX_JCAMP_BYTES = 64 * 2**20
MIN_POINTS = 32
MAX_POINTS = 500_000
MAX_SPECTRA = 50_000
MAX_VALUES = 40_000_000  # in all of a file's spectra
MAX_LINE = 8 * 2**20  # characters
MAX_SHEET_CELLS = 1_000_000  # in a sample sheet or a list of groups


def require_within(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise SeedStationError(
            f"It holds, or claims to hold, more than the limit of {limit:,} {things}.",
            "If the file is sound, split it into smaller ones.",
        )
