"""Confidence bounds on the share of some classes in a lot, allowing for the method's errors.

A seed is counted if its probability of being in the classes passes a cut. In a lot with a true share p, that happens
with chance p·hit + (1 - p)·false alarm. Both rates are those of a new origin, so they are known only as beta
distributions, from the validation; every p-value here is a mean over those (a prior predictive p-value).
Everything is an upper bound: the lower bound of some classes is one minus the upper bound of the others.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from seedstation.common.arrays import Floats, Integers, Mask
from seedstation.methods.card import HeldOutAnswer, MethodCard
from seedstation.methods.results import Result, Verdict

RISK = 0.05  # that a bound is wrong
EARLY_SHARE = 0.04  # of the risk, for stopping short of a fixed number of seeds
OPEN_SHARE = 0.8  # a mean of anytime-valid p-values is only nearly valid itself, so part of the risk is kept back
CUTS = (0.5, 0.25, 0.1)
# Only for bounding a minority: for a majority, a validation of few origins chose it wrongly too often in simulation.
LENIENT_CUT = 0.75
JEFFREYS = 0.5  # the prior's part of one sample
TRIAL_SEEDS = 100  # the size of lot by which a cut is chosen
STEPS = 10_000  # of a bound
MOST_SEEDS = 20_000
POWER = 0.8  # the chance that a plan gives its lot
# A Fibonacci lattice, which covers two rates' distributions evenly with few points.
_LATTICE = (np.arange(610) * np.array([[1], [377]]) % 610 + 0.5) / 610


class Performance:
    """A method's held-out answers as arrays, a row for each reference."""

    def __init__(self, card: MethodCard) -> None:
        answers, self.classes = card.validation.answers, card.classes
        # Format 1 kept only the best class's probability. A lot's seeds are then read in the same coarse way.
        self.coarse = not all(answer.probabilities for answer in answers)
        self.probabilities = self.probabilities_of(answers)
        self.labels = np.array([self.classes.index(answer.label) for answer in answers])
        self.groups = np.unique([answer.group or answer.sample for answer in answers], return_inverse=True)[1]
        self.origins_span_classes = bool(_cells(self.labels, self.groups).max() > self.groups.max())
        self.unknown = np.array([answer.verdict is Verdict.UNKNOWN for answer in answers])
        self.distances = np.array([np.nan if answer.distance is None else answer.distance for answer in answers])

    def probabilities_of(self, answers: Sequence[Result | HeldOutAnswer]) -> Floats:
        """(answers, classes). What is not stated is shared evenly by the classes that have none."""
        rows = np.full((len(answers), len(self.classes)), np.nan)
        for row, answer in zip(rows, answers, strict=True):
            stated = {answer.best_class or "": answer.confidence, **({} if self.coarse else answer.probabilities)}
            row[:] = [stated.get(name, np.nan) for name in self.classes]
        missing = np.isnan(rows)
        rest = np.maximum(1 - np.nansum(rows, axis=1), 0) / np.maximum(missing.sum(axis=1), 1)
        return np.where(missing, rest[:, None], rows)

    def mask(self, classes: Sequence[str]) -> Mask:
        return np.array([name in classes for name in self.classes])


