"""What a method developer should know of the references before training, whatever was measured."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from seedstation.common.arrays import Floats, Integers
from seedstation.common.errors import Finding, Severity
from seedstation.common.wording import Message
from seedstation.instruments.formats.details import INSTRUMENT, SERIAL, TIME
from seedstation.methods.corrections import RELABELLED
from seedstation.methods.decision import fit_temperature, groups_needed_for, log_softmax
from seedstation.methods.kernel_model import squared_distances
from seedstation.methods.kernel_ridge import quick_held_out_scores
from seedstation.methods.novelty import Novelty
from seedstation.methods.references import References
from seedstation.methods.separation import ClassPair, class_pairs

DUPLICATE_SHARE = 0.03  # of the usual distance to the nearest other reference
OUTLIER_MULTIPLE = 3.0  # of the usual distance to the nearest reference of another group
MISLABELLED_PROBABILITY = 0.9  # of another class
CONFOUNDED_SHARE = 0.9
CHUNK = 512

CIRCUMSTANCES: dict[str, Callable[[Mapping[str, str]], str]] = {
    "date": lambda details: details.get(TIME, "")[:10],
    "instrument": lambda details: f"{details.get(INSTRUMENT, '')} {details.get(SERIAL, '')}".strip(),
}


@dataclass(frozen=True, eq=False)
class Health:
    findings: tuple[Finding, ...]
    groups: dict[str, str]  # of each usable reference, as validation would have them
    groups_stated: bool
    classes: tuple[str, ...]
    pairs: tuple[ClassPair, ...]
    axis: Floats | None  # for spectra, as are the differences
    differences: Floats | None

    @classmethod
    def of(
        cls,
        references: References,
        features: Floats,
        findings: tuple[Finding, ...],
        axis: Floats | None = None,
        differences: Floats | None = None,
    ) -> "Health":
        groups = dict(zip((sample.name for sample in references.samples), references.group_names(), strict=True))
        pairs = class_pairs(references, features, axis, differences)
        return cls(findings, groups, references.groups_stated, references.classes, pairs, axis, differences)


def health_findings(references: References, features: Floats, error_rate: float) -> tuple[Finding, ...]:
    return (
        *(finding for sample in references.samples for finding in sample.findings if finding.check == RELABELLED),
        *_small_classes(references, error_rate),
        *_confounded_classes(references),
        *_duplicates(references, features),
        *_outliers(references, features),
        *_mislabelled(references, features),
    )


def near_duplicates(features: Floats) -> list[tuple[int, int]]:
    """Pairs of rows of (samples, features) so alike that one must be a copy, such as a scan saved after scaling."""
    if len(features) < 3:
        return []
    centred = features - features.mean(axis=0)
    nearest, distances = _nearest(centred, np.arange(len(features)))
    # The second term catches copies even when most references are copies.
    close = distances <= max(DUPLICATE_SHARE * np.median(distances), 1e-4 * np.sqrt(centred.var(axis=0).sum()))
    pairs = np.sort(np.column_stack([np.flatnonzero(close), nearest[close]]), axis=1)
    return sorted(set(map(tuple, pairs.tolist())))


def _nearest(features: Floats, groups: Integers) -> tuple[Integers, Floats]:
    """For each row, the nearest row of another group and its distance."""
    rows, distances = [], []
    for start in range(0, len(features), CHUNK):
        squares = squared_distances(features[start : start + CHUNK], features)
        squares[groups[start : start + CHUNK, None] == groups] = np.inf
        rows.append(squares.argmin(axis=1))
        distances.append(np.sqrt(squares.min(axis=1)))
    return np.concatenate(rows), np.concatenate(distances)


def _small_classes(references: References, error_rate: float) -> Iterator[Finding]:
    needed = groups_needed_for(error_rate)
    for name, count in zip(references.classes, references.group_counts(), strict=True):
        if count < needed:
            yield Finding(
                "small class",
                Severity.WARNING,
                Message("health.small_class", count=count, missing=needed - count),
                name,
            )


def _confounded_classes(references: References) -> Iterator[Finding]:
    details = [sample.scans[0].spectrum.details if sample.scans else {} for sample in references.samples]
    for circumstance, read in CIRCUMSTANCES.items():
        values = [read(each) for each in details]
        totals, shared = Counter(values), Counter(zip(references.labels.tolist(), values, strict=True))
        for label, name in enumerate(references.classes):
            apart = sum(
                count
                for (own, value), count in shared.items()
                if own == label and value and count > 1 and count >= CONFOUNDED_SHARE * totals[value]
            )
            if apart >= CONFOUNDED_SHARE * np.sum(references.labels == label):
                yield Finding(
                    f"confounded with {circumstance}",
                    Severity.WARNING,
                    Message("health.confounded", circumstance=circumstance),
                    name,
                )


def _duplicates(references: References, features: Floats) -> Iterator[Finding]:
    for first, second in near_duplicates(features):
        original, copy = references.samples[first], references.samples[second]
        if original.label == copy.label:
            message = Message("health.twin", original=original.name)
        else:
            message = Message("health.conflicting_twin", original=original.name, label=original.label, other=copy.label)
        yield Finding("duplicate", Severity.WARNING, message, copy.name)


def _outliers(references: References, features: Floats) -> Iterator[Finding]:
    distances = _nearest(Novelty.fit(features, references.labels).references, references.groups)[1]
    multiples = distances / (np.median(distances) or 1)
    for row in np.flatnonzero(multiples > OUTLIER_MULTIPLE):
        yield Finding(
            "outlier",
            Severity.WARNING,
            Message("health.outlier", multiple=multiples[row]),
            references.samples[row].name,
        )


def _mislabelled(references: References, features: Floats) -> Iterator[Finding]:
    """Confident disagreement with a leave-one-group-out ridge classifier."""
    scores = quick_held_out_scores(features, references.labels, references.groups, len(references.classes))
    temperature = fit_temperature(scores, references.labels, len(np.unique(references.groups)))
    probabilities = np.exp(log_softmax(scores / temperature))
    best = probabilities.argmax(axis=1)
    for row in np.flatnonzero((best != references.labels) & (probabilities.max(axis=1) >= MISLABELLED_PROBABILITY)):
        sample = references.samples[row]
        yield Finding(
            "probably mislabelled",
            Severity.WARNING,
            Message("health.mislabelled", label=sample.label, other=references.classes[best[row]]),
            sample.name,
        )
