"""Running a long job in a process of its own, which can be stopped at once and whose crash costs only that job."""

import io
import logging
import multiprocessing
import multiprocessing.util
import os
import pickle
import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from threading import Event, Lock, Thread, Timer
from typing import Any, TypeVar

from seedstation.common.errors import Cancelled, SeedStationError, blocked_library
from seedstation.common.language import shown, speak
from seedstation.common.progress import SILENT, Progress, Update

Value = TypeVar("Value")

PIECE_BYTES = 2**20
POLL_SECONDS = 0.02
EXIT_SECONDS = 0.2  # for a child to release what it holds; unloading torch takes longer, and is not waited for
KILLING_SECONDS = 5  # a process that is stuck in a driver may not even die


def in_child_process(work: Callable[[Progress], Value], progress: Progress) -> Value:
    """Like `work(progress)`, with its reports, log records and errors. The work and its value must pickle.

    Cancelling kills the child wherever it is, so the work must write its files atomically.
    """
    child, ours = _started(_serve, shown(), daemon=False)
    with ours:
        try:
            outcome = _follow(_Line(ours, progress), work, progress)
            child.join(EXIT_SECONDS)
        finally:
            child.kill()
            child.join()
    if outcome is None:
        raise SeedStationError("process.crashed", code=child.exitcode)
    if outcome.error:
        outcome.error.add_note(f"In the child process:\n{outcome.trace}")
        raise outcome.error
    return outcome.value


class ChildLost(Exception):
    """A resident child has crashed, or was ended for not answering."""


class Resident:
    """A child process that stays, and answers one request after another on its main thread. For one thread at a time.

    `make` is called in the child, and gives the function that answers. It, the requests and the answers must pickle.
    """

    def __init__(self, make: Callable[[], Callable[..., object]]) -> None:
        self._child, self._connection = _started(_reside, make, daemon=True)

    def ask(self, seconds: float, *request: object) -> Any:
        overdue = Event()

        def give_up() -> None:
            overdue.set()
            self._child.kill()  # which also ends a write that it is not reading

        line, watch = _Line(self._connection, Progress(cancel=overdue)), Timer(seconds, give_up)
        watch.daemon = True
        watch.start()
        try:
            line.send(request)
            outcome = line.receive()
        except (_Broken, Cancelled) as error:
            self._child.join(EXIT_SECONDS)
            cause = f"no answer in {seconds:g} s" if overdue.is_set() else f"a crash with code {self._child.exitcode}"
            raise ChildLost(cause) from error
        finally:
            watch.cancel()
        if outcome.error:
            raise outcome.error
        return outcome.value

    def end(self) -> None:
        self._child.kill()
        self._child.join(KILLING_SECONDS)
        self._connection.close()


def program_is_ending() -> bool:
    """From then on, resident children are ended."""
    return bool(multiprocessing.util.is_exiting())


def _started(target: Callable[..., None], argument: object, *, daemon: bool) -> tuple[BaseProcess, Connection]:
    context = multiprocessing.get_context("spawn")  # Windows has no other way, and a fork would copy held locks
    ours, theirs = context.Pipe()
    with theirs:
        child = context.Process(target=target, args=(theirs, argument), name="SeedStation child", daemon=daemon)
        child.start()
    return child, ours


@dataclass(frozen=True)
class _Outcome:
    value: Any = None
    error: Exception | None = None
    trace: str = ""


class _Broken(Exception):
    """The other process has gone."""


class _ReadInPieces(io.BytesIO):
    """Unpickling would copy a large method in one go, and keep the interpreter from the window meanwhile."""

    def readinto(self, buffer: Any) -> int:
        whole, read = memoryview(buffer), super().readinto
        return sum(read(whole[at : at + PIECE_BYTES]) for at in range(0, len(whole), PIECE_BYTES))


class _Line:
    """Carries objects in pieces, so that a large one neither keeps other threads waiting nor delays cancelling."""

    def __init__(self, connection: Connection, progress: Progress) -> None:
        self._connection, self._progress = connection, progress
        self._sending = Lock()

    def send(self, message: object) -> None:
        with self._sending:
            pickle.dump(message, self, protocol=5)  # which writes arrays without keeping copies of them
            self.write(b"")

    put_nowait = send  # as a QueueHandler calls it

    def write(self, piece: bytes) -> None:
        self._progress.check_cancelled()
        try:
            self._connection.send_bytes(bytes(piece))
        except OSError as error:
            raise _Broken from error

    def receive(self) -> Any:
        return pickle.load(_ReadInPieces(b"".join(iter(self._read, b""))))

    def _read(self) -> bytes:
        try:
            while not self._connection.poll(POLL_SECONDS):
                self._progress.check_cancelled()
            return self._connection.recv_bytes()
        except (EOFError, OSError) as error:
            raise _Broken from error


def _follow(line: _Line, work: Callable[[Progress], object], progress: Progress) -> _Outcome | None:
    """None if the child ended without a word."""
    try:
        line.send(work)
        while True:
            match message := line.receive():
                case Update():
                    progress.report(message.fraction, message.message, message.point, message.findings)
                case logging.LogRecord():
                    if (logger := logging.getLogger(message.name)).isEnabledFor(message.levelno):
                        logger.handle(message)
                case _:
                    return message
    except _Broken:
        return None


def _serve(connection: Connection, language: str) -> None:
    speak(language)
    _follow_parent()
    line = _Line(connection, SILENT)
    log = logging.getLogger("seedstation")
    log.setLevel(logging.INFO)
    log.addHandler(QueueHandler(line))  # type: ignore[arg-type]
    try:
        outcome = _Outcome(line.receive()(Progress(line.send)))
    except Exception as error:
        outcome = _Outcome(error=_portable(error), trace=traceback.format_exc())
    line.send(outcome)


def _reside(connection: Connection, make: Callable[[], Callable[..., object]]) -> None:
    _follow_parent()
    line, answer = _Line(connection, SILENT), make()
    with suppress(_Broken):
        while True:
            request = line.receive()
            try:
                outcome = _Outcome(answer(*request))
            except Exception as error:
                outcome = _Outcome(error=_portable(error))
            line.send(outcome)


def _follow_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches both processes, and is the parent's to act on
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _portable(error: Exception) -> Exception:
    """Another library's error travels as text, since unpickling it would import that library."""
    error = blocked_library(error) or error
    if isinstance(error, SeedStationError | Cancelled):
        return error
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":  # the latter is torch's
        return MemoryError(str(error))
    if isinstance(error, OSError):
        return OSError(error.errno, error.strerror, error.filename) if error.errno else OSError(str(error))
    return RuntimeError(f"{type(error).__name__}: {error}")
