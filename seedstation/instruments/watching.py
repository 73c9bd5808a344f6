"""The watched folder: from files as the instrument saves them to samples that are ready to classify."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from seedstation.arrays import Floats
from seedstation.errors import SeedStationError
from seedstation.findings import Finding, Severity
from seedstation.instruments.assembly import Assembly, Held
from seedstation.instruments.duplicates import Originals
from seedstation.instruments.export_folder import ExportFolder
from seedstation.instruments.grouping import group_entries
from seedstation.instruments.inputs import UNREACHABLE, Entry, Inputs, read_files
from seedstation.instruments.intake import screen, settled, unit_problems
from seedstation.samples import Kind, Sample, Scan
from seedstation.spectra.resampling import absorbance_on
from seedstation.spectra.spectrum import Unit

# A file that stands still but is not whole may belong to a slow writer. After this many seconds it is just bad.
PATIENCE = 10.0


@dataclass(frozen=True)
class WatchSettings:
    folder: Path
    scans_per_sample: int
    unit: Unit | None = None
    since: float | None = None  # a time stamp; older files are passed over


@dataclass(frozen=True)
class Poll:
    samples: tuple[Sample, ...] = ()  # new, or one of the lot's under its name, with scans added after its own
    waiting: tuple[Sample, ...] = ()  # still short of scans
    arrived: tuple[Scan, ...] = ()
    problems: tuple[Finding, ...] = ()  # each is told once
    without_unit: Inputs | None = None  # files that are left in the folder until their unit is confirmed


class FolderWatcher:
    def __init__(
        self,
        settings: WatchSettings,
        *,
        kind: Kind = Kind.SPECTRA,
        axis: Floats | None = None,
        known: Iterable[Sample] = (),
        taken: Iterable[tuple[str, str]] = (),
        lookup: Callable[[str], Held | None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`known` is what the lot holds now (unnamed, what it once held), and `lookup` finds a sample later on.

        Files `taken` by any lot, as path and SHA-256, are passed over. A scan short of `axis` may be half written.
        """
        self._settings = settings
        self._kind = kind
        self._axis = axis
        self._clock = clock
        self._folder = ExportFolder(settings.folder, settings.since, clock)
        self._originals = Originals()
        files = {}
        for sample in known:  # one at a time, since a long lot does not fit in memory
            self._originals.admit(sample)
            files[sample.name] = [scan.source.name for scan in sample.scans]
        files.pop("", None)
        self._assembly = Assembly(settings.scans_per_sample, files, lookup)
        self._taken = {(PureWindowsPath(path).name, sha256) for path, sha256 in taken}
        self._doubted: dict[Path, float] = {}
        self._in_reach = True

    def poll(self, *, finish: bool = False) -> Poll:
        """With `finish`, samples that are short of scans are given as they are."""
        problems: list[Finding] = []
        entries = self._read(self._finished_files(problems), problems)
        unconfirmed = Inputs(tuple(each for each in entries if Inputs((each,)).without_unit))
        problems += unit_problems(unconfirmed)
        left = set(unconfirmed.entries)
        entries = screen([entry for entry in entries if entry not in left], self._originals)
        arrived = self._assemble(entries, problems)
        samples = self._assembly.take(unfinished=self._folder.unfinished, everything=finish)
        waiting = tuple(self._assembly.waiting)
        return Poll(tuple(samples), waiting, tuple(arrived), tuple(problems), unconfirmed if left else None)

    def _finished_files(self, problems: list[Finding]) -> list[Path]:
        subject = str(self._settings.folder)
        try:
            files = self._folder.finished()
        except OSError as error:
            if self._in_reach:
                cause = f"The folder is out of reach: {error.strerror}."
                remedy = "Check the connection. Its files will be taken in when it is back."
                problems.append(Finding("folder", Severity.WARNING, cause, remedy, subject))
            self._in_reach = False
            return []
        if not self._in_reach:
            problems.append(Finding("folder", Severity.NOTE, "The folder is back.", subject=subject))
        self._in_reach = True
        return files

    def _read(self, files: list[Path], problems: list[Finding]) -> list[Entry]:
        entries: list[Entry] = []
        for path in files:
            read = read_files([path], kind=self._kind).with_unit(self._settings.unit)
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
        samples, found = group_entries(whole, self._settings.scans_per_sample, self._settings.scans_per_sample)
        problems += found
        for sample in map(settled, samples):
            self._assembly.add_whole(sample)

        scans = [scan for entry in entries if entry.place != entry.path for scan in entry.sample.scans]
        twins = self._assembly.add_scans(scans)
        problems += [replace(each, severity=Severity.NOTE) for scan in twins for each in scan.findings if each.failed]
        return [scan for scan in scans if scan not in twins]


def _sha256(sample: Sample) -> str:
    return (sample.photo or sample.scans[0]).source.sha256
