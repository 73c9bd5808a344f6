"""The method developer's page, kept apart from the technician's panels."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from seedstation.gui import memory
from seedstation.gui.jobs import Jobs
from seedstation.gui.making.maker import MethodMaker
from seedstation.gui.making.parts import ReadyReferences
from seedstation.gui.widgets import Label, button, column, row


class DeveloperPage(QWidget):
    def __init__(self, jobs: Jobs, go_back: Callable[[], object], start_lot: Callable[[], object]) -> None:
        super().__init__()
        self.maker = MethodMaker(jobs)
        self.maker.method_saved.connect(self._offer_first)
        self.back_button = button(self.tr("‹ Back"), go_back)
        corner = QWidget()
        self._title = Label(self.tr("Make a method"), "muted")
        self._simulated = Label(self.tr("Simulated example"), "badge")
        corner.setLayout(row(self.back_button, self._title, self._simulated, gap=12))
        self.maker.references.changed.connect(self._mark)
        self._mark(None)
        corner.setContentsMargins(0, 0, 24, 0)
        self.maker.pages.setCornerWidget(corner, Qt.Corner.TopLeftCorner)
        self.start_button = button(self.tr("Start a lot with it"), start_lot, primary=True)
        self.maker.pages.setCornerWidget(self.start_button, Qt.Corner.TopRightCorner)
        self.start_button.hide()
        self.maker.training.started.connect(self.start_button.hide)
        self.maker.references.changed.connect(self.start_button.hide)
        self.setLayout(column(self.maker))

    def _mark(self, references: ReadyReferences | None) -> None:
        simulated = references is not None and any(sample.simulated for sample in references.samples)
        self._title.setVisible(not simulated)
        self._simulated.setVisible(simulated)

    def _offer_first(self, method: Path) -> None:
        memory.remember("method", str(method))
        self.start_button.show()
