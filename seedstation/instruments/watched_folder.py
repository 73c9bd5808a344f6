"""The watched folder: from files as the instrument saves them to samples that are ready to classify."""

import os
import stat
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from statistics import median_low

from seedstation.common.arrays import Floats
from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.wording import NOTHING, Message
from seedstation.instruments.assembly import Assembly, Held
from seedstation.instruments.bench_scans import CheckKind, UsualSeed, set_aside
from seedstation.instruments.duplicates import Originals, belongs_elsewhere, is_duplicate
from seedstation.instruments.formats.table_model import NO_OPTIONS, ReadOptions
from seedstation.instruments.grouping import group_entries
from seedstation.instruments.inputs import UNREACHABLE, Entry, Inputs, is_stray, natural_order, read_files
from seedstation.instruments.intake import screen, settled, unit_problems
from seedstation.instruments.samples import Kind, Sample, Scan, Unread
from seedstation.spectra.spectrum import Unit, absorbance_on

SETTLING = 0.3  # seconds without a change
MOST_AT_ONCE = 60  # files, so that a backlog is saved and shown in steps, and needs little memory
# Saving over a file does not touch its folder, so each look covers the latest files and a turn of the older ones.
LATEST, TURN = 30, 100
LISTING_SHARE = 0.01  # of the time, for listing a folder that claims not to have changed: shares and FAT may be wrong

Stamp = int  # size, and time of the last change, as one number, which takes a third of the memory

# A file that stands still but is not whole may belong to a slow writer. After this many seconds it is just bad.
PATIENCE = 10.0
LONGEST_BREAK = 12 * 3600  # seconds. What was saved longer ago is not taken unasked, even by a watch that carries on.
CONTEXT = 36  # scans, for noticing that a seed has more of them than was assumed


class ExportFolder:
    def __init__(
        self, path: Path, passed_over: Mapping[str, Stamp], clock: Callable[[], float] = time.monotonic
    ) -> None:
        """Files that are `passed_over` come only once they change."""
        self.path = path
        self._clock = clock
        self._listed: dict[str, None] = {}  # as a set, in half the memory
        self._handed_out = dict(passed_over)
        self._changing: dict[str, tuple[Stamp, float]] = {}
        self._latest: deque[str] = deque(maxlen=LATEST)
        self._turns = deque(passed_over)
        self._folder_stamp = 0
        self._next_listing = 0.0

    @property
    def unfinished(self) -> list[str]:
        return list(self._changing)

    def finished(self) -> list[Path]:
        """Each version of a file comes once. Raises OSError while the folder is out of reach."""
        turn = [self._turns[at] for at in range(min(TURN, len(self._turns)))]
        names = {*self._new_names(), *self._changing, *self._latest, *turn}
        self._turns.rotate(-len(turn))
        settled = [name for name in names if self._has_settled(name)]
        settled = sorted(settled, key=natural_order)[:MOST_AT_ONCE]
        for name in settled:
            self._hand_out(name, self._changing.pop(name)[0])
        self._latest.extend(settled)
        return [self.path / name for name in settled]

    def offer_again(self, path: Path) -> None:
        """For a file that could not be taken yet."""
        self._changing[path.name] = (self._handed_out[path.name], self._clock())
        self._handed_out[path.name] = -1

    def _new_names(self) -> list[str]:
        stamp = self.path.stat().st_mtime_ns
        if stamp == self._folder_stamp and self._clock() < self._next_listing:
            return []
        started = time.perf_counter()
        listed = os.listdir(self.path)
        new, self._folder_stamp = [name for name in listed if name not in self._listed], stamp
        self._listed |= dict.fromkeys(new)
        if len(self._listed) > len(listed):  # in place, so that each name stays the one string that all else holds
            for name in self._listed.keys() - listed:
                del self._listed[name]
        self._next_listing = self._clock() + (time.perf_counter() - started) / LISTING_SHARE
        return [name for name in new if not is_stray(name)]

    def _has_settled(self, name: str) -> bool:
        try:
            status = os.stat(os.path.join(self.path, name))
        except OSError:  # renamed, deleted or out of reach: the next listing will tell
            self._listed.pop(name, None)
            self._changing.pop(name, None)
            return False
        stamp = _stamp(status)
        if not stat.S_ISREG(status.st_mode) or self._handed_out.get(name) == stamp:
            self._changing.pop(name, None)
            return False
        if name not in self._changing or self._changing[name][0] != stamp:
            self._changing[name] = stamp, self._clock()
        return self._clock() - self._changing[name][1] >= SETTLING

    def _hand_out(self, name: str, stamp: Stamp) -> None:
        if name not in self._handed_out:
            self._turns.append(name)
        self._handed_out[name] = stamp


