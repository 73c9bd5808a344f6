"""The one way into a lot."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from seedstation.common.errors import Finding, SeedStationError
from seedstation.common.progress import SILENT, Progress
from seedstation.instruments.assembly import Held
from seedstation.instruments.duplicates import Originals, is_duplicate
from seedstation.instruments.intake import add_scans, renamed, settled
from seedstation.instruments.reading import open_source, read_spectra
from seedstation.instruments.samples import Sample, Scan
from seedstation.instruments.watched_folder import FolderWatcher, Poll, WatchSettings
from seedstation.methods.method import Method
from seedstation.methods.results import Result, Verdict
from seedstation.sessions.records import Lot, SampleRecord
from seedstation.sessions.session import Session
from seedstation.spectra.spectrum import Unit

STEP_SECONDS = 0.1  # between steps


def known_samples(lot: Lot | None, *, again: bool = False) -> list[Sample]:
    """All that the lot has ever held, so that none of it is taken in twice.

    A rejected sample leaves its name free, for when the seed is measured again. With `again`, every sample does.
    A renamed sample's former names stay taken, since its files still bear them.
    """
    records = lot.records if lot else {}
    known = [Sample(name) for record in records.values() for name in record.former_names if name not in records]
    for record in records.values():
        free = again or record.summary.verdict is Verdict.REJECTED
        known.append(replace(record.sample, name="") if free else record.sample)
        known += [replace(old.sample, name="") for old in record.earlier]
    return known


def read_check_scan(path: Path, unit: Unit | None = None) -> Scan:
    """The one scan in a blank's or a polystyrene film's file. `unit` is for a file that does not state its own."""
    source = open_source(path)
    spectrum, *others = read_spectra(source)
    if others:
        raise SeedStationError("intake.several_spectra", file=source.name, count=len(others) + 1)
    if unit and not spectrum.unit.known:
        spectrum = replace(spectrum, unit=unit)
    return Scan(spectrum.name, source, 0, spectrum)


def add_reviewed(
    session: Session, seen: Lot, method: Method, samples: Sequence[Sample], progress: Progress = SILENT
) -> None:
    """`seen` is the lot as it was when the samples were formed. A watched folder may have added to it since."""
    lot = session.state.lot(seen.id)
    if lot.records is not seen.records:
        originals = Originals(known_samples(lot))
        samples = [each if is_duplicate(each) else settled(originals.admit(each)) for each in samples]
    results = method.classify(samples, progress.part(0, 0.8))
    session.add_results(lot.id, method, samples, results, progress=progress.part(0.8, 1))


def measure_again(session: Session, lot_id: str, method: Method, name: str, new: Sequence[Sample]) -> None:
    """New scans join the sample's earlier ones; a new photo takes the place of the old, which stays on record."""
    lot = session.state.lot(lot_id)
    sample, known = lot.record(name).sample, known_samples(lot)
    if sample.photo is None:
        again = add_scans(sample, [scan for each in new for scan in each.scans], known)
        fresh: Sequence = again.scans[len(sample.scans) :]
    elif len(new) == 1:
        again = renamed(Originals(known).admit(new[0]), name)
        fresh = [again]
    else:
        raise SeedStationError("intake.one_photo", sample=name)
    if all(map(is_duplicate, fresh)):
        raise SeedStationError("intake.nothing_new", sample=name)
    session.add_results(lot.id, method, [again], method.classify([again]), again=True)


@dataclass(frozen=True)
class Step:
    results: tuple[Result, ...] = ()  # saved in this step; one may replace the earlier result of its name
    problems: tuple[Finding, ...] = ()  # of files and of the folder
    early_findings: tuple[Finding, ...] = ()  # of new scans whose sample is not yet whole
    waiting: tuple[Sample, ...] = ()  # short of scans
    suggested_unit: Unit | None = None  # files wait for their unit: confirm it and start a new watch

    @property
    def failed(self) -> bool:
        """Whether a file could not be used."""
        return any(problem.failed for problem in self.problems)


class LotWatch:
    """Holds nothing that is not in the session or in the folder, so it may be dropped at any time."""

    def __init__(
        self,
        session: Session,
        lot_id: str,
        method: Method,
        settings: WatchSettings,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        session.check_method(lot_id, method)
        self._session = session
        self._lot_id = lot_id
        self._method = method
        self._settings = settings
        self._clock = clock
        self._watcher: FolderWatcher | None = None
        self._seen: Mapping[str, SampleRecord] = {}

    def step(self, *, finish: bool = False) -> Step:
        """Take in, check, classify and save what has arrived. With `finish`, also samples that are short of scans.

        After an error, such as a full disk, the next step starts again from what was saved.
        """
        watcher = self._watcher if self._watcher and not self._changed_by_others() else self._start()
        self._watcher = None
        poll = watcher.poll(finish=finish)
        samples = [sample for sample in poll.samples if not self._refused_before(sample)]
        results = self._method.classify(samples) if samples else []
        if samples:
            self._session.add_results(self._lot_id, self._method, samples, results, again=True)
        self._watcher, self._seen = watcher, self._records
        unit = poll.without_unit.suggested_unit() if poll.without_unit else None
        return Step(tuple(results), poll.problems, tuple(self._early_findings(poll)), poll.waiting, unit)

    @property
    def _records(self) -> Mapping[str, SampleRecord]:
        lot = self._session.state.find_lot(self._lot_id)
        return lot.records if lot else {}

    def _start(self) -> FolderWatcher:
        lots = self._session.state.lots.values()
        stored = [each.stored_sample for lot in lots for record in lot.records.values() for each in _versions(record)]
        files = [scan.file for sample in stored for scan in sample.scans]
        files += [sample.photo.file for sample in stored if sample.photo]
        return FolderWatcher(
            self._settings,
            kind=self._method.card.kind,
            axis=self._method.axis,
            known=self._known(),
            taken=((file.path, file.sha256) for file in files),
            lookup=self._held,
            clock=self._clock,
        )

    def _known(self) -> Iterator[Sample]:
        for record in self._records.values():
            yield from (replace(old.sample, name="") for old in record.earlier)
            yield record.sample

    def _held(self, name: str) -> Held | None:
        record = self._records.get(name)
        return Held(record.sample, len(record.summary.accepted_scans)) if record else None

    def _changed_by_others(self) -> bool:
        """Samples imported by hand meanwhile must not be taken in twice, nor lose their names to new ones."""
        records, seen = self._records, self._seen
        return records is not seen and any(
            name not in seen or seen[name].stored_sample is not record.stored_sample for name, record in records.items()
        )

    def _refused_before(self, sample: Sample) -> bool:
        lot = self._session.state.find_lot(self._lot_id)
        return lot is not None and is_duplicate(sample) and any(each.name == sample.name for each in lot.refusals)

    def _early_findings(self, poll: Poll) -> list[Finding]:
        """A bad scan is told at once, while its pellet is still in the holder."""
        arrived = set(poll.arrived)
        alone = [Sample(sample.name, (scan,)) for sample in poll.waiting for scan in sample.scans if scan in arrived]
        return [finding for result in self._method.classify(alone) for finding in result.findings] if alone else []


def _versions(record: SampleRecord) -> tuple[SampleRecord, ...]:
    return (*record.earlier, record)
