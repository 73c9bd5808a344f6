"""What to say about a file that is in none of the formats."""

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message

KINDS = {
    (b"\xff\xfe", b"\xfe\xff"): Message("foreign.utf16"),
    (b"\xd0\xcf\x11\xe0",): Message("foreign.compound_file"),
    (b"%PDF",): Message("foreign.pdf"),
    (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF8", b"BM"): Message("foreign.picture"),
    (b"\x89HDF",): Message("foreign.hdf5"),
}


def not_readable(content: bytes) -> SeedStationError:
    kinds = (kind for signatures, kind in KINDS.items() if content.startswith(signatures))
    return SeedStationError(next(kinds, Message("foreign.unknown")))
