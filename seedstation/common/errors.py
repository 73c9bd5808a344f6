"""What went wrong: an error ends a job, and a finding lets it carry on."""

from dataclasses import dataclass, replace
from enum import StrEnum

from seedstation.common.interning import intern_fields


class SeedStationError(Exception):
    """A problem that the user can act on, in the user's words."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy


class Cancelled(Exception):
    """The user stopped the job."""


def refuse_newer(what: object, version: int, newest_known: int) -> None:
    """Every stored format starts with this check, so that a later release's file is never half understood."""
    if version > newest_known:
        raise SeedStationError(f"{what} was made by a newer SeedStation.", "Update SeedStation on this PC.")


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
        intern_fields(self, "check", "cause", "remedy", "unit")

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
