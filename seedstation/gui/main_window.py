"""The window: the first screen, the open lot or the method maker, above the messages and progress."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from seedstation.gui import memory
from seedstation.gui.dialogs.dialog import Question
from seedstation.gui.jobs import Jobs
from seedstation.gui.loading import prepare_for_workers, warm_up, with_module
from seedstation.gui.menus import Menus
from seedstation.gui.messages import inform
from seedstation.gui.notices import MessageBar, ProgressStrip
from seedstation.gui.opening import Opener
from seedstation.gui.start_screen import StartScreen
from seedstation.gui.widgets import STRETCH, Label, column, plain_tooltip, row
from seedstation.gui.work import Work
from seedstation.sessions import SUFFIX

if TYPE_CHECKING:  # each is imported in a worker when it is first shown
    from seedstation.gui.developer_page import DeveloperPage
    from seedstation.gui.workspace import Workspace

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
        self.messages, self.progress = MessageBar(), ProgressStrip()
        self.start_screen = StartScreen()
        self.workspace: Workspace | None = None
        self.developer_page: DeveloperPage | None = None
        self.pages = QStackedWidget()
        self.pages.addWidget(self.start_screen)
        self.menus = Menus(self)
        self._may_close = False
        self._lay_out()

        self.work.started.connect(self.progress.follow)
        self.work.changed.connect(self._describe_work)
        self.opener.opened.connect(self.show_workspace)
        self.start_screen.start_lot.clicked.connect(lambda: self.start_lot())
        self.start_screen.open_example.clicked.connect(self.opener.open_example)
        self.start_screen.make_method.clicked.connect(lambda: self.show_developer_page())
        self.start_screen.browse.clicked.connect(self.opener.choose)
        self.start_screen.reopen.connect(self.opener.open)
        self._describe_work()

    def _lay_out(self) -> None:
        self.saved_label = Label(role="muted")
        self.status = row((self.messages, 100), (self.progress, 60), STRETCH, self.saved_label, gap=12)
        status_bar = QWidget()
        status_bar.setLayout(self.status)
        status_bar.setMinimumHeight(STATUS_HEIGHT)  # room for a message, so that none moves a button
        whole = QWidget()
        whole.setLayout(column((self.pages, 1), status_bar, gap=4))
        whole.setContentsMargins(10, 2, 10, 4)
        self.setCentralWidget(whole)
        self.setAcceptDrops(True)
        if not self.restoreGeometry(QByteArray(memory.recall("layout/window", bytes, b""))):
            room = self.screen().availableGeometry()
            self.resize(FIRST_SIZE.boundedTo(room.size() * 0.9))
            if self.size() != FIRST_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def begin(self, session: Path | None) -> None:
        """A folder that was being watched when the window closed is watched again."""
        watched = memory.watched_folder()
        if path := session or (watched and Path(watched.session)):
            self.opener.open(path)
        QTimer.singleShot(WARM_UP_MS, self, lambda: warm_up(self.jobs))

    def open_dialog(self, module: str, name: str, *arguments: object) -> None:
        with_module(self.jobs, f"dialogs.{module}", lambda loaded: getattr(loaded, name)(self, *arguments).open())

    def start_lot(self, paths: tuple[Path, ...] = (), *, beside: bool = False) -> None:
        self.open_dialog("new_lot", "NewLotDialog", paths, beside)

    def show_start(self) -> None:
        self.pages.setCurrentWidget(self.start_screen)

    def show_workspace(self, then: Callable[[Workspace], object] | None = None) -> None:
        def show(module: Any) -> None:
            if self.workspace is None:
                self.workspace = module.Workspace(self)
                self.pages.addWidget(self.workspace)
            if self.work.session:
                self.pages.setCurrentWidget(self.workspace)
                self.workspace.tabs.setFocus()
                if then:
                    then(self.workspace)

        with_module(self.jobs, "workspace", show)

    def show_developer_page(self, then: Callable[[DeveloperPage], object] | None = None) -> None:
        def show(module: Any) -> None:
            if self.developer_page is None:
                self.developer_page = module.DeveloperPage(self.jobs, self.go_back, self.start_lot)
                self.pages.addWidget(self.developer_page)
                self.show_developer_page(then)  # building it is enough for one turn of the event loop
                return
            self.pages.setCurrentWidget(self.developer_page)
            if then:
                then(self.developer_page)

        with_module(self.jobs, "developer_page", show)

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
            self.open_dialog("verification", "VerificationDialog", self.jobs, paths[0])
        elif self.developer_page and page is self.developer_page:
            self.developer_page.maker.open_references(paths[0] if len(paths) == 1 else paths[0].parent)
        elif suffix == ".method":
            self.menus.station.add_method(paths[0])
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
        if self.developer_page and self.developer_page.maker.busy and not self._may_close:
            at_stake = self.tr("Training or a comparison is still running, and would be stopped.")
            Question(self, self.tr("Close SeedStation?"), at_stake, self.tr("Close anyway"), self._close_anyway).open()
            event.ignore()
            return
        memory.remember("layout/window", self.saveGeometry().data())
        self.work.leaving.emit()
        if self.workspace:
            self.workspace.watch.pause()
        inform(self.tr("Finishing the last changes, then closing…"))
        self.jobs.close()
        if self.work.session:
            self.work.session.close()

    def _close_anyway(self) -> None:
        self._may_close = True
        self.close()

    def _describe_work(self) -> None:
        session, lot = self.work.session, self.work.lot
        about = [self.tr("Lot {lot}").format(lot=lot.id)] if lot else []
        about += [self.tr("simulated example")] if lot and lot.simulated else []
        self.setWindowTitle(" – ".join([*about, "SeedStation"]))
        self.saved_label.setText(self.tr("The session saves itself") if session else "")
        self.saved_label.setToolTip(plain_tooltip(str(session.path) if session else ""))
