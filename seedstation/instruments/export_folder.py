"""Noticing which files in a folder are new or changed, and have stopped changing."""

import os
import stat
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from seedstation.instruments.inputs import is_stray, natural_order

SETTLING = 0.3  # seconds without a change
MOST_AT_ONCE = 300  # files, so that a backlog is saved and shown in steps
# Saving over a file does not touch its folder, so each look covers the latest files and a turn of the older ones.
LATEST, TURN = 30, 100
LISTING_SHARE = 0.01  # of the time, for listing a folder that claims not to have changed: shares and FAT may be wrong

Stamp = tuple[int, int]  # size, and time of the last change


class ExportFolder:
    def __init__(self, path: Path, since: float | None = None, clock: Callable[[], float] = time.monotonic) -> None:
        """Files last changed before `since`, a time stamp, are passed over."""
        self.path = path
        self._since = since
        self._clock = clock
        self._listed: set[str] = set()
        self._handed_out: dict[str, Stamp] = {}
        self._changing: dict[str, tuple[Stamp, float]] = {}
        self._latest: deque[str] = deque(maxlen=LATEST)
        self._turns: deque[str] = deque()
        self._folder_stamp = 0
        self._next_listing = 0.0

    @property
    def unfinished(self) -> list[str]:
        return list(self._changing)

    def finished(self) -> list[Path]:
        """Each version of a file comes once. Raises OSError while the folder is out of reach."""
        turn = [self._turns[at] for at in range(min(TURN, len(self._turns)))]
        names = {*self._new_names(), *self._changing, *self._latest, *turn}
        self._turns.rotate(-len(turn))
        settled = [name for name in names if self._has_settled(name)]
        settled = sorted(settled, key=natural_order)[:MOST_AT_ONCE]
        for name in settled:
            self._hand_out(name, self._changing.pop(name)[0])
        self._latest.extend(settled)
        return [self.path / name for name in settled]

    def offer_again(self, path: Path) -> None:
        """For a file that could not be taken yet."""
        self._changing[path.name] = (self._handed_out[path.name], self._clock())
        self._handed_out[path.name] = (-1, -1)

    def _new_names(self) -> list[str]:
        stamp = self.path.stat().st_mtime_ns
        if stamp == self._folder_stamp and self._clock() < self._next_listing:
            return []
        started = time.perf_counter()
        listed = set(os.listdir(self.path))
        new, self._listed, self._folder_stamp = listed - self._listed, listed, stamp
        self._next_listing = self._clock() + (time.perf_counter() - started) / LISTING_SHARE
        return [name for name in new if not is_stray(name)]

    def _has_settled(self, name: str) -> bool:
        try:
            status = os.stat(os.path.join(self.path, name))
        except OSError:  # renamed, deleted or out of reach: the next listing will tell
            self._listed.discard(name)
            self._changing.pop(name, None)
            return False
        stamp = status.st_size, status.st_mtime_ns
        if self._since is not None and status.st_mtime < self._since:
            self._hand_out(name, stamp)
        if not stat.S_ISREG(status.st_mode) or self._handed_out.get(name) == stamp:
            self._changing.pop(name, None)
            return False
        if name not in self._changing or self._changing[name][0] != stamp:
            self._changing[name] = stamp, self._clock()
        return self._clock() - self._changing[name][1] >= SETTLING

    def _hand_out(self, name: str, stamp: Stamp) -> None:
        if name not in self._handed_out:
            self._turns.append(name)
        self._handed_out[name] = stamp
