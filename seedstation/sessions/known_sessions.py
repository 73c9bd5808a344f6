"""Where the station's sessions are. They may lie anywhere, so the station notes each one that it works on."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from filelock import FileLock

from seedstation.common.files import patiently, write_atomically
from seedstation.sessions import SUFFIX
from seedstation.sessions.register import Register

FILE_NAME = "sessions.json"
FOLDER = "sessions"  # in the station's folder: where new sessions go unless another is chosen


def known_sessions(home: Path) -> list[Path]:
    """Those noted, those in the station's own folder, and those that the register names. Some may be gone."""
    own = (home.resolve() / FOLDER).rglob(f"*{SUFFIX}")
    return sorted({*noted_sessions(home), *own, *Register(home).sessions()})


def noted_sessions(home: Path) -> list[Path]:
    try:
        return list(map(Path, msgspec.json.decode(patiently((home / FILE_NAME).read_bytes), type=list[str])))
    except (FileNotFoundError, ValueError):  # a damaged list fills again as sessions are opened
        return []


def note_sessions(home: Path, paths: Iterable[Path], instead_of: Iterable[Path] = ()) -> None:
    new, old = {path.resolve() for path in paths}, set(instead_of)
    if old or not new <= set(noted_sessions(home)):
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / f"{FILE_NAME}.lock"):
            kept = {*noted_sessions(home)} - old | new
            write_atomically(home / FILE_NAME, msgspec.json.encode(sorted(map(str, kept))))
