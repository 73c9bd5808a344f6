"""Intervals for the figures that have no formula for one."""

import numpy as np

from seedstation.arrays import Integers
from seedstation.methods.comparison.results import Intervals
from seedstation.methods.metrics import from_confusion

DRAWS = 1000


def bootstrap(labels: Integers, answers: Integers, groups: Integers, class_count: int) -> Intervals:
    """Whole groups are drawn, the same ones for every model."""
    kinds, group_numbers = np.unique(groups, return_inverse=True)
    cells, rng = labels * class_count + answers, np.random.default_rng(0)
    figures = []
    for _ in range(DRAWS):
        times = np.bincount(rng.integers(len(kinds), size=len(kinds)), minlength=len(kinds))
        confusion = np.bincount(cells, times[group_numbers], class_count**2).reshape(class_count, class_count)
        drawn = from_confusion(confusion)
        figures.append((drawn.kappa, drawn.mcc, drawn.macro.f1, drawn.weighted.f1))
    return Intervals(*map(tuple, np.quantile(figures, [0.025, 0.975], axis=0).T.tolist()))
