"""A method's answer for one sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from seedstation.common.arrays import Floats
from seedstation.common.errors import Finding
from seedstation.common.interning import intern_fields
from seedstation.common.wording import NOTHING, Message, joined
from seedstation.spectra.peaks import Peak


class Verdict(StrEnum):
    CLASSIFIED = "classified"
    AMBIGUOUS = "ambiguous"
    UNKNOWN = "unknown"
    REJECTED = "rejected"


@dataclass(frozen=True, eq=False, slots=True)
class Result:
    """`best_class`, `confidence` and `probabilities` are diagnostics: people are shown `candidates`."""

    sample: str
    verdict: Verdict
    reason: Message = NOTHING  # why it is not classified
    candidates: tuple[str, ...] = ()  # one class if classified, several if ambiguous, else none
    best_class: str | None = None
    confidence: float | None = None
    probabilities: Mapping[str, float] = field(default_factory=dict)
    distance: float | None = None  # from the references, as a share of the limit: past 1 is unknown
    findings: tuple[Finding, ...] = ()  # from import and from the quality checks
    accepted_scans: tuple[int, ...] = ()  # positions in the sample's scans
    peaks: Sequence[Peak] = ()  # the most telling first
    spectrum: Floats | None = None  # mean absorbance of the accepted scans, on the method's axis
    evidence: Floats | None = None  # what spoke for the best class, -1 to 1: per wavenumber, or a photo's heat map
    map_position: tuple[float, float] | None = None  # among the references, on their first two principal components
    nearest_reference: float | None = None  # its distance from that one alone, as a share of the limit

    def __post_init__(self) -> None:
        intern_fields(self, "reason")

    @classmethod
    def rejected(cls, sample: str, findings: Sequence[Finding]) -> "Result":
        reason = joined(dict.fromkeys(finding.message for finding in findings if finding.failed))
        return cls(sample, Verdict.REJECTED, reason, findings=tuple(findings))

    @property
    def class_name(self) -> str | None:
        """The class that people may be told: only a `classified` sample has one."""
        return self.candidates[0] if self.verdict is Verdict.CLASSIFIED else None

    def as_record(self) -> dict[str, object]:
        """The line that `--json` prints."""
        return {
            "sample": self.sample,
            "verdict": self.verdict,
            "best_class": self.best_class,
            "confidence": self.confidence,
            "probabilities": self.probabilities,
            "peaks": tuple(self.peaks),
            "candidates": self.candidates,
            "reason": self.reason,
            "distance": self.distance,
            "findings": self.findings,
        }
