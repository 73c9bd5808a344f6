"""Telling replicate scans from separate seeds, when nobody has said how many scans make a sample."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from seedstation.instruments.numbering import Numbered, block_of, first_number
from seedstation.spectra.spectrum import Spectrum

MOST_REPLICATES = 6  # more than this are recognised only if the method was made with as many
CLEAR_STEP = 1.5  # times the change between replicates
CLEAR_SHARE = 0.8
ENOUGH_STEPS = 4  # to believe a number of scans other than the method's


def size_from_names(series: Sequence[Sequence[Numbered]], usual: int) -> int:
    """How many scans the seeds of one folder have, if their names are like seed07_1; else 1."""
    counts = Counter(
        len({name.number for name in names})
        for names in series
        if names[0].names_a_seed and max(name.number for name in names) <= max(usual, MOST_REPLICATES)
    )
    del counts[1]
    if not counts or counts[usual]:
        return usual if counts else 1
    return max(counts, key=lambda count: (counts[count], count))


def size_from_values(spectra: Mapping[int, Spectrum], usual: int) -> int:
    """The N for which a numbered series changes clearly after every N scans; else 1."""
    numbers = sorted(spectra)[:120]
    changes = {after: _change(spectra[before], spectra[after]) for before, after in pairwise(numbers)}
    for size in dict.fromkeys([usual, *range(2, MOST_REPLICATES + 1)]):
        first = first_number(spectra, size)
        clear = []
        for number, change in changes.items():
            block = block_of(number, first, size)
            inside = [changes[at] for at in (*range(number - size + 1, number), *block[1:]) if at in changes]
            if number == block[0] and inside:
                clear.append(change > CLEAR_STEP * max(inside))
        if len(clear) >= (1 if size == usual else ENOUGH_STEPS) and np.mean(clear) >= CLEAR_SHARE:
            return size
    return 1


def _change(before: Spectrum, after: Spectrum) -> float:
    if before.values.shape != after.values.shape:
        return np.inf
    return float(np.std(after.values - before.values))
