"""Reading a session file, and adding to it under the writer's lock. Nothing else is held open between calls."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
from filelock import FileLock, Timeout

from seedstation.common.errors import SeedStationError
from seedstation.common.files import RETRY_PAUSES, SourceFile, patiently, write_atomically
from seedstation.common.language import tr
from seedstation.common.progress import SILENT, Progress
from seedstation.common.wording import Message
from seedstation.sessions.storage import hdf5_tables
from seedstation.sessions.storage.contents import (
    Attachments,
    Contents,
    DamagedSession,
    Link,
    Places,
    chained,
    unreadable,
    unwritable,
)
from seedstation.sessions.storage.sealed_pages import SavedPages, Seal, Transaction, page_count, pieces

# A day's session is checked whole on opening. In a larger one, each part is checked when it is read.
CHECKED_ON_OPENING = 64 * 1024**2
# What h5py raises for a structure that makes no sense.
HDF5_ERRORS = (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError, AttributeError)


class SessionInUse(SeedStationError):
    """It can still be read, with `read_session`."""


class WriterLock:
    def __init__(self, session: Path, *, create: bool) -> None:
        if session.is_dir() or not (create or session.exists()):
            raise SeedStationError("session.missing", path=session)
        self._session = session
        self._lock = FileLock(session.with_name(f"{session.name}.lock"), thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout as error:
            raise SessionInUse("session.in_use", path=session) from error
        except OSError as error:
            raise unwritable(session, error) from error

    def require_held(self) -> None:
        if not self._lock.is_locked:
            raise SeedStationError("session.closed", path=self._session)

    def release(self) -> None:
        self._lock.release(force=True)


class SessionFile:
    def __init__(self, contents: Contents, last_hash: str) -> None:
        self.path = contents.path
        self.contents = contents
        self._last_hash = last_hash

    @staticmethod
    def create(path: Path) -> None:
        content = hdf5_tables.empty_session()
        seal = Seal().grown(len(content))
        for number, _, part in pieces(0, len(content)):
            seal.add(number, content[part])
        write_atomically(path, content + bytes(seal))

    @classmethod
    def read(cls, path: Path, *, check_all: bool = False) -> tuple["SessionFile", list[Link]]:
        path = path.resolve()
        # Another process's save, landing while we read, looks like damage. Real damage is still there next time.
        for pause in RETRY_PAUSES:
            before = _stamp(path)
            try:
                return cls._read_once(path, check_all)
            except DamagedSession:
                time.sleep(pause)
                if _stamp(path) == before and pause > RETRY_PAUSES[0]:
                    raise
        return cls._read_once(path, check_all)

    @classmethod
    def _read_once(cls, path: Path, check_all: bool) -> tuple["SessionFile", list[Link]]:
        before = _stamp(path)
        with saved_pages(path) as pages:
            if check_all or pages.size <= CHECKED_ON_OPENING:
                for number in range(page_count(pages.size)):
                    pages.page(number)
            with readable_hdf5(pages) as hdf5:
                links = hdf5_tables.read_links(hdf5)
                places = hdf5_tables.read_places(hdf5) if pages.seal else hdf5_tables.look_up_places(hdf5)
            contents = Contents(path, places)
            if pages.seal is None:
                for name in places:
                    contents.read(name)
                if _stamp(path) != before:
                    raise DamagedSession(path, Message("session_damage.changing"))
        for number, (link, expected) in enumerate(zip(links, chained("", (text for text, _ in links)), strict=True)):
            if link != expected:
                raise DamagedSession(path, Message("session_damage.trail", entry=number + 1))
        return cls(contents, links[-1].sha256 if links else ""), links

    def chain(self, texts: Sequence[bytes]) -> list[Link]:
        return chained(self._last_hash, texts)

    def append(self, links: Sequence[Link], attachments: Attachments, progress: Progress = SILENT) -> None:
        """All or nothing. The caller holds the writer's lock."""
        try:
            with patiently(lambda: self.path.open("r+b", buffering=0)) as file:
                transaction = Transaction(self.path, file)
                try:
                    places = self._write(transaction, links, attachments, progress)
                    transaction.commit()
                except BaseException:
                    transaction.abandon()
                    transaction.raise_any_failure()
                    raise
                finally:
                    # Its traceback leads back here through HDF5, unseen by the collector, and would crash the exit.
                    transaction.failure = None
        except OSError as error:
            raise unwritable(self.path, error) from error
        self.contents.places.update(places)
        self._last_hash = links[-1].sha256

    def _write(
        self, transaction: Transaction, links: Sequence[Link], attachments: Attachments, progress: Progress
    ) -> Places:
        with hdf5_tables.open_hdf5(transaction, "r+") as hdf5:
            if hdf5_tables.last_hash(hdf5) != self._last_hash:
                raise SeedStationError("session.replaced", path=self.path)
            hdf5_tables.raise_format(hdf5)
            places = {}
            if transaction.seal is None:
                self.contents.places.update(found := hdf5_tables.look_up_places(hdf5))
                hdf5_tables.replace_places(hdf5, found)
            for sha256, array in attachments.arrays.items():
                if (name := f"arrays/{sha256}") not in self.contents.places:
                    places[name] = hdf5_tables.store(hdf5, name, array)
            for index, (sha256, source) in enumerate(attachments.files.items()):
                progress.report(index / len(attachments.files), tr("Saving"))
                transaction.raise_any_failure()
                if (name := f"files/{sha256}") not in self.contents.places:
                    places[name] = hdf5_tables.store(hdf5, name, np.frombuffer(_original(source), np.uint8))
            hdf5_tables.append_places(hdf5, places)
            hdf5_tables.append_links(hdf5, links)
        return places


@contextmanager
def saved_pages(path: Path) -> Iterator[SavedPages]:
    try:
        with patiently(lambda: path.open("rb", buffering=0)) as file:
            pages = SavedPages(path, file)
            if not pages.recognised:
                raise hdf5_tables.not_a_session(path)
            yield pages
    except OSError as error:
        raise unreadable(path, error) from error


@contextmanager
def readable_hdf5(pages: SavedPages) -> Iterator[h5py.File]:
    try:
        with hdf5_tables.open_hdf5(pages, "r") as hdf5:
            hdf5_tables.check_format(hdf5, pages.path)
            yield hdf5
    except HDF5_ERRORS as error:
        raise DamagedSession(pages.path, Message("session_damage.structure")) from error


def _original(source: SourceFile) -> bytes:
    try:
        return source.read()
    except OSError as error:
        raise SeedStationError("session.source_unreadable", path=source.path, system_error=error.strerror) from error


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
