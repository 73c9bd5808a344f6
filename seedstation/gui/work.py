"""The current work, which every panel listens to: the open session, its lot, the method and the selection."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, Signal

from seedstation.common.progress import Progress
from seedstation.gui import settings
from seedstation.gui.jobs import Failed, Job, Jobs
from seedstation.gui.messages import report_error, retract, warn

if TYPE_CHECKING:  # the first screen does not wait for these
    from seedstation.methods.method import Method
    from seedstation.sessions.records import Lot, SampleRecord, SessionState
    from seedstation.sessions.session import Session
    from seedstation.sessions.standing import Standing

Value = TypeVar("Value")


class Work(QObject):
    leaving = Signal()  # the lot is about to be left, so whatever is half typed must be saved now
    moved = Signal()  # to another lot or session, or to none
    changed = Signal()  # after `moved` too
    assessed = Signal()  # `standing` has been worked out
    renamed = Signal(str)  # the lot's new ID, before `moved`
    selection_changed = Signal()
    station_changed = Signal()  # who is signed in, the staff list, or the backups
    started = Signal(object, str)  # a Job, and its title for the progress strip

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = jobs
        self.session: Session | None = None
        self.state: SessionState | None = None
        self.lot: Lot | None = None
        self.method: Method | None = None  # None while it loads, and until one is chosen
        self.standing: Standing | None = None  # of `lot` as it is now; None while it is worked out
        self.selection: tuple[str, ...] = ()
        self._method_files: dict[str, str] = {}
        self._method_wanted = ""
        self._assessing: Lot | None = None
        self._unapproved: dict[str, str] = {}  # what was said of each lot that lost its approval
        self._wanting_method: list[Callable[[Method], object]] = []

    @property
    def record(self) -> SampleRecord | None:
        """The sample in view: the last of those selected."""
        return self.lot.records.get(self.selection[-1]) if self.lot and self.selection else None

    @property
    def method_pending(self) -> bool:
        return self.method is None and bool(self._method_wanted)

    def take(self, session: Session | None, lot_id: str = "", method_file: Path | None = None) -> None:
        """Work on a session that a worker has opened. The one before is closed once its changes are saved."""
        self.leaving.emit()
        if (earlier := self.session) and earlier is not session:
            self.jobs.in_order(lambda _: earlier.close())
        self.session, self.state = session, session.state if session else None
        recent = next((each for each in settings.recent_work() if session and each.path == str(session.path)), None)
        self._method_files = dict(recent.methods) if recent else {}
        self.show_lot(lot_id or (recent.lot_id if recent else ""), method_file)

    def show_lot(self, lot_id: str, method_file: Path | None = None) -> None:
        self.leaving.emit()
        self._wanting_method.clear()
        while self._unapproved:
            retract(self._unapproved.popitem()[1])
        state = self.state
        self.lot = (state.find_lot(lot_id) or next(reversed(list(state.lots.values())), None)) if state else None
        if self.lot and method_file:
            self._method_files[self.lot.id] = str(method_file)
        latest = (
            max(reversed(list(self.lot.records.values())), key=attrgetter("when"), default=None) if self.lot else None
        )
        self.selection = (latest.name,) if latest else ()
        self._find_method()
        self._assess()
        self.moved.emit()
        self._announce()

    def use_method(self, file: Path) -> None:
        """For a lot that has no result yet; after that its method is the one in the session."""
        assert self.lot
        self._method_files[self.lot.id] = str(file)
        self._find_method()
        self._announce()

    def with_method(self, use: Callable[[Method], object]) -> None:
        """At once, or when the lot's method has loaded."""
        if self.method:
            use(self.method)
        elif self.method_pending:
            self._wanting_method.append(use)
        else:
            warn(self.tr("This lot has no method."), self.tr("Choose one with Lot > Change the method."))

    def rename_lot(self, new_id: str, done: Callable[[], object], failed: Failed) -> Job:
        assert self.lot
        old_id = self.lot.id

        def renamed(_: None) -> None:
            file = self._method_files.get(old_id)
            self.renamed.emit(new_id.strip())
            self.show_lot(new_id, Path(file) if file else None)
            done()

        return self.change(lambda session, _: session.rename_lot(old_id, new_id), renamed, failed)

    def select(self, names: Iterable[str]) -> None:
        if (chosen := tuple(names)) != self.selection:
            self.selection = chosen
            self.selection_changed.emit()

    def change(
        self,
        make: Callable[[Session, Progress], Value],
        done: Callable[[Value], object] | None = None,
        failed: Failed = report_error,
        title: str = "",
    ) -> Job:
        """Change the session in a worker. Panels see the change only when it has been saved."""
        session = self.session
        assert session

        def succeeded(value: Value) -> None:
            self._catch_up()
            if done and session is self.session:
                done(value)

        job = self.jobs.in_order(lambda progress: make(session, progress), succeeded, failed)
        job.finished.connect(self._catch_up)  # one that fails or is cancelled may have saved a part
        if title:
            self.started.emit(job, title)
        return job

    def run(self, title: str, work: Callable[[Progress], Value], done: Callable[[Value], object] | None = None) -> None:
        """Long work that changes no session."""
        self.started.emit(self.jobs.alongside(work, done), title)

    def _catch_up(self) -> None:
        if self.session and self.session.state is not self.state:
            before, self.state = self.state, self.session.state
            for lot in self.state.lots.values():
                if before and lot.id in before.lots and before.lots[lot.id].approval and not lot.approval:
                    self._unapproved[lot.id] = self.tr("Lot {lot} has changed, so it needs approving again.").format(
                        lot=lot.id
                    )
                    warn(self._unapproved[lot.id])
                elif lot.approval and lot.id in self._unapproved:
                    retract(self._unapproved.pop(lot.id))
            if self.lot and self.lot.id in self.state.lots:
                self.lot = self.state.lots[self.lot.id]
                self._find_method()
            self._announce()

    def _announce(self) -> None:
        if self.session and self.state and (lot := self.lot):
            number = lot.current_certificate.number if lot.current_certificate else ""
            day = f"{self.state.trail[-1].when:%Y-%m-%d}"
            facts = (lot.id, lot.details.customer, len(lot.records), number, day, lot.simulated)
            settings.note_work(settings.RecentWork(str(self.session.path), *facts, self._method_files))
        self._assess()
        self.changed.emit()

    def _assess(self) -> None:
        if (lot := self.lot) is self._assessing:
            return
        self._assessing, self.standing = lot, None
        self.jobs.discard(_standing_of)
        if lot:
            self.jobs.latest(_standing_of, lambda _: _standing_of(lot), self._take_standing)

    def _take_standing(self, standing: Standing) -> None:
        self.standing = standing
        self.assessed.emit()

    def _find_method(self) -> None:
        stored = self.lot.method if self.lot else None
        wanted = stored.sha256 if stored else self._method_files.get(self.lot.id if self.lot else "", "")
        if wanted == self._method_wanted:
            return
        self._method_wanted = wanted
        self.jobs.discard(self)
        if self.method and self.method.sha256 == wanted:
            return
        self.method = None
        if wanted:
            load = stored.load if stored else lambda: _load_method(Path(wanted))
            self.jobs.latest(self, lambda _: load(), self._take_method, self._do_without_method)

    def _take_method(self, method: Method) -> None:
        self.method = method
        self.changed.emit()
        while self._wanting_method:
            self._wanting_method.pop(0)(method)

    def _do_without_method(self, error: Exception) -> None:
        report_error(error)
        if self.lot and self.lot.method is None:
            self._method_files.pop(self.lot.id, None)
        self._method_wanted = ""
        self.changed.emit()


def _standing_of(lot: Lot) -> Standing:
    from seedstation.sessions.standing import Standing

    return Standing.of(lot)


def _load_method(file: Path) -> Method:
    from seedstation.methods.library import load_method

    return load_method(file)
