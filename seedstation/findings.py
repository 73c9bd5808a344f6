"""What a check found, in words for the technician."""

from dataclasses import dataclass, replace
from enum import StrEnum

from seedstation.sharing import share_fields


class Severity(StrEnum):
    NOTE = "note"
    WARNING = "warning"
    FAILURE = "failure"


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    severity: Severity
    cause: str
    remedy: str = ""
    subject: str = ""  # the file, scan, sample or class concerned
    value: float | None = None
    limit: float | None = None
    unit: str = ""

    def __post_init__(self) -> None:
        share_fields(self, "check", "cause", "remedy", "unit")

    @property
    def failed(self) -> bool:
        return self.severity is Severity.FAILURE

    def __str__(self) -> str:
        figures = ""
        if self.value is not None and self.limit is not None:
            unit = f" {self.unit}" if self.unit else ""
            figures = f"Measured {self.value:.4g}{unit}, limit {self.limit:.4g}{unit}."
        return " ".join(filter(None, [self.subject and f"{self.subject}:", self.cause, figures, self.remedy]))


def with_subject_renamed(findings: tuple[Finding, ...], old: str, new: str) -> tuple[Finding, ...]:
    return tuple(replace(each, subject=new) if each.subject == old else each for each in findings)
