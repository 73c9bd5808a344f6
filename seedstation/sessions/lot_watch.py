"""A watched folder that fills one lot."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from seedstation.common.errors import Finding
from seedstation.instruments.assembly import Held
from seedstation.instruments.duplicates import is_duplicate
from seedstation.instruments.intake import Intake
from seedstation.instruments.samples import Sample
from seedstation.instruments.tray_intake import TRAY
from seedstation.instruments.watched_folder import FolderWatcher, Poll, WatchSettings
from seedstation.methods.method import Method
from seedstation.methods.results import Result
from seedstation.sessions.lot_import import Prepared, commit, originals_for, same_samples, with_trays_checked
from seedstation.sessions.records import Lot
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
        self._seen = self._lot

    def step(self, *, finish: bool = False) -> Step:
        """Take in, check, classify and save what has arrived. With `finish`, also samples that are short of scans.

        After an error, such as a full disk, the next step starts again from what was saved.
        """
        lot = self._lot
        # Samples imported by hand meanwhile must not be taken in twice, nor lose their names to new ones.
        watcher = self._watcher if self._watcher and same_samples(self._seen, lot) else self._start(lot)
        self._watcher = None
        poll = watcher.poll(finish=finish)
        refused = {refusal.name for refusal in lot.refusals} if poll.samples else set()
        samples = tuple(each for each in poll.samples if not (is_duplicate(each) and each.name in refused))
        again = {each.name.casefold(): each.name for each in samples if each.name in lot.records}
        prepared = Prepared(
            lot, self._method, Intake(samples, unread=poll.unread), self._settings.scans_per_sample, again
        )
        if samples:
            prepared = with_trays_checked(prepared)
        found = [finding for sample in prepared.intake.samples for finding in sample.findings if finding.check == TRAY]
        results = commit(self._session, prepared)
        self._watcher, self._seen = watcher, self._lot
        unit = poll.without_unit.suggested_unit() if poll.without_unit else None
        return Step(tuple(results), (*poll.problems, *found), tuple(self._early_findings(poll)), poll.waiting, unit)

    @property
    def _lot(self) -> Lot:
        return self._session.state.find_lot(self._lot_id) or Lot(self._lot_id)

    def _start(self, lot: Lot) -> FolderWatcher:
        lots = self._session.state.lots.values()
        stored = [each.stored_sample for other in lots for record in other.records.values() for each in record.versions]
        return FolderWatcher(
            self._settings,
            kind=self._method.card.kind,
            axis=self._method.axis,
            originals=originals_for(self._session.state, lot, self._method),
            files={name: record.stored_sample.file_names for name, record in lot.records.items()},
            taken=((file.path, file.sha256) for sample in stored for file in sample.files),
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
