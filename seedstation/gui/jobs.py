"""The one way in which the window runs work off the main thread, slow imports included.

Work is a function of a `Progress`. It is given values and returns one, and never touches a widget.
Its progress, its result and its error all arrive on the main thread.

A worker shares the interpreter with the window, and halves its speed. So each turn of the event loop either shows one
result or starts the waiting jobs, once whatever asked for them has been laid out and painted.
"""

import gc
import sys
import sysconfig
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from importlib import import_module
from threading import Event, Thread
from typing import Any, TypeVar

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QDialog

from seedstation.common.errors import Cancelled
from seedstation.common.progress import Progress, Update
from seedstation.gui.messages import report_error

Value = TypeVar("Value")
Failed = Callable[[Exception], object]
_Outcome = tuple[Hashable, Any, Exception | None]  # lane, value and error

_IN_ORDER = object()
TICK_MS = 50
TICKS_A_SWEEP = 10
TICKS_A_FULL_SWEEP = 6000
LIBRARY_MODULES = 200
MOST_UNSWEPT = 20_000  # new objects; a sweep takes as long as they are many
# Painting needs the interpreter hundreds of times, and waits this long for a busy worker each time.
SWITCH_INTERVAL = 0.0002

# In the order in which a day needs them.
_NEEDED_SOON = (
    "seedstation.gui.lot.new_lot",
    "seedstation.gui.lot.workspace",
    "scipy.special",
    "scipy.signal",
    "seedstation.photos.seed_finding",
    "seedstation.certificates.issuing",
)
# All that the window and pyqtgraph use.
_QT_MODULES = ("Core", "Gui", "Widgets", "Svg", "PrintSupport", "OpenGL", "OpenGLWidgets", "Test")


class Job(QObject):
    progressed = Signal(object)  # an Update; of those that only say how far it is, the latest
    finished = Signal()  # however it ended, after `done` or `failed`

    def __init__(self, work: Callable[[Progress], Any], done: Callable[[Any], object] | None, failed: Failed) -> None:
        super().__init__()
        self.fraction = 0.0
        self.ended = False
        self._work, self._done, self._failed = work, done, failed
        self._cancel = Event()
        self._wanted = True
        self._updates: deque[Update] = deque()
        self._started = time.monotonic()

    @property
    def cancelled(self) -> bool:
        return self._cancel.is_set()

    def cancel(self) -> None:
        """The work stops at its next report. If it ends before that, `done` is still called: it has happened."""
        self._cancel.set()

    def discard(self) -> None:
        """Cancel, and hear nothing of the result."""
        self._wanted = False
        self.cancel()

    def seconds_left(self) -> float | None:
        """None while it is too early to say."""
        elapsed = time.monotonic() - self._started
        return elapsed * (1 - self.fraction) / self.fraction if elapsed > 3 and self.fraction > 0.03 else None

    def _run(self) -> tuple[Any, Exception | None]:
        self._started = time.monotonic()
        try:
            if self.cancelled:
                raise Cancelled
            return self._work(Progress(self._updates.append, self._cancel)), None
        except Exception as error:
            return None, error

    def _pass_on_updates(self) -> None:
        while self._updates:
            update = self._updates.popleft()
            self.fraction = update.fraction
            if update.point or update.findings or update.results or not self._updates:
                self.progressed.emit(update)

    def _end(self, value: Any, error: Exception | None) -> None:
        self._pass_on_updates()
        self.ended = True
        done, failed = self._done, self._failed
        del self._work, self._done, self._failed  # whoever keeps the job does not keep its data
        if not self._wanted or isinstance(error, Cancelled):
            return
        if error is not None:
            failed(error)
        elif done is not None:
            done(value)


