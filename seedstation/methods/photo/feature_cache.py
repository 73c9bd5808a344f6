"""References' descriptors on disk, so that training again, or after a crash, takes seconds."""

import hashlib
import os
from contextlib import suppress

from seedstation.arrays import Arrays
from seedstation.errors import SeedStationError
from seedstation.home import station_home
from seedstation.methods.neural.checkpoints import SUFFIX, Checkpoint
from seedstation.methods.photo.descriptors import Describer, descriptors_of
from seedstation.photos.framing import Frames

MAX_BYTES = 500 * 1024**2


class FeatureCache:
    """Keyed by pixels and networks, never by name. Training goes on without it if the disk is full."""

    def __init__(self, describer: Describer) -> None:
        self._describer = describer
        self._folder = station_home() / "cache" / "photo features"
        self._identity = (describer.looks, [hashlib.sha256(graph).hexdigest() for graph in describer.graphs.values()])

    def descriptors(self, frames: Frames) -> Arrays:
        entry = Checkpoint.of(self._folder, self._identity, frames.subject, frames.whole)
        assert entry
        with suppress(OSError):
            if found := entry.load():
                os.utime(entry.path)
                return found
        found = descriptors_of(self._describer.pools(frames))
        with suppress(SeedStationError):
            entry.save(found)
        return found

    def trim(self) -> None:
        """Keeps what was used last."""
        with suppress(OSError):  # another training may be trimming too
            total = 0
            for path in sorted(self._folder.glob(f"*{SUFFIX}"), key=os.path.getmtime, reverse=True):
                total += path.stat().st_size
                if total > MAX_BYTES:
                    path.unlink()
