"""A backup as it lies on disk: a snapshot that lists the files, and their pieces, each named by its SHA-256.

A backup folder holds many snapshots that share their pieces, so only what changed is copied. A zip file holds one.
"""

import gzip
import hashlib
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, BinaryIO

import msgspec

from seedstation.backups.passphrase import Sealed
from seedstation.common.errors import SeedStationError, refuse_newer
from seedstation.common.files import write_atomically
from seedstation.common.wording import Message

FORMAT_VERSION = 2
HEADER = "seedstation-backup.json"  # in a zip file; from format 2 on it is the snapshot
SUFFIX = ".seedbackup"
PIECE = 1024**2
LARGEST_LISTING = 500 * 1024**2
LARGEST_BACKUP = 2 * 1024**4

Piece = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError)


class StoredFile(msgspec.Struct, frozen=True, omit_defaults=True):
    source: str  # its path on the PC that was backed up
    name: str  # within the station's folder; empty for a session outside it
    size: int
    pieces: tuple[Piece, ...]
    stamp: tuple[int, int] | None = None  # size and time of change, by which it is known to be unchanged
    is_session: bool = False
    last_entry: str = ""  # the hash of a session's last audit entry; empty if it was damaged


class Snapshot(msgspec.Struct, frozen=True):
    format_version: int
    made: datetime
    files: tuple[StoredFile, ...]
    secrets: Sealed | None = None  # the signing keys and the staff list
    secrets_left_out: bool = False  # for want of a passphrase
    missing: tuple[str, ...] = ()  # sessions that were gone before any copy was made

    @property
    def pieces(self) -> set[str]:
        return {piece for file in self.files for piece in file.pieces}


class _Version(msgspec.Struct):
    format_version: int


@dataclass(frozen=True)
class OpenBackup:
    path: Path
    snapshot: Snapshot
    fetch: Callable[[str], bytes]

    def piece(self, name: str) -> bytes:
        with _reading(self.path):
            if _name_of(content := self.fetch(name)) != name:
                raise ValueError(name)
        return content

    def copy(self, file: StoredFile, out: BinaryIO) -> None:
        for name in file.pieces:
            out.write(self.piece(name))


class BackupFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.copied = 0  # bytes

    def snapshots(self) -> list[Path]:
        """The oldest first."""
        return sorted(self.path.glob(f"*{SUFFIX}"))

    def has(self, piece: str) -> bool:
        return self._file(piece).exists()

    def fetch(self, piece: str) -> bytes:
        with self._file(piece).open("rb") as file:
            return file.read(PIECE + 1)

    def put(self, content: bytes) -> str:
        if not self.has(piece := _name_of(content)):
            write_atomically(self._file(piece), content)
            if not self.keep_if_sound(piece):
                raise SeedStationError("backup.not_read_back", path=self.path)
            self.copied += len(content)
        return piece

    def keep_if_sound(self, piece: str) -> bool:
        """A piece that has decayed is removed, so that the next backup copies it again."""
        if self.has(piece) and _name_of(self.fetch(piece)) != piece:
            self._file(piece).unlink()
        return self.has(piece)

    def save(self, snapshot: Snapshot, name: str) -> Path:
        path = self.path / f"{name}{SUFFIX}"
        write_atomically(path, gzip.compress(msgspec.json.encode(snapshot), 1))
        return path

    def keep_only(self, pieces: set[str]) -> None:
        for file in self.path.glob(f"pieces/??/{'?' * 64}"):
            if file.name not in pieces:
                file.unlink()

    def _file(self, piece: str) -> Path:
        return self.path / _place_of(piece)


class BackupZip:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._pieces: set[str] = set()
        self.copied = 0

    def has(self, piece: str) -> bool:
        return piece in self._pieces

    def put(self, content: bytes) -> str:
        if not self.has(piece := _name_of(content)):
            self._archive.writestr(_place_of(piece), content)
            self._pieces.add(piece)
            self.copied += len(content)
        return piece

    def save(self, snapshot: Snapshot) -> None:
        self._archive.writestr(HEADER, msgspec.json.encode(snapshot), zipfile.ZIP_DEFLATED)


