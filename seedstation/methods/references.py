"""References as numbers: what training needs to know of them, whatever was measured."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seedstation.common.arrays import Integers
from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.wording import Message
from seedstation.instruments.samples import Kind, Sample

MAX_CLASSES = 200
MAX_REFERENCES = 10_000


@dataclass(frozen=True, eq=False)
class References:
    samples: tuple[Sample, ...]
    classes: tuple[str, ...]
    labels: Integers  # positions in `classes`
    groups: Integers  # as stated, or as `origins` finds them

    @classmethod
    def of(cls, samples: Sequence[Sample], near_duplicates: Sequence[tuple[int, int]] = ()) -> "References":
        """Refuses references that no honest validation is possible on. Near duplicates are put in one group."""
        if unlabelled := [sample.name for sample in samples if not sample.label]:
            raise SeedStationError("references.unlabelled", sample=unlabelled[0])
        classes, labels = np.unique([sample.label for sample in samples], return_inverse=True)
        if not 2 <= len(classes) <= MAX_CLASSES:
            raise SeedStationError("references.class_count", limit=MAX_CLASSES, count=len(classes))
        numbers: dict[object, int] = {}
        groups = np.array([numbers.setdefault(sample.group or at, len(numbers)) for at, sample in enumerate(samples)])
        for first, second in near_duplicates:
            groups[groups == groups[second]] = groups[first]
        references = cls(tuple(samples), tuple(classes.tolist()), labels, groups)
        for name, count in zip(references.classes, references.group_counts(), strict=True):
            if count < 2:
                raise SeedStationError("references.single_group", class_name=name)
        return references

    @property
    def groups_stated(self) -> bool:
        return all(sample.group for sample in self.samples)

    def group_names(self) -> list[str]:
        """For each sample, a name for its group as validated, which is its first sample's if none is stated."""
        names: dict[int, str] = {}
        pairs = zip(self.groups.tolist(), self.samples, strict=True)
        return [names.setdefault(group, sample.group or sample.name) for group, sample in pairs]

    def group_counts(self) -> list[int]:
        """How many independent groups each class has."""
        counts = Counter(label for label, _ in set(zip(self.labels.tolist(), self.groups.tolist(), strict=True)))
        return [counts[label] for label in range(len(self.classes))]


def kind_of(samples: Sequence[Sample]) -> Kind:
    if not samples:
        raise SeedStationError("references.none")
    return samples[0].kind


def check_count(samples: Sequence[Sample]) -> None:
    if len(samples) > MAX_REFERENCES:
        raise SeedStationError("references.too_many", count=len(samples), limit=MAX_REFERENCES)


def left_out(failure: Finding) -> Finding:
    return replace(failure, severity=Severity.WARNING, message=Message("references.left_out", problem=failure.message))
