"""An imported file's original bytes."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PureWindowsPath

from seedstation.errors import SeedStationError


@dataclass(frozen=True, eq=False)
class SourceFile:
    """The bytes are fetched on demand, since a lot of photos does not fit in memory."""

    path: str
    sha256: str
    fetch: Callable[[], bytes] = field(repr=False)

    @classmethod
    def holding(cls, path: str, content: bytes) -> "SourceFile":
        return cls(path, hashlib.sha256(content).hexdigest(), lambda: content)

    @cached_property
    def name(self) -> str:
        # Windows paths split at either slash, so a session reads the same on every system.
        return PureWindowsPath(self.path).name

    def read(self) -> bytes:
        content = self.fetch()
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise SeedStationError(f"{self.name} has changed since it was imported.", "Import it again.")
        return content
