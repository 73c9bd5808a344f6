"""The Import panel: an empty lot's ways in, a batch to accept, or the samples with their quality."""

from functools import cached_property

from PySide6.QtWidgets import QWidget

from seedstation.gui.classifying.tally import SeedsAdvice
from seedstation.gui.importing.checks import CheckButtons
from seedstation.gui.importing.grouping import GroupingReview
from seedstation.gui.importing.importer import Batch
from seedstation.gui.importing.samples_page import SamplesPage
from seedstation.gui.lot_commands import LotCommands
from seedstation.gui.panel import LoadedSamples, LotPanel
from seedstation.gui.widgets import Card, EmptyHint, Label, button, column, row
from seedstation.gui.work import Work
from seedstation.instruments.samples import Kind
from seedstation.sessions.records import Lot


class ImportPanel(LotPanel):
    def __init__(self, work: Work, samples: LoadedSamples, commands: LotCommands) -> None:
        super().__init__(work)
        self._samples, self._importer, self._commands = samples, commands.importer, commands
        self._reviewed: Batch | None = None
        commands.importer.changed.connect(self._follow_importer)

    @cached_property
    def no_method(self) -> EmptyHint:
        choose = button(self.tr("Choose a method…"), self._commands.change_method, primary=True)
        return EmptyHint(self.tr("This lot has no method yet"), self.tr("The method decides its classes."), choose)

    @cached_property
    def empty(self) -> "EmptyLot":
        return EmptyLot(self.work, self._commands)

    @cached_property
    def review(self) -> GroupingReview:
        review = GroupingReview(self.work.jobs)
        review.accepted.connect(self._importer.accept)
        review.discarded.connect(self._importer.discard)
        return review

    @cached_property
    def samples(self) -> SamplesPage:
        return SamplesPage(self.work, self._samples, self._commands)

    def show_lot(self, lot: Lot) -> None:
        batch, method = self._importer.batch, self.work.method
        if batch and method:
            self.turn_to(self.review)
            self.review.setEnabled(not self._importer.saving)
            self.review.approval.show_lot(lot)
            if batch is not self._reviewed:
                self.review.review(batch.inputs, batch.intake, batch.known, method.card.scans_per_sample)
            self._reviewed = batch
            return
        if lot.records:
            self.turn_to(self.samples)
            self.samples.show_lot(lot)
        elif method or self.work.method_pending:
            self.turn_to(self.empty)
            self.empty.show_lot(lot)
        else:
            self.turn_to(self.no_method)

    def _follow_importer(self) -> None:
        """A batch holds all its files, so it is let go of even while the panel is hidden."""
        if self._reviewed and self._importer.batch is None:
            self._reviewed = None
            self.review.clear()
        self.refresh()

    def show_selection(self) -> None:
        if isinstance(page := self.pages.currentWidget(), SamplesPage):
            page.show_selection()


class EmptyLot(QWidget):
    def __init__(self, work: Work, commands: LotCommands) -> None:
        super().__init__()
        self._work, importer = work, commands.importer
        self.folder_button = button(self.tr("Add a folder…"), importer.choose_folder, primary=True)
        self.files_button = button(self.tr("Add files…"), importer.choose_files)
        self.watch_button = button(self.tr("Watch a folder…"), commands.watch.choose)
        hint = EmptyHint(
            self.tr("Drop this lot's scans or photos here"),
            self.tr("Or watch the instrument's export folder, and each seed is classified as you measure it."),
            *(self.folder_button, self.files_button, self.watch_button),
        )
        drop_zone = Card(hint)
        drop_zone.setProperty("role", "drop")
        self.advice = SeedsAdvice(work)
        self.specification_button = button(self.tr("Specification…"), commands.set_specification)
        heading = Label(self.tr("How many seeds?"), "heading")
        plan = Card(row((column(heading, self.advice, gap=2), 1), self.specification_button, gap=16))
        self.checks = CheckButtons(importer)
        advice = Label(self.tr("A blank pellet shows damp KBr, and a film checks the scale."), "muted", wrap=True)
        self._bench = Card(
            row((column(Label(self.tr("Is the bench ready?"), "heading"), advice, gap=2), 1), self.checks)
        )
        self.setLayout(column((drop_zone, 1), row((plan, 1), (self._bench, 1))))

    def show_lot(self, lot: Lot) -> None:
        self.advice.show_lot(lot)
        self.checks.show_lot(lot)
        self._bench.setVisible(not (self._work.method and self._work.method.card.kind is Kind.PHOTOS))
