"""How trouble with a session file is put to the user."""

from pathlib import Path

from seedstation.common.errors import SeedStationError


class DamagedSession(SeedStationError):
    def __init__(self, path: Path, detail: str) -> None:
        super().__init__(
            f"The session {path} is damaged: {detail}.",
            "Recover it into a new file, in the window or with `seedstation recover`.",
        )
        self.path = path


def unreadable(path: Path, error: OSError) -> SeedStationError:
    return SeedStationError(f"The session {path} could not be read: {error.strerror or error}.")


def unwritable(path: Path, error: OSError) -> SeedStationError:
    return SeedStationError(
        f"The session {path} could not be written: {error.strerror or error}.",
        "All that was saved before is safe. Close any program that has it open, check that its folder can be "
        "written to and has room, and try again.",
    )
