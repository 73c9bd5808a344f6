"""How the lot was measured, and where that departed from the method."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from seedstation.certificates.front_page import span
from seedstation.certificates.method_sections import NOT_STATED
from seedstation.certificates.typesetting import fonts
from seedstation.findings import Severity
from seedstation.instruments.formats import details
from seedstation.methods.card import MethodCard
from seedstation.methods.results import Verdict
from seedstation.samples import Kind
from seedstation.sessions.records import CheckKind, Lot
from seedstation.wording import counted

MOST_LISTED = 6


def conditions(lot: Lot, card: MethodCard) -> list[tuple[str, str]]:
    facts = _instrument_facts(lot) if card.kind is Kind.SPECTRA else []
    return [
        ("Place of testing", "The laboratory named on page 1"),
        *facts,
        ("Deviations", "\n".join(deviations(lot, card)) or "none recorded"),
        ("Notes", lot.details.notes or "none"),
        ("Session record", lot.revision),
    ]


def deviations(lot: Lot, card: MethodCard) -> list[str]:
    found: Counter[str] = Counter()
    for record in lot.records.values():
        result = record.summary
        used = result.verdict is not Verdict.REJECTED
        measured_again = any(old.stored_sample is not record.stored_sample for old in record.earlier)
        applies = {
            "Class set by a reviewer": record.override and not record.exclusion,
            "Excluded by a reviewer after the result was known": record.exclusion,
            "Measured again": measured_again,
            "Classified earlier with another method": any(old.method is not record.method for old in record.earlier),
            "Fewer accepted scans than the method's": used and 0 < len(result.accepted_scans) < card.scans_per_sample,
            **{
                f"Quality warning ({each.check})": used for each in result.findings if each.severity is Severity.WARNING
            },
            **{f"Measured after a failed {kind}": check.failed for kind, check in record.checks.items()},
        }
        found.update(name for name, true in applies.items() if true)
    duplicates = [f"Refused as duplicates, and not counted: {len(lot.refusals):,}."] if lot.refusals else []
    return [*(f"{name}: {counted(count, 'sample')}." for name, count in found.items()), *duplicates]


def _instrument_facts(lot: Lot) -> list[tuple[str, str]]:
    stated = [scan.details for record in lot.records.values() for scan in record.stored_sample.scans]
    instruments = (
        ", serial number ".join(filter(None, map(each.get, (details.INSTRUMENT, details.SERIAL))))
        for each in stated
        if details.INSTRUMENT in each
    )
    days = [datetime.fromisoformat(each[details.TIME]).date() for each in stated if details.TIME in each]
    resolutions = (f"{each[details.RESOLUTION]} cm⁻¹" for each in stated if details.RESOLUTION in each)
    return [
        ("Instrument", _listed(instruments)),
        ("Resolution", _listed(resolutions)),
        ("Scanned", f"{span(min(days), max(days))}, by the instrument's clock" if days else NOT_STATED),
        *[(kind.capitalize(), _checks(lot, kind)) for kind in CheckKind],
    ]


def _checks(lot: Lot, kind: CheckKind) -> str:
    outcomes = Counter("failed" if check.failed else "passed" for check in lot.checks if check.kind is kind)
    return ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()) or "none recorded"


def _listed(values: Iterable[str]) -> str:
    """Nobody can retype what an instrument wrote, so text that cannot be printed is left out, not refused."""
    distinct = list(dict.fromkeys(values))
    shown = list(filter(fonts.printable, distinct))[:MOST_LISTED]
    rest = [f"{len(distinct) - len(shown)} not shown"] if len(shown) < len(distinct) else []
    return "; ".join(shown + rest) or NOT_STATED
