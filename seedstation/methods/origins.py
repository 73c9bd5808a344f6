"""Finding which references probably share an origin, where nobody has said. Validation must keep those together.

`features` is (samples, features), on scales that make Euclidean distances meaningful.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np

from seedstation.common.arrays import Floats, Integers
from seedstation.common.errors import Finding, Severity
from seedstation.common.wording import Message
from seedstation.instruments.formats.details import TIME
from seedstation.instruments.grouping import name_key
from seedstation.instruments.samples import Sample
from seedstation.methods.kernel_model import squared_distances
from seedstation.methods.references import References
from seedstation.methods.splits import FOLDS

GROUPS = "groups"
REPLICATES = 6  # a group up to this size needs no further evidence
# Two large groups in a class are more likely two conditions, such as harvests or lamps, which a method must learn.
FEWEST_LARGE_GROUPS = 3
LARGEST_CLUSTER = 0.4  # of its class
# A cluster is this many times further from the rest than its members are from each other ...
GAP = 1.3
# ... but where most references are in no cluster, chance makes such gaps too, and only close replicates count.
CLEAR_GAP = 1.5

REPLICATE_MARK = re.compile(r"(?<![a-z])(?:r|rp|rep|replicate|repeat|scan|run|pellet)[ _.-]?\d{1,2}(?!\d)")
WORD_BREAK = re.compile(r"[\W_]+|(?<=\d)(?=[a-f]$)|(?<=[^\W\d_])(?=\d+$)")

Key = tuple[object, ...]  # from the coarsest part to the finest


def _folders(sample: Sample) -> Key:
    """Those inside the class's own."""
    source = sample.photo.source if sample.photo else sample.scans[0].source
    folders = [name_key(part) for part in PureWindowsPath(source.path).parts[:-1]]
    own = [at for at, folder in enumerate(folders) if folder == name_key(sample.label or "")]
    return tuple(folders[own[-1] + 1 :]) if own else ()


def _words(sample: Sample) -> Key:
    return tuple(filter(None, WORD_BREAK.split(REPLICATE_MARK.sub("", sample.name.casefold()))))


def _day(sample: Sample) -> Key:
    day = sample.scans[0].spectrum.details.get(TIME, "")[:10] if sample.scans else ""
    return (day,) if day else ()


CLUES: dict[str, Callable[[Sample], Key]] = {"folders": _folders, "names": _words, "times": _day}


def find_groups(references: References, features: Floats) -> tuple[References, tuple[Finding, ...]]:
    """The references with their likely origins as groups, and what to tell of them. Stated groups stay."""
    samples, labels = references.samples, references.labels
    unstated = np.array([not sample.group for sample in samples])
    alone = len(np.unique(references.groups)) == len(samples)
    if not (unstated.any() or alone):
        return references, ()
    classes = [np.flatnonzero((labels == label) & (unstated | ~unstated.any())) for label in np.unique(labels)]
    classes = [rows for rows in classes if len(rows) > 2]
    distances = [np.sqrt(squared_distances(features[rows], features[rows])) for rows in classes]
    clusters, widespread = _by_likeness(classes, distances)
    if not unstated.any():
        doubt = Message("groups.look_related", count=sum(map(len, clusters)), groups=len(clusters))
        return references, (Finding(GROUPS, Severity.WARNING, doubt),) if widespread else ()

    found, used = references, []
    for clue, members in [*_by_clues(samples, classes, distances), *(("likeness", each) for each in clusters)]:
        groups = np.where(np.isin(found.groups, found.groups[members]), found.groups[members[0]], found.groups)
        touched = np.unique(labels[groups != found.groups])
        if len(touched) and all(len(np.unique(groups[labels == label])) > 1 for label in touched):
            found = replace(found, groups=groups)
            used.append(clue)
    count, group_count = int(unstated.sum()), len(np.unique(found.groups[unstated]))
    if not used:
        return found, (Finding(GROUPS, Severity.WARNING, Message("groups.none_found", count=count)),)
    clues = [Message("groups.clue", clue=clue) for clue in dict.fromkeys(used)]
    return found, (
        Finding(GROUPS, Severity.WARNING, Message("groups.found", count=count, groups=group_count, by=clues)),
    )


