"""Starting a lot: its ID, one of the station's methods, and where its scans are."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from seedstation.common.errors import Severity
from seedstation.common.progress import Progress
from seedstation.common.wording import listed, percent
from seedstation.gui import dialogs, settings
from seedstation.gui.dialogs import Dialog, form
from seedstation.gui.jobs import Jobs
from seedstation.gui.lot.seed_plan import SavedChoice, SeedPlan
from seedstation.gui.notices import Notice
from seedstation.gui.opening import Opener
from seedstation.gui.station_menu import add_file_to_library, ask_for_method
from seedstation.gui.widgets import STRETCH, Choices, Label, button, column, named, row
from seedstation.instruments.samples import Kind
from seedstation.methods.card import MethodCard
from seedstation.methods.library import LibraryEntry, State, library_methods
from seedstation.sessions.fitness import Judgement, judge


class MethodChoice(QWidget):
    changed = Signal()

    def __init__(self, dialog: Dialog, jobs: Jobs) -> None:
        super().__init__()
        self._jobs, self._failed = jobs, dialog.refuse
        self._methods: list[LibraryEntry] = []
        self.names = named(Choices(minimumContentsLength=20), self.tr("Method"))
        self.names.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.names.currentIndexChanged.connect(self._describe)
        self.about = Label(role="muted", wrap=True)
        self.about.setMinimumHeight(2 * self.fontMetrics().height())
        self.about.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.judgement = Notice()
        self.file_button = button(self.tr("From a file…"), self._add_file)
        self.setLayout(column(row((self.names, 1), self.file_button), self.about, self.judgement, gap=4))
        dialog.finished.connect(lambda: jobs.discard(self))
        dialog.finished.connect(lambda: jobs.discard(self.judgement))
        self._list(None)

    @property
    def chosen(self) -> Path | None:
        return self._methods[self.names.currentIndex()].path if self._methods else None

    @property
    def card(self) -> MethodCard | None:
        return self._methods[self.names.currentIndex()].card if self._methods else None

    def _add_file(self) -> None:
        if path := ask_for_method(self):
            self._list(path)

    def _list(self, new_file: Path | None) -> None:
        last_used = Path(settings.recall("method", str, ""))

        def read(_progress: Progress) -> tuple[Path, list[LibraryEntry]]:
            added = add_file_to_library(new_file) if new_file else None
            return added or last_used, [
                each for each in library_methods() if each.state is State.IN_USE or each.path == added
            ]

        self._jobs.latest(self, read, lambda found: self._show(*found), self._failed)

    def _show(self, first: Path, methods: list[LibraryEntry]) -> None:
        self._methods = []
        self.names.clear()
        self._methods = methods
        title = self.tr("{card.name}, version {card.version} ({made:%Y-%m-%d %H:%M})")
        self.names.addItems([title.format(card=each.card, made=each.card.created.astimezone()) for each in methods])
        self.names.setCurrentIndex(next((at for at, each in enumerate(methods) if each.path == first), 0))
        self.names.setEnabled(bool(methods))
        self._describe()

    def _describe(self) -> None:
        none = self.tr("This station has no method yet. Add one from a file, or make one from references.")
        self.about.setText(self._in_words(self._methods[self.names.currentIndex()].card) if self._methods else none)
        self.changed.emit()
        if self._methods:
            entry = self._methods[self.names.currentIndex()]
            self._jobs.latest(self.judgement, lambda _: judge(entry.card, entry.tests), partial(self._judged, entry))

    def _judged(self, entry: LibraryEntry, judgement: Judgement) -> None:
        if entry.state is State.IN_USE:
            self.judgement.say(judgement.severity, str(judgement.statement))
        else:
            self.judgement.say(Severity.FAILURE, str(entry.caution))
        window = self.window()
        window.resize(window.width(), max(window.height(), window.heightForWidth(window.width())))

    def _in_words(self, card: MethodCard) -> str:
        text = self.tr("{kind}: {classes}. Right for {accuracy} of held-out references.").format(
            kind=self.tr("For photos") if card.kind is Kind.PHOTOS else self.tr("For spectra"),
            classes=listed(card.classes)[:120],
            accuracy=percent(card.validation.metrics.accuracy),
        )
        return self.tr("Simulated example. ") + text if card.simulated else text


class NewLotDialog(Dialog):
    method_wanted = Signal()
    import_wanted = Signal(object, bool)  # Paths, once the lot has been started, and whether they are all of it
    watch_wanted = Signal(object)  # a folder's Path, likewise

    def __init__(self, window: QWidget, jobs: Jobs, opener: Opener, paths: tuple[Path, ...], beside: bool) -> None:
        """`paths` were dropped on the window."""
        title = self.tr("Add a lot to this session") if beside else self.tr("Start a lot")
        super().__init__(window, title, self.tr("The other details can follow in the Report panel."), width=620)
        self._opener, self._paths, self._beside = opener, paths, beside
        self.lot_id = QLineEdit(placeholderText=self.tr("Type it or scan its barcode; if empty, the folder's name"))
        self.customer = QLineEdit()
        self.method = MethodChoice(self, jobs)
        self.method.changed.connect(self._enable)
        self.specification, self.plan = SavedChoice(self, jobs), SeedPlan(self, jobs)
        self.method.changed.connect(lambda: self.specification.offer_for(self.method.card))
        self.specification.changed.connect(self._advise)
        self.make_button = button(self.tr("Make a method"), self._make_method, primary=True)
        self.later_button = button(self.tr("Add scans later"), lambda: self._start(None, lambda: None))
        self.watch_button = button(self.tr("Watch a folder…"), self._watch)
        self.import_button = button(
            self.tr("Import") if paths else self.tr("Import a folder…"), self._import, primary=True
        )
        fields = form(
            (self.tr("Lot ID"), self.lot_id),
            (self.tr("Customer"), self.customer),
            (self.tr("Method"), self.method),
            (self.tr("Specification"), self.specification),
            (self.tr("Seeds"), self.plan),
        )
        self._fields = fields
        starts = (self.make_button, self.later_button, self.watch_button, self.import_button)
        self.lay_out(fields, buttons=(button(self.tr("Cancel"), self.reject), STRETCH, *starts))
        self.make_button.hide()
        self._advise()
        self.import_button.setEnabled(False)
        if paths:
            self.lot_id.setText(_folder_name(paths[0]))
            self.lot_id.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A barcode scanner ends with Enter, which must not start the lot before its method has been seen."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.lot_id.hasFocus():
            self.customer.setFocus()
        else:
            super().keyPressEvent(event)

    def _enable(self) -> None:
        ready = self.method.chosen is not None
        self.make_button.setVisible(not ready)
        self.import_button.setEnabled(ready)
        self.import_button.setVisible(ready)
        self.later_button.setVisible(ready and not self._paths)
        self.watch_button.setVisible(ready and not self._paths)
        (self.import_button if ready else self.make_button).setDefault(True)

    def _advise(self) -> None:
        card, grades = self.method.card, self.specification.chosen
        self._fields.setRowVisible(self.specification, self.specification.count() > 1)
        self._fields.setRowVisible(self.plan, bool(grades))
        if card and grades:
            self.plan.advise(card, grades)

    def _make_method(self) -> None:
        self.reject()
        self.method_wanted.emit()

    def _import(self) -> None:
        paths = self._paths
        if not paths and (folder := dialogs.open_folder(self, self.tr("Choose the lot's folder"), "scans")):
            paths = (folder,)
        if paths:
            whole = bool(self.specification.chosen) and not self.plan.typed
            self._start(paths[0], lambda: self.import_wanted.emit(paths, whole))

    def _watch(self) -> None:
        if folder := dialogs.open_folder(self, self.tr("Choose the folder that scans are saved in"), "watch"):
            self._start(None, lambda: self.watch_wanted.emit(folder))

    def _start(self, source: Path | None, then: Callable[[], object]) -> None:
        method, card, grades = self.method.chosen, self.method.card, self.specification.chosen
        if method is None or card is None:
            return
        seeds = self.plan.seeds if grades else None
        lot_id = self.lot_id.text().strip() or (source and _folder_name(source)) or f"{datetime.now():%Y-%m-%d %H%M}"

        def done() -> None:
            settings.remember("method", str(method))
            settings.note_specifications(card.name, [each.name for each in grades])
            self.accept()
            then()

        self.wait_for(
            lambda failed: self._opener.start_lot(
                lot_id,
                self.customer.text(),
                method,
                grades=grades,
                seeds=seeds,
                beside=self._beside,
                done=done,
                failed=failed,
            )
        )


def _folder_name(path: Path) -> str:
    return (path if path.is_dir() else path.parent).name
