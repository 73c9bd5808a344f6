"""Starting a lot: its ID, its method, and where its scans are."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from seedstation.gui import choosing, memory
from seedstation.gui.dialogs.dialog import Dialog, form
from seedstation.gui.dialogs.method_choice import MethodChoice
from seedstation.gui.widgets import STRETCH, button

if TYPE_CHECKING:
    from seedstation.gui.main_window import MainWindow
    from seedstation.gui.workspace import Workspace


class NewLotDialog(Dialog):
    def __init__(self, window: "MainWindow", paths: tuple[Path, ...], beside: bool) -> None:
        """`paths` were dropped on the window."""
        title = self.tr("Add a lot to this session") if beside else self.tr("Start a lot")
        super().__init__(window, title, self.tr("The other details can follow in the Report panel."), width=620)
        self._window, self._paths, self._beside = window, paths, beside
        self.lot_id = QLineEdit(placeholderText=self.tr("Type it or scan its barcode; if empty, the folder's name"))
        self.customer = QLineEdit()
        self.method = MethodChoice(window.jobs, self.refuse)
        self.method.changed.connect(self._enable)
        self.finished.connect(self.method.close_down)
        self.make_button = button(self.tr("Make a method"), self._make_method, primary=True)
        self.later_button = button(self.tr("Add scans later"), lambda: self._start(None, lambda _: None))
        self.watch_button = button(self.tr("Watch a folder…"), self._watch)
        self.import_button = button(
            self.tr("Import") if paths else self.tr("Import a folder…"), self._import, primary=True
        )
        fields = form(
            (self.tr("Lot ID"), self.lot_id), (self.tr("Customer"), self.customer), (self.tr("Method"), self.method)
        )
        starts = (self.make_button, self.later_button, self.watch_button, self.import_button)
        self.lay_out(fields, buttons=(button(self.tr("Cancel"), self.reject), STRETCH, *starts))
        self.make_button.hide()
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

    def _make_method(self) -> None:
        self.reject()
        self._window.show_developer_page()

    def _import(self) -> None:
        paths = self._paths
        if not paths and (folder := choosing.open_folder(self, self.tr("Choose the lot's folder"), "scans")):
            paths = (folder,)
        if paths:
            self._start(paths[0], lambda workspace: workspace.importer.read(paths))

    def _watch(self) -> None:
        if folder := choosing.open_folder(self, self.tr("Choose the folder that scans are saved in"), "watch"):
            self._start(None, lambda workspace: workspace.watch.offer(folder))

    def _start(self, source: Path | None, then: Callable[["Workspace"], object]) -> None:
        method, window = self.method.chosen, self._window
        if method is None:
            return
        lot_id = self.lot_id.text().strip() or (source and _folder_name(source)) or f"{datetime.now():%Y-%m-%d %H%M}"

        def done() -> None:
            memory.remember("method", str(method))
            self.accept()
            window.show_workspace(then)

        self.wait_for(
            lambda failed: window.opener.start_lot(
                lot_id, self.customer.text(), method, beside=self._beside, done=done, failed=failed
            )
        )


def _folder_name(path: Path) -> str:
    return (path if path.is_dir() else path.parent).name
