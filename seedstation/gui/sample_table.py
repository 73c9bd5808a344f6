"""A lot's samples as rows, with their selection tied to that of the plots."""

from PySide6.QtCore import QCoreApplication, Qt

from seedstation.common.errors import Severity
from seedstation.gui import words
from seedstation.gui.marks import Mark, severity_mark
from seedstation.gui.table import Column, Table
from seedstation.gui.work import Work
from seedstation.sessions.records import SampleRecord
from seedstation.sessions.review import concerns

SCANS_COLUMN = 1


class SampleTable(Table):
    """With `quality`, every column; without, the few that fit beside the verdict."""

    def __init__(self, work: Work, name: str, *, quality: bool) -> None:
        super().__init__(name, _all_columns() if quality else _few_columns(), key=lambda record: record.name)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # names differ at their ends
        self.picked.connect(lambda: work.select(record.name for record in self.selected))


def _all_columns() -> list[Column[SampleRecord]]:
    def scans(record: SampleRecord) -> str:
        count = len(record.stored_sample.scans)
        return f"{len(record.summary.accepted_scans)}/{count}" if count else ""

    quality, verdict = words.quality_mark, words.standing_mark
    return [
        _name(),
        Column(QCoreApplication.translate("Samples", "Scans"), scans, 54),
        Column(QCoreApplication.translate("Samples", "Quality"), lambda each: quality(each).word, 92, quality),
        Column(QCoreApplication.translate("Samples", "Verdict"), lambda each: verdict(each).word, 110, verdict),
        Column(QCoreApplication.translate("Samples", "Class"), words.counted_as),
        _confidence(),
    ]


def _few_columns() -> list[Column[SampleRecord]]:
    def answer(record: SampleRecord) -> str:
        return record.class_name or words.standing_mark(record).word

    def mark(record: SampleRecord) -> Mark:
        doubt = record.class_name and not record.override and concerns(record)
        return severity_mark(Severity.WARNING) if doubt else words.standing_mark(record)

    return [_name(), Column(QCoreApplication.translate("Samples", "Verdict"), answer, 132, mark), _confidence()]


def _name() -> Column[SampleRecord]:
    return Column(QCoreApplication.translate("Samples", "Sample"), lambda record: record.name)


def _confidence() -> Column[SampleRecord]:
    title = QCoreApplication.translate("Samples", "Confidence")
    return Column(title, words.confidence_text, 80, order=lambda record: words.confidence(record) or 0.0)
