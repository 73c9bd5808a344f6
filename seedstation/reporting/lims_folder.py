"""A file for each certificate, dropped in a folder that a LIMS reads.

Issuing knows nothing of it, so it cannot hold a certificate up. What is due is whatever the register has and the
folder has not had, so neither a failure nor a crash loses a file. After a crash, one may come twice.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import msgspec
from filelock import FileLock

from seedstation.common.authority import Duty, authorise, log_change
from seedstation.common.errors import SeedStationError, refuse_newer
from seedstation.common.files import patiently, station_home, write_atomically
from seedstation.common.progress import SILENT, Progress
from seedstation.common.wording import Message
from seedstation.reporting import LIMS_FILE
from seedstation.reporting.lot_summary import certificate_data, from_certificate
from seedstation.reporting.lot_tables import as_table, lot_row
from seedstation.sessions.exporting import csv_bytes
from seedstation.sessions.register import Register

FORMAT_VERSION = 1


class FileKind(StrEnum):
    CSV = "csv"  # the lot's row of the register
    JSON = "json"  # the certificate's embedded data, with every sample


@dataclass(frozen=True)
class LimsFolder:
    folder: str = ""  # none: nothing is dropped
    kind: FileKind = FileKind.CSV
    done: tuple[str, ...] = ()  # certificates that were dropped, or issued before the folder was set


@dataclass(frozen=True)
class _Stored:
    format_version: int
    lims: msgspec.Raw


class DamagedSettings(SeedStationError):
    pass


def load_lims() -> LimsFolder:
    path = station_home() / LIMS_FILE
    try:
        stored = msgspec.json.decode(patiently(path.read_bytes), type=_Stored)
        refuse_newer(Message("newer.file", path=path), stored.format_version, FORMAT_VERSION)
        return msgspec.json.decode(stored.lims, type=LimsFolder)
    except FileNotFoundError:
        return LimsFolder()
    except ValueError as error:
        raise DamagedSettings("lims.damaged", path=path) from error


def set_lims(folder: Path | None, kind: FileKind | None = None) -> None:
    """For certificates from now on. Those that still wait for another folder go to this one."""
    by = authorise(Duty.SET_UP)
    if folder and not folder.is_dir():
        raise SeedStationError("lims.no_folder", folder=folder)
    with _locked():
        try:
            old = load_lims()
        except DamagedSettings:
            old = LimsFolder()
        done = old.done if old.folder else tuple(Register(station_home()).lineage())
        new = LimsFolder(str(folder.absolute()), kind or old.kind, done) if folder else LimsFolder(kind=old.kind)
        _save(new)
    if folder:
        log_change(by, Message("lims.folder_set", folder=new.folder, kind=new.kind))
    else:
        log_change(by, Message("lims.turned_off"))


def waiting(lims: LimsFolder) -> list[str]:
    """The oldest first, so that an amendment comes after what it amends."""
    done = set(lims.done)
    return [number for number in Register(station_home()).lineage() if number not in done] if lims.folder else []


def send_again(number: str) -> None:
    """Make a certificate due, even one from before the folder was set."""
    if (entry := Register(station_home()).find(number)) is None:
        raise SeedStationError("register.no_such_certificate", number=number)
    with _locked():
        if not (lims := load_lims()).folder:
            raise SeedStationError("lims.off")
        _save(replace(lims, done=tuple(each for each in lims.done if each != entry.number)))


def drop_files(progress: Progress = SILENT) -> list[str]:
    """Drops all that is due, and returns the numbers. Raises if any is left, having dropped what it could."""
    if not load_lims().folder:
        return []
    with _locked():
        lims, dropped, problems = load_lims(), [], []
        due = waiting(lims)
        try:
            for done, number in enumerate(due):
                progress.report(done / len(due))
                if not Path(lims.folder).is_dir():  # never made anew: nobody would be reading it
                    raise SeedStationError("lims.no_folder", folder=lims.folder)
                try:
                    content = _file_for(number, lims.kind)
                except SeedStationError as error:  # one damaged copy must not hold up the others
                    problems.append(error.message)
                    continue
                write_atomically(Path(lims.folder, f"{number}.{lims.kind}"), content)
                dropped.append(number)
        except SeedStationError as error:
            problems.append(error.message)
        except OSError:
            problems.append(Message("lims.no_folder", folder=lims.folder))
        finally:
            if dropped:
                _save(replace(lims, done=(*lims.done, *dropped)))
    if problems:
        left = [number for number in due if number not in dropped]
        raise SeedStationError("lims.not_dropped", count=len(left), numbers=left, problem=problems[-1])
    return dropped


def _file_for(number: str, kind: FileKind) -> bytes:
    content = certificate_data(Register(station_home()).pdf(number), number)
    if kind is FileKind.JSON:
        return msgspec.json.encode(content)
    return csv_bytes(as_table([lot_row(from_certificate(content))]))


@contextmanager
def _locked() -> Iterator[None]:
    station_home().mkdir(parents=True, exist_ok=True)
    with FileLock(station_home() / f"{LIMS_FILE}.lock"):
        yield


def _save(lims: LimsFolder) -> None:
    stored = _Stored(FORMAT_VERSION, msgspec.Raw(msgspec.json.encode(lims)))
    write_atomically(station_home() / LIMS_FILE, msgspec.json.encode(stored))