@dataclass(frozen=True)
class WatchSettings:
    folder: Path
    scans_per_sample: int
    unit: Unit | None = None
    began: float | None = None  # a time stamp: what lay in the folder by then is passed over
    since: float | None = None  # a time stamp, for taking in what lay there too, unless it was last changed earlier
    said: bool = True  # someone gave the number of scans, or else it is only the usual one
    options: ReadOptions = NO_OPTIONS


def lying_there(settings: WatchSettings) -> dict[str, Stamp]:
    """The files to pass over. Whatever reaches the folder from now on is taken, however old it says it is."""
    now, found = time.time(), {}
    with os.scandir(settings.folder) as listing:
        for file in listing:
            try:
                status = file.stat()
            except OSError:  # gone again
                continue
            if settings.since is not None:
                old = status.st_mtime < settings.since
            else:
                # A copy keeps its time of change, but not its st_ctime. A share's clock may be ahead.
                arrived = max(status.st_mtime, status.st_ctime)
                old = settings.began is not None and not max(settings.began, now - LONGEST_BREAK) <= arrived <= now + 2
            if old and stat.S_ISREG(status.st_mode) and not is_stray(file.name):
                found[file.name] = _stamp(status)
    return found


@dataclass(frozen=True)
class Poll:
    samples: tuple[Sample, ...] = ()  # new, or the new scans of one of the lot's, under its name
    waiting: tuple[Sample, ...] = ()  # still short of scans
    arrived: tuple[Scan, ...] = ()
    problems: tuple[Finding, ...] = ()  # each is told once
    without_unit: Inputs | None = None  # files that are left in the folder until their unit is confirmed
    unread: tuple[Unread, ...] = ()
    checks: tuple[tuple[CheckKind, Scan], ...] = ()
    unclear: Message = NOTHING  # why nothing more can be counted until someone says how many scans a seed has


