"""A sample's record as the panels put it. A class is named only where the lot counts one, or as a candidate."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from PySide6.QtCore import QCoreApplication

from seedstation.common.errors import Finding, Severity
from seedstation.common.wording import percent
from seedstation.gui.marks import Mark, severity_mark, verdict_mark
from seedstation.methods.results import Result, Verdict
from seedstation.sessions.conformity import Outcome
from seedstation.sessions.records import SampleRecord


def gravest(findings: Iterable[Finding]) -> Severity | None:
    """None if there is nothing worse than a note."""
    found = {finding.severity for finding in findings}
    return next((each for each in (Severity.FAILURE, Severity.WARNING) if each in found), None)


def quality_mark(record: SampleRecord) -> Mark:
    """A sample that still has good scans has not failed, though one of its scans has."""
    severity = gravest(record.summary.findings)
    if record.summary.verdict is Verdict.REJECTED:
        return severity_mark(Severity.FAILURE)
    return severity_mark(severity and Severity.WARNING)


def standing_mark(record: SampleRecord) -> Mark:
    """The verdict, or the reviewer's decision where there is one."""
    if record.exclusion:
        return replace(severity_mark(Severity.NOTE), word=QCoreApplication.translate("Words", "Excluded"))
    if record.override:
        return replace(severity_mark(Severity.NOTE), word=QCoreApplication.translate("Words", "Overridden"))
    return verdict_mark(record.summary.verdict)


def candidates(result: Result) -> str:
    return QCoreApplication.translate("Words", " or ").join(result.candidates)


def counted_as(record: SampleRecord) -> str:
    return "" if record.exclusion else record.class_name or candidates(record.summary)


def confidence(record: SampleRecord) -> float | None:
    """Only of the model's own class."""
    return record.summary.confidence if record.class_name and not record.override else None


def confidence_text(record: SampleRecord) -> str:
    value = confidence(record)
    return "" if value is None else percent(value)


def model_answer(result: Result) -> str:
    return candidates(result) or verdict_mark(result.verdict).word.lower()


def outcome_words(outcome: Outcome) -> tuple[Severity | None, str]:
    return {
        Outcome.CONFORMS: (None, QCoreApplication.translate("Words", "Conforms")),
        Outcome.DOES_NOT_CONFORM: (Severity.FAILURE, QCoreApplication.translate("Words", "Does not conform")),
        Outcome.INCONCLUSIVE: (Severity.WARNING, QCoreApplication.translate("Words", "Inconclusive")),
    }[outcome]


def moment(when: datetime) -> str:
    return f"{when:%Y-%m-%d %H:%M}"