class Jobs(QObject):
    """One for the window. Each lane runs one job at a time; lanes run side by side."""

    idle = Signal()
    _ended = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._lanes: dict[Hashable, deque[Job]] = {}
        self._threads: dict[Hashable, Thread] = {}
        self._closing = False
        self._ticks = self._modules = 0
        self._outcomes: deque[_Outcome] = deque()
        self._ended.connect(self._queue, Qt.ConnectionType.QueuedConnection)
        self._turn = QTimer(self, singleShot=True, interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._turn.timeout.connect(self._take_turn)
        self._timer = QTimer(self, interval=TICK_MS)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        sys.setswitchinterval(SWITCH_INTERVAL)
        # The collector runs in whichever thread allocates, and destroying a Qt object in a worker is a crash.
        gc.disable()

    @property
    def busy(self) -> bool:
        return bool(self._lanes)

    def in_order(
        self,
        work: Callable[[Progress], Value],
        done: Callable[[Value], object] | None = None,
        failed: Failed = report_error,
    ) -> Job:
        """For whatever changes a session. Each starts once the one before has ended and been heard."""
        return self._add(_IN_ORDER, Job(work, done, failed))

    def latest(
        self,
        key: Hashable,
        work: Callable[[Progress], Value],
        done: Callable[[Value], object] | None = None,
        failed: Failed = report_error,
    ) -> Job:
        """For previews. A request discards the earlier ones with the same key."""
        self.discard(key)
        return self._add(key, Job(work, done, failed))

    def alongside(
        self,
        work: Callable[[Progress], Value],
        done: Callable[[Value], object] | None = None,
        failed: Failed = report_error,
    ) -> Job:
        """For long work such as training, which nothing else should wait for."""
        return self._add(object(), Job(work, done, failed))

    def in_turns(self, key: Hashable, steps: Iterator[None]) -> None:
        """For a screen that is too much to build and show in one go. Each `yield` lets the window paint and take input.

        As with `latest`, a request discards what is left of an earlier one.
        """

        def go_on(_: None) -> None:
            with suppress(StopIteration):
                next(steps)
                self.in_turns(key, steps)

        self.latest(key, lambda _: None, go_on)

    def discard(self, key: Hashable) -> None:
        for job in self._lanes.get(key, ()):
            job.discard()

    def close(self) -> None:
        """Let the session's changes finish, drop all else, and return when no thread is left."""
        self._closing = True
        for key in self._lanes.keys() - {_IN_ORDER}:
            self.discard(key)
        loop = QEventLoop()
        self.idle.connect(loop.quit)
        while self.busy:
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        self._timer.stop()
        gc.collect(1)  # or the overdue sweep could begin inside a Qt object's destructor, and deadlock
        gc.unfreeze()
        gc.enable()

    def _add(self, key: Hashable, job: Job) -> Job:
        if self._closing and key is not _IN_ORDER:
            job.discard()
        self._lanes.setdefault(key, deque()).append(job)
        self._ask_for_turn()
        return job

    def _queue(self, outcome: _Outcome) -> None:
        self._outcomes.append(outcome)
        self._ask_for_turn()

    def _ask_for_turn(self) -> None:
        if not self._turn.isActive():
            self._turn.start()

    def _take_turn(self) -> None:
        if self._outcomes:
            self._turn.start()  # first, since a `done` that opens a file dialog must not hold up the others
            self._deliver(*self._outcomes.popleft())
        else:
            for key in self._lanes:
                if key not in self._threads:
                    self._start(key, self._lanes[key][0])

    def _start(self, key: Hashable, job: Job) -> None:
        self._threads[key] = Thread(target=lambda: self._ended.emit((key, *job._run())), name="SeedStation job")
        self._threads[key].start()

    def _deliver(self, key: Hashable, value: Any, error: Exception | None) -> None:
        self._threads.pop(key).join()
        job = self._lanes[key].popleft()
        if not self._lanes[key]:
            del self._lanes[key]
        try:
            job._end(value, error)
        finally:
            job.finished.emit()
            if not self.busy:
                self.idle.emit()

    def _tick(self) -> None:
        for lane in list(self._lanes.values()):
            lane[0]._pass_on_updates()
        self._ticks += 1
        # A full sweep can be felt, so it waits for a pause, though not through hours of training.
        if self._ticks >= TICKS_A_FULL_SWEEP * (3 if self.busy else 1):
            self._ticks = 0
            gc.collect()
        elif self._ticks % TICKS_A_SWEEP == 0 or gc.get_count()[0] > MOST_UNSWEPT:
            gc.collect(1)
            if len(sys.modules) > self._modules + LIBRARY_MODULES and not self.busy:
                self._modules = len(sys.modules)
                gc.freeze()  # a library stays for good, and full sweeps would spend most of their time in it


def prepare_for_workers() -> None:
    """Do on the main thread what libraries do on first use, and get wrong when two threads meet there."""
    sysconfig.get_config_vars()  # or zoneinfo may find no time zones, which stops signing
    # PySide builds each class when it is first named, and crashes on one that is half built.
    for name in _QT_MODULES:
        module = import_module(f"PySide6.Qt{name}")
        for member in dir(module):
            getattr(module, member)


def with_module(jobs: Jobs, name: str, use: Callable[[Any], object]) -> None:
    """`name` is below seedstation.gui. A second click before the module has loaded counts once."""
    jobs.latest(name, lambda _: import_module(f"seedstation.gui.{name}"), use)


def open_dialog(jobs: Jobs, module: str, make: Callable[[Any], QDialog]) -> None:
    """`make` is given the module. A large dialog is built in one turn, and laid out and painted in another."""

    def build(loaded: Any) -> Iterator[None]:
        dialog = make(loaded)
        yield
        dialog.open()

    with_module(jobs, module, lambda loaded: jobs.in_turns(object(), build(loaded)))


def warm_up(jobs: Jobs) -> None:
    def load(progress: Progress) -> None:
        for name in _NEEDED_SOON:
            progress.report(0)
            import_module(name)

    jobs.alongside(load)
