"""The window and its menus: the first screen, the open lot or the developer's page, above the messages and progress."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer, QUrl
from PySide6.QtGui import QActionGroup, QCloseEvent, QDesktopServices, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QStackedWidget, QWidget

from seedstation import SOFTWARE, __version__
from seedstation.common.language import in_language, tr
from seedstation.common.language_choice import language_for
from seedstation.common.wording import sentences
from seedstation.gui import settings
from seedstation.gui.dialogs import Question, Statement
from seedstation.gui.guides import GuideWindow
from seedstation.gui.jobs import Jobs, prepare_for_workers, warm_up, with_module
from seedstation.gui.languages import LanguageMenu, apply_language
from seedstation.gui.messages import inform, log_path, start_logging
from seedstation.gui.notices import MessageBar, ProgressStrip
from seedstation.gui.opening import Opener, StartScreen
from seedstation.gui.station_menu import StationCommands
from seedstation.gui.theme import Theme, application_icon, apply_theme
from seedstation.gui.widgets import STRETCH, Label, add_action, column, plain_tooltip, row
from seedstation.gui.work import Work
from seedstation.sessions import SUFFIX

if TYPE_CHECKING:  # each is imported in a worker when it is first shown
    from seedstation.gui.development.developer_page import DeveloperPage
    from seedstation.gui.lot.workspace import Workspace

FIRST_SIZE = QSize(1360, 820)
WARM_UP_MS = 300
STATUS_HEIGHT = 42


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        prepare_for_workers()
        self.jobs = Jobs(self)
        self.work = Work(self.jobs, self)
        self.opener = Opener(self.work, self)
        self.station = StationCommands(self.work, self, self.opener.open)
        self.messages, self.progress = MessageBar(), ProgressStrip()
        self.start_screen = StartScreen(self.station.state)
        self.workspace: Workspace | None = None
        self.developer_page: DeveloperPage | None = None
        self.pages = QStackedWidget()
        self.pages.addWidget(self.start_screen)
        self.reopening: tuple[str, Path | None] | None = None  # the next window's language and session
        self._may_close = False
        self._add_menus()
        self._lay_out()

        self.work.started.connect(self.progress.follow)
        self.work.changed.connect(self._describe_work)
        self.opener.opened.connect(self.show_workspace)
        self.start_screen.start_lot.clicked.connect(lambda: self.start_lot())
        self.start_screen.open_example.clicked.connect(self.opener.open_example)
        self.start_screen.open_tray_example.clicked.connect(self.opener.open_tray_example)
        self.start_screen.make_method.clicked.connect(lambda: self.show_developer_page())
        self.start_screen.browse.clicked.connect(self.opener.choose)
        self.start_screen.reopen.connect(self.opener.open)
        self.station.attendance.refresh()
        self._describe_work()

    def _lay_out(self) -> None:
        self.saved_label = Label(role="muted")
        self.status = row((self.messages, 100), (self.progress, 60), STRETCH, self.saved_label, gap=12)
        self.status.addWidget(self.station.attendance.button)
        status_bar = QWidget()
        status_bar.setLayout(self.status)
        status_bar.setMinimumHeight(STATUS_HEIGHT)  # room for a message, so that none moves a button
        whole = QWidget()
        whole.setLayout(column((self.pages, 1), status_bar, gap=4))
        whole.setContentsMargins(10, 2, 10, 4)
        self.setCentralWidget(whole)
        self.setAcceptDrops(True)
        if not self.restoreGeometry(QByteArray(settings.recall("layout/window", bytes, b""))):
            room = self.screen().availableGeometry()
            self.resize(FIRST_SIZE.boundedTo(room.size() * 0.9))
            if self.size() != FIRST_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def _add_menus(self) -> None:
        bar = self.menuBar()
        self._fill_file(bar.addMenu(self.tr("&File")))
        self._lot_menu = bar.addMenu(self.tr("&Lot"))  # filled by the workspace, which loads later
        self._need_session.append(self._lot_menu.menuAction())
        self._fill_method(bar.addMenu(self.tr("&Method")))
        self.station.fill(bar.addMenu(self.tr("&Station")))
        self._fill_view(bar.addMenu(self.tr("&View")))
        self._fill_help(bar.addMenu(self.tr("&Help")))

    def _fill_file(self, menu: QMenu) -> None:
        add_action(menu, self.tr("&Start a lot…"), self.start_lot, "Ctrl+N")
        add_action(menu, self.tr("&Open a session…"), self.opener.choose, "Ctrl+O")
        self._recent = menu.addMenu(self.tr("Open &recent"))
        menu.aboutToShow.connect(self._list_recent)
        add_action(menu, self.tr("Open the &example"), self.opener.open_example)
        add_action(menu, self.tr("Open the &tray example"), self.opener.open_tray_example)
        add_action(menu, self.tr("Recover a &damaged session…"), self.opener.choose_damaged)
        menu.addSeparator()
        self._need_session = [
            add_action(menu, self.tr("Show the session's &folder"), self._show_session),
            add_action(menu, self.tr("&Close the session"), self.close_session, "Ctrl+W"),
        ]
        menu.addSeparator()
        add_action(menu, self.tr("E&xit"), self.close, "Ctrl+Q")

    def _fill_method(self, menu: QMenu) -> None:
        show = self.show_developer_page
        add_action(menu, self.tr("&Make a method"), show, "Ctrl+M")
        add_action(menu, self.tr("&Test, revise or transfer a method"), lambda: show(lambda page: page.show_library()))
        add_action(menu, self.tr("&Compare models"), lambda: show(lambda page: page.show_comparison()))
        add_action(menu, self.tr("&Add a method from a file…"), self.station.choose_method)

    def _fill_view(self, menu: QMenu) -> None:
        add_action(menu, self.tr("&First screen"), self.show_start, "Ctrl+0")
        panels = (self.tr("&Import"), self.tr("&Preprocessing"), self.tr("&Classification"), self.tr("&Report"))
        for position, name in enumerate(panels):
            self._need_session.append(add_action(menu, name, partial(self._turn_to, position), f"Ctrl+{position + 1}"))
        menu.addSeparator()
        themes = QActionGroup(menu)
        names = (self.tr("Theme of the &system"), self.tr("&Light theme"), self.tr("&Dark theme"))
        for theme, name in zip(Theme, names, strict=True):
            action = themes.addAction(add_action(menu, name, partial(_use_theme, theme)))
            action.setCheckable(True)
            action.setChecked(theme is settings.theme())
        menu.addSeparator()
        menu.addMenu(LanguageMenu(menu, self._offer_reopening))

    def _fill_help(self, menu: QMenu) -> None:
        add_action(menu, self.tr("Guide for the &technician"), partial(self._read, "technician"), "F1")
        add_action(menu, self.tr("Guide for the &method developer"), partial(self._read, "method-developer"))
        add_action(menu, self.tr("Guide for the &buyer"), partial(self._read, "buyer"))
        menu.addSeparator()
        add_action(menu, self.tr("Show the &log's folder"), lambda: _show_folder(log_path().parent))
        add_action(menu, self.tr("&About SeedStation"), self._about)

    def begin(self, session: Path | None) -> None:
        """A folder that was being watched when the window closed is watched again."""
        watched = settings.watched_folder()
        path = session or (watched and Path(watched.session))
        self.station.attendance.require(
            lambda: self.opener.open(path) if path else None, lambda: self.opener.open(session) if session else None
        )
        QTimer.singleShot(WARM_UP_MS, self, lambda: warm_up(self.jobs))

    def start_lot(self, paths: tuple[Path, ...] = (), *, beside: bool = False) -> None:
        def ask(module: Any) -> None:
            dialog = module.NewLotDialog(self, self.jobs, self.opener, paths, beside)
            dialog.method_wanted.connect(lambda: self.show_developer_page())
            dialog.import_wanted.connect(
                lambda files, whole: self.show_workspace(lambda shown: shown.importer.read_first(files, whole))
            )
            dialog.watch_wanted.connect(lambda folder: self.show_workspace(lambda shown: shown.watch.offer(folder)))
            dialog.open()

        self.station.attendance.require(lambda: with_module(self.jobs, "lot.new_lot", ask))

    def show_start(self) -> None:
        self.pages.setCurrentWidget(self.start_screen)

    def show_workspace(self, then: Callable[[Workspace], object] | None = None) -> None:
        def show(module: Any) -> None:
            if self.workspace is None:
                self.workspace = module.Workspace(self.work, self._lot_menu, partial(self.start_lot, beside=True))
                self._take_on(self.workspace)
            if self.work.session:
                self.pages.setCurrentWidget(self.workspace)
                self.workspace.tabs.setFocus()
                if then:
                    then(self.workspace)

        with_module(self.jobs, "lot.workspace", show)

    def _take_on(self, workspace: Workspace) -> None:
        self.pages.addWidget(workspace)
        self.status.insertWidget(0, workspace.watch.strip)
        workspace.home_button.clicked.connect(self.show_start)
        workspace.draft_taken.connect(lambda steps: self.show_developer_page(lambda page: page.use_steps(steps)))
        workspace.watch.changed.connect(lambda: self.saved_label.setVisible(workspace.watch.folder is None))
        attendance = self.station.attendance
        attendance.left.connect(workspace.watch.hand_over)
        attendance.arrived.connect(lambda: None if workspace.watch.folder else workspace.watch.resume())
        if attendance.settled:
            workspace.watch.resume()

    def show_developer_page(self, then: Callable[[DeveloperPage], object] | None = None) -> None:
        def show(module: Any) -> Iterator[None]:
            if self.developer_page is None:
                page = module.DeveloperPage(self.jobs)
                yield from page.build()
                page.back_button.clicked.connect(self.go_back)
                page.start_button.clicked.connect(lambda: self.start_lot())
                self.pages.addWidget(page)
                self.developer_page = page
                yield
            self.pages.setCurrentWidget(self.developer_page)
            if then:
                then(self.developer_page)

        with_module(self.jobs, "development.developer_page", lambda module: self.jobs.in_turns(self, show(module)))

    def go_back(self) -> None:
        if self.work.session:
            self.show_workspace()
        else:
            self.show_start()

    def close_session(self) -> None:
        self.work.take(None)
        self.show_start()

    def take_in(self, paths: tuple[Path, ...]) -> None:
        """What was dropped decides where it goes."""
        page, suffix = self.pages.currentWidget(), paths[0].suffix.lower() if len(paths) == 1 else ""
        if suffix in (SUFFIX, ".h5"):
            self.opener.open(paths[0])
        elif suffix == ".pdf":
            self.station.verify(paths[0])
        elif self.developer_page and page is self.developer_page:
            self.developer_page.open_references(paths[0] if len(paths) == 1 else paths[0].parent)
        elif suffix == ".method":
            self.station.add_method(paths[0])
        elif self.workspace and page is self.workspace and self.work.lot:
            self.workspace.importer.read(paths)
        else:
            self.start_lot(paths)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.take_in(tuple(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.developer_page and self.developer_page.busy and not self._may_close:
            at_stake = self.tr("Training or a comparison is still running, and would be stopped.")
            Question(self, self.tr("Close SeedStation?"), at_stake, self.tr("Close anyway"), self._close_anyway).open()
            event.ignore()
            return
        settings.remember("layout/window", self.saveGeometry().data())
        self.work.leaving.emit()
        if self.workspace:
            self.workspace.watch.pause()
        inform(self.tr("Finishing the last changes, then closing…"))
        self.jobs.close()
        if self.work.session:
            self.work.session.close()

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in (Path(work.path) for work in settings.recent_work()):
            add_action(self._recent, path.stem.replace("&", "&&"), partial(self.opener.open, path))
        self._recent.setEnabled(not self._recent.isEmpty())

    def _turn_to(self, position: int) -> None:
        self.show_workspace(lambda workspace: workspace.tabs.setCurrentIndex(position))

    def _show_session(self) -> None:
        if session := self.work.session:
            _show_folder(session.path.parent)

    def _read(self, guide: str) -> None:
        GuideWindow(self, guide).show()

    def _about(self) -> None:
        about = self.tr("From FTIR scans or photos of seeds to quality certificates. Built with Qt, under the LGPL.")
        translations = self.tr(
            "The translations were made by a language model, and no native speaker has reviewed them."
        )
        Statement(self, SOFTWARE, f"{about}\n\n{translations}").open()

    def _offer_reopening(self, language: str) -> None:
        """Asked in the new language, since whoever switches may not read the old one."""

        def reopen() -> None:
            self.reopening = language, self.work.session.path if self.work.session else None
            self._close_anyway()

        busy = self.developer_page and self.developer_page.busy
        with in_language(language):
            advice = sentences(
                tr("The window closes and opens again, with the same session. Otherwise it changes at the next start."),
                busy and tr("Training or a comparison is still running, and would be stopped."),
            )
            Question(self, tr("Change the language now?"), advice, tr("Reopen the window"), reopen).open()

    def _close_anyway(self) -> None:
        self._may_close = True
        self.close()

    def _describe_work(self) -> None:
        session, lot = self.work.session, self.work.lot
        about = [self.tr("Lot {lot}").format(lot=lot.id)] if lot else []
        about += [self.tr("simulated example")] if lot and lot.simulated else []
        for action in self._need_session:
            action.setEnabled(session is not None)
        self.setWindowTitle(" – ".join([*about, "SeedStation"]))
        self.saved_label.setText(self.tr("The session saves itself") if session else "")
        self.saved_label.setToolTip(plain_tooltip(str(session.path) if session else ""))


def _show_folder(folder: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(folder))


def _use_theme(theme: Theme) -> None:
    settings.remember("theme", theme)
    apply_theme(theme)


def run(session: Path | None) -> int:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("SeedStation")
    application.setApplicationVersion(__version__)
    application.setWindowIcon(application_icon())
    apply_theme(settings.theme())
    language = language_for(person=True)
    while True:
        apply_language(language)
        window = MainWindow()
        stop_logging = start_logging()
        try:
            window.show()
            window.begin(session)
            code = application.exec()
        finally:
            stop_logging()
        if window.reopening is None:
            return code
        language, session = window.reopening
        window.deleteLater()
