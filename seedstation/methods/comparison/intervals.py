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
    # Resampling never draws a mistake that was not made. As in the exact binomial interval, the lower limit
    # allows for about one more group's worth.
    present = np.bincount(labels, minlength=class_count) > 0
    mistakes = np.outer(present, present) * (1 - np.eye(class_count))
    mistakes *= len(labels) / len(kinds) / max(mistakes.sum(), 1)
    hopeful, doubtful = [], []
    for _ in range(DRAWS):
        times = np.bincount(rng.integers(len(kinds), size=len(kinds)), minlength=len(kinds))
        confusion = np.bincount(cells, times[group_numbers], class_count**2).reshape(class_count, class_count)
        hopeful.append(_figures(confusion))
        doubtful.append(_figures(confusion + rng.exponential() * mistakes))
    limits = np.quantile(doubtful, 0.025, axis=0).tolist(), np.quantile(hopeful, 0.975, axis=0).tolist()
    return Intervals(*zip(*limits, strict=True))


def _figures(confusion: np.ndarray) -> tuple[float, float, float, float]:
    metrics = from_confusion(confusion)
    return metrics.kappa, metrics.mcc, metrics.macro.f1, metrics.weighted.f1
