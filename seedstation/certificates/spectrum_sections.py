"""Measured spectra with their peaks: every sample of a very small lot, else a typical one of each class."""

import numpy as np
from reportlab.lib.units import mm
from reportlab.platypus import Flowable, KeepTogether, Spacer

from seedstation.arrays import Floats
from seedstation.certificates.typesetting.blocks import SMALL, heading, lead_in, table, text
from seedstation.certificates.typesetting.charts import SpectrumChart
from seedstation.methods.results import Verdict
from seedstation.sessions.records import Lot, MethodRecord, SampleRecord
from seedstation.wording import percent

MOST_SHOWN_SINGLY = 4
MOST_IN_MEDIAN = 200


def spectra(lot: Lot, method: MethodRecord) -> list[Flowable]:
    measured = [
        record
        for record in lot.records.values()
        if record.stored_result.spectrum and record.summary.verdict is not Verdict.REJECTED and not record.exclusion
    ]
    axis = method.axis
    if axis is None or not measured:
        return []
    if len(measured) <= MOST_SHOWN_SINGLY:
        groups = [(_group_name(record), [record]) for record in measured]
    else:
        names = [*method.card.classes, *sorted({_group_name(each) for each in measured if not each.class_name})]
        groups = [(name, [each for each in measured if _group_name(each) == name]) for name in dict.fromkeys(names)]
    introduction = (
        "Each peak was measured in the sample named. Peaks describe the sample and do not prove its class, since "
        "classes share many of them. An assignment says what usually absorbs there; it is an opinion, not an analysis."
    )
    figures = [_figure(axis, name, records) for name, records in groups if records]
    return [*heading("Spectra and characteristic peaks", 135 * mm), text(introduction), *figures]


def _group_name(record: SampleRecord) -> str:
    return record.class_name or f"No class ({record.summary.verdict})"


def _figure(axis: Floats, name: str, records: list[SampleRecord]) -> Flowable:
    values = np.fromiter((record.result.spectrum for record in records), (np.float32, len(axis)), len(records))
    middle = np.median(values[:: 1 + len(values) // MOST_IN_MEDIAN], axis=0)
    typical = int(np.argmin([np.nansum((row - middle) ** 2) for row in values]))
    record = records[typical]
    result = record.summary
    caption = f"Sample {record.name}"
    if record.override:
        caption += ", class set by a reviewer"
    elif record.class_name and result.confidence:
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
