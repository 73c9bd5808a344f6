"""A station's register, laboratory details, log of checks, keys and methods in one zip file."""

import tempfile
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path, PureWindowsPath

import msgspec

from seedstation.common.errors import SeedStationError, refuse_newer
from seedstation.common.files import replacing, write_atomically
from seedstation.common.wording import Message
from seedstation.sessions import control_log, laboratory, register, specifications
from seedstation.sessions.register import Register
from seedstation.sessions.trail import now

FORMAT_VERSION = 1
HEADER = "seedstation-backup.json"
PARTS = (
    laboratory.FILE_NAME,
    specifications.FILE_NAME,
    control_log.FOLDER,
    "keys",
    "methods",
)  # and the register, which is copied through SQLite
LARGEST_BACKUP = 20 * 1024**3


class _Header(msgspec.Struct):
    format_version: int


def back_up(home: Path, path: Path) -> None:
    """The file holds the signing key, so only its owner may read it."""
    if path.suffix.lower() != ".zip":
        raise SeedStationError("backup.suffix", file=path.name)
    files = [file for part in PARTS for file in (home / part, *sorted((home / part).rglob("*"))) if _is_kept(file)]
    with ExitStack() as stack:
        copy = Register(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        copy.absorb(Register(home))
        archive = stack.enter_context(
            zipfile.ZipFile(stack.enter_context(replacing(path, private=True)), "w", strict_timestamps=False)
        )
        archive.writestr(HEADER, msgspec.json.encode(_Header(FORMAT_VERSION)))
        archive.write(copy.path, register.FILE_NAME, zipfile.ZIP_DEFLATED)
        for file in files:
            archive.write(file, file.relative_to(home).as_posix())


def restore(path: Path, home: Path) -> Path | None:
    """Loses nothing: certificates issued since the backup stay, and files that differ are set aside.

    Returns the folder of those files, if there are any.
    """
    aside = home / f"replaced {now():%Y-%m-%d %H%M%S}"
    with tempfile.TemporaryDirectory() as folder:
        unpacked = Path(folder)
        names = _unpack(path, unpacked)
        Register(unpacked).check()
        try:
            Register(home).check()
        except register.DamagedRegister:
            aside.mkdir(mode=0o700, exist_ok=True)
            Register(home).path.rename(aside / register.FILE_NAME)
        Register(home).absorb(Register(unpacked))
        for name in names:
            content, target = (unpacked / name).read_bytes(), home / name
            if target.exists() and (present := target.read_bytes()) != content:
                write_atomically(aside / name, present, private=True)
            write_atomically(target, content, private=name.startswith("keys/"))
    return aside if aside.exists() else None


def _is_kept(file: Path) -> bool:
    return file.is_file() and file.suffix not in (".lock", ".tmp")


def _unpack(path: Path, folder: Path) -> list[str]:
    """All of it, so that a damaged backup is found out before anything is replaced."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_BACKUP:
                raise SeedStationError("backup.too_large", path=path, gigabytes=LARGEST_BACKUP // 1024**3)
            refuse_newer(
                Message("newer.file", path=path),
                msgspec.json.decode(archive.read(HEADER), type=_Header).format_version,
                FORMAT_VERSION,
            )
            names = [name for name in archive.namelist() if _is_station_file(name)]
            archive.extractall(folder, [register.FILE_NAME, *names])
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError) as error:
        raise SeedStationError("backup.damaged", path=path) from error
    return names


def _is_station_file(name: str) -> bool:
    parts = PureWindowsPath(name).parts
    return bool(parts) and parts[0] in PARTS and ".." not in parts and ":" not in name and not name.endswith("/")
