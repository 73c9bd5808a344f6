"""A watched folder that fills one lot."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import PureWindowsPath

from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.wording import NOTHING, Message
from seedstation.instruments.assembly import Held
from seedstation.instruments.duplicates import is_duplicate
from seedstation.instruments.inputs import natural_order
from seedstation.instruments.intake import Intake
from seedstation.instruments.samples import Sample
from seedstation.instruments.tray_intake import TRAY
from seedstation.instruments.watched_folder import FolderWatcher, Poll, Stamp, WatchSettings, lying_there
from seedstation.methods.method import Method
from seedstation.methods.results import Result
from seedstation.sessions.lot_import import (
    Prepared,
    commit,
    originals_for,
    same_samples,
    usual_seed,
    with_trays_checked,
)
from seedstation.sessions.records import Lot
from seedstation.sessions.session import Session
from seedstation.sessions.stored import StoredFile
from seedstation.spectra.spectrum import Unit

STEP_SECONDS = 0.1  # between steps


@dataclass(frozen=True)
class Step:
    results: tuple[Result, ...] = ()  # saved in this step; one may replace the earlier result of its name
    problems: tuple[Finding, ...] = ()  # of files and of the folder
    early_findings: tuple[Finding, ...] = ()  # of new scans whose sample is not yet whole
    waiting: tuple[Sample, ...] = ()  # short of scans
    suggested_unit: Unit | None = None  # files wait for their unit: confirm it and start a new watch
    unclear: Message = NOTHING  # why the watch cannot go on until someone says how many scans a seed has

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
        self._seen = self._lot
        self._passed_over: dict[str, Stamp] | None = None
        self.again = ""  # the sample that the next scans are of, whatever their names

    def measure_again(self, name: str) -> None:
        self.again = self._lot.record(name).name

    def step(self, *, finish: bool = False) -> Step:
        """Take in, check, classify and save what has arrived. With `finish`, also samples that are short of scans.

        After an error, such as a full disk, the next step starts again from what was saved.
        """
        lot, asked_for = self._lot, self.again if self.again in self._lot.records else ""
        problems = self._look_round(lot)
        # Samples imported by hand meanwhile must not be taken in twice, nor lose their names to new ones.
        watcher = self._watcher if self._watcher and same_samples(self._seen, lot) else self._start(lot)
        self._watcher = None
        poll = watcher.poll(finish=finish, again=asked_for)
        if poll.unclear:
            return Step(problems=(*problems, *poll.problems), unclear=poll.unclear)
        refused = {refusal.name for refusal in lot.refusals} if poll.samples else set()
        samples = tuple(each for each in poll.samples if not (is_duplicate(each) and each.name in refused))
        again = {each.name.casefold(): each.name for each in samples if each.name in lot.records}
        intake = Intake(samples, unread=poll.unread, checks=poll.checks)
        prepared = _with_trays(Prepared(lot, self._method, intake, self._settings.scans_per_sample, again), problems)
        results = commit(self._session, prepared)
        self._watcher, self._seen = watcher, self._lot
        if self.again == asked_for and all(sample.name != asked_for for sample in poll.waiting):
            self.again = ""
        unit = poll.without_unit.suggested_unit() if poll.without_unit else None
        return Step(tuple(results), (*problems, *poll.problems), tuple(self._early_findings(poll)), poll.waiting, unit)

    def _look_round(self, lot: Lot) -> list[Finding]:
        """Once, as soon as the folder is in reach."""
        if self._passed_over is not None:
            return []
        try:
            self._passed_over = lying_there(self._settings)
        except OSError as error:
            raise SeedStationError("watch.folder_lost", system_error=error.strerror) from error
        held = {PureWindowsPath(file.path).name for file in _files_of(lot)} | {check.name for check in lot.checks}
        files = sorted(self._passed_over.keys() - held, key=natural_order)
        return [Finding("folder", Severity.WARNING, Message("watch.lay_there", count=len(files), files=files))] * bool(
            files
        )

    @property
    def _lot(self) -> Lot:
        return self._session.state.find_lot(self._lot_id) or Lot(self._lot_id)

    def _start(self, lot: Lot) -> FolderWatcher:
        return FolderWatcher(
            self._settings,
            kind=self._method.card.kind,
            axis=self._method.axis,
            usual_seed=usual_seed(self._method),
            passed_over=self._passed_over or {},
            originals=originals_for(self._session.state, lot, self._method, on_disk=True),
            files={name: record.stored_sample.file_names for name, record in lot.records.items()},
            taken=((file.path, file.sha256) for file in _files_of(lot)),
            lookup=self._held,
            clock=self._clock,
        )

    def _held(self, name: str) -> Held | None:
        record = self._lot.records.get(name)
        return Held(record.sample, len(record.summary.accepted_scans)) if record else None

    def _early_findings(self, poll: Poll) -> list[Finding]:
        """A bad scan is told at once, while its pellet is still in the holder."""
        arrived = set(poll.arrived)
        alone = [Sample(sample.name, (scan,)) for sample in poll.waiting for scan in sample.scans if scan in arrived]
        return [finding for result in self._method.classify(alone) for finding in result.findings] if alone else []


def _files_of(lot: Lot) -> Iterator[StoredFile]:
    return (file for record in lot.records.values() for each in record.versions for file in each.stored_sample.files)


def _with_trays(prepared: Prepared, problems: list[Finding]) -> Prepared:
    """Tells what each picture holds. One that cannot stand for the seed asked for must not stop the watch."""
    checked: list[Sample] = []
    for sample in prepared.intake.samples:
        try:
            checked += with_trays_checked(replace(prepared, intake=Intake((sample,)))).intake.samples
        except SeedStationError as error:
            problems.append(Finding(TRAY, Severity.FAILURE, error.message))
    problems += [finding for sample in checked for finding in sample.findings if finding.check == TRAY]
    return replace(prepared, intake=replace(prepared.intake, samples=tuple(checked)))
