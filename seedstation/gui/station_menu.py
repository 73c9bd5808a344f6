"""The Station menu, and the other commands that concern the station rather than a lot."""

from collections.abc import Callable
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QObject
from PySide6.QtWidgets import QMenu, QWidget

from seedstation.common.files import station_home
from seedstation.common.progress import Progress
from seedstation.gui import dialogs, settings
from seedstation.gui.dialogs import Question
from seedstation.gui.jobs import with_module
from seedstation.gui.messages import inform, warn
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

    def fill(self, menu: QMenu) -> None:
        show = partial(open_station_dialog, self._window, self._work)
        add_action(menu, self.tr("&Laboratory details…"), partial(show, "LaboratoryDialog"))
        add_action(menu, self.tr("Signing &keys…"), partial(show, "KeysDialog"))
        add_action(menu, self.tr("&Controls…"), self.show_controls)
        menu.addSeparator()
        find = partial(show, "RegisterDialog", self._open_session)
        add_action(menu, self.tr("&Find a certificate…"), find, "Ctrl+Shift+F")
        add_action(menu, self.tr("&Verify a certificate…"), self.choose_certificate)
        menu.addSeparator()
        add_action(menu, self.tr("Folder for &new sessions…"), self.choose_sessions_folder)
        add_action(menu, self.tr("&Back up the station…"), self.back_up)
        add_action(menu, self.tr("&Restore the station…"), self.restore)

    def show_controls(self) -> None:
        with_module(
            self._work.jobs, "controls_dialog", lambda module: module.ControlsDialog(self._window, self._work).open()
        )

    def choose_method(self) -> None:
        if path := ask_for_method(self._window):
            self.add_method(path)

    def add_method(self, path: Path) -> None:
        news = self.tr("{name} is now among the station's methods.").format(name=path.name)
        self._work.run(self.tr("Checking the method"), lambda _: add_file_to_library(path), lambda _: inform(news))

    def choose_certificate(self) -> None:
        if path := dialogs.open_file(self._window, self.tr("Verify a certificate"), "certificates", "PDF (*.pdf)"):
            self.verify(path)

    def verify(self, certificate: Path) -> None:
        open_station_dialog(self._window, self._work, "VerificationDialog", certificate)

    def choose_sessions_folder(self) -> None:
        title = self.tr("Folder for new sessions: on this PC's own disk, and not synced")
        if folder := dialogs.open_folder(self._window, title, "sessions", first=settings.sessions_folder()):
            settings.remember("sessions", str(folder))
            inform(self.tr("New sessions are saved in {folder}.").format(folder=folder))

    def back_up(self) -> None:
        def write(_progress: Progress) -> None:
            from seedstation.sessions.backup import back_up

            assert path
            back_up(station_home(), path)

        def written(_: None) -> None:
            cause = self.tr("The station is backed up in {path}. It holds the signing key, so keep it private.")
            remedy = self.tr("Sessions are not in it: copy {folder} as well.").format(folder=settings.sessions_folder())
            warn(cause.format(path=path), remedy)

        name = f"SeedStation backup {date.today()}.zip"
        if path := dialogs.save_file(self._window, self.tr("Back up the station"), "backups", "*.zip", name):
            self._work.started.emit(self._work.jobs.in_order(write, written), self.tr("Backing up"))

    def restore(self) -> None:
        if path := dialogs.open_file(self._window, self.tr("Restore the station"), "backups", "*.zip"):
            advice = self.tr(
                "The laboratory's details, checks, keys and methods are taken from {name}. Files that they replace "
                "are set aside, and certificates issued since the backup stay in the register."
            ).format(name=path.name)
            title = self.tr("Restore the station?")
            Question(self._window, title, advice, self.tr("Restore"), lambda: self._restore(path)).open()

    def _restore(self, path: Path) -> None:
        def read(_progress: Progress) -> Path | None:
            from seedstation.sessions.backup import restore

            return restore(path, station_home())

        def restored(aside: Path | None) -> None:
            where = self.tr(" The files that it replaced are in {folder}.").format(folder=aside) if aside else ""
            inform(self.tr("The station is restored.") + where)
            self._work.changed.emit()

        self._work.started.emit(self._work.jobs.in_order(read, restored), self.tr("Restoring"))
