"""What a model for photos is given, and what it must give back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from seedstation.methods.card import Trial
from seedstation.methods.comparison.field import Split
from seedstation.methods.photo.descriptors import Descriptors
from seedstation.methods.photo.head import Head
from seedstation.progress import CurvePoint, Progress


@dataclass(frozen=True, eq=False)
class Fit:
    head: Head
    descriptors: Descriptors  # of all the references
    looks: tuple[str, ...]
    graphs: Callable[[], dict[str, bytes]]  # made on demand, since a validation fold needs none
    description: str
    trials: tuple[Trial, ...] = ()
    curve: Sequence[CurvePoint] = ()
    parameters: int | None = None
    flops: int | None = None


class Learner(Protocol):
    """Made once for a set of references, with all the work that no label enters."""

    def fit(self, split: Split, run: str, progress: Progress) -> Fit:
        """Every choice is made inside it. It never sees the tested rows' labels."""
