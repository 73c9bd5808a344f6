"""What each kind of reference gives a comparison, so that spectra and photos are measured by the same code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from seedstation.arrays import Floats, Integers
from seedstation.findings import Finding
from seedstation.methods.comparison.options import Contender
from seedstation.methods.comparison.results import SmoothingRow
from seedstation.methods.references import References
from seedstation.progress import CurvePoint, Progress

HELD_OUT_ACCURACY = "held-out accuracy"  # its name in a curve's values


@dataclass(frozen=True, eq=False)
class Split:
    """Positions in the references."""

    training: Integers
    watched: Integers  # for a network's accuracy curve; nothing may be chosen by them where they are also tested
    tested: Integers
    seed: int


@dataclass(frozen=True, eq=False)
class Trained:
    scores: Callable[[Integers], Floats]  # for those references, a column for each class; the call is timed
    description: str
    parameters: int | None = None
    flops: int | None = None
    curve: Sequence[CurvePoint] = ()


@dataclass(frozen=True, eq=False)
class Field:
    references: References
    train: Callable[[Contender, Split, Progress], Trained]  # a SeedStationError costs only that contender its place
    findings: tuple[Finding, ...] = ()
    smoothing: tuple[SmoothingRow, ...] = ()
