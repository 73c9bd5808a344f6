"""Files: the station's folder, imported bytes, and writing so that a crash or a slip of the hand loses nothing."""

import hashlib
import os
import re
import secrets
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, TypeVar

from platformdirs import user_data_path

from seedstation.common.errors import SeedStationError

# A virus scanner or indexer on Windows holds a fresh file for a moment.
RETRY_PAUSES = (0.02, 0.05, 0.1, 0.25, 0.5, 1.0)
ABANDONED_SECONDS = 600  # no file that is still being written stays unchanged for so long

Outcome = TypeVar("Outcome")

# How each kind of file starts. A method is a zip whose first member is format.json.
STARTS = {"PDF": rb"%PDF-", "method": rb"PK.{28}format\.json", "public key": rb"-----BEGIN CERTIFICATE"}


def station_home() -> Path:
    return Path(os.environ.get("SEEDSTATION_HOME") or user_data_path("SeedStation", appauthor=False))


def write_atomically(path: Path, content: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as file:
        file.write(content)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the path's place once the block has ended well.

    A `private` one is for those who may write to its folder: its owner, or the group that shares a station.
    """
    temporary = path.parent / f".{secrets.token_hex(6)}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = 0o666 if not private else 0o660 if path.parent.stat().st_mode & stat.S_IWGRP else 0o600
        try:
            with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            patiently(lambda: os.replace(temporary, path))
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise SeedStationError("file.not_written", path=path, system_error=error.strerror) from error


def remove_abandoned(folder: Path) -> None:
    """The temporary files of `replacing` that a killed process has left."""
    for path in folder.glob(".*.tmp"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > ABANDONED_SECONDS:
                path.unlink()


def patiently(attempt: Callable[[], Outcome]) -> Outcome:
    for pause in RETRY_PAUSES:
        try:
            return attempt()
        except PermissionError:
            time.sleep(pause)
    return attempt()


def check_output(path: Path, kind: str = "PDF", *, signed: bool = False) -> None:
    """Also keeps a slip of the hand from replacing a session, a method or a scan.

    Only a PDF that is `signed` itself may replace one that is, so a draft never takes a certificate's place.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        probe = path.parent / f".{secrets.token_hex(6)}.tmp"  # tempfile keeps retrying where Windows forbids it
        probe.touch()
        probe.unlink()
        start = b""
        if path.exists():
            with path.open("r+b") as file:  # refused on Windows while a PDF reader holds it
                start = file.read(64)
                if start.startswith(STARTS["PDF"]) and kind == "PDF" and not signed and is_signed(file.read()):
                    raise SeedStationError("file.signed", path=path)
    except OSError as error:
        raise SeedStationError("file.unwritable", path=path, system_error=error.strerror) from error
    if start and not re.match(STARTS[kind], start, re.DOTALL):
        raise SeedStationError("file.other_kind", path=path, kind=kind)


def is_signed(pdf: bytes) -> bool:
    """A signature lists the bytes that it covers, and that list is never compressed."""
    return re.search(rb"/ByteRange\s*\[", pdf) is not None


@dataclass(frozen=True, eq=False)
class SourceFile:
    """The bytes are fetched on demand, since a lot of photos does not fit in memory."""

    path: str
    sha256: str
    fetch: Callable[[], bytes] = field(repr=False)  # no lambda: references are pickled for the training process

    @classmethod
    def holding(cls, path: str, content: bytes) -> "SourceFile":
        return cls(path, hashlib.sha256(content).hexdigest(), partial(bytes, content))

    @cached_property
    def name(self) -> str:
        # Windows paths split at either slash, so a session reads the same on every system.
        return PureWindowsPath(self.path).name

    def read(self) -> bytes:
        content = self.fetch()
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise SeedStationError("file.changed", file=self.name)
        return content
