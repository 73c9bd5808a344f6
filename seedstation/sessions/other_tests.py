"""What the station has measured under each lot ID, so that starting a lot afresh does not lose its first results.

Each ID has a file that is only added to, a line at a time. It outlasts the sessions that it speaks of.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

import msgspec

from seedstation.common.files import patiently, station_home
from seedstation.common.wording import Message
from seedstation.methods.results import Verdict
from seedstation.sessions.records import Lot, SampleRecord
from seedstation.sessions.register import ID_REUSED_AFTER

FOLDER = "tested"
KEY_LENGTH = 16


class _Answer(msgspec.Struct, frozen=True, array_like=True):
    measurement: str  # its first scan's or its photo's hash, which the seeds of a tray share
    number: int  # among those that share it
    day: date
    verdict: Verdict
    class_name: str | None


class _Note(msgspec.Struct, frozen=True):
    first_results: str  # the lot, whose last note has its present details
    customer: str
    received_year: int | None
    answers: tuple[_Answer, ...]


def note_results(lot: Lot, records: Iterable[SampleRecord] = ()) -> None:
    """With the lot's present details. The lot itself is saved whether or not this works."""
    if lot.simulated or not lot.records:
        return
    seen: Counter[str] = Counter()
    answers = []
    for record in records:
        if (result := record.summary).verdict is not Verdict.REJECTED:
            seen[key := _keys(record)[0]] += 1
            answers.append(_Answer(key, seen[key], record.when.date(), result.verdict, result.class_name))
    with suppress(OSError, UnicodeError):
        _append(_path(lot), [_note(lot, tuple(answers))])


def merge_notes(source: Path, target: Path) -> None:
    """Add what a backup's file knows, and keep all that the station's does."""
    held = set(_notes(target))
    _append(target, [note for note in _notes(source) if note not in held])


def uncounted_results(lot: Lot) -> tuple[Message, ...]:
    """A remark on valid results under this lot's ID that the lot does not hold, if there are any."""
    if lot.simulated or not lot.records:
        return ()
    notes, own = list(_notes(_path(lot))), _note(lot, ())
    latest, season = {note.first_results: note for note in notes}, date.today() - ID_REUSED_AFTER
    answers = {
        (answer.measurement, answer.number): answer
        for note in notes
        if note.first_results == lot.first_results or _may_be_one_lot(latest[note.first_results], own)
        for answer in note.answers
        if answer.day > season
    }
    if not answers:
        return ()
    held = {key for record in lot.records.values() for version in record.versions for key in _keys(version)}
    if not (others := [each for each in answers.values() if each.measurement not in held]):
        return ()
    tally = Counter(each.class_name or Message("result.verdict", verdict=each.verdict) for each in others)
    told = [Message("disclosure.answers", count=count, answer=name) for name, count in tally.items()]
    return (Message("disclosure.other_test", count=len(others), day=min(each.day for each in others), answers=told),)


def _may_be_one_lot(one: _Note, other: _Note) -> bool:
    """As in the register, only another customer or year of receipt shows that an ID was used again."""
    pairs = ((one.customer, other.customer), (one.received_year, other.received_year))
    return all(first == second for first, second in pairs if first and second)


def _note(lot: Lot, answers: tuple[_Answer, ...]) -> _Note:
    received = lot.details.received_on
    return _Note(lot.first_results, _folded(lot.details.customer), received.year if received else None, answers)


def _append(path: Path, notes: Iterable[_Note]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.writelines(b"\n" + msgspec.json.encode(note) for note in notes)  # a line cut short spoils no other


def _notes(path: Path) -> Iterator[_Note]:
    with suppress(FileNotFoundError, NotADirectoryError):
        for line in patiently(path.read_bytes).splitlines():
            with suppress(ValueError):
                yield msgspec.json.decode(line, type=_Note)


def _keys(record: SampleRecord) -> list[str]:
    sample = record.stored_sample
    hashes = [scan.values.sha256 for scan in sample.scans] or [file.sha256 for file in sample.files]
    return [each[:KEY_LENGTH] for each in hashes]


def _path(lot: Lot) -> Path:
    name = hashlib.sha256(_folded(lot.id).encode()).hexdigest()
    return station_home() / FOLDER / f"{name[:KEY_LENGTH]}.jsonl"


def _folded(text: str) -> str:
    return "".join(text.casefold().split())