def read_snapshot(path: Path) -> Snapshot:
    with _reading(path), gzip.open(path) as file:
        return _parsed(file.read(LARGEST_LISTING), path)


@contextmanager
def open_backup(path: Path) -> Iterator[OpenBackup]:
    """A zip file, a snapshot, or a folder, whose latest snapshot is meant."""
    path = _latest_in(path) if path.is_dir() else path
    path.stat()  # one that is not there is not damaged
    if path.suffix.lower() == SUFFIX:
        yield OpenBackup(path, read_snapshot(path), BackupFolder(path.parent).fetch)
        return
    with _reading(path):
        archive = zipfile.ZipFile(path)
    with archive:
        yield open_zip(archive, path)


def open_zip(archive: zipfile.ZipFile, path: Path) -> OpenBackup:
    def fetch(piece: str) -> bytes:
        with archive.open(_place_of(piece)) as file:
            return file.read(PIECE + 1)

    with _reading(path), archive.open(HEADER) as file:
        listing = file.read(LARGEST_LISTING)
        if msgspec.json.decode(listing, type=_Version).format_version == 1:
            return _format_1(archive, path)
        return OpenBackup(path, _parsed(listing, path), fetch)


def is_backup(path: Path) -> bool:
    if path.suffix.lower() != ".zip" or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return HEADER in archive.namelist()


def _format_1(archive: zipfile.ZipFile, path: Path) -> OpenBackup:
    """Its files lie in the zip as they are, the signing key among them. Each counts as one piece."""
    members = [each for each in archive.infolist() if each.filename != HEADER and _stays_within(each.filename)]
    _refuse_huge(sum(each.file_size for each in members), 20 * 1024**3, path)
    pieces = {each.filename: _name_of(archive.read(each)) for each in members}
    names = {piece: name for name, piece in pieces.items()}
    files = tuple(StoredFile("", each.filename, each.file_size, (pieces[each.filename],)) for each in members)
    made = datetime(*archive.getinfo(HEADER).date_time).astimezone()
    return OpenBackup(path, Snapshot(1, made, files), lambda piece: archive.read(names[piece]))


def _parsed(listing: bytes, path: Path) -> Snapshot:
    version = msgspec.json.decode(listing, type=_Version).format_version
    refuse_newer(Message("newer.file", path=path), version, FORMAT_VERSION)
    snapshot = msgspec.json.decode(listing, type=Snapshot)
    _refuse_huge(sum(len(file.pieces) for file in snapshot.files) * PIECE, LARGEST_BACKUP, path)
    if not all(_stays_within(file.name or PureWindowsPath(file.source).name) for file in snapshot.files):
        raise ValueError("a file outside the station's folder")
    return snapshot


def _refuse_huge(size: int, limit: int, path: Path) -> None:
    if size > limit:
        raise SeedStationError("backup.too_large", path=path, gigabytes=limit // 1024**3)


def _stays_within(name: str) -> bool:
    path = PureWindowsPath(name)
    return bool(path.parts) and not (path.anchor or ".." in path.parts or name.endswith("/"))


def _latest_in(folder: Path) -> Path:
    holders = [each for each in (folder, *sorted(folder.iterdir())) if BackupFolder(each).snapshots()]
    if not holders:
        raise SeedStationError("backup.none_in", path=folder)
    if len(holders) > 1 and holders[0] != folder:
        raise SeedStationError("backup.several_in", path=folder, names=[each.name for each in holders])
    return BackupFolder(holders[0]).snapshots()[-1]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, FileNotFoundError) as error:
        raise SeedStationError("backup.damaged", path=path) from error


def _name_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _place_of(piece: str) -> str:
    return str(PurePosixPath("pieces", piece[:2], piece))
