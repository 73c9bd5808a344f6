"""The file as h5py sees it: pages that a seal guards against decay, and a rollback journal against crashes."""

import hashlib
import io
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from seedstation.common.files import patiently
from seedstation.common.wording import Message
from seedstation.sessions.storage.contents import DamagedSession

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

SIGNATURE = b"\x89HDF\r\n\x1a\n"
SUPERBLOCK = 48  # bytes at the start of an HDF5 file
END_ADDRESS = slice(28, 36)  # in a superblock of version 2 or 3
LARGEST = 2**40

PAGE = 16 * 1024
STRIPES = 4  # page n belongs to stripe n % STRIPES, and one damaged page of each stripe can be rebuilt
FOOTER = struct.Struct("<8sQI")  # mark, size of the HDF5 data, CRC-32 of the rest of the seal
MARK = b"SEEDSEAL"

DIGEST = 32  # bytes of SHA-256 at the start of a journal


def page_count(size: int) -> int:
    return -(-size // PAGE)


def seal_size(size: int) -> int:
    return STRIPES * PAGE + 4 * page_count(size) + FOOTER.size


@dataclass
class Seal:
    """A checksum for each page of the HDF5 data, and parity from which a damaged page is rebuilt.

    It follows the HDF5 data in the same file, where HDF5 readers ignore it.
    """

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

    @property
    def fingerprint(self) -> bytes:
        """Stands for one state of one session, since the pages that it covers hold the trail's hashes."""
        return hashlib.sha256(bytes(self)).digest()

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


@dataclass(frozen=True)
class Journal:
    """The bytes that a save is about to overwrite, kept beside the session until it is done."""

    length: int  # of the file before the save
    pages: dict[int, bytes]  # as they were
    superblocks: tuple[bytes, bytes]  # before and after
    # A journal from 0.1.0 has neither of these.
    seals: tuple[bytes, bytes] | None = None  # fingerprints before and after; the first is empty if there was no seal
    written: dict[int, bytes] = field(default_factory=dict)  # the new pages, as far as the old data reached

    def roll_back(self, file: BinaryIO) -> None:
        for number, page in self.pages.items():
            write_at(file, number * PAGE, page)
        file.truncate(self.length)
        os.fsync(file.fileno())


def read_journal(session: Path) -> Journal | None:
    """None too if it is unfinished, when the session was not yet touched."""
    try:
        content = patiently(_beside(session).read_bytes)
    except FileNotFoundError:
        return None
    if hashlib.sha256(content[DIGEST:]).digest() != content[:DIGEST]:
        return None
    return msgspec.msgpack.decode(content[DIGEST:], type=Journal)


@contextmanager
def protecting(session: Path, file: BinaryIO, journal: Journal) -> Iterator[None]:
    """What the block writes to the session counts once all of it is there. Until then the journal undoes it."""
    path, body = _beside(session), msgspec.msgpack.encode(journal)
    with patiently(lambda: path.open("wb", buffering=0)) as kept:
        try:
            write_at(kept, 0, hashlib.sha256(body).digest() + body)
            os.fsync(kept.fileno())
            _sync_folder(path.parent)
            yield
            os.fsync(file.fileno())
        except BaseException:
            journal.roll_back(file)
            kept.truncate(0)
            raise
        with suppress(OSError):
            # Unlike deleting it, emptying a file that we hold open cannot be blocked by a virus scanner.
            kept.truncate(0)
            os.fsync(kept.fileno())
    with suppress(OSError):
        path.unlink()


def write_at(file: BinaryIO, offset: int, content: bytes | memoryview) -> None:
    file.seek(offset)
    rest = memoryview(content)
    while rest:  # an unbuffered write may stop short
        rest = rest[file.write(rest) :]


def _beside(session: Path) -> Path:
    return session.with_name(f"{session.name}.journal")


def _sync_folder(folder: Path) -> None:
    # Windows and some shares cannot open or sync a folder.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class SavedPages(io.RawIOBase):
    """Looks through the journal of an unfinished save, and changes nothing on disk."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path, self.file = path, file
        self._position = 0
        self.journal_beside = read_journal(path)
        self._look_through(None)
        if self.journal_beside and self._is_torn_by(self.journal_beside):
            self._look_through(self.journal_beside)

    def _look_through(self, journal: Journal | None) -> None:
        self.journal = journal
        self.length = journal.length if journal else os.fstat(self.file.fileno()).st_size
        self._replaced = dict(journal.pages) if journal else {}
        # Another program that writes to the file drops the seal. The hash chain then vouches for it alone.
        self.seal = self._find_seal()
        self.size = self.seal.size if self.seal else self.length

    def _is_torn_by(self, journal: Journal) -> bool:
        """Whether the file, as it lies on disk, is the journal's own and its save is unfinished.

        A copy may have taken the file's name since, and differ from it by nothing but its last entries.
        """
        if self.seal and journal.seals:
            before, after = journal.seals
            found = self.seal.fingerprint
            return found == before or (found == after and not self._is_whole(self.seal, journal))
        if not _is_mixture(self.unchecked(0, SUPERBLOCK), *journal.superblocks):
            return False
        if self.seal:
            return not self._is_whole(self.seal, journal)
        return self.length >= journal.length and all(
            _is_mixture(self.unchecked(number * PAGE, len(new)), journal.pages[number][: len(new)], new)
            for number, new in journal.written.items()
        )

    def _is_whole(self, seal: Seal, journal: Journal) -> bool:
        """Wherever the journal's save would have written."""
        count = len(seal.checksums)
        numbers = {*journal.pages, *range(journal.length // PAGE, count)}
        return all(seal.matches(number, self._unchecked_page(number)) for number in numbers if number < count)

    @property
    def recognised(self) -> bool:
        return self.seal is not None or self.unchecked(0, len(SIGNATURE)) == SIGNATURE

    @property
    def declared_size(self) -> int:
        return int.from_bytes(self.unchecked(0, SUPERBLOCK)[END_ADDRESS], "little")

    def page(self, number: int) -> bytes:
        page = self._unchecked_page(number)
        if self.seal and number < len(self.seal.checksums) and not self.seal.matches(number, page):
            raise DamagedSession(self.path, Message("session_damage.page", offset=number * PAGE))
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


def _is_mixture(found: bytes, old: bytes, new: bytes) -> bool:
    """Whether each byte is the old one or the new one, as after a torn write."""
    return all(byte in pair for byte, *pair in zip(found, old, new, strict=True))


def pieces(offset: int, count: int) -> Iterator[tuple[int, slice, slice]]:
    """A run of bytes page by page: the page's number, the part of the page, and the part of the run."""
    for number in range(offset // PAGE, page_count(offset + count)):
        start, end = max(offset, number * PAGE), min(offset + count, (number + 1) * PAGE)
        yield number, slice(start - number * PAGE, end - number * PAGE), slice(start - offset, end - offset)


def read_at(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)


class Transaction(SavedPages):
    """One save, as a file that h5py writes to.

    Bytes past the end of the file go straight to disk, where they mean nothing yet. Changes to existing bytes wait in
    memory, and `commit` makes them under the journal's protection.
    """

    def __init__(self, path: Path, file: BinaryIO) -> None:
        super().__init__(path, file)
        if self.journal:
            self.journal.roll_back(file)
        elif self.journal_beside:
            os.fsync(file.fileno())  # its save may be complete but not yet on the disk, and ours replaces that journal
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
        seal, length = self._sealed(size), size + seal_size(size)
        self._hold(size, bytes(seal))  # on disk ahead of the journal, it would pass for the seal of a file without one
        with protecting(self.path, self.file, self._journal(seal)):
            for number, page in self._changed.items():
                write_at(self.file, number * PAGE, memoryview(page))
            self.file.truncate(length)

    def abandon(self) -> None:
        """Give the room back. Should that fail too, the next save does it."""
        with suppress(OSError):
            if read_at(self.file, 0, SUPERBLOCK) == self._superblock:  # else the save was through
                self.file.truncate(self.length)

    def _journal(self, seal: Seal) -> Journal:
        overwritten = [number for number in self._changed if number < self._old_pages]
        return Journal(
            self.length,
            {number: read_at(self.file, number * PAGE, PAGE) for number in overwritten},
            (self._superblock, bytes(self._current(0)[:SUPERBLOCK])),
            (self.seal.fingerprint if self.seal else b"", seal.fingerprint),
            {
                number: bytes(self._changed[number][: self.size - number * PAGE])
                for number in overwritten
                if number < page_count(self.size)
            },
        )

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
            if held:
                self._hold(offset, content[:held])
            write_at(self.file, offset + held, content[held:])
        except Exception as error:
            # HDF5 cannot close a file cleanly after a failed write, so it is not told. The save is dropped instead.
            self.failure = self.failure or error

    def _hold(self, offset: int, content: bytes | memoryview) -> None:
        for number, within, part in pieces(offset, len(content)):
            if number not in self._changed:
                self._changed[number] = bytearray(self._current(number))
            self._changed[number][within] = content[part]
