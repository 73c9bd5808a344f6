"""Files for a LIMS while the window is open: dropping those that are due, and choosing their folder."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from seedstation.common.errors import Severity
from seedstation.common.files import station_home
from seedstation.common.progress import Progress
from seedstation.gui import dialogs
from seedstation.gui.dialogs import Dialog, form
from seedstation.gui.jobs import Job
from seedstation.gui.messages import explain, inform, warn
from seedstation.gui.notices import Notice
from seedstation.gui.widgets import button, named, row
from seedstation.gui.work import Work
from seedstation.reporting import LIMS_FILE

FIRST_LOOK_MS = 5000
LOOK_AGAIN_MS = 60_000


def _drop_files(progress: Progress) -> list[str]:
    from seedstation.reporting.lims_folder import drop_files  # the first screen does not wait for it

    return drop_files(progress)


class LimsDelivery(QObject):
    """At the start, after each certificate, and every minute while a file is overdue."""

    def __init__(self, work: Work, parent: QObject) -> None:
        super().__init__(parent)
        self._work = work
        self._job: Job | None = None
        self._again = False
        self._newest: list[str] = []
        self._complaint = ""
        self.timer = QTimer(self, singleShot=True)
        self.timer.timeout.connect(self.run)
        self.timer.start(FIRST_LOOK_MS)
        work.changed.connect(self._follow_certificates)

    def run(self) -> None:
        self._again = self._job is not None
        if self._job is None and (station_home() / LIMS_FILE).exists():
            self._job = self._work.jobs.alongside(_drop_files, self._done, self._failed)
            self._job.finished.connect(self._ended)

    def _follow_certificates(self) -> None:
        lots = self._work.state.lots.values() if self._work.state else ()
        before, self._newest = self._newest, [lot.certificates[-1].number for lot in lots if lot.certificates]
        if self._newest and self._newest != before:
            self.run()

    def _done(self, dropped: list[str]) -> None:
        if self._complaint and dropped:
            inform(self.tr("The LIMS has now had every certificate."))
        self._complaint = ""

    def _failed(self, error: Exception) -> None:
        told = explain(error)
        if told.cause != self._complaint:  # once, and again for each further certificate
            warn(told.cause, told.remedy)
        self._complaint = told.cause
        self.timer.start(LOOK_AGAIN_MS)

    def _ended(self) -> None:
        self._job = None
        if self._again:
            self.run()


class LimsDialog(Dialog):
    def __init__(self, parent: QWidget, work: Work, saved: Callable[[], object]) -> None:
        advice = self.tr(
            "Each certificate that is issued from now on drops a file in this folder, named after its number. "
            "If the folder is out of reach, the certificate is issued all the same and its file follows later."
        )
        super().__init__(parent, self.tr("Folder for a LIMS"), advice, width=620)
        self._jobs = work.jobs
        self.folder = named(QLineEdit(), self.tr("Folder"))
        self.folder.setPlaceholderText(self.tr("none: no files are dropped"))
        self.kind = QComboBox()
        self.kind.addItem(self.tr("CSV: one row, with the lot's result, limits and counts"), "csv")
        self.kind.addItem(self.tr("JSON: all of the certificate's data, with each sample"), "json")
        self.overdue = Notice()
        fields = form(
            (self.tr("Folder"), row((self.folder, 1), button(self.tr("Choose…"), self._choose))),
            (self.tr("File"), self.kind),
        )
        self.lay_out(fields, self.overdue, buttons=self.confirm_or_cancel(self.tr("Save"), self._save))
        self.accepted.connect(saved)
        self.wait_for(lambda failed: self._jobs.alongside(_settings, lambda found: self._show(*found), failed))

    def _show(self, folder: str, kind: str, waiting: int) -> None:
        self.folder.setText(folder)
        self.kind.setCurrentIndex(self.kind.findData(kind))
        told = self.tr("Certificates whose files are still to be dropped: {count}.").format(count=waiting)
        self.overdue.say(Severity.WARNING, told if waiting else "")

    def _choose(self) -> None:
        if folder := dialogs.open_folder(self, self.tr("Folder for a LIMS"), "lims"):
            self.folder.setText(str(folder))

    def _save(self) -> None:
        folder, kind = self.folder.text().strip().strip('"'), self.kind.currentData()

        def save(_progress: Progress) -> None:
            from seedstation.reporting.lims_folder import FileKind, set_lims

            set_lims(Path(folder) if folder else None, FileKind(kind))

        self.wait_for(lambda failed: self._jobs.alongside(save, lambda _: self.accept(), failed))


def _settings(_progress: Progress) -> tuple[str, str, int]:
    from seedstation.reporting.lims_folder import load_lims, waiting

    lims = load_lims()
    return lims.folder, lims.kind.value, len(waiting(lims))
