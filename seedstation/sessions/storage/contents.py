"""The files and arrays in a session, each named by its SHA-256 and so stored once."""

import hashlib
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from seedstation.common.arrays import Floats
from seedstation.common.files import SourceFile, patiently
from seedstation.sessions.storage.problems import DamagedSession, unreadable

RECENT_ARRAYS = 64

Places = dict[str, tuple[int, int]]  # offset and size in the file, by the dataset's path


@dataclass
class Attachments:
    """What one save adds."""

    files: dict[str, SourceFile] = field(default_factory=dict)
    arrays: dict[str, Floats] = field(default_factory=dict)


class Contents:
    """A stored dataset never moves or changes, so it is read straight from its place, even during a save."""

    def __init__(self, path: Path, places: Places) -> None:
        self.path = path
        self.places = places
        # Scans share their axis, which is then read once and held once.
        self.read_array = lru_cache(RECENT_ARRAYS)(lambda sha256: self.read(f"arrays/{sha256}"))

    def read_file(self, sha256: str) -> bytes:
        return self.read(f"files/{sha256}")

    def read(self, name: str) -> bytes:
        if name not in self.places:
            raise DamagedSession(self.path, f"{name} is missing")
        offset, size = self.places[name]
        try:
            with patiently(lambda: self.path.open("rb")) as file:
                file.seek(offset)
                content = file.read(size)
        except OSError as error:
            raise unreadable(self.path, error) from error
        if not is_named_by(content, name):
            raise DamagedSession(self.path, "a stored scan, photo, method or certificate does not match its checksum")
        return content


def is_named_by(content: bytes, name: str) -> bool:
    return hashlib.sha256(content).hexdigest() == name.partition("/")[2]