@dataclass(frozen=True, eq=False)
class Counting:
    """How seeds are counted into some classes, and draws of how often that happens in a new origin, (draws,)."""

    cut: float
    hits: Floats  # to a seed of those classes
    false_alarms: Floats  # to any other

    def chances(self, share: float) -> Floats:
        # Where a draw has more false alarms than hits, more such seeds must still not look like fewer.
        return share * self.hits + (1 - share) * np.minimum(self.false_alarms, self.hits)

    def fixed_p(self, count: float, total: float, share: float) -> float:
        """The exact binomial test, for a number of seeds that was fixed beforehand."""
        from scipy.special import betainc

        return float(betainc(total - count, count + 1, 1 - self.chances(share)).mean()) if count < total else 1.0

    def open_p(self, count: float, total: float, share: float) -> float:
        """Robbins's mixture likelihood ratio test, with Jeffreys's prior on better lots. Valid whenever one stops."""
        from scipy.special import betainc, betaln

        chances, rest = self.chances(share).clip(1e-12, 1 - 1e-12), total - count
        better = np.maximum(betainc(count + 0.5, rest + 0.5, chances), 1e-300) / np.arcsin(np.sqrt(chances)) / 2
        as_specified = count * np.log(chances) + rest * np.log1p(-chances)
        log_ratios = betaln(count + 0.5, rest + 0.5) + np.log(better) - as_specified
        return float(np.where(count < total * chances, np.exp(-np.maximum(log_ratios, 0)), 1).mean())

    def shows(self, counted: Mask, share: float, planned: int | None, risk: float = RISK) -> bool:
        """Whether the lot holds less than `share`. `counted` is (seeds,), in the order measured."""
        count, total = int(counted.sum()), len(counted)
        if planned is None:
            return self.open_p(count, total, share) <= OPEN_SHARE * risk
        # Seeds still to come count against the lot. Seeds past the plan can take its result away, but not give it.
        tests = {(int(counted[:planned].sum()) + max(planned - total, 0), planned)}
        tests |= {(count, total)} if total > planned else set()
        return (
            all(self.fixed_p(*test, share) <= (1 - EARLY_SHARE) * risk for test in tests)
            or self.open_p(count, total, share) <= EARLY_SHARE * risk
        )

    def upper_bound(self, counted: Mask, planned: int | None, risk: float = RISK) -> float:
        steps = bisect_left(range(STEPS), True, key=lambda step: self.shows(counted, step / STEPS, planned, risk))
        return steps / STEPS

    def seeds_needed(self, limit: float, share: float, expected: "Counting", *, fixed: bool, most: int) -> int | None:
        """The fewest seeds with which a lot that holds `share`, counted as `expected`, is likely to pass `limit`."""
        test, risk = (self.fixed_p, (1 - EARLY_SHARE) * RISK) if fixed else (self.open_p, OPEN_SHARE * RISK)
        allowed = 0
        while True:
            sizes = range(allowed + 1, most + 1)
            at = bisect_left(sizes, True, key=lambda size: test(allowed, size, limit) <= risk)
            if at == len(sizes):
                return None
            if expected.fixed_p(allowed, sizes[at], share) >= POWER:
                return sizes[at]
            allowed += 1 + allowed // 8


def counting_for(performance: Performance, inside: Mask, limit: float, lot: Floats | None = None) -> Counting:
    """For showing that the classes `inside` make up at most `limit`. `lot` is its probabilities, (seeds, classes)."""
    return _counting(performance, inside, limit, _best_cut(performance, tuple(inside.tolist()), limit), lot)


def expected_counting(performance: Performance, inside: Mask, limit: float) -> Counting:
    """For planning, which must expect the false alarms that a small validation happened not to see."""
    cut = _best_cut(performance, tuple(inside.tolist()), limit)
    return _counting(performance, inside, limit, cut, None, unseen_alarms=JEFFREYS)


@lru_cache(256)
def _best_cut(performance: Performance, classes: tuple[bool, ...], limit: float) -> float:
    """The cut that best tells a clear lot from one at the limit, by the validation alone."""
    inside = np.array(classes)
    clear = max(0.0, 1 - 3 * (1 - limit), limit / 2 if limit > 0.5 else 0.0)

    def p_value(cut: float) -> float:
        counting = _counting(performance, inside, limit, cut, None)
        typical = float(np.median(counting.chances(clear)))
        return counting.fixed_p(TRIAL_SEEDS * typical, TRIAL_SEEDS, limit)

    return CUTS[0] if performance.coarse else min((*CUTS, LENIENT_CUT) if limit <= 0.5 else CUTS, key=p_value)


