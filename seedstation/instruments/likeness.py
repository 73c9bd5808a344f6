"""Where one seed's scans end and the next one's begin in a running series, by the spectra and their times."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import pairwise

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.instruments.formats.details import TIME
from seedstation.spectra.spectrum import Spectrum

CLEAR_STEP = 1.5  # times the largest change between a seed's own scans
CLEAR_PAUSE = 2.0  # the same for the time between scans
IRREGULARITY = 0.6  # the cost of each scan too many or too few, where a run that is not clear costs 1
MOST_EXTRA = 3
MOST_POINTS = 1000


@dataclass(frozen=True)
class Cut:
    """A series, cut into runs of scans."""

    runs: tuple[range, ...]  # positions in the series
    clear: tuple[bool, ...]  # whether each run stands apart from both its neighbours
    astray: tuple[int, ...]  # how many scans each has too many or too few, missing files aside

    @property
    def cost(self) -> float:
        return self.clear.count(False) + IRREGULARITY * sum(self.astray)

    @property
    def clear_share(self) -> float:
        return sum(self.clear) / len(self.clear)


@dataclass(frozen=True, eq=False)
class Changes:
    """From each scan of a series to the next."""

    steps: Sequence[float]  # one fewer than the scans
    numbers: Sequence[int]  # of the scans, rising; a gap is a missing file
    clear_step: float = CLEAR_STEP

    def judge(self, runs: Sequence[range], size: int, *, open_end: bool = False) -> Cut:
        """With `open_end`, the last run may still grow."""
        clear, astray = zip(*(self._judged(run, size, open_end) for run in runs), strict=True)
        return Cut(tuple(runs), clear, astray)

    def best_cut(self, size: int, *, first_at_least: int = 1, open_end: bool = False) -> Cut:
        """The cheapest, by optimal partitioning (dynamic programming). No run is long enough for two samples."""
        longest = size + min(size - 1, MOST_EXTRA)
        best = {0: (0.0, 0)}  # for each end: the cost up to it, and where its last run starts
        for end in range(first_at_least, len(self.numbers) + 1):
            starts = [0] if end == first_at_least else range(max(end - longest, 0), end)
            judged = ((start, *self._judged(range(start, end), size, open_end)) for start in starts if start in best)
            best[end] = min((best[start][0] + (not clear) + IRREGULARITY * off, start) for start, clear, off in judged)
        ends = [len(self.numbers)]
        while ends[-1]:
            ends.append(best[ends[-1]][1])
        return self.judge([range(start, end) for start, end in pairwise(ends[::-1])], size, open_end=open_end)

    @cached_property
    def _small_step(self) -> float:
        return float(np.quantile(self.steps, 0.3, method="lower")) if self.steps else 0.0

    def _judged(self, run: range, size: int, open_end: bool) -> tuple[bool, int]:
        count = len(self.numbers)
        edges = [self.steps[at - 1] for at in (run.start, run.stop) if 0 < at < count]
        if open_end and run.stop == count and len(run) > size:
            edges = []  # an unusual run needs both its ends
        inside = max(self.steps[run.start : run.stop - 1], default=self._small_step)
        before = self.numbers[run.start - 1] if run.start else self.numbers[0] - (2 if self.numbers[0] > 1 else 1)
        after = self.numbers[run.stop] if run.stop < count else self.numbers[-1] + (size if open_end else 1)
        return min(edges, default=0) > self.clear_step * inside, max(len(run) - size, size - (after - before - 1), 0)


def changes_in(spectra: Sequence[Spectrum], numbers: Sequence[int]) -> Iterator[Changes]:
    """Each kind of evidence that the scans give: their values, their shapes (SNV), and the times that they state."""
    values = [_thinned(spectrum) for spectrum in spectra]
    yield Changes(_steps(values), numbers)
    yield Changes(_steps([(each - each.mean()) / (each.std() or 1.0) for each in values]), numbers)
    if times := stated_times(spectra):
        pauses = np.diff(times)
        if (pauses > 0).all():
            yield Changes(pauses.tolist(), numbers, CLEAR_PAUSE)


def stated_times(spectra: Sequence[Spectrum]) -> list[float]:
    """In seconds; none unless every scan states its own."""
    try:
        return [datetime.fromisoformat(spectrum.details[TIME]).timestamp() for spectrum in spectra]
    except (KeyError, ValueError, OSError, OverflowError):
        return []


def _distance(one: Floats, other: Floats) -> float:
    return float(np.std(one - other)) if one.shape == other.shape else np.inf


def _thinned(spectrum: Spectrum) -> Floats:
    values = spectrum.rising()[1] if spectrum.unit.known else spectrum.values
    return values[:: len(values) // MOST_POINTS + 1]


def _steps(values: Sequence[Floats]) -> list[float]:
    """The least distance across each gap, also over one scan, so that a single bad scan does not end a run."""
    over = [np.inf, *(_distance(one, other) for one, other in zip(values, values[2:], strict=False)), np.inf]
    return [min(_distance(*pair), over[at], over[at + 1]) for at, pair in enumerate(pairwise(values))]
