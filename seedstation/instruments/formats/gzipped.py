"""Unpacking a .gz file, within the size limit."""

import gzip
import io
import zlib

from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats.limits import MAX_BYTES, Counted, require_within

SIGNATURE = b"\x1f\x8b"
PIECE = 2**20


def unpacked(content: bytes) -> bytes:
    """What a gzip file holds; any other file as it is."""
    if not content.startswith(SIGNATURE):
        return content
    # A file that declares too much is refused either way, so it is only counted, to tell which fault it has.
    wanted = int.from_bytes(content[-4:], "little") <= MAX_BYTES
    result = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
            while piece := file.read(PIECE):
                result.write(piece if wanted else b"")
                require_within(file.tell(), MAX_BYTES, Counted.UNPACKED_BYTES)
    except (OSError, EOFError, zlib.error):
        raise SeedStationError("damaged.gzip") from None
    return result.getvalue()
