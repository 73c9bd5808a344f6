"""Writing a file so that a crash leaves the old one or the new one, never a part."""

import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

from seedstation.errors import SeedStationError

# A virus scanner or indexer on Windows holds a fresh file for a moment.
RETRY_PAUSES = (0.02, 0.05, 0.1, 0.25, 0.5, 1.0)

Outcome = TypeVar("Outcome")


def write_atomically(path: Path, content: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as file:
        file.write(content)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the path's place once the block has ended well."""
    temporary = path.parent / f".{secrets.token_hex(6)}.tmp"
    mode = 0o600 if private else 0o666
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            patiently(lambda: os.replace(temporary, path))
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise SeedStationError(
            f"{path} could not be written: {error.strerror}.",
            "Close any program that has it open, and check that the folder can be written to and has room.",
        ) from error


def patiently(attempt: Callable[[], Outcome]) -> Outcome:
    for pause in RETRY_PAUSES:
        try:
            return attempt()
        except PermissionError:
            time.sleep(pause)
    return attempt()
