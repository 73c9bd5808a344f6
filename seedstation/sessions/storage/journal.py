"""The rollback journal: the bytes that a save is about to overwrite, kept beside the session until it is done."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import msgspec

from seedstation.common.files import patiently
from seedstation.sessions.storage.seal import PAGE

SUPERBLOCK = 48  # bytes at the start of the file. They hold its size and a checksum, so they tell its states apart
DIGEST = 32


@dataclass(frozen=True)
class Journal:
    length: int  # of the file before the save
    pages: dict[int, bytes]  # as they were
    superblocks: tuple[bytes, bytes]  # before and after

    def roll_back(self, file: BinaryIO) -> None:
        for number, page in self.pages.items():
            write_at(file, number * PAGE, page)
        file.truncate(self.length)
        os.fsync(file.fileno())


def read_journal(session: Path, superblock: bytes) -> Journal | None:
    """None too if it is unfinished, when the session was not yet touched, or was left by another file of this name."""
    try:
        content = patiently(_beside(session).read_bytes)
    except FileNotFoundError:
        return None
    if hashlib.sha256(content[DIGEST:]).digest() != content[:DIGEST]:
        return None
    journal = msgspec.msgpack.decode(content[DIGEST:], type=Journal)
    return journal if superblock in journal.superblocks else None


@contextmanager
def protecting(session: Path, file: BinaryIO, journal: Journal) -> Iterator[None]:
    """What the block writes to the session counts only once the journal is empty again."""
    path, body = _beside(session), msgspec.msgpack.encode(journal)
    with patiently(lambda: path.open("wb", buffering=0)) as kept:
        try:
            write_at(kept, 0, hashlib.sha256(body).digest() + body)
            os.fsync(kept.fileno())
            _sync_folder(path.parent)
            yield
            os.fsync(file.fileno())
            # Unlike deleting it, emptying a file that we hold open cannot be blocked by a virus scanner.
            kept.truncate(0)
            os.fsync(kept.fileno())
        except BaseException:
            journal.roll_back(file)
            kept.truncate(0)
            raise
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