class FolderWatcher:
    def __init__(
        self,
        settings: WatchSettings,
        *,
        kind: Kind = Kind.SPECTRA,
        axis: Floats | None = None,
        usual_seed: UsualSeed | None = None,
        originals: Originals,
        passed_over: Mapping[str, Stamp],
        files: Mapping[str, Sequence[str]],
        taken: Iterable[tuple[str, str]] = (),
        lookup: Callable[[str], Held | None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`files` has the names of the files of each sample that the lot holds, and `lookup` finds such a sample.

        Files `taken` by the lot, as path and SHA-256, are passed over. A scan short of `axis` may be half written.
        """
        self._settings = settings
        self._kind = kind
        self._axis = axis
        self._clock = clock
        self._folder = ExportFolder(settings.folder, passed_over, clock)
        self._usual_seed = usual_seed
        self._context: dict[Path, Entry] = {}
        self._originals = originals
        self._assembly = Assembly(settings.scans_per_sample, files, lookup)
        self._taken = {(PureWindowsPath(path).name, sha256) for path, sha256 in taken}
        self._doubted: dict[Path, float] = {}
        self._in_reach = True

    def poll(self, *, finish: bool = False, again: str = "") -> Poll:
        """With `finish`, samples that are short of scans are given as they are. The next scans are `again`'s."""
        if again:
            self._assembly.measure_again(again)
        problems: list[Finding] = []
        unread: list[Unread] = []
        entries = self._read(self._finished_files(problems), problems, unread)
        unconfirmed = Inputs(tuple(each for each in entries if Inputs((each,)).without_unit))
        left = set(unconfirmed.entries)
        confirmed = Inputs(tuple(entry for entry in entries if entry not in left), (), tuple(unread))
        seeds, aside = set_aside(confirmed, self._usual_seed)
        problems += [*unit_problems(unconfirmed), *seeds.problems]
        for entry in aside.entries:
            self._assembly.skip(entry.sample.name)
        entries = self._of_this_lot(screen(seeds.entries, self._originals), problems)
        unclear = NOTHING if again else self._doubt(entries)
        arrived = self._assemble(entries, problems)
        samples = self._assembly.take(unfinished=self._folder.unfinished, everything=finish)
        if (loose := self._assembly.loose) >= 2 * self._settings.scans_per_sample:
            unclear = Message("grouping.no_sets", place=self._settings.folder.name, count=loose)
        if unclear:
            return Poll(problems=tuple(problems), unclear=unclear)
        return Poll(
            *(tuple(samples), tuple(self._assembly.waiting), tuple(arrived), tuple(problems)),
            without_unit=unconfirmed if left else None,
            unread=seeds.unread,
            checks=aside.checks,
        )

    def _of_this_lot(self, entries: list[Entry], problems: list[Finding]) -> list[Entry]:
        """A folder that all lots are saved in holds the others' scans as a matter of course, so they are only named."""
        own, others = [], defaultdict(list)
        for entry in entries:
            findings = [*entry.sample.findings, *(each for scan in entry.sample.scans for each in scan.findings)]
            if reason := next(filter(belongs_elsewhere, findings), None):
                others[reason.message].append(entry.path.name)
            else:
                own.append(entry)
        for problem, files in others.items():
            message = Message("watch.of_another_lot", files=list(dict.fromkeys(files)), problem=problem)
            problems.append(Finding("folder", Severity.WARNING, message))
        return own

    def _doubt(self, entries: list[Entry]) -> Message:
        """Where nobody gave the number of scans: whether import would take the latest files for fewer seeds."""
        size = self._settings.scans_per_sample
        new = {
            each.path: each
            for each in entries
            if each.place != each.path and not any(map(is_duplicate, each.sample.scans))
        }
        if self._settings.said or self._kind is Kind.PHOTOS or not new:
            return NOTHING
        latest = [*(entry for path, entry in self._context.items() if path not in new), *new.values()]
        self._context = {entry.path: entry for entry in latest[-CONTEXT:]}
        grouping = group_entries(latest, None, size)
        if median_low(len(sample.scans) for sample in grouping.samples) >= 2 * size or (size == 1 and grouping.unclear):
            return Message("watch.more_scans", files=[entry.path.name for entry in latest], size=size)
        return NOTHING

    def _finished_files(self, problems: list[Finding]) -> list[Path]:
        subject = str(self._settings.folder)
        try:
            files = self._folder.finished()
        except OSError as error:
            if self._in_reach:
                problems.append(
                    Finding(
                        "folder", Severity.WARNING, Message("watch.folder_lost", system_error=error.strerror), subject
                    )
                )
            self._in_reach = False
            return []
        if not self._in_reach:
            problems.append(Finding("folder", Severity.NOTE, Message("watch.folder_back"), subject=subject))
        self._in_reach = True
        return files

    def _read(self, files: list[Path], problems: list[Finding], unread: list[Unread]) -> list[Entry]:
        entries: list[Entry] = []
        for path in files:
            read = read_files([path], kind=self._kind, options=self._settings.options).with_unit(self._settings.unit)
            if read.entries and (path.name, _sha256(read.entries[0].sample)) in self._taken:
                continue
            whole = bool(read.entries) and all(map(self._covers_axis, read.entries[-1].sample.scans))
            if not whole and self._clock() - self._doubted.setdefault(path, self._clock()) < PATIENCE:
                self._folder.offer_again(path)
                continue
            self._doubted.pop(path, None)
            if any(problem.check == UNREACHABLE for problem in read.problems):  # held open, or the share has dropped
                self._folder.offer_again(path)
                self._doubted[path] = float("inf")  # told once, and tried for as long as it takes
            entries += read.entries
            problems += read.problems
            unread += read.unread
        return entries

    def _covers_axis(self, scan: Scan) -> bool:
        if self._axis is not None:
            try:
                absorbance_on(self._axis, replace(scan.spectrum, unit=Unit.ABSORBANCE))
            except SeedStationError:
                return False
        return True

    def _assemble(self, entries: list[Entry], problems: list[Finding]) -> list[Scan]:
        """The scans that came a file each. Photos, and files of many spectra, make whole samples."""
        whole = [entry for entry in entries if entry.sample.photo or entry.place == entry.path]
        grouping = group_entries(whole, self._settings.scans_per_sample, self._settings.scans_per_sample)
        problems += grouping.problems
        for sample in map(settled, grouping.samples):
            self._assembly.add_whole(sample)

        scans = [scan for entry in entries if entry.place != entry.path for scan in entry.sample.scans]
        twins = self._assembly.add_scans(scans)
        problems += [replace(each, severity=Severity.NOTE) for scan in twins for each in scan.findings if each.failed]
        return [scan for scan in scans if scan not in twins]


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_mtime_ns << 64 | status.st_size


def _sha256(sample: Sample) -> str:
    return (sample.photo or sample.scans[0]).source.sha256
