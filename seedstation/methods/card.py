"""All that a session or a certificate needs to know of a method, without running it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from seedstation.common.arrays import Floats
from seedstation.common.errors import Finding, upgrade_findings
from seedstation.instruments.formats import details
from seedstation.instruments.samples import Kind, Sample
from seedstation.methods.decision import DecisionRule, groups_needed_for
from seedstation.methods.metrics import Metrics
from seedstation.methods.results import Verdict
from seedstation.photos.trays import Sight
from seedstation.spectra.spectrum import Spectrum, point_spacing


@dataclass(frozen=True)
class Trial:
    """A model that training tried. Its error guided the choice, so it is not the method's error."""

    model: str
    error: float
    weight: float  # its share in the method


@dataclass(frozen=True)
class HeldOutAnswer:
    sample: str
    group: str
    label: str
    best_class: str
    confidence: float
    verdict: Verdict
    probabilities: Mapping[str, float] = field(default_factory=dict)  # format 1 kept none, nor the distance
    distance: float | None = None  # as a share of the limit


@dataclass(frozen=True)
class Disturbance:
    """What a change in measuring does to the answers for the references."""

    name: str
    changed: float  # share given another class as `classified`
    undecided: float  # share that stops being `classified`


@dataclass(frozen=True)
class Validation:
    """Figures from references that the model answering them, and every choice behind it, had not seen."""

    design: str  # how samples were held out, in a sentence
    metrics: Metrics  # of the best class, whatever the verdict
    calibration_error: float
    answers: tuple[HeldOutAnswer, ...]
    trials: tuple[Trial, ...] = ()
    disturbances: tuple[Disturbance, ...] = ()
    findings: tuple[Finding, ...] = ()  # about the references


@dataclass(frozen=True)
class Instrument:
    """A spectrometer and its settings, as far as its files state them."""

    model: str = ""  # with its make
    serial: str = ""
    resolution: float | None = None  # cm⁻¹
    point_spacing: float | None = None  # cm⁻¹, to three figures

    @classmethod
    def of(cls, spectrum: Spectrum) -> "Instrument":
        return cls.stated(spectrum.details, spectrum.wavenumbers)

    @classmethod
    def stated(cls, stated: Mapping[str, str], wavenumbers: Floats) -> "Instrument":
        resolution = details.figure(stated.get(details.RESOLUTION))
        return cls(
            stated.get(details.INSTRUMENT, ""),
            stated.get(details.SERIAL, ""),
            float(resolution) if resolution else None,
            float(f"{abs(point_spacing(wavenumbers)):.3g}"),
        )

    def describe(self) -> str:
        parts = [
            self.model or "make not stated",
            self.serial and f"serial {self.serial}",
            self.resolution and f"resolution {self.resolution:g} cm⁻¹",
            self.point_spacing and f"points {self.point_spacing:g} cm⁻¹ apart",
        ]
        return ", ".join(str(part) for part in parts if part)


def instruments_of(samples: Iterable[Sample]) -> tuple[Instrument, ...]:
    """The one that measured most scans first."""
    counts = Counter(Instrument.of(scan.spectrum) for sample in samples for scan in sample.scans)
    return tuple(instrument for instrument, _ in counts.most_common())


@dataclass(frozen=True)
class Parent:
    """The method that another was made from."""

    name: str
    version: int
    sha256: str


@dataclass(frozen=True)
class MethodCard:
    name: str
    kind: Kind
    model: str
    description: str  # of the model as trained
    subject: str
    preprocessing: tuple[str, ...]
    reference_counts: tuple[int, ...]  # samples of each class
    scans_per_sample: int
    rule: DecisionRule
    validation: Validation
    seed: int
    created: datetime
    software: str
    simulated: bool
    version: int = 1
    parent: Parent | None = None
    instruments: tuple[Instrument, ...] = ()  # that it is for, the main one first; none for photos or in format 1
    takes: Sight | None = None  # what its pictures show; None for spectra and in format 1

    @property
    def classes(self) -> tuple[str, ...]:
        return self.rule.classes


def upgrade_card(card: dict[str, Any]) -> None:
    """Rewrite the JSON of a format-1 card, from a method file or a session, as today's."""
    rule = card["rule"]
    rule["temperature"] = 1 / rule.pop("sharpness")
    rule["least_confidence"] = 0.6 if min(rule["group_counts"]) >= groups_needed_for(rule["error_rate"]) else 0.85
    upgrade_findings(card["validation"]["findings"])