def _by_clues(
    samples: Sequence[Sample], classes: Sequence[Integers], distances: list[Floats]
) -> Iterator[tuple[str, list[int]]]:
    """Each class is divided by the first clue, and the coarsest part of it, that is plausible."""
    members: dict[tuple[str, Key], list[int]] = {}
    for rows, own in zip(classes, distances, strict=True):
        nearest = np.where(np.eye(len(rows), dtype=bool), np.inf, own).argmin(axis=1)
        divisions = _divisions([samples[row] for row in rows])
        clue, keys = next(((clue, keys) for clue, keys in divisions if _plausible(keys, nearest)), ("", []))
        for row, key in zip(rows.tolist(), keys, strict=False):
            members.setdefault((clue, key), []).append(row)
    for (clue, _), group in members.items():
        if len(members) >= FOLDS:
            yield clue, group
        else:  # too few to hold out across the classes
            labels = dict.fromkeys(samples[row].label for row in group)
            yield from ((clue, [row for row in group if samples[row].label == label]) for label in labels)


def _divisions(samples: Sequence[Sample]) -> Iterator[tuple[str, list[Key]]]:
    for clue, read in CLUES.items():
        keys = [read(sample) for sample in samples]
        for depth in range(1, max(map(len, keys)) + 1):
            yield clue, [key[:depth] or (id(sample),) for key, sample in zip(keys, samples, strict=True)]


def _plausible(keys: list[Key], nearest: Integers) -> bool:
    """Whether the keys divide a class as origins would. `nearest` is each sample's nearest neighbour in it."""
    counts = Counter(keys)
    sizes = np.array([counts[key] for key in keys])
    if len(counts) < 2 or np.mean(sizes > 1) < 0.5:
        return False
    if sizes.max() <= REPLICATES:
        return True
    # Schilling's nearest-neighbour test: large groups must differ, or holding them out would prove nothing more.
    chances = (sizes - 1) / (len(keys) - 1)
    together = sum(key == keys[other] for key, other in zip(keys, nearest, strict=True))
    differ = together > chances.sum() + 3 * np.sqrt((chances * (1 - chances)).sum())
    return bool(differ and len(counts) >= FEWEST_LARGE_GROUPS and sizes.max() < 0.75 * len(keys))


def _by_likeness(classes: Sequence[Integers], distances: list[Floats]) -> tuple[list[list[int]], bool]:
    """Clusters of rows, and whether most references are in one."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    trees = [(rows, linkage(squareform(own, checks=False))) for rows, own in zip(classes, distances, strict=True)]
    clusters = [each for rows, tree in trees for each in _isolated(rows, tree, GAP, LARGEST_CLUSTER * len(rows))]
    if 2 * sum(map(len, clusters)) > sum(map(len, classes)):
        return clusters, True
    return [each for rows, tree in trees for each in _isolated(rows, tree, CLEAR_GAP, 0)], False


def _isolated(rows: Integers, tree: Floats, gap: float, largest: float) -> list[list[int]]:
    """The largest branches of a single-linkage `tree` that join the rest at `gap` times their own height or more."""
    members = {at: [row] for at, row in enumerate(rows.tolist())}
    heights: dict[int, float] = {}
    clusters: dict[int, list[int]] = {}  # by their first row
    for node, (left, right, height, _) in enumerate(tree.tolist(), len(rows)):
        members[node], heights[node] = [], height
        for child in (int(left), int(right)):
            branch = members.pop(child)
            members[node] += branch
            if child in heights and height >= gap * heights[child] and len(branch) <= max(largest, REPLICATES):
                for row in branch:
                    clusters.pop(row, None)
                clusters[branch[0]] = branch
    return list(clusters.values())


def as_independent(samples: Sequence[Sample]) -> tuple[Sample, ...]:
    """For when the method developer states that each reference without a group has an origin of its own."""
    return tuple(replace(sample, group=sample.group or sample.name) for sample in samples)
