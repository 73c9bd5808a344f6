"""The file as h5py sees it: the last saved state, each page checked as it is read."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from seedstation.sessions.storage.journal import SUPERBLOCK, read_journal
from seedstation.sessions.storage.problems import DamagedSession
from seedstation.sessions.storage.seal import FOOTER, MARK, PAGE, STRIPES, Seal, page_count, seal_size

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

SIGNATURE = b"\x89HDF\r\n\x1a\n"
LARGEST = 2**40
END_ADDRESS = slice(28, 36)  # in a superblock of version 2 or 3


class SavedPages(io.RawIOBase):
    """Looks through the journal of an unfinished save, and changes nothing on disk."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path, self.file = path, file
        self.journal = read_journal(path, read_at(file, 0, SUPERBLOCK))
        self.length = self.journal.length if self.journal else os.fstat(file.fileno()).st_size
        self._replaced = dict(self.journal.pages) if self.journal else {}
        self._position = 0
        # Another program that writes to the file drops the seal. The hash chain then vouches for it alone.
        self.seal = self._find_seal()
        self.size = self.seal.size if self.seal else self.length

    @property
    def recognised(self) -> bool:
        return self.seal is not None or self.unchecked(0, len(SIGNATURE)) == SIGNATURE

    @property
    def declared_size(self) -> int:
        return int.from_bytes(self.unchecked(0, SUPERBLOCK)[END_ADDRESS], "little")

    def page(self, number: int) -> bytes:
        page = self._unchecked_page(number)
        if self.seal and number < len(self.seal.checksums) and not self.seal.matches(number, page):
            raise DamagedSession(self.path, f"the bytes from {number * PAGE:,} on do not match their checksum")
        return page

    def repair(self) -> int:
        """Rebuild the damaged pages that parity can, in memory. Returns how many."""
        if self.seal is None:
            self.size = max(self.size, min(self.declared_size, LARGEST))  # what was cut off reads as zeros
            return 0
        rest, damaged = self.seal.grown(self.size), []
        for number in range(page_count(self.size)):
            if rest.matches(number, page := self._unchecked_page(number)):
                rest.toggle(number, page)
            else:
                damaged.append(number)
        candidates = {
            number: rest.parity[number % STRIPES, : self.size - number * PAGE].tobytes() for number in damaged
        }
        rebuilt = {number: page for number, page in candidates.items() if rest.matches(number, page)}
        self._replaced |= rebuilt
        return len(rebuilt)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self.size}[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer).cast("B")
        for number, within, part in pieces(self._position, len(target)):
            target[part] = self._current(number)[within]
        self._position += len(target)
        return len(target)

    def _current(self, number: int) -> bytes | bytearray:
        return self.page(number).ljust(PAGE, b"\0")

    def _find_seal(self) -> Seal | None:
        # A killed save may leave bytes after the seal, and damage may hit the superblock: so there are two ways in.
        sizes = [self.declared_size]
        if self.length >= FOOTER.size:
            mark, size, _ = FOOTER.unpack(self.unchecked(self.length - FOOTER.size, FOOTER.size))
            sizes += [size] if mark == MARK else []
        for size in sizes:
            if size + seal_size(size) <= self.length and (
                seal := Seal.parse(self.unchecked(size, seal_size(size)), size)
            ):
                return seal
        return None

    def _unchecked_page(self, number: int) -> bytes:
        return self._whole_page(number)[: max(0, self.size - number * PAGE)]

    def unchecked(self, offset: int, count: int) -> bytes:
        return b"".join(
            self._whole_page(number).ljust(PAGE, b"\0")[within] for number, within, _ in pieces(offset, count)
        )

    def _whole_page(self, number: int) -> bytes:
        return self._replaced.get(number) or read_at(self.file, number * PAGE, PAGE)


def pieces(offset: int, count: int) -> Iterator[tuple[int, slice, slice]]:
    """A run of bytes page by page: the page's number, the part of the page, and the part of the run."""
    for number in range(offset // PAGE, page_count(offset + count)):
        start, end = max(offset, number * PAGE), min(offset + count, (number + 1) * PAGE)
        yield number, slice(start - number * PAGE, end - number * PAGE), slice(start - offset, end - offset)


def read_at(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)
