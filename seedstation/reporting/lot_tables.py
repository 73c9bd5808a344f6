"""Tables for Excel and other programs: a row for each sample, for each lot, or for each group of a trend."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from seedstation.common.errors import SeedStationError
from seedstation.common.files import write_atomically
from seedstation.common.wording import ENGLISH
from seedstation.methods.results import Verdict
from seedstation.reporting.lot_summary import BriefResult, LotSummary, as_it_stands
from seedstation.reporting.trends import ClassShare, Trend
from seedstation.sessions.exporting import (
    RESULT_SUFFIXES,
    Cell,
    checked_suffix,
    export_table,
    keep_other_files,
    table_bytes,
)
from seedstation.sessions.records import CheckKind, Lot, SampleRecord
from seedstation.spectra.spectrum import SIMULATED_MARK

Row = dict[str, Cell]

# Columns that depend on the lots' limits and classes. They come after all the others, whose places are then fixed.
_LIMIT, _CLASS = "limit ", "count of "
_VARYING = re.compile(rf"(lot )?({_LIMIT}\d|{_CLASS}).*", re.DOTALL)
_STATED = ("species", "variety", "origin", "supplier")
_RESULT = ("result", "grade", "specification", "fits the method", "samples", "excluded", "overridden")
_UNDECIDED = (Verdict.AMBIGUOUS, Verdict.UNKNOWN, Verdict.REJECTED)
TREND_COLUMNS = ("measure", "by", "group", "lots", "found", "of", "percent")


def export_results(lots: Sequence[Lot], path: Path) -> None:
    """A row for each sample, which also has its lot's result."""
    checked_suffix(path, RESULT_SUFFIXES)
    rows = []
    for lot in (lot for lot in lots if lot.records):
        summary = as_it_stands(lot, date.today())
        of_lot = {f"lot {name}": cell for name, cell in (_particulars(summary) | _judged(summary.result)).items()}
        rows += [_sample_row(lot, record) | of_lot for record in lot.records.values()]
    if not rows:
        raise SeedStationError("export.no_results")
    _write(rows, path, "Results", [lot.id for lot in lots])


def export_lots(lots: Sequence[LotSummary], path: Path) -> None:
    checked_suffix(path, RESULT_SUFFIXES)
    if not lots:
        raise SeedStationError("export.no_lots")
    _write([lot_row(lot) for lot in lots], path, "Lots", None)


def export_trend(trend: Trend, path: Path) -> None:
    export_table(TREND_COLUMNS, trend_rows(trend), path, "Trend")


def trend_rows(trend: Trend) -> list[list[Cell]]:
    measure = f"share of {trend.measure.name}" if isinstance(trend.measure, ClassShare) else trend.measure.value
    return [
        [measure, trend.by.value, each.name, len(each.points), each.found, each.total, _percent(each.share)]
        for each in trend.groups
    ]


def lot_row(lot: LotSummary) -> Row:
    return {
        "lot": lot.lot,
        "state": lot.state.value,
        "certificate": lot.certificate,
        "issued": lot.issued.isoformat() if lot.issued else "",
        "amends": lot.amends,
        "superseded by": lot.superseded_by,
        "customer": lot.details.customer,
        **_particulars(lot),
        "sampled on": lot.details.text("sampled_on"),
        "received on": lot.details.text("received_on"),
        "tested on": lot.day.isoformat() if lot.result else "",
        "method": lot.method,
        "method SHA-256": lot.method_sha256,
        "analysts": "; ".join(lot.analysts),
        "approved by": lot.approved_by,
        "session": lot.session,
        **_judged(lot.result),
    }


def as_table(rows: Sequence[Row]) -> list[list[Cell]]:
    """With its heading."""
    names = dict.fromkeys(name for row in rows for name in row)
    heading = sorted(names, key=lambda name: (_CLASS in name, _LIMIT in name and _CLASS not in name))
    return [list(heading), *([row.get(name, "") for name in heading] for row in rows)]


def _write(rows: Sequence[Row], path: Path, title: str, lot_ids: Sequence[str] | None) -> None:
    table = as_table(rows)

    def is_own(heading: list[str]) -> bool:
        return heading[:3] == table[0][:3] and all(name in table[0] or _VARYING.fullmatch(name) for name in heading)

    keep_other_files(path, lot_ids, is_own, title)
    write_atomically(path, table_bytes(table, path, title))


def _particulars(lot: LotSummary) -> Row:
    return {name: getattr(lot.details, name) for name in _STATED} | {"mass (kg)": lot.details.lot_mass_kg or ""}


def _judged(result: BriefResult | None) -> Row:
    if result is None:
        return dict.fromkeys((*_RESULT, *(verdict.value for verdict in _UNDECIDED), "remarks"), "")
    cells: list[Cell] = [result.outcome.value if result.outcome else "", result.grade or "", result.specification]
    cells += ["yes" if result.fits else "no", result.total, result.excluded, result.overridden]
    row: Row = dict(zip(_RESULT, cells, strict=True))
    row |= {verdict.value: result.undecided[verdict] for verdict in _UNDECIDED}
    row["remarks"] = " ".join(result.remarks)
    counted = bool(result.classes)  # or else "0 found" would read as a clean lot
    for number, judged in enumerate(result.limits, 1):
        row |= {
            f"{_LIMIT}{number}": ENGLISH.text(judged.limit.statement),
            f"{_LIMIT}{number} (%)": _percent(judged.limit.limit),
            f"{_LIMIT}{number} result": judged.outcome.value,
            f"{_LIMIT}{number} found": judged.found if counted else "",
            f"{_LIMIT}{number} lower bound (%)": _percent(judged.low) if counted else "",
            f"{_LIMIT}{number} upper bound (%)": _percent(judged.high) if counted else "",
        }
    return row | {f"{_CLASS}{name}": count for name, count in result.classes.items()}


def _percent(share: float) -> float:
    return round(100 * share, 6)


def _sample_row(lot: Lot, record: SampleRecord) -> Row:
    result, decision = record.summary, record.override or record.exclusion
    blank = record.checks.get(CheckKind.BLANK)
    return {
        "lot": lot.id,
        "sample": record.name,
        "verdict": result.verdict.value,
        "class": result.class_name or "",
        "confidence": round(result.confidence, 6) if result.class_name and result.confidence is not None else "",
        "candidates": "; ".join(result.candidates) if result.verdict is Verdict.AMBIGUOUS else "",
        "reason": ENGLISH.text(result.reason),
        "overridden to": record.override.class_name if record.override else "",
        "excluded": "yes" if record.exclusion else "",
        "decided by": decision.by if decision else "",
        "reason for decision": decision.reason if decision else "",
        "peaks (cm-1)": "; ".join(f"{peak.wavenumber:.1f} {peak.assignment}".strip() for peak in result.peaks),
        "earlier results": "; ".join(old.class_name or old.summary.verdict for old in record.earlier),
        "blank": blank.name if blank else "",
        "taken in at": record.when.isoformat(),
        "method": record.method.card.name,
        "method SHA-256": record.method.sha256,
        "customer": lot.details.customer,
        "approved by": lot.approval.by if lot.approval else "",
        "certificate": lot.current_certificate.number if lot.current_certificate else "",
        "origin": SIMULATED_MARK if lot.simulated else "measured",
        "lot fits the method": "",  # filled in from the lot's result
    }
