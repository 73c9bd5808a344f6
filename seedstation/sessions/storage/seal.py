"""The seal: a checksum for each page of the HDF5 data, and parity from which a damaged page is rebuilt.

It follows the HDF5 data in the same file, where HDF5 readers ignore it.
"""

import struct
import zlib
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

PAGE = 16 * 1024
STRIPES = 4  # page n belongs to stripe n % STRIPES, and one damaged page of each stripe can be rebuilt
FOOTER = struct.Struct("<8sQI")  # mark, size of the HDF5 data, CRC-32 of the rest of the seal
MARK = b"SEEDSEAL"


def page_count(size: int) -> int:
    return -(-size // PAGE)


def seal_size(size: int) -> int:
    return STRIPES * PAGE + 4 * page_count(size) + FOOTER.size


@dataclass
class Seal:
    size: int = 0
    checksums: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(0, "<u4"))
    parity: NDArray[np.uint8] = field(default_factory=lambda: np.zeros((STRIPES, PAGE), np.uint8))

    @classmethod
    def parse(cls, content: bytes, size: int) -> "Seal | None":
        body = content[: -FOOTER.size]
        if len(content) != seal_size(size) or content[-FOOTER.size :] != FOOTER.pack(MARK, size, zlib.crc32(body)):
            return None
        parity = np.frombuffer(body, np.uint8, STRIPES * PAGE).reshape(STRIPES, PAGE)
        return cls(size, np.frombuffer(body, "<u4", offset=STRIPES * PAGE), parity)

    def __bytes__(self) -> bytes:
        body = self.parity.tobytes() + self.checksums.tobytes()
        return body + FOOTER.pack(MARK, self.size, zlib.crc32(body))

    def grown(self, size: int) -> "Seal":
        return Seal(size, np.pad(self.checksums, (0, page_count(size) - len(self.checksums))), self.parity.copy())

    def matches(self, number: int, page: bytes) -> bool:
        return bool(zlib.crc32(page) == self.checksums[number])

    def toggle(self, number: int, page: bytes) -> None:
        """Put a page into the parity, or take it out again."""
        self.parity[number % STRIPES, : len(page)] ^= np.frombuffer(page, np.uint8)

    def add(self, number: int, page: bytes) -> None:
        self.checksums[number] = zlib.crc32(page)
        self.toggle(number, page)
