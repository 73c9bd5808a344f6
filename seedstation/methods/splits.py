"""Holding samples out without ever splitting a group."""

from collections.abc import Sequence

import numpy as np

from seedstation.common.arrays import Integers

FOLDS = 5


def grouped_folds(labels: Integers, groups: Integers, seed: int, count: int = FOLDS) -> Integers:
    """A fold number for each sample, from 0 up; fewer than `count` folds if there are fewer groups."""
    count = min(count, len(np.unique(groups)))
    return grouped_split(labels, groups, [1 / count] * count, seed)


def grouped_split(labels: Integers, groups: Integers, shares: Sequence[float], seed: int) -> Integers:
    """A part number for each sample, with each class spread over the parts as `shares` says."""
    group_numbers = np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((group_numbers.max() + 1, labels.max() + 1))
    np.add.at(counts, (group_numbers, labels), 1)
    counts /= np.maximum(counts.sum(0), 1)
    wanted = np.asarray(shares)[:, None] / sum(shares)
    filled = np.zeros((len(shares), counts.shape[1]))
    parts = np.empty(len(counts), dtype=np.int64)
    shuffled = np.random.default_rng(seed).permutation(len(counts))
    # Large groups go first, each to the part that most lacks its classes, and then to the emptiest.
    for group in shuffled[np.argsort(-counts[shuffled].sum(1), kind="stable")]:
        fullness = filled / wanted
        parts[group] = np.lexsort((fullness.sum(1), (fullness @ counts[group]).round(12)))[0]
        filled[parts[group]] += counts[group]
    return np.unique(parts, return_inverse=True)[1][group_numbers]
