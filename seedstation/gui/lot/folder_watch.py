"""The watched folder, which fills one lot without a click."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from seedstation.common.errors import Severity
from seedstation.common.wording import labelled
from seedstation.gui import dialogs, settings
from seedstation.gui.dialogs import Dialog, form
from seedstation.gui.lot.importer import UnitDialog
from seedstation.gui.messages import inform, report_error, warn
from seedstation.gui.notices import Notice
from seedstation.gui.settings import WatchedFolder
from seedstation.gui.table_step import remembered_options
from seedstation.gui.widgets import ElidedLabel, Label, button, plain_tooltip, row
from seedstation.gui.work import Work
from seedstation.instruments.intake import UNIT
from seedstation.instruments.samples import MAX_SCANS_PER_SAMPLE, Kind
from seedstation.instruments.watched_folder import WatchSettings
from seedstation.methods.method import Method
from seedstation.sessions.folder_claims import watch_began
from seedstation.sessions.lot_import import usual_scans
from seedstation.sessions.lot_watch import STEP_SECONDS, LotWatch, Step
from seedstation.spectra.spectrum import Unit

RETRY_SECONDS = 5


class Watch(QObject):
    began = Signal()
    changed = Signal()

    def __init__(self, work: Work, parent: QWidget) -> None:
        super().__init__(parent)
        self._work, self._widget = work, parent
        self.folder: WatchedFolder | None = None
        self._watch: LotWatch | None = None
        self._method_sha256 = ""
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._step)

        self.notice = Notice(button(self.tr("Dismiss"), lambda: self.notice.hide()))
        self.label, self.waiting = ElidedLabel(role="good"), Label()
        self.finish_button = button(self.tr("Classify as it is"), lambda: self._step(finish=True))
        self.stop_button = button(self.tr("Stop"), self.stop)
        lamp = Label(role="lamp")
        lamp.setFixedSize(10, 10)
        self.strip = QWidget()
        self.strip.setLayout(row(lamp, self.label, self.stop_button, self.waiting, self.finish_button))
        self.label.setMaximumWidth(220)
        self.strip.hide()
        work.renamed.connect(self._follow_name)
        work.moved.connect(self._follow_session)
        work.changed.connect(self._stop_if_done)

    def choose(self) -> None:
        if folder := dialogs.open_folder(self._widget, self.tr("Choose the folder that scans are saved in"), "watch"):
            self.offer(folder)

    def offer(self, folder: Path, doubt: str = "") -> None:
        def ask(method: Method) -> None:
            WatchDialog(self._widget, self, folder, method, usual_scans(self._work.lot, method), doubt).open()

        self._work.with_method(ask)

    def measure_again(self, name: str) -> bool:
        """Whether a watch is on, which then takes the next scans as that sample's."""
        if self._watch:
            self._watch.measure_again(name)
            self.notice.say(
                Severity.NOTE, self.tr("What is saved next is {sample}, measured again.").format(sample=name)
            )
        return self._watch is not None

    def start(
        self, folder: Path, scans_per_sample: int, *, take_old: bool, said: bool = True, afresh: bool = True
    ) -> None:
        session, lot = self._work.session, self._work.lot
        assert session and lot
        if lot.approval:
            warn(self.tr("This lot is approved, so it is not watched for."), self.tr("Start a lot for the new seeds."))
            return
        began = watch_began(session, lot.id, folder, afresh=afresh)
        since = None if take_old else began
        self._begin(WatchedFolder(str(session.path), lot.id, str(folder), scans_per_sample, None, since, said))
        self.began.emit()

    def resume(self) -> None:
        """Only in the session that was open last: files saved since other work began may belong to that work."""
        folder, session = settings.watched_folder(), self._work.session
        if folder and session and folder.session == str(session.path) and session.state.find_lot(folder.lot_id):
            self._work.show_lot(folder.lot_id)
            self._begin(folder)
            self.began.emit()
        elif folder:
            settings.remember("watched", None)

    def pause(self) -> None:
        """Until the next start of the window."""
        self._watch = self.folder = None
        self._timer.stop()

    def hand_over(self) -> None:
        """Or the scans of whoever began it would carry the next person's name."""
        if self.folder:
            self.stop()
            warn(self.tr("Watching has stopped, since someone signed out."), self.tr("Start it again to go on."))

    def stop(self) -> None:
        if self.folder:
            self.pause()
            settings.remember("watched", None)
            self.strip.hide()
            self.notice.hide()
            self.changed.emit()

    def _begin(self, folder: WatchedFolder) -> None:
        def begin(method: Method) -> None:
            assert self._work.session
            how = WatchSettings(
                Path(folder.folder),
                folder.scans_per_sample,
                folder.unit,
                folder.since,
                said=folder.said,
                options=remembered_options(),
            )
            again = self._watch.again if self._watch else ""
            self._watch = LotWatch(self._work.session, folder.lot_id, method, how)
            self._watch.again = again
            self.folder, self._method_sha256 = folder, method.sha256
            settings.remember("watched", folder)
            self.label.setText(self.tr("Watching {folder}").format(folder=how.folder.name or how.folder))
            self.label.setToolTip(plain_tooltip(folder.folder))
            self._show_waiting(Step())
            self.strip.show()
            self._timer.start(0)
            self.changed.emit()

        self._work.with_method(begin)

    def _follow_name(self, lot_id: str) -> None:
        if self.folder:
            self._begin(replace(self.folder, lot_id=lot_id))

    def _follow_session(self) -> None:
        """Or the next lot's seeds would go into one that is out of sight."""
        session, lot, folder = self._work.session, self._work.lot, self.folder
        if folder and not (session and str(session.path) == folder.session and lot and lot.id == folder.lot_id):
            self._stop_because(self.tr("The folder is no longer watched, since you left lot {lot}."))

    def _stop_if_done(self) -> None:
        lot, method = self._work.lot, self._work.method
        if self.folder and lot and lot.approval:
            self._stop_because(self.tr("The folder is no longer watched, since lot {lot} is approved."))
        elif self.folder and method and method.sha256 != self._method_sha256:
            self._begin(self.folder)

    def _stop_because(self, reason: str) -> None:
        assert self.folder
        short = self.tr("Not taken in: {short}.").format(short=self.waiting.text()) if self.waiting.text() else ""
        warn(reason.format(lot=self.folder.lot_id), short)
        self.stop()

    def _step(self, *, finish: bool = False) -> None:
        if (watch := self._watch) is None:
            return

        def done(step: Step) -> None:
            if watch is self._watch:
                self._timer.start(round(1000 * STEP_SECONDS))
                self._tell(step)

        def failed(error: Exception) -> None:
            if watch is self._watch:
                self._timer.start(1000 * RETRY_SECONDS)
                report_error(error)

        self._timer.stop()
        if finish:
            self.notice.hide()
        # The change ahead of it in the queue may be the approval that ends this watch.
        self._work.change(lambda *_: watch.step(finish=finish) if watch is self._watch else Step(), done, failed)

    def _tell(self, step: Step) -> None:
        held = self._work.lot.records if self._work.lot else {}
        if names := [result.sample for result in step.results if result.sample in held]:
            self.notice.hide()
            self._work.select(names[-1:])
        for result in step.results:
            if result.sample not in held:
                warn(labelled(result.sample, result.reason))
        if early := [each for each in step.early_findings if each.severity is not Severity.NOTE]:
            gravest = max(early, key=lambda finding: finding.failed)
            self.notice.say(gravest.severity, str(gravest))
        for problem in step.problems:
            if problem.check == UNIT:
                self._ask_unit(step.suggested_unit)
            else:
                (inform if problem.severity is Severity.NOTE else warn)(str(problem))
        self._show_waiting(step)
        if step.unclear and (folder := self.folder):
            self.stop()
            self.offer(Path(folder.folder), str(step.unclear))

    def _show_waiting(self, step: Step) -> None:
        text = ""
        if step.waiting and self.folder:
            sample, wanted = step.waiting[-1], self.folder.scans_per_sample
            text = self.tr("{sample}: {have} of {wanted} scans")
            text = text.format(sample=sample.name[:40], have=len(sample.scans), wanted=wanted)
            if more := len(step.waiting) - 1:
                text += self.tr(", and {count} more short").format(count=more)
        self.waiting.setText(text)
        nothing_yet = not any(sample.scans for sample in step.waiting)
        self.finish_button.setText(self.tr("Cancel") if nothing_yet else self.tr("Classify as it is"))
        self.finish_button.setVisible(bool(text))

    def _ask_unit(self, suggested: Unit | None) -> None:
        folder = self.folder
        assert folder
        self._timer.stop()
        dialog = UnitDialog(self._widget, 1, suggested, lambda unit: self._begin(replace(folder, unit=unit)))
        dialog.rejected.connect(self.stop)
        dialog.open()


class WatchDialog(Dialog):
    def __init__(self, parent: QWidget, watch: Watch, folder: Path, method: Method, usual: int, doubt: str) -> None:
        """With a `doubt`, a watch has stopped to ask for the number of scans, and then carries on."""
        advice = doubt or self.tr("Each seed is classified as soon as it is saved.")
        super().__init__(parent, self.tr("Watch a folder"), advice)
        self.scans = QSpinBox(minimum=1, maximum=MAX_SCANS_PER_SAMPLE, value=usual)
        self.take_old = QCheckBox(self.tr("The files already in the folder belong to this lot too"))
        fields = form((self.tr("Folder"), ElidedLabel(str(folder))), (self.tr("Scans for each seed"), self.scans))

        def start() -> None:
            self.accept()
            scans, take_old = self.scans.value(), self.take_old.isChecked()
            watch.start(folder, scans, take_old=take_old, said=bool(doubt) or scans != usual, afresh=not doubt)

        self.lay_out(fields, self.take_old, buttons=self.confirm_or_cancel(self.tr("Start watching"), start))
        fields.setRowVisible(self.scans, method.card.kind is Kind.SPECTRA)
