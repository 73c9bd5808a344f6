"""The menu bar. The Lot menu is filled by the workspace, which loads later."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMenu

from seedstation import SOFTWARE
from seedstation.gui import memory
from seedstation.gui.dialogs.dialog import Statement
from seedstation.gui.dialogs.guide import GuideWindow
from seedstation.gui.messages import log_path
from seedstation.gui.station import StationCommands
from seedstation.gui.theme import Theme, apply_theme

if TYPE_CHECKING:
    from seedstation.gui.main_window import MainWindow


def add_action(menu: QMenu, text: str, act: Callable[[], object], keys: str = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    return action


def show_folder(folder: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(folder))


class Menus(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self.station = StationCommands(window.work, window)
        self._need_session: list[QAction] = []
        bar = window.menuBar()
        self._fill_file(bar.addMenu(self.tr("&File")))
        self.lot = bar.addMenu(self.tr("&Lot"))
        self._fill_method(bar.addMenu(self.tr("&Method")))
        self._fill_station(bar.addMenu(self.tr("&Station")))
        self._fill_view(bar.addMenu(self.tr("&View")))
        self._fill_help(bar.addMenu(self.tr("&Help")))
        self._need_session.append(self.lot.menuAction())
        window.work.moved.connect(self._enable)
        self._enable()

    def _fill_file(self, menu: QMenu) -> None:
        window = self._window
        add_action(menu, self.tr("&Start a lot…"), window.start_lot, "Ctrl+N")
        add_action(menu, self.tr("&Open a session…"), window.opener.choose, "Ctrl+O")
        self._recent = menu.addMenu(self.tr("Open &recent"))
        menu.aboutToShow.connect(self._list_recent)
        add_action(menu, self.tr("Open the &example"), window.opener.open_example)
        add_action(menu, self.tr("Recover a &damaged session…"), window.opener.choose_damaged)
        menu.addSeparator()
        self._need_session += [
            add_action(menu, self.tr("Show the session's &folder"), self._show_session),
            add_action(menu, self.tr("&Close the session"), window.close_session, "Ctrl+W"),
        ]
        menu.addSeparator()
        add_action(menu, self.tr("E&xit"), window.close, "Ctrl+Q")

    def _fill_method(self, menu: QMenu) -> None:
        show = self._window.show_developer_page
        add_action(menu, self.tr("&Make a method"), show, "Ctrl+M")
        add_action(menu, self.tr("&Compare models"), lambda: show(lambda page: page.maker.show_comparison()))
        add_action(menu, self.tr("&Add a method from a file…"), self.station.choose_method)

    def _fill_station(self, menu: QMenu) -> None:
        dialog, work = self._window.open_dialog, self._window.work
        add_action(menu, self.tr("&Laboratory details…"), partial(dialog, "laboratory", "LaboratoryDialog", work))
        add_action(menu, self.tr("Signing &keys…"), partial(dialog, "keys", "KeysDialog", work.jobs))
        menu.addSeparator()
        register = partial(dialog, "register", "RegisterDialog", work.jobs, self._window.opener.open)
        add_action(menu, self.tr("&Find a certificate…"), register, "Ctrl+Shift+F")
        verify = partial(dialog, "verification", "VerificationDialog", work.jobs)
        add_action(menu, self.tr("&Verify a certificate…"), lambda: self.station.choose_certificate(verify))
        menu.addSeparator()
        add_action(menu, self.tr("Folder for &new sessions…"), self.station.choose_sessions_folder)
        add_action(menu, self.tr("&Back up the station…"), self.station.back_up)
        add_action(menu, self.tr("&Restore the station…"), self.station.restore)

    def _fill_view(self, menu: QMenu) -> None:
        add_action(menu, self.tr("&First screen"), self._window.show_start, "Ctrl+0")
        panels = (self.tr("&Import"), self.tr("&Preprocessing"), self.tr("&Classification"), self.tr("&Report"))
        for position, name in enumerate(panels):
            self._need_session.append(add_action(menu, name, partial(self._turn_to, position), f"Ctrl+{position + 1}"))
        menu.addSeparator()
        themes = QActionGroup(menu)
        names = (self.tr("Theme of the &system"), self.tr("&Light theme"), self.tr("&Dark theme"))
        for theme, name in zip(Theme, names, strict=True):
            action = themes.addAction(add_action(menu, name, partial(_use_theme, theme)))
            action.setCheckable(True)
            action.setChecked(theme is memory.theme())

    def _fill_help(self, menu: QMenu) -> None:
        add_action(menu, self.tr("Guide for the &technician"), partial(self._read, "technician"), "F1")
        add_action(menu, self.tr("Guide for the &method developer"), partial(self._read, "method-developer"))
        add_action(menu, self.tr("Guide for the &buyer"), partial(self._read, "buyer"))
        menu.addSeparator()
        add_action(menu, self.tr("Show the &log's folder"), lambda: show_folder(log_path().parent))
        add_action(menu, self.tr("&About SeedStation"), self._about)

    def _enable(self) -> None:
        for action in self._need_session:
            action.setEnabled(self._window.work.session is not None)

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in (Path(work.path) for work in memory.recent_work()):
            add_action(self._recent, path.stem.replace("&", "&&"), partial(self._window.opener.open, path))
        self._recent.setEnabled(not self._recent.isEmpty())

    def _turn_to(self, position: int) -> None:
        self._window.show_workspace(lambda workspace: workspace.tabs.setCurrentIndex(position))

    def _show_session(self) -> None:
        if session := self._window.work.session:
            show_folder(session.path.parent)

    def _read(self, guide: str) -> None:
        GuideWindow(self._window, guide).show()

    def _about(self) -> None:
        about = self.tr("From FTIR scans or photos of seeds to quality certificates. Built with Qt, under the LGPL.")
        Statement(self._window, SOFTWARE, about).open()


def _use_theme(theme: Theme) -> None:
    memory.remember("theme", theme)
    apply_theme(theme)
