"""Each sample's result, and its photo."""

from functools import partial

from reportlab.lib.units import mm
from reportlab.platypus import Flowable

from seedstation.certificates.content import Content, SampleLine
from seedstation.certificates.method_sections import NOT_STATED
from seedstation.certificates.typesetting import fonts
from seedstation.certificates.typesetting.blocks import CAPTION, SMALL, Cell, grid, heading, padding, table, text
from seedstation.certificates.typesetting.pictures import Photo
from seedstation.methods.results import Verdict
from seedstation.samples import Kind
from seedstation.sessions.records import Lot, SampleRecord
from seedstation.wording import percent

PEAKS_LISTED = 5
LONGEST_TABLE = 1000  # rows; reportlab copies the rest of a table at every page
FEW_PHOTOS = 12  # more are printed smaller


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
        [Photo(partial(_thumbnail, record), height), text(f"{number}. {record.name}\n{_counted_as(record)}", CAPTION)]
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
    remarks = [fonts.spelled_out(line.reason)] if line.verdict in (Verdict.UNKNOWN, Verdict.REJECTED) else []
    if line.exclusion:
        remarks.append(f"Excluded by {line.exclusion.by}, {line.exclusion.when:%Y-%m-%d}: {line.exclusion.reason}")
    elif override := line.override:
        remarks.append(
            f"Counted as {override.class_name} by {override.by}, {override.when:%Y-%m-%d}: {override.reason}"
        )
    return "\n".join(remarks) or ", ".join(f"{peak:.0f}" for peak in sorted(line.peaks[:PEAKS_LISTED], reverse=True))


def _counted_as(record: SampleRecord) -> str:
    if record.exclusion:
        return "Excluded"
    if record.override:
        return f"{record.class_name} (by review)"
    return record.class_name or record.summary.verdict.capitalize()


def _thumbnail(record: SampleRecord) -> bytes:
    photo = record.sample.photo
    assert photo
    return photo.thumbnail
