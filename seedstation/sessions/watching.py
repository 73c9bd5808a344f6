"""A watched folder that fills a lot. The window and `seedstation watch` both call `LotWatch.step`."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from seedstation.findings import Finding
from seedstation.instruments.assembly import Held
from seedstation.instruments.duplicates import is_duplicate
from seedstation.instruments.watching import FolderWatcher, Poll, WatchSettings
from seedstation.methods.method import Method
from seedstation.methods.results import Result
from seedstation.samples import Sample
from seedstation.sessions.records import SampleRecord
from seedstation.sessions.session import Session
from seedstation.spectra.spectrum import Unit

STEP_SECONDS = 0.1  # between steps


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
