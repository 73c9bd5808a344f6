"""What a reviewer should look at first."""

from seedstation.findings import Severity
from seedstation.methods.results import Verdict
from seedstation.sessions.records import Lot, SampleRecord


def concerns(record: SampleRecord) -> list[str]:
    """Why the sample is an exception; empty if it is none."""
    result = record.summary
    found = [] if result.verdict is Verdict.CLASSIFIED else [f"{result.verdict.capitalize()}: {result.reason}"]
    if record.override:
        found.append(f"Overridden to {record.override.class_name} by {record.override.by}: {record.override.reason}")
    if record.exclusion:
        found.append(f"Excluded by {record.exclusion.by}: {record.exclusion.reason}")
    found += [
        f"Its {check.kind}, {check.name}: {finding.cause}"
        for check in record.checks.values()
        for finding in check.findings
        if finding.severity is not Severity.NOTE
    ]
    found += [
        f"Was {old.class_name or old.summary.verdict} before it was measured again."
        for old in record.earlier
        if old.stored_sample is not record.stored_sample and old.class_name != record.class_name
    ]
    if result.verdict is not Verdict.REJECTED:
        found += [finding.cause for finding in result.findings if finding.severity is not Severity.NOTE]
    return list(dict.fromkeys(found))


def review_order(lot: Lot) -> list[SampleRecord]:
    """Undecided samples, then other exceptions, then the rest; within each, the least confident first."""

    def rank(record: SampleRecord) -> tuple[bool, bool, float]:
        decided = bool(record.class_name or record.exclusion)
        return decided, not concerns(record), record.summary.confidence or 0.0

    return sorted(lot.records.values(), key=rank)
