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


def sizes_from_names(all_series: Sequence[Sequence[Numbered]], usual: int) -> list[int]:
    """For each series of one folder: how many scans its seeds have, if it is named like one seed's scans; else 1."""
    counts = []
    for names in all_series:
        numbers = {name.number for name in names}
        like_siblings = len(all_series) > 1 and len(numbers) == usual  # wheat_1 to _3, barley_1 to _3
        one_seed = max(numbers) <= max(usual, MOST_REPLICATES) and (names[0].names_a_seed or like_siblings)
        counts.append(len(numbers) if one_seed else 0)
    votes = Counter(count for count in counts if count > 1)
    size = usual if usual in votes else max(votes, key=lambda count: (votes[count], count), default=1)
    # Two samples' worth of scans under one seed's name are still that seed's.
    return [1 if not count or size == 1 else count if count >= 2 * size else size for count in counts]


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
