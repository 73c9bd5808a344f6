"""A lot's samples, each with its quality, beside their spectra or photos."""

from collections.abc import Callable
from functools import cached_property

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QLineEdit, QStackedWidget, QWidget

from seedstation.gui import words
from seedstation.gui.dialogs.rename_sample import RenameDialog
from seedstation.gui.importing.checks import CheckButtons
from seedstation.gui.importing.sample_details import SampleDetails
from seedstation.gui.lot_commands import LotCommands
from seedstation.gui.memory import splitter
from seedstation.gui.panel import LoadedSamples
from seedstation.gui.plots.gallery import Gallery
from seedstation.gui.plots.spectrum_plot import SpectrumPlot
from seedstation.gui.sample_table import SCANS_COLUMN, SampleTable
from seedstation.gui.widgets import STRETCH, Card, Label, button, column, named, plain_tooltip, row
from seedstation.gui.work import Work
from seedstation.instruments.samples import Kind, Sample
from seedstation.methods.results import Result, Verdict
from seedstation.sessions.records import Lot, SampleRecord


class SamplesPage(QWidget):
    def __init__(self, work: Work, samples: LoadedSamples, commands: LotCommands) -> None:
        super().__init__()
        importer = commands.importer
        self._work, self._samples = work, samples
        self.table = SampleTable(work, self.tr("Samples"), quality=True)
        self.search = named(
            QLineEdit(placeholderText=self.tr("Find a sample or class"), clearButtonEnabled=True),
            self.tr("Find a sample or class"),
        )
        self.only = named(QComboBox(), self.tr("Which samples"))
        self._filters: dict[str, Callable[[SampleRecord], bool]] = {
            self.tr("All samples"): lambda _: True,
            self.tr("With findings"): lambda record: words.gravest(record.summary.findings) is not None,
            self.tr("Not classified"): lambda record: record.summary.verdict is not Verdict.CLASSIFIED,
            self.tr("To measure again"): lambda record: record.summary.verdict is Verdict.REJECTED,
        }
        self.only.addItems(list(self._filters))
        self.search.setAcceptDrops(False)
        self.search.textChanged.connect(self._filter)
        self.only.currentIndexChanged.connect(self._filter)
        QShortcut(QKeySequence(QKeySequence.StandardKey.Find), self).activated.connect(self.search.setFocus)
        self.count = Label(role="muted")
        self.again_button = button(self.tr("Measure again…"), importer.measure_again)
        self.rename_button = button(self.tr("Rename…"), self._rename)
        self.details = SampleDetails()
        self._pictures = QStackedWidget()
        self.checks = CheckButtons(importer)
        self.folder_button = button(self.tr("Add a folder…"), importer.choose_folder)
        self.files_button = button(self.tr("Add files…"), importer.choose_files)
        self.watch_button = button(self.tr("Watch a folder…"), commands.watch.choose)
        self._lay_out()

    def _lay_out(self) -> None:
        below = row(self.count, STRETCH, self.rename_button, self.again_button)
        listing = Card(row((self.search, 1), self.only), self.table, below)
        right = splitter("import plot", {self._pictures: 330, self.details: 170}, vertical=True)
        sides = splitter("import", {listing: 620, right: 640})
        tools = row(self.folder_button, self.files_button, self.watch_button, STRETCH, self.checks)
        self.setLayout(column(tools, (sides, 1)))

    @cached_property
    def plot(self) -> SpectrumPlot:
        plot = SpectrumPlot(self._work.jobs)
        plot.picked.connect(lambda name: self._work.select([name]))
        self._pictures.addWidget(plot)
        return plot

    @cached_property
    def gallery(self) -> Gallery:
        gallery = Gallery()
        gallery.picked.connect(lambda name: self._work.select([name]))
        self._pictures.addWidget(gallery)
        return gallery

    def show_lot(self, lot: Lot) -> None:
        photos = bool(lot.method and lot.method.card.kind is Kind.PHOTOS)
        self._filter()
        self.table.setColumnHidden(SCANS_COLUMN, photos)
        self.checks.setVisible(not photos)
        self.checks.show_lot(lot)
        self._samples.request(lot, self._show_photos if photos else self._show_spectra)

    def show_selection(self) -> None:
        self.table.select(self._work.selection)
        self.details.show_record(self._work.record)
        self.rename_button.setEnabled(len(self._work.selection) == 1)
        self.again_button.setEnabled(len(self._work.selection) == 1 and self._work.method is not None)
        if isinstance(pictures := self._pictures.currentWidget(), SpectrumPlot | Gallery):
            pictures.select(self._work.selection)

    def _show_spectra(self, samples: list[Sample], results: list[Result]) -> None:
        self._pictures.setCurrentWidget(self.plot)
        if not self._work.method_pending:
            self.plot.show_samples(samples, results, self._work.method)
        self.plot.select(self._work.selection)

    def _show_photos(self, samples: list[Sample], results: list[Result]) -> None:
        self._pictures.setCurrentWidget(self.gallery)
        self.gallery.show_samples(samples, results)
        self.gallery.select(self._work.selection)

    def _rename(self) -> None:
        if self._work.lot and self._work.record:
            RenameDialog(self, self._work, self._work.lot, self._work.record.name).open()

    def _filter(self) -> None:
        lot = self._work.lot
        if lot is None:
            return
        wanted, passes = self.search.text().strip().casefold(), self._filters[self.only.currentText()]
        shown = [record for record in lot.records.values() if passes(record)]
        if wanted:
            shown = [each for each in shown if wanted in f"{each.name}\n{words.counted_as(each)}".casefold()]
        self.table.show_rows(shown)
        text = self.tr("{shown} of {count} samples").format(shown=len(shown), count=len(lot.records))
        refused = self.tr(" · duplicates refused: {count}").format(count=len(lot.refusals))
        self.count.setText(text + (refused if lot.refusals else ""))
        self.count.setToolTip(plain_tooltip("\n".join(f"{each.name}: {each.reason}" for each in lot.refusals[:20])))
