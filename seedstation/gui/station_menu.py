"""The Station menu, and the other commands that concern the station rather than a lot."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QCoreApplication, QObject
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu, QWidget

from seedstation.common.errors import Severity
from seedstation.common.progress import Progress
from seedstation.common.wording import sentences
from seedstation.gui import dialogs, settings
from seedstation.gui.jobs import open_dialog, with_module
from seedstation.gui.lims import LimsDelivery, LimsDialog
from seedstation.gui.messages import inform, warn
from seedstation.gui.safekeeping import DailyBackup, StationState
from seedstation.gui.signing_in import Attendance, staff_list
from seedstation.gui.widgets import add_action
from seedstation.gui.work import Work


def open_station_dialog(parent: QWidget, work: Work, name: str, *arguments: object) -> None:
    """By the name of its class in station_dialogs, which the first screen does not wait for."""
    with_module(work.jobs, "station_dialogs", lambda module: getattr(module, name)(parent, work, *arguments).open())


def ask_for_method(parent: QWidget) -> Path | None:
    title = QCoreApplication.translate("Station", "Add a method")
    return dialogs.open_file(parent, title, "methods", QCoreApplication.translate("Station", "Methods (*.method)"))


def add_file_to_library(path: Path) -> Path:
    from seedstation.methods.library import add_to_library, load_method

    return add_to_library(load_method(path))


class StationCommands(QObject):
    def __init__(self, work: Work, window: QWidget, open_session: Callable[[Path, str], object]) -> None:
        super().__init__(window)
        self._work, self._window, self._open_session = work, window, open_session
        self.attendance, self.daily_backup = Attendance(work, window), DailyBackup(work, self)
        self.lims = LimsDelivery(work, self)
        self.state = StationState(work, self.show_backups, self.show_staff)

    def fill(self, menu: QMenu) -> None:
        show = partial(open_station_dialog, self._window, self._work)
        personal = QActionGroup(menu)
        personal.addAction(add_action(menu, self.tr("Sign &in…"), self.attendance.ask))
        personal.addAction(add_action(menu, self.tr("Change your &PIN…"), self.change_pin))
        menu.aboutToShow.connect(lambda: personal.setVisible(staff_list() is not None))
        add_action(menu, self.tr("&Staff…"), self.show_staff)
        add_action(menu, self.tr("&Laboratory details…"), partial(show, "LaboratoryDialog"))
        add_action(menu, self.tr("Signing &keys…"), partial(show, "KeysDialog"))
        add_action(menu, self.tr("&Controls…"), self.show_controls)
        menu.addSeparator()
        add_action(menu, self.tr("Register and &trends…"), self.show_register, "Ctrl+Shift+R")
        find = partial(self.show_register, certificates=True)
        add_action(menu, self.tr("&Find a certificate…"), find, "Ctrl+Shift+F")
        add_action(menu, self.tr("&Verify a certificate…"), partial(show, "VerificationDialog"))
        menu.addSeparator()
        add_action(menu, self.tr("Folder for &new sessions…"), self.choose_sessions_folder)
        add_action(menu, self.tr("Folder for a LI&MS…"), self.show_lims)
        add_action(menu, self.tr("&Backups…"), self.show_backups)
        add_action(menu, self.tr("&Restore the station…"), self.restore)

    def show_controls(self) -> None:
        open_dialog(self._work.jobs, "controls_dialog", lambda it: it.ControlsDialog(self._window, self._work))

    def show_register(self, *, certificates: bool = False) -> None:
        about = self._window, self._work, self._open_session, certificates
        open_dialog(self._work.jobs, "register_dialog", lambda it: it.RegisterDialog(*about))

    def show_lims(self) -> None:
        LimsDialog(self._window, self._work, self.lims.run).open()

    def choose_method(self) -> None:
        if path := ask_for_method(self._window):
            self.add_method(path)

    def add_method(self, path: Path) -> None:
        def add(_progress: Progress) -> tuple[Severity | None, str]:
            from seedstation.methods.library import library_methods
            from seedstation.sessions.fitness import judge

            added = add_file_to_library(path)
            judgement = next(judge(each.card, each.tests) for each in library_methods() if each.path == added)
            return judgement.severity, str(judgement.statement)

        def tell(judged: tuple[Severity | None, str]) -> None:
            severity, statement = judged
            news = self.tr("{name} is now among the station's methods.").format(name=path.name)
            (warn if severity else inform)(sentences(news, statement))

        self._work.run(self.tr("Checking the method"), add, tell)

    def verify(self, certificate: Path) -> None:
        open_station_dialog(self._window, self._work, "VerificationDialog", certificate)

    def choose_sessions_folder(self) -> None:
        title = self.tr("Folder for new sessions: on this PC's own disk, and not synced")
        if folder := dialogs.open_folder(self._window, title, "sessions", first=settings.sessions_folder()):
            settings.remember("sessions", str(folder))
            inform(self.tr("New sessions are saved in {folder}.").format(folder=folder))

    def show_staff(self) -> None:
        def show(module: Any) -> None:
            if staff_list():
                module.StaffDialog(self._window, self._work).open()
            else:
                first = module.PersonDialog(self._window, self._work)
                first.accepted.connect(self.show_staff)
                first.open()

        with_module(self._work.jobs, "staff_dialogs", show)

    def change_pin(self) -> None:
        with_module(self._work.jobs, "staff_dialogs", lambda it: it.OwnPinDialog(self._window, self._work).open())

    def show_backups(self) -> None:
        with_module(self._work.jobs, "backup_dialogs", lambda it: it.BackupsDialog(self._window, self._work).open())

    def restore(self) -> None:
        def ask(module: Any) -> None:
            if path := module.choose_backup(self._window, self.tr("Restore the station")):
                module.RestoreDialog(self._window, self._work, path).open()

        with_module(self._work.jobs, "backup_dialogs", ask)
