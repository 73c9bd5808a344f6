"""What a session file holds: the trail's hash chain, and files and arrays named by their SHA-256, each stored once."""

import hashlib
import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from seedstation.common.arrays import Floats
from seedstation.common.errors import SeedStationError
from seedstation.common.files import SourceFile, patiently
from seedstation.common.wording import Message

RECENT_ARRAYS = 64

Places = dict[str, tuple[int, int]]  # offset and size in the file, by the dataset's path


class DamagedSession(SeedStationError):
    def __init__(self, path: Path, damage: Message) -> None:
        super().__init__("session.damaged", path=path, damage=damage)
        self.path = path


def unreadable(path: Path, error: OSError) -> SeedStationError:
    return SeedStationError("session.unreadable", path=path, system_error=error.strerror or error)


def unwritable(path: Path, error: OSError) -> SeedStationError:
    return SeedStationError("session.unwritable", path=path, system_error=error.strerror or error)


class Link(NamedTuple):
    text: bytes
    sha256: str


def chained(previous: str, texts: Iterable[bytes]) -> list[Link]:
    """Each hash is that of the hash before it, as hexadecimal text, followed by the entry."""
    links = []
    for text in texts:
        previous = hashlib.sha256(previous.encode() + text).hexdigest()
        links.append(Link(text, previous))
    return links


@dataclass
class Attachments:
    """What one save adds."""

    files: dict[str, SourceFile] = field(default_factory=dict)
    arrays: dict[str, Floats] = field(default_factory=dict)


class PlaceTable:
    """Places as rows of bytes, in an eighth of a dict's memory. One thread may add to it while others read."""

    _ROW = struct.Struct("<16sQQ")  # a hash of the name, and the place

    def __init__(self, places: Places) -> None:
        self._rows = [bytearray() for _ in range(256)]  # by the hash's first byte
        self.update(places)

    def update(self, places: Places) -> None:
        for name, place in places.items():
            key = self._key(name)
            self._rows[key[0]] += self._ROW.pack(key, *place)

    def get(self, name: str) -> tuple[int, int] | None:
        key = self._key(name)
        at = (rows := self._rows[key[0]]).rfind(key)
        return None if at < 0 else self._ROW.unpack_from(rows, at)[1:]

    def __contains__(self, name: str) -> bool:
        return self.get(name) is not None

    @staticmethod
    def _key(name: str) -> bytes:
        return hashlib.blake2s(name.encode(), digest_size=16).digest()


class Contents:
    """A stored dataset never moves or changes, so it is read straight from its place, even during a save."""

    def __init__(self, path: Path, places: Places) -> None:
        self.path = path
        self.places = PlaceTable(places)
        # Scans share their axis, which is then read once and held once.
        self.read_array = lru_cache(RECENT_ARRAYS)(lambda sha256: self.read(f"arrays/{sha256}"))

    def read_file(self, sha256: str) -> bytes:
        return self.read(f"files/{sha256}")

    def read(self, name: str) -> bytes:
        if (place := self.places.get(name)) is None:
            raise DamagedSession(self.path, Message("session_damage.missing", name=name))
        offset, size = place
        try:
            with patiently(lambda: self.path.open("rb")) as file:
                file.seek(offset)
                content = file.read(size)
        except OSError as error:
            raise unreadable(self.path, error) from error
        if not is_named_by(content, name):
            raise DamagedSession(self.path, Message("session_damage.content"))
        return content


def is_named_by(content: bytes, name: str) -> bool:
    return hashlib.sha256(content).hexdigest() == name.partition("/")[2]
