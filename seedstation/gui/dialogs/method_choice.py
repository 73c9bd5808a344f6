"""Picking one of the station's methods."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from seedstation.common.progress import Progress
from seedstation.common.wording import percent
from seedstation.gui import choosing, memory
from seedstation.gui.jobs import Failed, Jobs
from seedstation.gui.station import shelve_file
from seedstation.gui.widgets import Label, button, column, named, row
from seedstation.instruments.samples import Kind
from seedstation.methods.card import MethodCard
from seedstation.methods.library import LibraryEntry, library_methods


class MethodChoice(QWidget):
    changed = Signal()

    def __init__(self, jobs: Jobs, failed: Failed) -> None:
        super().__init__()
        self._jobs, self._failed = jobs, failed
        self._methods: list[LibraryEntry] = []
        self.names = named(QComboBox(minimumContentsLength=20), self.tr("Method"))
        self.names.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.names.currentIndexChanged.connect(self._describe)
        self.about = Label(role="muted", wrap=True)
        self.about.setMinimumHeight(3 * self.fontMetrics().height())
        self.about.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.file_button = button(self.tr("From a file…"), self._add_file)
        self.setLayout(column(row((self.names, 1), self.file_button), self.about, gap=4))
        self._list(None)

    @property
    def chosen(self) -> Path | None:
        return self._methods[self.names.currentIndex()].path if self._methods else None

    def close_down(self) -> None:
        self._jobs.discard(self)

    def _add_file(self) -> None:
        if path := choosing.open_file(self, self.tr("Add a method"), "methods", self.tr("Methods (*.method)")):
            self._list(path)

    def _list(self, new_file: Path | None) -> None:
        last_used = Path(memory.recall("method", str, ""))

        def read(_progress: Progress) -> tuple[Path, list[LibraryEntry]]:
            return shelve_file(new_file) if new_file else last_used, library_methods()

        self._jobs.latest(self, read, lambda found: self._show(*found), self._failed)

    def _show(self, first: Path, methods: list[LibraryEntry]) -> None:
        self._methods = []
        self.names.clear()
        self._methods = methods
        self.names.addItems([f"{each.card.name} ({each.card.created.astimezone():%Y-%m-%d %H:%M})" for each in methods])
        self.names.setCurrentIndex(next((at for at, each in enumerate(methods) if each.path == first), 0))
        self.names.setEnabled(bool(methods))
        self._describe()

    def _describe(self) -> None:
        none = self.tr("This station has no method yet. Add one from a file, or make one from references.")
        self.about.setText(self._in_words(self._methods[self.names.currentIndex()].card) if self._methods else none)
        self.changed.emit()

    def _in_words(self, card: MethodCard) -> str:
        text = self.tr("{kind}: {classes}. Right for {accuracy} of held-out references.").format(
            kind=self.tr("For photos") if card.kind is Kind.PHOTOS else self.tr("For spectra"),
            classes=", ".join(card.classes)[:120],
            accuracy=percent(card.validation.metrics.accuracy),
        )
        return self.tr("Simulated example. ") + text if card.simulated else text
