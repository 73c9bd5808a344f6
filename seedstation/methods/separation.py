"""How well the classes can be told apart, by a quick linear model. For advice, never for a method's figures.

`features` is (samples, features), of any kind.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from seedstation.common.arrays import Floats, Integers, spaced_rows
from seedstation.methods.card import CurveStep
from seedstation.methods.kernel_model import fit_projection
from seedstation.methods.kernel_ridge import INTERCEPT, QUICK_PENALTY, quick_held_out_scores
from seedstation.methods.references import References
from seedstation.methods.splits import grouped_folds, grouped_split
from seedstation.spectra.peaks import maxima

EIGHTHS = (1, 2, 4, 8)  # of each fold's training groups
MOST_SAMPLES = 1200  # for the learning curve
MOST_PAIRS = 30
BANDS = 3
BANDS_APART = 0.02  # of the axis's points


@dataclass(frozen=True)
class ClassPair:
    first: str
    second: str
    confused: float  # share of the two classes' samples that were taken for the other
    bands: tuple[float, ...]  # cm⁻¹, where they differ most against their own scatter; none for photos


def learning_curve(references: References, features: Floats, seed: int) -> tuple[CurveStep, ...]:
    """Ridge regression's error on held-out groups, when it learns from more and more of the other groups."""
    rows = np.argsort(references.labels, kind="stable")[spaced_rows(len(features), MOST_SAMPLES)]
    labels, groups, class_count = references.labels[rows], references.groups[rows], len(references.classes)
    projected = fit_projection(features[rows], "leading components damped")(features[rows])
    kernel, targets = projected @ projected.T + INTERCEPT, np.eye(class_count)[labels]
    folds = grouped_folds(labels, groups, seed)
    runs: dict[int, list[tuple[int, int, int]]] = {eighths: [] for eighths in EIGHTHS}
    for fold in range(folds.max() + 1):
        tested, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        for eighths, results in runs.items():
            parts = grouped_split(labels[rest], groups[rest], [1.0] * (EIGHTHS[-1] // eighths), seed)
            for taught in (rest[parts == part] for part in np.unique(parts)):
                if set(labels[taught]) == set(labels[rest]):
                    own = kernel[np.ix_(taught, taught)] + QUICK_PENALTY * np.eye(len(taught))
                    answers = (kernel[np.ix_(tested, taught)] @ np.linalg.solve(own, targets[taught])).argmax(axis=1)
                    results.append((len(taught), int((answers != labels[tested]).sum()), len(tested)))
    steps = {}
    for results in runs.values():
        if len(results) > folds.max():
            sizes, errors, counts = np.transpose(results)
            steps[round(sizes.mean())] = float(errors.sum() / counts.sum())
    return tuple(CurveStep(*step) for step in sorted(steps.items()))


def class_differences(spectra: Floats, labels: Integers) -> Floats:
    """(classes, points): each class's mean less the mean of the classes, in pooled standard deviations within a class.

    `spectra` is (samples, points), with amount and baseline taken out.
    """
    means = np.array([spectra[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    scatter = (spectra - means[labels]).std(axis=0)
    return np.asarray((means - means.mean(axis=0)) / (scatter + 0.1 * np.median(scatter) + 1e-12))


def class_pairs(
    references: References, features: Floats, axis: Floats | None = None, differences: Floats | None = None
) -> tuple[ClassPair, ...]:
    """The most confused first. `differences` is from `class_differences`, on `axis` in cm⁻¹."""
    labels, classes = references.labels, references.classes
    answers = quick_held_out_scores(features, labels, references.groups, len(classes)).argmax(axis=1)
    counts = np.zeros((len(classes),) * 2)
    np.add.at(counts, (labels, answers), 1)
    confused = (counts + counts.T) / np.add.outer(counts.sum(axis=1), counts.sum(axis=1))
    pairs = []
    for first, second in sorted(combinations(range(len(classes)), 2), key=lambda pair: -confused[pair])[:MOST_PAIRS]:
        bands = () if axis is None or differences is None else _bands(axis, differences[first] - differences[second])
        pairs.append(ClassPair(classes[first], classes[second], float(confused[first, second]), bands))
    return tuple(pairs)


def _bands(axis: Floats, difference: Floats) -> tuple[float, ...]:
    tops, _ = maxima(np.abs(difference))
    chosen: list[int] = []
    for top in tops[np.argsort(-np.abs(difference[tops]))].tolist():
        if len(chosen) < BANDS and all(abs(top - other) > BANDS_APART * len(axis) for other in chosen):
            chosen.append(top)
    return tuple(axis[chosen].tolist())
