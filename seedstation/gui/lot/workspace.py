"""The open lot: which one it is, and its four panels."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QMenu, QPushButton, QStackedWidget, QTabBar, QWidget

from seedstation.gui.lot.classification_panel import ClassificationPanel
from seedstation.gui.lot.import_panel import ImportPanel
from seedstation.gui.lot.lot_menu import LotCommands
from seedstation.gui.lot.lot_panel import LoadedSamples, LotPanel
from seedstation.gui.lot.report_panel import ReportPanel
from seedstation.gui.preprocessing.preprocessing_panel import PreprocessingPanel
from seedstation.gui.widgets import STRETCH, Choices, ElidedLabel, EmptyHint, Label, button, column, named, row
from seedstation.gui.work import Work
from seedstation.instruments.samples import Sample
from seedstation.methods.results import Result, Verdict
from seedstation.sessions.records import Lot

IMPORT, PREPROCESSING, CLASSIFICATION, REPORT = range(4)


class Workspace(QWidget):
    draft_taken = Signal(object)  # preprocessing steps, for making a method

    def __init__(self, work: Work, lot_menu: QMenu, add_lot: Callable[[], object]) -> None:
        super().__init__()
        self.work = work
        self._samples = LoadedSamples(work)
        self.commands = LotCommands(work, self, lot_menu, add_lot)
        self.importer, self.watch = self.commands.importer, self.commands.watch
        self.panels: dict[int, LotPanel] = {}
        self._pages = QStackedWidget()
        self._no_lot = EmptyHint(
            self.tr("This session has no lot"),
            self.tr("Add one, then import its scans or photos."),
            button(self.tr("Add a lot…"), add_lot, primary=True),
        )
        self._pages.addWidget(QWidget())  # until the first panel is built
        self._pages.addWidget(self._no_lot)

        self.lots = named(Choices(minimumContentsLength=16), self.tr("Lot"))
        self.lots.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.lots.textActivated.connect(work.show_lot)
        self.tabs = named(QTabBar(usesScrollButtons=False, expanding=False), self.tr("Panels"))
        self.tabs.setProperty("role", "panels")
        for name in (self.tr("Import"), self.tr("Preprocessing"), self.tr("Classification"), self.tr("Report")):
            self.tabs.addTab(name)
        self.simulated = Label(self.tr("Simulated example"), "badge")
        self.method_name = ElidedLabel(role="muted")
        self.method_name.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.home_button = QPushButton(self.tr("‹ First screen"))
        left = row(self.home_button, Label(self.tr("Lot"), "muted"), self.lots, STRETCH)
        header = row((left, 1), self.tabs, (row((self.method_name, 1), self.simulated), 1), gap=12)
        self.simulated.setFixedHeight(self.fontMetrics().height() + 8)
        self.setLayout(column(header, self.watch.notice, (self._pages, 1)))

        self.tabs.currentChanged.connect(self._show_panel)
        self.importer.reviewing.connect(lambda: self.tabs.setCurrentIndex(IMPORT))
        self.importer.accepted.connect(self.tabs.setFocus)
        self.importer.accepted.connect(lambda: self.tabs.setCurrentIndex(CLASSIFICATION))
        self.watch.began.connect(lambda: self.tabs.setCurrentIndex(CLASSIFICATION))
        work.moved.connect(self._arrive)
        work.changed.connect(self._describe)
        self._arrive()
        self._describe()

    def _arrive(self) -> None:
        """Begin where the lot's next step is."""
        lot = self.work.lot
        if not (lot and lot.records):
            self.tabs.setCurrentIndex(IMPORT)
        elif self.tabs.currentIndex() == IMPORT:
            self.tabs.setCurrentIndex(CLASSIFICATION)
        self._show_panel()

    def _describe(self) -> None:
        state, lot, method = self.work.state, self.work.lot, self.work.method
        ids = list(state.lots) if state else []
        if ids != [self.lots.itemText(at) for at in range(self.lots.count())]:
            self.lots.clear()
            self.lots.addItems(ids)
        self.lots.setCurrentIndex(ids.index(lot.id) if lot and lot.id in ids else -1)
        card = method.card if method else lot.method.card if lot and lot.method else None
        self.method_name.setText(self.tr("Method: {name}").format(name=card.name) if card else "")
        self.simulated.setVisible(bool((lot and lot.simulated) or (card and card.simulated)))

    def _show_panel(self) -> None:
        """A panel is built when first needed, and in a turn of its own, so that no click waits for all four."""
        position = self.tabs.currentIndex()
        if self.work.lot is None:
            self._pages.setCurrentWidget(self._no_lot)
        elif position in self.panels:
            self._pages.setCurrentWidget(self.panels[position])
        else:
            self.work.jobs.in_turns(self, self._add_panel(position))

    def _add_panel(self, position: int) -> Iterator[None]:
        self.panels[position] = self._build(position)
        self._pages.addWidget(self.panels[position])
        yield
        self._show_panel()

    def _build(self, position: int) -> LotPanel:
        def turn(to: int) -> Callable[[], None]:
            return lambda: self.tabs.setCurrentIndex(to)

        if position == IMPORT:
            return ImportPanel(self.work, self._samples, self.commands)
        if position == PREPROCESSING:
            return _Preprocessing(self.work, self._samples, self.draft_taken.emit)
        if position == CLASSIFICATION:
            return ClassificationPanel(self.work, self._samples, self.commands, turn(IMPORT), turn(REPORT))
        return ReportPanel(self.work, self.commands, turn(IMPORT), turn(CLASSIFICATION))


class _Preprocessing(LotPanel):
    def __init__(self, work: Work, samples: LoadedSamples, make_method: Callable[[tuple], object]) -> None:
        super().__init__(work)
        self._loaded = samples
        self._samples: list[Sample] = []
        self.panel = PreprocessingPanel(work.jobs)
        self.panel.draft_taken.connect(make_method)
        self.turn_to(self.panel)

    def show_lot(self, lot: Lot) -> None:
        self._samples = []
        self._loaded.request(lot, self._take)

    def show_selection(self) -> None:
        if self._samples:
            self.panel.show_samples(self.work.method, self._samples, self.work.selection)

    def _take(self, samples: list[Sample], results: list[Result]) -> None:
        """A rejected sample never met the steps, and a saturated one would flatten the others."""
        pairs = zip(samples, results, strict=True)
        self._samples = [sample for sample, result in pairs if result.verdict is not Verdict.REJECTED]
        self.panel.show_samples(self.work.method, self._samples, self.work.selection)
