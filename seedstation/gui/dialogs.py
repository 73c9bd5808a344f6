"""What every dialog shares, the plain questions, and asking for a file or folder where the user last was."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, QSize, QStandardPaths, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QCompleter,
    QDialog,
    QFileDialog,
    QFormLayout,
    QLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from seedstation.common.errors import SeedStationError, Severity
from seedstation.common.language import tr
from seedstation.gui.jobs import Failed, Job
from seedstation.gui.messages import report_error
from seedstation.gui.notices import Notice
from seedstation.gui.settings import window_settings
from seedstation.gui.widgets import STRETCH, Choices, Label, Part, button, column, row


class Dialog(QDialog):
    """Shown with `open`, never `exec`, so that no second event loop runs. It deletes itself on closing."""

    def __init__(self, parent: QWidget, title: str, advice: str = "", width: int = 520) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.problem = Notice()
        self._heading = Label(title, "heading", wrap=True)
        self._advice = Label(advice, "muted", wrap=True)
        self._job: Job | None = None
        self.finished.connect(self.deleteLater)

    def sizeHint(self) -> QSize:
        """Qt would take the height that wrapped text needs in a narrower dialog."""
        return super().sizeHint().expandedTo(self.minimumSize())

    def event(self, event: QEvent) -> bool:
        """Nor does Qt make room for wrapped text that appears later, such as a refusal."""
        handled = super().event(event)
        if event.type() is QEvent.Type.LayoutRequest and (layout := self.layout()) and self.isVisible():
            needed = min(layout.totalMinimumHeightForWidth(self.width()), self.screen().availableSize().height())
            if needed > self.height():
                self.resize(self.width(), needed)
        return handled

    def lay_out(self, *parts: Part, buttons: tuple[QWidget | None, ...]) -> None:
        advice = (self._advice,) if self._advice.text() else ()
        self.setLayout(column(self._heading, *advice, *parts, self.problem, row(*buttons), margin=16, gap=10))
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)
            each.setDefault(each.property("role") == "primary")

    def confirm_or_cancel(self, text: str, confirm: Callable[[], object]) -> tuple[QWidget | None, ...]:
        self.confirm_button = button(text, confirm, primary=True)
        return STRETCH, self.confirm_button, button(tr("Cancel"), self.reject)

    def close_button(self) -> QPushButton:
        return button(self.tr("Close"), self.reject)

    def wait_for(self, start: Callable[[Failed], Job]) -> None:
        """Hold the dialog while a job runs. A refusal is shown here, beside what was typed."""
        if self._job is None:
            self.problem.hide()
            self.setCursor(Qt.CursorShape.BusyCursor)
            self._job = start(self.refuse)
            self._job.finished.connect(self._release)

    def refuse(self, error: Exception) -> None:
        if isinstance(error, SeedStationError):
            logging.getLogger(__name__).warning("%s", error)
            self.problem.say(Severity.FAILURE, str(error))
        else:
            report_error(error)
            self.problem.say(Severity.FAILURE, self.tr("That did not work. The main window says why."))

    def reject(self) -> None:
        if self._job is None:
            super().reject()
        else:
            # The job still has to answer, so the dialog outlives it.
            self._job.cancel()
            self._job.finished.connect(self.reject)

    def _release(self) -> None:
        self._job = None
        self.unsetCursor()


class Question(Dialog):
    """Asks before something that cannot be taken back."""

    def __init__(self, parent: QWidget, title: str, advice: str, answer: str, then: Callable[[], object]) -> None:
        super().__init__(parent, title, advice, width=460)
        self.lay_out(buttons=self.confirm_or_cancel(answer, self.accept))
        self.accepted.connect(then)


class Statement(Dialog):
    def __init__(self, parent: QWidget, title: str, text: str, *parts: Part, width: int = 460) -> None:
        super().__init__(parent, title, text, width)
        self.lay_out(*parts, buttons=(STRETCH, self.close_button()))


class TextQuestion(Dialog):
    """Asks for one line. `use` closes the dialog, or raises, or hands a job to `wait_for`."""

    def __init__(self, parent: QWidget, title: str, advice: str, label: str, answer: str) -> None:
        super().__init__(parent, title, advice, width=460)
        self.field = QLineEdit()
        self.lay_out(form((label, self.field)), buttons=self.confirm_or_cancel(answer, self._confirm))

    def ask(self, use: Callable[[str], object], text: str = "", choices: Sequence[str] = ()) -> None:
        self._use = use
        self.field.setText(text)
        self.field.selectAll()
        if choices:
            completer = QCompleter(choices, self, caseSensitivity=Qt.CaseSensitivity.CaseInsensitive)
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            self.field.setCompleter(completer)
        self.open()

    def _confirm(self) -> None:
        try:
            self._use(self.field.text())
        except SeedStationError as error:
            self.refuse(error)


def suggestions(choices: Sequence[str], text: str = "") -> QComboBox:
    """A line to type in, with likely answers a click away."""
    box = Choices(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
    box.setCompleter(None)  # type: ignore[arg-type]  # it would turn Ann into Anna
    box.addItems(choices)
    box.setCurrentText(text)
    box.lineEdit().setPlaceholderText(QCoreApplication.translate("Dialog", "Type or choose"))  # type: ignore[union-attr]
    return box


def form(*rows: tuple[str, QWidget | QLayout]) -> QFormLayout:
    """Labelled fields. Each label is also its field's name for a screen reader."""
    layout = QFormLayout()
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    layout.setHorizontalSpacing(12)
    for text, field in rows:
        label = Label(text)
        if isinstance(field, QWidget):
            label.setBuddy(field)
            field.setAccessibleName(text)
            field.setAcceptDrops(False)  # a dropped file is for the window, not a path to type
        layout.addRow(label, field)
    return layout


def open_file(parent: QWidget, title: str, purpose: str, filters: str = "", first: Path | None = None) -> Path | None:
    """`first` is where to start if nothing is remembered."""
    return _remember(purpose, QFileDialog.getOpenFileName(parent, title, _last_folder(purpose, first), filters)[0])


def open_files(parent: QWidget, title: str, purpose: str) -> list[Path]:
    chosen = QFileDialog.getOpenFileNames(parent, title, _last_folder(purpose))[0]
    _remember(purpose, chosen[0] if chosen else "")
    return list(map(Path, chosen))


def open_folder(parent: QWidget, title: str, purpose: str, first: Path | None = None) -> Path | None:
    return _remember(purpose, QFileDialog.getExistingDirectory(parent, title, _last_folder(purpose, first)))


def save_file(parent: QWidget, title: str, purpose: str, filters: str, name: str) -> Path | None:
    """`name` is a suggestion, with its suffix, and may be made of users' text."""
    safe_name = "".join("-" if each in '<>:"/\\|?*' or not each.isprintable() else each for each in name)
    dialog = QFileDialog(parent, title, _last_folder(purpose), filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(safe_name).suffix)
    dialog.selectFile(safe_name)
    chosen = dialog.selectedFiles()[0] if dialog.exec() else ""
    dialog.deleteLater()
    return _remember(purpose, chosen)


def _last_folder(purpose: str, first: Path | None = None) -> str:
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return str(window_settings().value(f"folders/{purpose}", first or documents))


def _remember(purpose: str, chosen: str) -> Path | None:
    if not chosen:
        return None
    window_settings().setValue(f"folders/{purpose}", str(Path(chosen).parent))
    return Path(chosen)
