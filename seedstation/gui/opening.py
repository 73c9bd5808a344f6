"""The ways in which a session comes to be open."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from seedstation.common.errors import SeedStationError
from seedstation.common.files import station_home
from seedstation.common.progress import Progress
from seedstation.gui import choosing, memory
from seedstation.gui.dialogs.dialog import Question
from seedstation.gui.jobs import Failed, Job
from seedstation.gui.messages import inform, report_error, warn
from seedstation.gui.work import Work
from seedstation.sessions import SUFFIX

if TYPE_CHECKING:  # the first screen does not wait for h5py
    from seedstation.sessions.recovery import Recovery
    from seedstation.sessions.session import Session

LONGEST_NAME = 60


class Opener(QObject):
    opened = Signal()

    def __init__(self, work: Work, window: QWidget) -> None:
        super().__init__(window)
        self._work, self._window = work, window
        self._example: Job | None = None

    def choose(self) -> None:
        if path := self._ask(self.tr("Open a session")):
            self.open(path)

    def open(self, path: Path, lot_id: str = "") -> None:
        work = self._work

        def load(_progress: Progress) -> Session:
            from seedstation.sessions.session import Session

            # Jobs in this lane run in turn, so the session open now is the one that this would replace.
            return work.session if work.session and work.session.path == path.resolve() else Session(path)

        def take(session: Session) -> None:
            if session is not work.session:
                work.take(session, lot_id)
                work.change(_complete_register)
            elif lot_id:
                work.show_lot(lot_id)
            self.opened.emit()

        job = work.jobs.in_order(load, take, self._explain)
        work.started.emit(job, self.tr("Opening {name}").format(name=path.name))

    def start_lot(
        self, lot_id: str, customer: str, method: Path, *, beside: bool, done: Callable[[], object], failed: Failed
    ) -> Job:
        """In a session of its own, or `beside` the lots of the open one."""
        work, folder = self._work, memory.sessions_folder()
        held = work.session if beside else None

        def take(session: Session) -> None:
            work.take(session, lot_id, method)
            if not beside and session.path.name != _file_name(lot_id, 1):
                cause = self.tr("A lot of this name was started before, in {path}. This is a new one.")
                warn(cause.format(path=folder / _file_name(lot_id, 1)), self.tr("To add to the first, reopen it."))
            self.opened.emit()
            done()

        return work.jobs.in_order(lambda _: _add_lot(held, folder, lot_id, customer), take, failed)

    def open_example(self) -> None:
        if self._example is None or self._example.ended:
            before = self._work.session

            def ready(session: Path) -> None:
                if self._work.session is before:
                    self.open(session)
                else:
                    inform(self.tr("The example is ready. Open it from the File menu."))

            self._example = self._work.jobs.alongside(_example_session, ready)
            self._work.started.emit(self._example, self.tr("Making the simulated example"))

    def choose_damaged(self) -> None:
        if path := self._ask(self.tr("Recover a damaged session")):
            self.recover(path)

    def recover(self, path: Path) -> None:
        def salvage(progress: Progress) -> Recovery:
            from seedstation.sessions.recovery import recover

            return recover(path, progress=progress)

        def recovered(recovery: Recovery) -> None:
            (warn if recovery.lost else inform)(str(recovery))
            self.open(recovery.path)

        self._work.run(self.tr("Recovering {name}").format(name=path.name), salvage, recovered)

    def _ask(self, title: str) -> Path | None:
        filters = self.tr("Sessions (*{suffix} *.h5)").format(suffix=SUFFIX)
        return choosing.open_file(self._window, title, "sessions", filters, first=memory.sessions_folder())

    def _explain(self, error: Exception) -> None:
        from seedstation.sessions.storage.problems import DamagedSession

        if isinstance(error, DamagedSession):
            advice = f"{error.cause} " + self.tr("Recovery writes a new file beside it and leaves this one as it is.")
            path = error.path
            title = self.tr("Recover this session?")
            Question(self._window, title, advice, self.tr("Recover"), lambda: self.recover(path)).open()
        else:
            report_error(error)


def _file_name(lot_id: str, number: int) -> str:
    """Begins with a word, so that no lot's ID makes a name that Windows reserves."""
    name = re.sub(r"[^\w-]+", " ", lot_id).strip()[:LONGEST_NAME]
    return f"Lot {name}{f' ({number})' if number > 1 else ''}{SUFFIX}"


def _add_lot(session: Session | None, folder: Path, lot_id: str, customer: str) -> Session:
    from seedstation.sessions.lot_details import LotDetails
    from seedstation.sessions.session import Session

    if session and session.state.find_lot(lot_id):
        raise SeedStationError(f"The session already has a lot {lot_id}.", "Give this one another ID.")
    if session is None:
        folder.mkdir(parents=True, exist_ok=True)
        paths = (folder / _file_name(lot_id, number) for number in count(1))
        session = Session(next(path for path in paths if not path.exists()), create=True)
    session.describe_lots({lot_id: LotDetails(customer=customer.strip())})
    return session


def _complete_register(session: Session, _progress: Progress) -> None:
    """A crash while issuing can leave a certificate in its session that the register does not show yet."""
    from seedstation.sessions.register import Register

    for lot in session.state.lots.values():
        if lot.certificates and not lot.simulated:
            Register(station_home()).enter(lot)


def _example_session(progress: Progress) -> Path:
    from seedstation.example.demo import Example, make_example

    folder = station_home() / "example"
    if not Example.within(folder).session.exists():
        shutil.rmtree(folder, ignore_errors=True)  # what a crash left of an earlier try
        make_example(folder, progress)
    return Example.within(folder).session
