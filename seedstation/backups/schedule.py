"""Where the daily backup goes, and how the last backup went. The first screen reads this, so it imports little."""

import secrets
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from pathlib import Path

import msgspec

from seedstation.common.authority import Duty, authorise, log_change
from seedstation.common.errors import SeedStationError
from seedstation.common.files import patiently, station_home, write_atomically
from seedstation.common.wording import Message

FILE_NAME = "backups.json"  # of this PC alone, so never itself backed up
OVERDUE = timedelta(days=4)  # a long weekend is not


@dataclass(frozen=True)
class Outcome:
    made: datetime
    path: str
    sessions: int
    copied: int  # bytes
    problems: tuple[Message, ...]  # what it lacks


@dataclass(frozen=True)
class Schedule:
    folder: str = ""  # of the daily backup
    last_daily: date | None = None
    last: Outcome | None = None
    failure: Message | None = None  # of the latest attempt

    @property
    def due(self) -> bool:
        return bool(self.folder) and self.last_daily != date.today()

    @property
    def in_order(self) -> bool:
        recent = self.last is not None and datetime.now().astimezone() - self.last.made < OVERDUE
        return recent and not (self.failure or (self.last and self.last.problems))

    @property
    def statement(self) -> list[Message]:
        if self.last is None:
            told = [Message("backup.never")]
        else:
            told = [Message("backup.last", when=f"{self.last.made:%Y-%m-%d %H:%M}", sessions=self.last.sessions)]
        if self.failure:
            return [*told, Message("backup.failed", problem=self.failure)]
        return [*told, *(self.last.problems if self.last else ())]


def load_schedule() -> Schedule:
    """A damaged file reads as no backup ever, which the first screen shows."""
    try:
        return msgspec.json.decode(patiently((station_home() / FILE_NAME).read_bytes), type=Schedule)
    except (FileNotFoundError, ValueError):
        return Schedule()


def save_schedule(schedule: Schedule) -> None:
    write_atomically(station_home() / FILE_NAME, msgspec.json.encode(schedule))


def set_daily_folder(parent: Path | None) -> None:
    """Each station gets a folder of its own in it, so several may share a drive. None stops the daily backup."""
    by, schedule = authorise(Duty.GUARD), load_schedule()
    if parent is None:
        save_schedule(replace(schedule, folder=""))
        log_change(by, Message("backup.daily_stopped"))
        return
    parent, held = parent.resolve(), Path(schedule.folder)
    if parent.is_relative_to(station_home().resolve()):
        raise SeedStationError("backup.inside_station", path=parent)
    if schedule.folder and parent in (held, held.parent):
        held.mkdir(parents=True, exist_ok=True)
        return
    folder = parent / f"SeedStation backup {date.today()} {secrets.token_hex(2)}"
    folder.mkdir(parents=True)
    save_schedule(replace(schedule, folder=str(folder), last_daily=None))
    log_change(by, Message("backup.daily_set", path=folder))