def _counting(
    performance: Performance, inside: Mask, limit: float, cut: float, lot: Floats | None, unseen_alarms: float = 0.0
) -> Counting:
    counted = (performance.probabilities[:, inside].sum(axis=1) > cut) | performance.unknown
    labels, groups, class_count = performance.labels, performance.groups, len(inside)
    correlation = intraclass_correlation(counted.astype(float), labels, groups)
    sizes = effective_sizes(labels, groups, correlation, class_count)
    rates = np.bincount(labels, counted, class_count) / np.maximum(np.bincount(labels, minlength=class_count), 1)

    def draws(side: Mask, majority: bool, prior: float, row: int) -> Floats:
        """A lot shows what most of it is made of. Of its few other seeds, the worst class is assumed."""
        if not majority:
            worst = np.flatnonzero(side)[((rates * sizes + JEFFREYS) / (sizes + 1))[side].argmin()]
            return _new_origin(rates[worst], sizes[worst], prior, correlation, row)
        mix = np.ones((1, side.sum())) if lot is None or not len(lot) else lot[:, side] + 1e-12
        weights = (mix / mix.sum(axis=1, keepdims=True)).mean(axis=0)
        size = 1 / (weights**2 / np.maximum(sizes[side], 1e-6)).sum()
        # Where no origin of the references has two classes, as with varieties, each class errs on its own.
        shared = 1.0 if performance.origins_span_classes else float(weights @ weights)
        return _new_origin(weights @ rates[side], size, prior, shared * correlation, row)

    # False alarms excuse seeds that were counted, so none is assumed that the validation did not see.
    return Counting(cut, draws(inside, limit > 0.5, JEFFREYS, 0), draws(~inside, limit <= 0.5, unseen_alarms, 1))


@lru_cache(256)  # planning asks for the same ones at every limit
def _new_origin(rate: float, size: float, prior: float, correlation: float, row: int) -> Floats:
    """One beta with the mean and variance of the rate's posterior plus the spread between origins.

    `prior` is the part of one further sample that is taken to have been counted. `row` is the lattice's.
    """
    from scipy.special import betaincinv

    mean, quantiles = (rate * size + prior) / (size + 1), _LATTICE[row]
    if not mean:
        return np.zeros(len(quantiles))
    concentration = 1 / (correlation + (1 - correlation) / (size + 2)) - 1
    return np.asarray(betaincinv(mean * concentration, (1 - mean) * concentration, quantiles))


def intraclass_correlation(values: Floats, labels: Integers, groups: Integers) -> float:
    """Of two samples of one class and group (Fleiss and Cuzick's estimator). 0 where no group has two."""
    counts = np.maximum(np.bincount(labels), 1)
    residuals = values - (np.bincount(labels, values) / counts)[labels]
    variances = (np.bincount(labels, residuals**2) / counts)[labels]
    cells = _cells(labels, groups)
    sizes = np.bincount(cells)
    products = (np.bincount(cells, residuals) ** 2 - np.bincount(cells, residuals**2)) / np.maximum(sizes - 1, 1)
    most = variances[sizes[cells] > 1].sum()
    return float(np.clip(products.sum() / most, 0, 0.95)) if most > 1e-12 else 0.0


def effective_sizes(labels: Integers, groups: Integers, correlation: float, class_count: int) -> Floats:
    """How many independent samples each class is worth, by Kish's design effect: (classes,)."""
    counts = np.bincount(labels, minlength=class_count)
    mean_sizes = np.bincount(labels, group_sizes(labels, groups), class_count) / np.maximum(counts, 1)
    return np.asarray(counts / (1 + np.maximum(mean_sizes - 1, 0) * correlation))


def group_sizes(labels: Integers, groups: Integers) -> Integers:
    """For each sample, how many of its class share its group."""
    cells = _cells(labels, groups)
    return np.bincount(cells)[cells]


def _cells(labels: Integers, groups: Integers) -> Integers:
    return np.unique(groups * (labels.max() + 1) + labels, return_inverse=True)[1]
