"""One writer at a time. The system drops the lock when its process dies, so the lock file itself means nothing."""

from pathlib import Path

from filelock import FileLock, Timeout

from seedstation.common.errors import SeedStationError
from seedstation.sessions.storage.problems import unwritable


class SessionInUse(SeedStationError):
    """It can still be read, with `read_session`."""


class WriterLock:
    def __init__(self, session: Path, *, create: bool) -> None:
        if session.is_dir() or not (create or session.exists()):
            raise SeedStationError(f"There is no session file at {session}.")
        self._session = session
        self._lock = FileLock(session.with_name(f"{session.name}.lock"), thread_local=False)
        try:
            self._lock.acquire(timeout=0)
        except Timeout as error:
            raise SessionInUse(
                f"The session {session} is in use by another SeedStation window or command.", "Close it there first."
            ) from error
        except OSError as error:
            raise unwritable(session, error) from error

    def require_held(self) -> None:
        if not self._lock.is_locked:
            raise SeedStationError(f"The session {self._session} has been closed.", "Open it again.")

    def release(self) -> None:
        self._lock.release(force=True)
