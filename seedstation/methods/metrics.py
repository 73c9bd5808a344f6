"""The papers' figures of merit, all from a confusion matrix, and exact (Clopper-Pearson) limits of a share."""

from dataclasses import dataclass

import numpy as np

from seedstation.common.arrays import Floats, Integers

CONFIDENCE = 0.95


def upper_limit(count: float, total: float, confidence: float = CONFIDENCE) -> float:
    """The one-sided Clopper-Pearson limit of the share `count` / `total`, from 0 to 1."""
    from scipy.special import betaincinv

    return float(betaincinv(count + 1, total - count, confidence)) if count < total else 1.0


def lower_limit(count: float, total: float, confidence: float = CONFIDENCE) -> float:
    return 1 - upper_limit(total - count, total, confidence)


def both_limits(count: float, total: float) -> tuple[float, float]:
    """The two-sided Clopper-Pearson interval, at 95 %."""
    each_side = (1 + CONFIDENCE) / 2
    return lower_limit(count, total, each_side), upper_limit(count, total, each_side)


@dataclass(frozen=True)
class Rates:
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Metrics:
    confusion: tuple[tuple[int, ...], ...]  # a row for each true class, a column for each answer
    accuracy: float
    accuracy_interval: tuple[float, float]  # 95 %, allowing for groups
    kappa: float
    mcc: float
    per_class: tuple[Rates, ...]
    macro: Rates
    weighted: Rates

    @property
    def sample_count(self) -> int:
        return sum(map(sum, self.confusion))


def measure(labels: Integers, answers: Integers, groups: Integers, class_count: int) -> Metrics:
    """Each argument is (samples,): the true class, the answer and the group, as numbers."""
    confusion = np.zeros((class_count, class_count), dtype=np.int64)
    np.add.at(confusion, (labels, answers), 1)
    return from_confusion(confusion, _accuracy_interval(labels == answers, groups))


def from_confusion(confusion: np.ndarray, accuracy_interval: tuple[float, float] = (0.0, 1.0)) -> Metrics:
    """`confusion` is (true class, answer). Kappa is Cohen's, and MCC is Gorodkin's for several classes."""
    right, actual, answered = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    total = float(confusion.sum())
    rates = np.stack([_ratio(right, answered), _ratio(right, actual), _ratio(2 * right, actual + answered)], axis=1)
    beyond_chance = total * right.sum() - actual @ answered
    spread = np.sqrt((total**2 - answered @ answered) * (total**2 - actual @ actual))
    return Metrics(
        confusion=tuple(map(tuple, confusion.tolist())),
        accuracy=float(right.sum() / total),
        accuracy_interval=accuracy_interval,
        kappa=float(_ratio(beyond_chance, total**2 - actual @ answered)),
        mcc=float(_ratio(beyond_chance, spread)),
        per_class=tuple(Rates(*row) for row in rates.tolist()),
        macro=Rates(*rates[actual > 0].mean(0).tolist()),
        weighted=Rates(*(actual @ rates / total).tolist()),
    )


def calibration_error(confidences: Floats, right: np.ndarray) -> float:
    """Expected calibration error (Naeini et al. 2015) over ten equal bins. Both arguments are (samples,)."""
    bins = np.minimum((confidences * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(confidences))


def _ratio(top: np.ndarray, bottom: np.ndarray) -> Floats:
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)


def _accuracy_interval(right: np.ndarray, groups: Integers) -> tuple[float, float]:
    """A cluster bootstrap over groups, widened to the Clopper-Pearson interval, which a run without errors needs."""
    group_numbers = np.unique(groups, return_inverse=True)[1]
    hits, sizes = np.bincount(group_numbers, right), np.bincount(group_numbers)
    drawn = np.random.default_rng(0).integers(len(sizes), size=(1000, len(sizes)))
    low, high = np.quantile(hits[drawn].sum(1) / sizes[drawn].sum(1), [0.025, 0.975])
    good, bad = int(right.sum()), int((~right).sum())
    if not bad:  # repeats within a group prove nothing more than the group does
        good = len(sizes)
    exact_low, exact_high = both_limits(good, good + bad)
    return float(min(low, exact_low)), float(max(high, exact_high))
