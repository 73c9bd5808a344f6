"""One save, as a file that h5py writes to.

Bytes past the end of the file go straight to disk, where they mean nothing yet. Changes to existing bytes wait in
memory, and `commit` makes them under the journal's protection.
"""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from seedstation.sessions.storage.journal import SUPERBLOCK, Journal, protecting, write_at
from seedstation.sessions.storage.pages import END_ADDRESS, SavedPages, pieces, read_at
from seedstation.sessions.storage.seal import PAGE, Seal, page_count, seal_size

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer


class Transaction(SavedPages):
    def __init__(self, path: Path, file: BinaryIO) -> None:
        super().__init__(path, file)
        if self.journal:
            self.journal.roll_back(file)
        if self.seal:
            self.length = self.size + seal_size(self.size)
            file.truncate(self.length)  # what a killed save left behind
        self.failure: Exception | None = None
        self._changed: dict[int, bytearray] = {}
        self._old_pages = page_count(self.length)
        self._superblock = read_at(file, 0, SUPERBLOCK)
        for number in range(self.size // PAGE, self._old_pages):  # the old seal gives way to data
            self._changed[number] = bytearray(self._current(number))

    def write(self, buffer: "ReadableBuffer") -> int:
        content = memoryview(buffer).cast("B")
        self._write(self._position, content)
        self._position += len(content)
        return len(content)

    def readinto(self, buffer: "WriteableBuffer") -> int:
        try:
            return super().readinto(buffer)
        except Exception as error:  # h5py ignores one that comes while it frees an object
            self.failure = self.failure or error
            raise

    def truncate(self, size: int | None = None) -> int:
        """Left to `commit`, which takes the size from the superblock."""
        return size or 0

    def raise_any_failure(self) -> None:
        if self.failure:
            raise self.failure

    def commit(self) -> None:
        self.raise_any_failure()
        size = int.from_bytes(self._current(0)[END_ADDRESS], "little")
        self._write(size, memoryview(bytes(self._sealed(size))))
        self.raise_any_failure()
        old = {number: read_at(self.file, number * PAGE, PAGE) for number in self._changed}
        superblocks = self._superblock, bytes(self._current(0)[:SUPERBLOCK])
        length = size + seal_size(size)
        with protecting(self.path, self.file, Journal(self.length, old, superblocks)):
            for number, page in self._changed.items():
                write_at(self.file, number * PAGE, memoryview(page))
            self.file.truncate(length)

    def abandon(self) -> None:
        """Give the room back. Should that fail too, the next save does it."""
        with suppress(OSError):
            if read_at(self.file, 0, SUPERBLOCK) == self._superblock:  # else the save was through
                self.file.truncate(self.length)

    def _sealed(self, size: int) -> Seal:
        seal = (self.seal or Seal()).grown(size)
        sealed_pages = len(self.seal.checksums) if self.seal else 0
        for number in {*self._changed, *range(sealed_pages, page_count(size))}:
            if number < sealed_pages:
                seal.toggle(number, self.page(number))
            if number < page_count(size):
                seal.add(number, bytes(self._current(number)[: size - number * PAGE]))
        return seal

    def _current(self, number: int) -> bytes | bytearray:
        if number in self._changed:
            return self._changed[number]
        if number < self._old_pages:
            return super()._current(number)
        return read_at(self.file, number * PAGE, PAGE).ljust(PAGE, b"\0")

    def _write(self, offset: int, content: memoryview) -> None:
        held = max(0, min(len(content), self._old_pages * PAGE - offset))
        try:
            for number, within, part in pieces(offset, held) if held else ():
                if number not in self._changed:
                    self._changed[number] = bytearray(self._current(number))
                self._changed[number][within] = content[part]
            write_at(self.file, offset + held, content[held:])
        except Exception as error:
            # HDF5 cannot close a file cleanly after a failed write, so it is not told. The save is dropped instead.
            self.failure = self.failure or error
