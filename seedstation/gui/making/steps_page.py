"""Trying preprocessing on the references, for those who would rather choose it themselves."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from seedstation.gui.jobs import Jobs
from seedstation.gui.making.parts import ReadyReferences
from seedstation.gui.preprocessing.panel import PreprocessingPanel
from seedstation.gui.widgets import column


class StepsPage(QWidget):
    """Most methods are made without it, so its panel is built when it is first seen."""

    taken = Signal(object)  # the steps

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._references: ReadyReferences | None = None
        self.panel: PreprocessingPanel | None = None

    def use(self, references: ReadyReferences | None) -> None:
        self._references = references
        if references and self.panel:
            self.panel.show_samples(None, references.samples, ())

    def showEvent(self, _event: QShowEvent) -> None:
        if self.panel is None:
            self.panel = PreprocessingPanel(self._jobs)
            self.panel.draft_taken.connect(self.taken)
            self.setLayout(column(self.panel))
            self.use(self._references)
