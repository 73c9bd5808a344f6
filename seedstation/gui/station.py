"""Commands that concern the station rather than a lot."""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from seedstation.common.files import station_home
from seedstation.common.progress import Progress
from seedstation.gui import choosing, memory
from seedstation.gui.dialogs.dialog import Question
from seedstation.gui.messages import inform, warn
from seedstation.gui.work import Work


def shelve_file(path: Path) -> Path:
    from seedstation.methods.library import add_to_library, load_method

    return add_to_library(load_method(path))


class StationCommands(QObject):
    def __init__(self, work: Work, window: QWidget) -> None:
        super().__init__(window)
        self._work, self._window = work, window

    def choose_method(self) -> None:
        if path := choosing.open_file(self._window, self.tr("Add a method"), "methods", self.tr("Methods (*.method)")):
            self.add_method(path)

    def add_method(self, path: Path) -> None:
        news = self.tr("{name} is now among the station's methods.").format(name=path.name)
        self._work.run(self.tr("Checking the method"), lambda _: shelve_file(path), lambda _: inform(news))

    def choose_certificate(self, then: Callable[[Path], object]) -> None:
        if path := choosing.open_file(self._window, self.tr("Verify a certificate"), "certificates", "PDF (*.pdf)"):
            then(path)

    def choose_sessions_folder(self) -> None:
        title = self.tr("Folder for new sessions: on this PC's own disk, and not synced")
        if folder := choosing.open_folder(self._window, title, "sessions", first=memory.sessions_folder()):
            memory.remember("sessions", str(folder))
            inform(self.tr("New sessions are saved in {folder}.").format(folder=folder))

    def back_up(self) -> None:
        def write(_progress: Progress) -> None:
            from seedstation.sessions.backup import back_up

            assert path
            back_up(station_home(), path)

        def written(_: None) -> None:
            cause = self.tr("The station is backed up in {path}. It holds the signing key, so keep it private.")
            remedy = self.tr("Sessions are not in it: copy {folder} as well.").format(folder=memory.sessions_folder())
            warn(cause.format(path=path), remedy)

        name = f"SeedStation backup {date.today()}.zip"
        if path := choosing.save_file(self._window, self.tr("Back up the station"), "backups", "*.zip", name):
            self._work.started.emit(self._work.jobs.in_order(write, written), self.tr("Backing up"))

    def restore(self) -> None:
        if path := choosing.open_file(self._window, self.tr("Restore the station"), "backups", "*.zip"):
            advice = self.tr(
                "The laboratory's details, keys and methods are taken from {name}. Files that they replace are set "
                "aside, and certificates issued since the backup stay in the register."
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
