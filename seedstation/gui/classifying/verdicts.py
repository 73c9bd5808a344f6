"""A lot that has results: the samples to review, the verdict in view and the tally."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from seedstation.common.progress import Progress
from seedstation.gui.classifying.decisions import Decision, DecisionDialog
from seedstation.gui.classifying.tally import LotOutcome, Tally
from seedstation.gui.classifying.verdict_card import VerdictCard
from seedstation.gui.lot_commands import LotCommands
from seedstation.gui.memory import splitter
from seedstation.gui.panel import LoadedSamples
from seedstation.gui.plots.evidence_plot import EvidencePlot
from seedstation.gui.plots.gallery import Gallery
from seedstation.gui.plots.map_plot import MapPlot
from seedstation.gui.plots.photo_view import PhotoView
from seedstation.gui.sample_table import SampleTable
from seedstation.gui.widgets import STRETCH, Card, ElidedLabel, Label, button, column, row
from seedstation.gui.work import Work
from seedstation.instruments.samples import Kind, Sample
from seedstation.methods.results import Result
from seedstation.photos.decoding import Photo
from seedstation.sessions.conformity import LotResult, lot_result
from seedstation.sessions.records import Lot, SampleRecord
from seedstation.sessions.review import concerns, review_order


@dataclass(frozen=True, eq=False)
class _Review:
    lot: Lot
    order: list[SampleRecord]
    exceptions: int
    result: LotResult

    @classmethod
    def of(cls, lot: Lot, _progress: Progress) -> "_Review":
        exceptions = sum(bool(concerns(record)) for record in lot.records.values())
        return cls(lot, review_order(lot), exceptions, lot_result(lot))


class Verdicts(QWidget):
    def __init__(
        self, work: Work, samples: LoadedSamples, commands: LotCommands, go_report: Callable[[], object]
    ) -> None:
        super().__init__()
        self._work, self._samples = work, samples
        self._photos = False
        self.exceptions = Label(role="muted")
        self.table = SampleTable(work, self.tr("Samples, exceptions first"), quality=False)
        self.override_button = button(self.tr("Override…"), partial(self._decide, Decision.OVERRIDE))
        self.exclude_button = button(self.tr("Exclude…"), partial(self._decide, Decision.EXCLUDE))
        self.withdraw_button = button(self.tr("Withdraw…"), partial(self._decide, Decision.WITHDRAW))
        self.withdraw_button.setToolTip(self.tr("Take back the override or exclusion"))
        self.card = VerdictCard(commands.importer.measure_again)
        self.tally = Tally()
        specify = button(self.tr("Specification…"), commands.set_specification)
        self.outcome = LotOutcome(work, specify, button(self.tr("Go to Report"), go_report, primary=True))
        self.device = ElidedLabel(role="muted")
        self.device.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._why, self._among = QStackedWidget(), QStackedWidget()

        review = Card(
            row(Label(self.tr("Review"), "heading"), self.exceptions, (self.device, 1)),
            self.table,
            row(self.override_button, self.exclude_button, self.withdraw_button, STRETCH, gap=6),
            margin=10,
        )
        middle = splitter("verdict", {self.card: 235, self._why: 280}, vertical=True)
        right = splitter("tally", {self.tally: 235, self._among: 280}, vertical=True)
        sides = splitter("classification", {review: 350, middle: 540, right: 360})
        self.setLayout(column((sides, 1), self.outcome))

    @cached_property
    def evidence(self) -> EvidencePlot:
        self._why.addWidget(plot := EvidencePlot())
        return plot

    @cached_property
    def photo(self) -> PhotoView:
        self._why.addWidget(view := PhotoView(self._work.jobs))
        return view

    @cached_property
    def map(self) -> MapPlot:
        self._among.addWidget(plot := MapPlot())
        plot.picked.connect(lambda name: self._work.select([name]))
        return plot

    @cached_property
    def gallery(self) -> Gallery:
        self._among.addWidget(gallery := Gallery())
        gallery.picked.connect(lambda name: self._work.select([name]))
        return gallery

    def show_lot(self, lot: Lot) -> None:
        self._photos = bool(lot.method and lot.method.card.kind is Kind.PHOTOS)
        method = self._work.method
        self.device.setText(self.tr("Runs on: {device}").format(device=method.device) if method else "")
        self._work.jobs.latest(self, partial(_Review.of, lot), self._show_review)
        if self._photos:
            self._samples.request(lot, self._show_gallery)

    def show_selection(self) -> None:
        record, one = self._work.record, len(self._work.selection) == 1
        self.card.show_record(record, self._work.lot.specification if self._work.lot else None)
        self.table.select(self._work.selection)
        self.override_button.setEnabled(bool(record and one))
        self.exclude_button.setEnabled(bool(record and one and not record.exclusion))
        self.withdraw_button.setEnabled(bool(record and one and (record.override or record.exclusion)))
        if isinstance(among := self._among.currentWidget(), MapPlot | Gallery):
            among.select(self._work.selection)
        photos = self._photos

        def read(_progress: Progress) -> tuple[Result | None, Photo | None]:
            return (record.result, record.sample.photo if photos else None) if record else (None, None)

        self._work.jobs.latest(self._why, read, lambda found: self._show_why(*found))

    def _show_review(self, review: _Review) -> None:
        self.table.show_rows(review.order)
        self.table.select(self._work.selection, reveal=False)
        count = review.exceptions
        self.exceptions.setText(self.tr("{count} to look at").format(count=count) if count else self.tr("all clear"))
        self.tally.show_result(review.result)
        self.outcome.show_result(review.lot, review.result)
        if not self._photos:
            self._among.setCurrentWidget(self.map)
            self.map.show_results(self._work.method, [record.summary for record in review.order])
            self.map.select(self._work.selection)

    def _show_gallery(self, samples: list[Sample], results: list[Result]) -> None:
        self._among.setCurrentWidget(self.gallery)
        self.gallery.show_samples(samples, results)
        self.gallery.select(self._work.selection)

    def _show_why(self, result: Result | None, photo: Photo | None) -> None:
        self._why.setCurrentWidget(self.photo if self._photos else self.evidence)
        if self._photos:
            self.photo.show_photo(photo, result)
        else:
            self.evidence.show_result(result, self._work.method)

    def _decide(self, decision: Decision) -> None:
        if self._work.lot and self._work.record:
            DecisionDialog(self, self._work, self._work.lot, self._work.record, decision).open()
