"""What a model for spectra is given, and what it must give back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from seedstation.arrays import Arrays, Floats, Integers, Mask
from seedstation.methods.card import Trial
from seedstation.methods.options import TrainingOptions
from seedstation.progress import Progress


@dataclass(frozen=True, eq=False)
class TrainingSet:
    axis: Floats  # rising; it has gaps where a range was excluded, and may be unevenly spaced
    spectra: Floats  # a row for each sample, after the method's steps
    labels: Integers  # a class may be missing from a small fold
    groups: Integers
    class_count: int

    def rows(self, chosen: Mask) -> "TrainingSet":
        return replace(self, spectra=self.spectra[chosen], labels=self.labels[chosen], groups=self.groups[chosen])


# Given a class and a rival for each spectrum: how much each of its points speaks for the one and against the other.
Evidence = Callable[[Integers, Integers], Floats]


class Model(Protocol):
    @property
    def device(self) -> str:
        """Where it runs, in the user's words."""

    def scores(self, spectra: Floats) -> Floats:
        """A row for each spectrum, a column for each class; the decision rule turns them into probabilities."""

    def explained_scores(self, spectra: Floats) -> tuple[Floats, Evidence]:
        """The same scores, and their evidence without running the model again."""

    def arrays(self) -> Arrays:
        """All that the model's `restore` needs."""


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    description: str
    trials: tuple[Trial, ...] = ()


# Called once for each validation fold, and once more with all the references. Every choice is made inside it.
Learner = Callable[[TrainingSet, TrainingOptions, Progress], Fit]
