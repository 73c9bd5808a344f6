"""A lot's certificate as an unsigned PDF, and its pages after the first: spectra, photos, samples and conditions."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple
from datetime import datetime
from functools import partial

import numpy as np
from msgspec.structs import replace
from reportlab.lib.units import mm
from reportlab.platypus import Flowable, KeepTogether, PageBreak, Spacer

from seedstation.certificates import method_report
from seedstation.certificates.amendments import differences
from seedstation.certificates.content import Content, SampleLine, Stamp, lot_content, method_of
from seedstation.certificates.front_page import changes_fit_page_one, front_page, span, title, value_shown
from seedstation.certificates.method_report import NOT_STATED
from seedstation.certificates.tray_pages import tray_pages
from seedstation.certificates.typesetting.illustrations import Photo, SpectrumChart
from seedstation.certificates.typesetting.pdf_pages import Document
from seedstation.certificates.typesetting.text_and_tables import (
    CAPTION,
    REGULAR,
    SMALL,
    Cell,
    end_mark,
    facts,
    font_runs,
    grid,
    heading,
    lead_in,
    padding,
    printable,
    spelled_out,
    table,
    text,
)
from seedstation.common.arrays import Floats
from seedstation.common.errors import SeedStationError, Severity
from seedstation.common.files import station_home
from seedstation.common.progress import SILENT, Progress
from seedstation.common.wording import counted, percent
from seedstation.instruments.formats import details
from seedstation.instruments.samples import Kind
from seedstation.methods.card import MethodCard
from seedstation.methods.results import Verdict
from seedstation.sessions.conformity import stated_bounds
from seedstation.sessions.laboratory import Laboratory, load_laboratory
from seedstation.sessions.records import CheckKind, Lot, MethodRecord, SampleRecord

DECISION_RULE = (
    "Each limit is judged by one-sided 95 % bounds on the lot's true share. The lot conforms if every limit is met by "
    "the less favourable bound, and does not conform if any is broken by the more favourable one. Otherwise the result "
    "is inconclusive. The bounds allow for random sampling, for the misses and false alarms found in the method's "
    "validation, and for seeds of one origin erring together. Unknown and rejected samples count against passing, and "
    "not towards failing. A lot passes only if it would also pass with every valid adverse result that it has had."
)
MOST_LISTED = 6

PEAKS_LISTED = 5
LONGEST_TABLE = 1000  # rows; reportlab copies the rest of a table at every page
LONGEST_VALUE = 1000  # characters, so that a row fits a page; the embedded data has the rest
FEW_PHOTOS = 12  # more are printed smaller

MOST_SHOWN_SINGLY = 4
MOST_IN_MEDIAN = 200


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
        applies = {
            "Class set by a reviewer": record.override and not record.exclusion,
            "Excluded by a reviewer after the result was known": record.exclusion,
            "Measured again": record.before_measured_again,
            "Classified earlier with another method": any(
                old.method.sha256 != record.method.sha256 for old in record.earlier
            ),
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
    outcomes = Counter(check.outcome for check in lot.checks if check.kind is kind)
    return ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()) or "none recorded"


def _listed(values: Iterable[str]) -> str:
    """Nobody can retype what an instrument wrote, so text that cannot be printed is left out, not refused."""
    distinct = list(dict.fromkeys(values))
    shown = list(filter(printable, distinct))[:MOST_LISTED]
    rest = [f"{len(distinct) - len(shown)} not shown"] if len(shown) < len(distinct) else []
    return "; ".join(shown + rest) or NOT_STATED


def sample_table(content: Content) -> list[Flowable]:
    spectral = content.method.kind is Kind.SPECTRA
    rows = [
        [f"{number}", line.sample, _answer(line), percent(line.confidence) if line.confidence else "", _remark(line)]
        for number, line in enumerate(content.samples, 1)
    ]
    header = [
        "No.",
        "Sample",
        "Method's answer",
        "Confidence",
        "Main peaks (cm⁻¹), or remark" if spectral else "Remark",
    ]
    note = (
        "The method gives a class and a confidence only where one class fits. A reviewer's decision stands beside it."
    )
    return [
        *heading("Results by sample", 40 * mm),
        *[
            table(header, rows[start : start + LONGEST_TABLE], [14, 36, 48, 20, 56], figures=(0, 3))
            for start in range(0, len(rows), LONGEST_TABLE)
        ],
        text(note, SMALL),
    ]


def photos(lot: Lot, content: Content) -> list[Flowable]:
    across, height = (4, 32 * mm) if len(lot.records) <= FEW_PHOTOS else (6, 20 * mm)
    cells: list[Cell] = [
        [
            Photo(partial(_thumbnail, record), height),
            text(f"{number}. {record.name}\n{_counted_as(record, content.result.fits)}", CAPTION),
        ]
        for number, record in enumerate(lot.records.values(), 1)
        if record.stored_sample.photo
    ]
    if not cells:
        return []
    cells += [""] * (-len(cells) % across)
    rows = [
        grid([cells[start : start + across]], [1] * across, padding(3, 3)) for start in range(0, len(cells), across)
    ]
    return [*heading("Photos", 80 * mm), text(f"Photographed: {content.method.subject or NOT_STATED}"), *rows]


def _answer(line: SampleLine) -> str:
    if line.verdict is Verdict.AMBIGUOUS:
        return f"Ambiguous: {' or '.join(line.candidates)}"
    return line.class_name or line.verdict.capitalize()


def _remark(line: SampleLine) -> str:
    remarks = [spelled_out(str(line.reason))] if line.verdict in (Verdict.UNKNOWN, Verdict.REJECTED) else []
    if line.exclusion:
        remarks.append(f"Excluded by {line.exclusion.by}, {line.exclusion.when:%Y-%m-%d}: {line.exclusion.reason}")
    elif override := line.override:
        remarks.append(
            f"Counted as {override.class_name} by {override.by}, {override.when:%Y-%m-%d}: {override.reason}"
        )
    return "\n".join(remarks) or ", ".join(f"{peak:.0f}" for peak in sorted(line.peaks[:PEAKS_LISTED], reverse=True))


def _counted_as(record: SampleRecord, fits: bool) -> str:
    if record.exclusion:
        return "Excluded"
    if not fits:
        return "No class"
    if record.override:
        return f"{record.class_name} (by review)"
    return record.class_name or record.summary.verdict.capitalize()


def _thumbnail(record: SampleRecord) -> bytes:
    photo = record.sample.photo
    assert photo
    return photo.thumbnail


def spectra(lot: Lot, method: MethodRecord, fits: bool) -> list[Flowable]:
    measured = [
        record
        for record in lot.records.values()
        if record.stored_result.spectrum and record.summary.verdict is not Verdict.REJECTED and not record.exclusion
    ]
    axis = method.axis
    if axis is None or not measured:
        return []
    if not fits:
        groups = [("The lot, with no class", measured)]
    elif len(measured) <= MOST_SHOWN_SINGLY:
        groups = [(_group_name(record), [record]) for record in measured]
    else:
        names = [*method.card.classes, *sorted({_group_name(each) for each in measured if not each.class_name})]
        groups = [(name, [each for each in measured if _group_name(each) == name]) for name in dict.fromkeys(names)]
    introduction = (
        "Each peak was measured in the sample named. Peaks describe the sample and do not prove its class, since "
        "classes share many of them. An assignment says what usually absorbs there; it is an opinion, not an analysis."
    )
    figures = [_figure(axis, name, records, fits) for name, records in groups if records]
    return [*heading("Spectra and characteristic peaks", 135 * mm), text(introduction), *figures]


def _group_name(record: SampleRecord) -> str:
    return record.class_name or f"No class ({record.summary.verdict})"


def _figure(axis: Floats, name: str, records: list[SampleRecord], fits: bool) -> Flowable:
    values = np.fromiter((record.result.spectrum for record in records), (np.float32, len(axis)), len(records))
    middle = np.median(values[:: 1 + len(values) // MOST_IN_MEDIAN], axis=0)
    typical = int(np.argmin([np.nansum((row - middle) ** 2) for row in values]))
    record = records[typical]
    result = record.summary
    caption = f"Sample {record.name}"
    if fits and record.override:
        caption += ", class set by a reviewer"
    elif fits and record.class_name and result.confidence:
        caption += f", confidence {percent(result.confidence)}"
    spread = None
    if len(records) > 1:
        spread = values.min(axis=0), values.max(axis=0)
        caption += f". The most typical of {len(records):,}; their range is shaded"
    chart = SpectrumChart(axis, values[typical], [peak.wavenumber for peak in result.peaks], spread)
    return KeepTogether(
        [Spacer(0, 3 * mm), lead_in(f"{name}.", f"{caption}."), chart, Spacer(0, 2 * mm), _peak_table(record)]
    )


def _peak_table(record: SampleRecord) -> Flowable:
    """In two halves side by side, from high wavenumbers to low as in the chart."""
    peaks = sorted(record.summary.peaks, key=lambda peak: -peak.wavenumber)
    if not peaks:
        return text("No peak stands out from the noise.", SMALL)
    cells = [[f"{peak.wavenumber:.1f}", f"{peak.absorbance:.3f}", peak.assignment] for peak in peaks]
    half = (len(cells) + 1) // 2
    rows = [[*left, *right] for left, right in zip(cells[:half], [*cells[half:], [""] * 3], strict=False)]
    return table(["cm⁻¹", "Abs.", "Assignment"] * 2, rows, [14, 12, 61] * 2, figures=(0, 1, 3, 4))


class Certificate:
    """Making one checks that all of the lot's text can be printed, so that no number is spent on one that cannot."""

    def __init__(self, lot: Lot, laboratory: Laboratory) -> None:
        self._draft = lot_content(lot, laboratory, None)
        _check_sample_names(lot)
        self._laboratory = laboratory
        self._card = method_of(lot).card
        front_page(self._draft, self._card, laboratory)
        self._later_pages = _later_pages(lot, self._draft)

    def pdf(self, stamp: Stamp | None, progress: Progress = SILENT, replaced: bytes | None = None) -> bytes:
        """A draft, without a stamp. Setting the pages uses them up, so call this once.

        `replaced` is the certificate that this one amends.
        """
        changes = differences(replaced, self._draft, stamp.approval.by) if stamp and replaced else None
        content = replace(self._draft, stamp=stamp, changes=changes)
        name = f"{title(content)} {stamp.number}" if stamp else title(content)
        document = Document(
            title=f"{name}, lot {content.lot}",
            footer=f"{name}  ·  Lot {content.lot}",
            paper=self._laboratory.paper,
            simulated=content.simulated,
            draft=stamp is None,
            author=content.laboratory,
            data=content.as_json(),
        )
        first_page = document.one_page(lambda: front_page(content, self._card, self._laboratory))
        return document.pdf([*first_page, PageBreak(), *_changes(content), *self._later_pages], progress)


