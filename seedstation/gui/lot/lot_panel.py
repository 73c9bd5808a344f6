"""What the four panels of a lot share: following the work, the samples' table, and a record in words.

A class is named only where the lot counts one, or as a candidate.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from seedstation.common.errors import Finding, Severity
from seedstation.common.progress import Progress
from seedstation.common.wording import percent
from seedstation.gui.table import Column, Table
from seedstation.gui.theme import Mark, against_mark, answer_mark, severity_mark, verdict_mark
from seedstation.gui.work import Work
from seedstation.instruments.samples import Sample
from seedstation.methods.results import Result, Verdict
from seedstation.sessions.conformity import Outcome
from seedstation.sessions.records import Lot, SampleRecord
from seedstation.sessions.review import awaits_review
from seedstation.sessions.standing import Standing

LEAST_HEIGHT = 420
_Held = Mapping[SampleRecord, tuple[Sample, Result]]

SCANS_COLUMN = 1


class LotPanel(QWidget):
    """Follows the work only while it can be seen, so that hidden panels cost a watched folder nothing."""

    def __init__(self, work: Work) -> None:
        super().__init__()
        self.work = work
        self.pages = QStackedLayout(self)
        self.setMinimumHeight(LEAST_HEIGHT)  # its plots give way before the window outgrows a small screen
        self._stale = True
        work.changed.connect(self.refresh)
        work.assessed.connect(self._refresh_standing)
        work.selection_changed.connect(self._refresh_selection)

    def show_lot(self, lot: Lot) -> None:
        raise NotImplementedError

    def show_standing(self, standing: Standing) -> None:
        """Follows `show_lot`, once the result is known. Whatever names a class is shown from here."""

    def show_selection(self) -> None:
        """Called after each `show_lot` too."""

    def turn_to(self, page: QWidget) -> None:
        if self.pages.indexOf(page) < 0:
            self.pages.addWidget(page)
        self.pages.setCurrentWidget(page)

    def hasHeightForWidth(self) -> bool:
        """Or each wrapped label would have the whole window laid out again and again."""
        return False

    def showEvent(self, _event: QShowEvent) -> None:
        if self._stale:
            self.refresh()
        else:
            self._refresh_selection()

    def refresh(self) -> None:
        self._stale = not self.isVisible()
        if self.work.lot and not self._stale:
            self.show_lot(self.work.lot)
            self._refresh_standing()

    def _refresh_standing(self) -> None:
        self._stale |= not self.isVisible()
        if self.work.standing and not self._stale:
            self.show_standing(self.work.standing)
        self._refresh_selection()

    def _refresh_selection(self) -> None:
        if self.work.lot and self.isVisible():
            self.show_selection()


class LoadedSamples:
    """A lot's spectra or thumbnails, read from the session once for all the panels that draw them."""

    def __init__(self, work: Work) -> None:
        self._jobs = work.jobs
        self._held: _Held = {}
        self._reading = False
        self._requests: dict[Callable[[list[Sample], list[Result]], object], Lot] = {}

    def request(self, lot: Lot, show: Callable[[list[Sample], list[Result]], object]) -> None:
        """A read under way is not restarted, or a busy watched folder could keep it from ever ending."""
        self._requests[show] = lot
        if not self._reading:
            self._reading = True
            held = self._held

            def read(progress: Progress) -> _Held:
                found = {}
                for record in lot.records.values():
                    progress.report(0)
                    found[record] = held.get(record) or (record.sample, record.result)
                return found

            self._jobs.latest(self, read, self._take).finished.connect(lambda: self._go_on(lot))

    def _take(self, held: _Held) -> None:
        self._held = held

    def _go_on(self, read: Lot) -> None:
        self._reading = False
        requests, self._requests = self._requests, {}
        for show, lot in requests.items():
            if lot is not read:
                self.request(lot, show)
            else:
                pairs = [self._held[record] for record in lot.records.values() if record in self._held]
                show([sample for sample, _ in pairs], [result for _, result in pairs])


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


def standing_mark(record: SampleRecord, adverse: Collection[str] = ()) -> Mark:
    """The verdict, or the reviewer's decision where there is one. `adverse` are the classes against the lot."""
    if record.exclusion:
        return replace(severity_mark(Severity.NOTE), word=QCoreApplication.translate("Words", "Excluded"))
    if record.override:
        mark = against_mark() if record.class_name in adverse else severity_mark(Severity.NOTE)
        return replace(mark, word=QCoreApplication.translate("Words", "Overridden"))
    return answer_mark(record.summary, adverse)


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


class SampleTable(Table):
    """With `quality`, every column; without, the few that fit beside the verdict."""

    def __init__(self, work: Work, name: str, *, quality: bool) -> None:
        columns = _all_columns(self._mark) if quality else _few_columns(self._mark)
        super().__init__(name, columns, key=lambda record: record.name)
        self.standing: Standing | None = None
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # names differ at their ends
        self.picked.connect(lambda: work.select(record.name for record in self.selected))

    def _mark(self, record: SampleRecord) -> Mark:
        return standing_mark(record, self.standing.adverse if self.standing else ())


def _all_columns(verdict: Callable[[SampleRecord], Mark]) -> list[Column[SampleRecord]]:
    def scans(record: SampleRecord) -> str:
        count = len(record.stored_sample.scans)
        return f"{len(record.summary.accepted_scans)}/{count}" if count else ""

    quality = quality_mark
    return [
        _name(),
        Column(QCoreApplication.translate("Samples", "Scans"), scans, 54),
        Column(QCoreApplication.translate("Samples", "Quality"), lambda each: quality(each).word, 92, quality),
        Column(QCoreApplication.translate("Samples", "Verdict"), lambda each: verdict(each).word, 110, verdict),
        Column(QCoreApplication.translate("Samples", "Class"), counted_as),
        _confidence(),
    ]


def _few_columns(verdict: Callable[[SampleRecord], Mark]) -> list[Column[SampleRecord]]:
    def review(record: SampleRecord) -> Mark | None:
        return severity_mark(Severity.WARNING) if record.class_name and awaits_review(record) else None

    def answer(record: SampleRecord) -> str:
        return counted_as(record) or verdict(record).word

    def sureness(record: SampleRecord) -> str:
        return QCoreApplication.translate("Samples", "Reviewed") if record.reviewed else confidence_text(record)

    return [
        replace(_name(), width=105, mark=review),
        Column(QCoreApplication.translate("Samples", "Verdict"), answer, 0, verdict),
        replace(_confidence(), text=sureness),
    ]


def _name() -> Column[SampleRecord]:
    return Column(QCoreApplication.translate("Samples", "Sample"), lambda record: record.name)


def _confidence() -> Column[SampleRecord]:
    title = QCoreApplication.translate("Samples", "Confidence")
    return Column(title, confidence_text, 80, order=lambda record: confidence(record) or 0.0)
