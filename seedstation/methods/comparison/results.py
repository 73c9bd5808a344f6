"""What a comparison found."""

from dataclasses import dataclass
from datetime import datetime

from seedstation.findings import Finding
from seedstation.methods.comparison.options import Contender
from seedstation.methods.metrics import Metrics
from seedstation.progress import CurvePoint
from seedstation.samples import Kind

Interval = tuple[float, float]


@dataclass(frozen=True)
class Intervals:
    """95 %, from a bootstrap over groups. That of the accuracy is in `Metrics`."""

    kappa: Interval
    mcc: Interval
    macro_f1: Interval
    weighted_f1: Interval


@dataclass(frozen=True)
class Entry:
    contender: Contender
    description: str  # of the model as trained on the first split
    metrics: Metrics  # of the held-out answers of all splits and repeats together
    intervals: Intervals
    accuracies: tuple[float, ...]  # of each repeat
    training_seconds: float  # the mean for one split
    samples_per_second: float  # when classifying; for photos, frames a second
    parameters: int | None  # a network's weights; for other models, the stored numbers or tree nodes
    flops: int | None  # networks: for one sample, a multiplication and an addition counting as two
    curve: tuple[CurvePoint, ...]  # networks: each epoch's mean over the splits


@dataclass(frozen=True)
class SmoothingRow:
    """What one Savitzky-Golay filter does to the references."""

    window: int  # 1 is no filter
    order: int
    noise: float  # standard deviation, in absorbance
    peak_retention: float  # share of a peak's height that is left
    peak_retention_deviation: float
    peak_shift: float  # root mean square, in cm⁻¹
    baseline_fluctuation: float  # in absorbance


@dataclass(frozen=True)
class Comparison:
    kind: Kind
    classes: tuple[str, ...]
    reference_counts: tuple[int, ...]
    design: str  # how samples were held out, in a sentence
    entries: tuple[Entry, ...]
    smoothing: tuple[SmoothingRow, ...]  # spectra only
    findings: tuple[Finding, ...]  # references left out; a failure is a model that could not be run
    seed: int
    created: datetime
    software: str
    simulated: bool