def draft_pdf(lot: Lot, progress: Progress = SILENT) -> bytes:
    """Watermarked, unnumbered and unsigned. Changes nothing."""
    return Certificate(lot, load_laboratory(station_home())).pdf(None, progress)


def _check_sample_names(lot: Lot) -> None:
    try:
        for name in lot.records:
            font_runs(name, REGULAR)
    except SeedStationError as error:
        raise SeedStationError("certificate.sample_name_unprintable", problem=error.message) from error


def _later_pages(lot: Lot, content: Content) -> list[Flowable]:
    method = method_of(lot)
    card = method.card
    return [
        *spectra(lot, method, content.result.fits),
        *(tray_pages(lot, content.result.fits) or photos(lot, content)),
        *sample_table(content),
        *_decision_rule(content),
        *heading("Conditions of the test"),
        facts(conditions(lot, card)),
        *heading("Method and validation"),
        facts([*method_report.method_facts(card), ("Method file, SHA-256", method.sha256)]),
        *method_report.class_rates(card),
        end_mark("End of document"),
    ]


def _changes(content: Content) -> list[Flowable]:
    if not content.changes or changes_fit_page_one(content.changes):
        return []
    rows = [
        [str(each.what), value_shown(each.before, LONGEST_VALUE), value_shown(each.after, LONGEST_VALUE)]
        for each in content.changes
    ]
    tables = [
        table(["What", "Was", "Is now"], rows[start : start + LONGEST_TABLE], [50, 62, 62])
        for start in range(0, len(rows), LONGEST_TABLE)
    ]
    return [*heading("Changes from the certificate that this replaces"), *tables]


def _decision_rule(content: Content) -> list[Flowable]:
    conformity = content.result.conformity
    if conformity is None:
        return []
    result = content.result
    if result.planned_seeds:
        stopping = f"The number of seeds was fixed at {result.planned_seeds:,} before any was measured."
    else:
        stopping = "The number of seeds was not fixed beforehand, so the bounds are those that hold whenever one stops."
    header = ["Limit", "Lower bound", "Upper bound", "Counts against from", "Misses", "False alarms"]
    rows = [
        [str(each.limit.statement), *stated_bounds(each), *map(percent, (each.cut, *astuple(each.errors)))]
        for each in conformity.limits
    ]
    figures = [] if result.obstacles else [table(header, rows, [60, 22, 22, 28, 20, 22], figures=range(1, 6))]
    return [*heading("Decision rule"), text(f"{DECISION_RULE} {stopping}"), *figures]
