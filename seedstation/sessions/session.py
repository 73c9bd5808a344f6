"""A session open for writing. Each change saves itself, all or nothing."""

import re
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, wraps
from itertools import count
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

from seedstation.common.authority import Duty, Signatory, authorise, authorise_approval
from seedstation.common.errors import SeedStationError
from seedstation.common.files import station_home
from seedstation.common.progress import SILENT, Progress
from seedstation.common.wording import Message
from seedstation.instruments.duplicates import is_duplicate
from seedstation.instruments.grouping import Names
from seedstation.instruments.samples import Sample, Scan, Unread
from seedstation.methods.library import require_released
from seedstation.methods.lot_statistics import MOST_SEEDS
from seedstation.methods.method import Method
from seedstation.methods.results import Result
from seedstation.sessions import SUFFIX, events
from seedstation.sessions.control_copies import judge, log_check, news_for, note_lot
from seedstation.sessions.control_log import ControlLog
from seedstation.sessions.counted_elsewhere import refuse_references
from seedstation.sessions.known_sessions import note_sessions
from seedstation.sessions.lot_details import LotDetails
from seedstation.sessions.other_tests import note_results
from seedstation.sessions.records import (
    Change,
    CheckKind,
    IssuedCertificate,
    Lot,
    Refusal,
    SampleRecord,
    SessionState,
    Weighing,
    Withdrawal,
)
from seedstation.sessions.register import Register
from seedstation.sessions.specifications import MOST_GRADES, Specification, known_class
from seedstation.sessions.storage.session_file import SessionFile, WriterLock
from seedstation.sessions.stored import Packer
from seedstation.sessions.trail import entry_text, now, replay

LONGEST_NAME = 60  # characters of a lot's ID in its session's file name

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")
Samples = str | Sequence[str]  # one name or several
CLOCK_SLACK = timedelta(minutes=10)  # between the PCs that share a session


class ApprovalNeeded(SeedStationError):
    """The lot has one, but not one that this station issues on."""


@dataclass(frozen=True)
class Issue:
    """What a certificate is to say."""

    number: str
    issued: datetime
    lot: Lot
    amends: str | None
    reason: str


def read_session(path: Path, *, check_all: bool = False) -> SessionState:
    """The last saved state. Needs no lock and no right to write, so it works beside an open window."""
    file, links = SessionFile.read(path, check_all=check_all)
    return replay(SessionState(), links, file.contents, packing=False)  # it will not grow


def session_path(folder: Path, lot_id: str, number: int = 1) -> Path:
    """For a lot's own session. Its name begins with a word, so that no ID makes one that Windows reserves."""
    name = re.sub(r"[^\w-]+", " ", lot_id).strip()[:LONGEST_NAME]
    return folder / f"Lot {name}{f' ({number})' if number > 1 else ''}{SUFFIX}"


def start_session(folder: Path, lot_id: str) -> "Session":
    """An empty session named after a lot, and numbered if that name is taken."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = (session_path(folder, lot_id, number) for number in count(1))
    return Session(next(path for path in paths if not path.exists()), create=True)


def _one_at_a_time(
    change: Callable[Concatenate["Session", Arguments], Answer],
) -> Callable[Concatenate["Session", Arguments], Answer]:
    @wraps(change)
    def guarded(session: "Session", /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Answer:
        with session._changing:
            return change(session, *arguments, **keywords)

    return guarded


class Session:
    """Changes may come from any thread. `state` is replaced after each save and never altered."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        """With `create`, a session that does not exist yet is made. An existing file is never replaced."""
        self.path = path.resolve()
        self._noted = False
        if create and not self.path.exists():
            authorise(Duty.RECORD)
        self._changing = threading.RLock()
        self._lock = WriterLock(self.path, create=create)
        try:
            if create and not self.path.exists():
                SessionFile.create(self.path)
            self._file, links = SessionFile.read(self.path)
            self.state = replay(SessionState(), links, self._file.contents)
            self._note()
        except BaseException:
            self._lock.release()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @_one_at_a_time
    def close(self) -> None:
        self._lock.release()

    @_one_at_a_time
    def add_lot(self, lot_id: str, details: LotDetails) -> None:
        if self.state.find_lot(lot_id):
            raise SeedStationError("lot.id_taken", lot=lot_id)
        self.describe_lots({lot_id: details})

    @_one_at_a_time
    def describe_lots(self, details: Mapping[str, LotDetails]) -> None:
        """Set the details of lots by ID, adding those that are new."""
        changes: list[events.Event] = []
        for lot_id, new in details.items():
            lot = self._lot_or_new(lot_id, changes)
            if new != lot.details:
                new.check_dates(now().date())
                changes.append(events.DetailsSet(lot.id, new))
        self._save(changes)
        for change in changes:
            if isinstance(change, events.DetailsSet):
                note_results(self.state.lots[change.lot])

    @_one_at_a_time
    def rename_lot(self, lot_id: str, new_id: str) -> None:
        lot, new_id = self.state.lot(lot_id), _required(new_id, Message("needed.lot_id"))
        if self.state.find_lot(new_id) not in (None, lot):
            raise SeedStationError("lot.rename_taken", lot=new_id)
        if new_id != lot.id:
            self._save([events.LotRenamed(lot.id, new_id)])
            versions = (version for record in lot.records.values() for version in record.versions)
            note_results(self.state.lots[new_id], (each for each in versions if each.change is not Change.RECLASSIFIED))

    @_one_at_a_time
    def set_specification(self, lot_id: str, *grades: Specification) -> None:
        """One specification, none, or several grades, the best first. The lot conforms if it meets the last."""
        lot = self.state.lot(lot_id)
        if lot.method:
            grades = tuple(each.within(lot.method.card) for each in grades)
        if len(grades) > 1 and not len({each.name for each in grades} - {""}) == len(grades) <= MOST_GRADES:
            raise SeedStationError("specification.grades", most=MOST_GRADES)
        if grades != lot.specifications:
            self._save([events.SpecificationSet(lot.id, grades[-1] if grades else None, grades[:-1])])

    @_one_at_a_time
    def plan_seeds(self, lot_id: str, seeds: int | None) -> None:
        """Fix the number of seeds, which only means something before any result is known."""
        lot = self.state.lot(lot_id)
        if seeds != lot.planned_seeds:
            check_plan(lot, seeds)
            self._save([events.SeedsPlanned(lot.id, seeds)])

    def check_method(self, lot_id: str, method: Method) -> None:
        """Raises if the lot could not take this method's results, or not from this person."""
        authorise(Duty.RECORD)
        lot = self.state.find_lot(lot_id)
        if not (lot and lot.method):
            require_released(method)
        if lot and lot.method and lot.method.sha256 != method.sha256:
            raise SeedStationError(
                "lot.other_method", lot=lot.id, method=lot.method.card.name, sha256=lot.method.sha256[:12]
            )
        for specification in lot.specifications if lot else ():
            specification.within(method.card)

    @_one_at_a_time
    def add_results(
        self,
        lot_id: str,
        method: Method,
        samples: Sequence[Sample],
        results: Sequence[Result],
        *,
        again: Mapping[str, Change] | None = None,
        unread: Sequence[Unread] = (),
        progress: Progress = SILENT,
    ) -> None:
        """The last step of `lot_import.commit`, which is the way into a lot. Adds the lot if it is new.

        `again` says what became of each sample that the lot holds already. Duplicates go on record, and into no count.
        """
        self.check_method(lot_id, method)
        changes: list[events.Event] = []
        lot, packer = self._lot_or_new(lot_id, changes), Packer()
        measurements: dict[str, events.Measurement] = {}
        refusals = []
        for sample, result in zip(samples, results, strict=True):
            change = (again or {}).get(sample.name, Change.NEW)
            if is_duplicate(sample):
                refusals.append(Refusal(sample.name, result.reason))
            elif sample.name in measurements or (sample.name in lot.records) != (change is not Change.NEW):
                raise SeedStationError("lot.sample_exists", lot=lot.id, sample=sample.name)
            else:
                measurements[sample.name] = events.Measurement(packer.sample(sample), packer.result(result), change)
        if measurements:
            changes += self._store_method(method, packer)
            changes += [events.TrayAccepted.of(lot.id, tray) for tray in packer.trays]
            changes.append(events.Measured(lot.id, method.sha256, tuple(measurements.values())))
        if refusals:
            changes.append(events.DuplicatesRefused(lot.id, tuple(refusals)))
        noted = {each.name for each in lot.unread}
        if files := tuple(each for each in unread if each.name not in noted):
            changes.append(events.FilesUnread(lot.id, files))
        self._save(changes, packer=packer, progress=progress, with_checks_for=lot.id)
        if measurements:
            lot = self.state.lot(lot.id)
            note_results(lot, map(lot.record, measurements))
            note_lot(ControlLog(station_home()), lot, self.path)

    @_one_at_a_time
    def reclassify(self, lot_id: str, method: Method, *, by: str, reason: str, progress: Progress = SILENT) -> None:
        """Give every sample another method's answer. Earlier answers stay on record, and so do decisions."""
        lot, packer = self.state.lot(lot_id), Packer()
        by, reason = _required(by, Message("needed.name")), _required(reason, Message("needed.reason"))
        if not lot.records:
            raise SeedStationError("lot.nothing_to_reclassify", lot=lot.id)
        for specification in lot.specifications:
            specification.within(method.card)
        require_released(method)
        refuse_references(lot, method)
        answers = method.classify(lot.samples(), progress)
        # A photo that only an earlier version could decode would be rejected, and its seed would no longer count.
        if unread := next((each for answer in answers for each in answer.findings if each.check == "photo"), None):
            raise SeedStationError("lot.photo_not_decoded", lot=lot.id, cause=unread.message)
        results = tuple(map(packer.result, answers))
        changes = [*self._store_method(method, packer), events.Reclassified(lot.id, method.sha256, results, reason)]
        self._save(changes, by, packer)
        note_lot(ControlLog(station_home()), self.state.lot(lot.id), self.path)

    @_one_at_a_time
    def add_check(self, lot_id: str, kind: CheckKind, scan: Scan, *, lot_only: bool = False) -> None:
        """Judge a check and link it to its batch. Unless it is an example's, the station logs it for other lots too."""
        changes: list[events.Event] = []
        lot, packer, log = self._lot_or_new(lot_id, changes), Packer(), ControlLog(station_home())
        if lot_only or lot.simulated or scan.spectrum.simulated:
            findings, station_id = tuple(judge(log, kind, scan.spectrum)), ""
        else:
            logged = log_check(log, kind, scan, authorise(Duty.RECORD).name)
            findings, station_id = logged.findings, logged.id
        self._save([*changes, events.Checked(lot.id, kind, packer.scan(scan), findings, station_id)], packer=packer)

    @_one_at_a_time
    def take_station_checks(self, lot_id: str) -> bool:
        """Catch up with the checks that the station has logged or withdrawn. Returns whether the lot changed."""
        before = self.state
        self._save([], with_checks_for=lot_id)
        return self.state is not before

    @_one_at_a_time
    def withdraw_check(self, check_id: str, *, by: str, reason: str) -> list[str]:
        """From this session's lots alone, whose IDs it returns. `controls.withdraw_check` tells the station too."""
        by, reason = _required(by, Message("needed.name")), _required(reason, Message("needed.reason"))
        changes = [
            events.CheckWithdrawn(lot.id, position, Withdrawal(by, reason, now()))
            for lot in self.state.lots.values()
            for position, check in enumerate(lot.checks)
            if check.id == check_id and not check.withdrawal
        ]
        self._save(changes, by)
        return list(dict.fromkeys(change.lot for change in changes))

    @_one_at_a_time
    def set_mass(self, lot_id: str, grams: float) -> None:
        """Of all the seeds on the lot's trays."""
        lot = self.state.lot(lot_id)
        if not 0 < grams < float("inf"):
            raise SeedStationError("tray.mass_not_positive")
        if not lot.tray_seeds:
            raise SeedStationError("seeds.nothing_to_weigh", lot=lot.id)
        if lot.weighing != Weighing(grams, lot.tray_seeds):
            self._save([events.Weighed(lot.id, grams)])

    @_one_at_a_time
    def override(self, lot_id: str, samples: Samples, class_name: str, *, by: str, reason: str) -> None:
        lot, reason = self.state.lot(lot_id), _required(reason, Message("needed.reason"))
        changes = [
            events.Overridden(lot.id, record.name, known_class(class_name, record.method.card), reason)
            for record in _records(lot, samples)
        ]
        self._save(changes, _required(by, Message("needed.name")))

    @_one_at_a_time
    def exclude(self, lot_id: str, samples: Samples, *, by: str, reason: str) -> None:
        lot, reason = self.state.lot(lot_id), _required(reason, Message("needed.reason"))
        changes = [events.Excluded(lot.id, record.name, reason) for record in _records(lot, samples)]
        self._save(changes, _required(by, Message("needed.name")))

    @_one_at_a_time
    def withdraw_decision(self, lot_id: str, samples: Samples, *, by: str, reason: str) -> None:
        """Take back overrides or exclusions."""
        lot, reason = self.state.lot(lot_id), _required(reason, Message("needed.reason"))
        records = _records(lot, samples)
        for record in records:
            if not (record.override or record.exclusion):
                raise SeedStationError("lot.no_decision", sample=record.name)
        changes = [events.DecisionWithdrawn(lot.id, record.name, reason) for record in records]
        self._save(changes, _required(by, Message("needed.name")))

    @_one_at_a_time
    def mark_reviewed(self, lot_id: str, samples: Samples, *, by: str) -> None:
        """A reviewer has seen them, and leaves them as they are."""
        lot, by = self.state.lot(lot_id), _required(by, Message("needed.name"))
        if names := tuple(record.name for record in _records(lot, samples) if not record.reviewed):
            self._save([events.Reviewed(lot.id, names)], by)

    @_one_at_a_time
    def rename_sample(self, lot_id: str, sample: str, new_name: str, *, by: str = "", reason: str = "") -> None:
        lot, new_name = self.state.lot(lot_id), _required(new_name, Message("needed.sample_name"))
        if new_name in Names([name for name in lot.records if name != sample]):
            raise SeedStationError("lot.sample_name_taken", lot=lot.id, sample=new_name)
        if new_name != lot.record(sample).name:
            self._save([events.SampleRenamed(lot.id, sample, new_name, reason.strip())], by.strip())

    @_one_at_a_time
    def approve(self, lot_id: str, *, by: str, revision: str | None = None) -> None:
        """`revision` is that of the lot as the reviewer saw it, where samples may have arrived since."""
        self.take_station_checks(lot_id)
        lot, by = self.state.lot(lot_id), _required(by, Message("needed.name"))
        if revision not in (None, lot.revision):
            raise SeedStationError("lot.changed_since_shown", lot=lot.id)
        if all(record.exclusion for record in lot.records.values()):
            raise SeedStationError("lot.nothing_to_approve", lot=lot.id)
        check_dates(lot)
        approver = authorise_approval(by, lot.analysts)
        if not (lot.approval and Signatory(lot.approval.by, lot.approval.staff_list) == approver):
            self._save([events.Approved(lot.id)], approver.name)

    @_one_at_a_time
    def issue(
        self,
        lot_id: str,
        register: Register,
        render: Callable[[Issue], bytes],
        *,
        key_fingerprint: str,
        reason: str = "",
    ) -> IssuedCertificate:
        """Number, render and keep an approved lot's certificate. A second, from any session, needs a reason.

        The certificate exists from the moment the session has saved it. A failure before that only leaves a number
        unused; after it, `Register.enter` brings the register up to date.
        """
        self.take_station_checks(lot_id)
        lot, packer = self.state.lot(lot_id), Packer()
        if lot.approval is None:
            raise SeedStationError("lot.not_approved", lot=lot.id)
        authorise(Duty.RECORD)
        if not lot.approval.counts_here:
            raise ApprovalNeeded("staff.approval_unchecked", lot=lot.id, name=lot.approval.by)
        amends = register.to_be_amended(lot)
        reason = reason.strip() if amends else ""
        if amends and not reason:
            raise SeedStationError("lot.already_certified", lot=lot.id, number=amends)
        check_dates(lot)
        issued = now()
        number = register.reserve(lot, self.path, issued)
        pdf = packer.content(number, render(Issue(number, issued, lot, amends, reason)))
        self._save([events.Issued(lot.id, number, pdf, key_fingerprint, issued, amends, reason)], packer=packer)
        register.enter(self.state.lot(lot.id))
        return self.state.lot(lot.id).certificates[-1]

    def repair_register(self, register: Register, own_keys: Collection[str] = ()) -> None:
        register.catch_up(self.state, self.path, own_keys)

    def _lot_or_new(self, lot_id: str, changes: list[events.Event]) -> Lot:
        if lot := self.state.find_lot(lot_id):
            return lot
        lot = Lot(_required(lot_id, Message("needed.lot_id")))
        changes.append(events.LotAdded(lot.id))
        return lot

    def _store_method(self, method: Method, packer: Packer) -> list[events.Event]:
        if method.sha256 in self.state.methods:
            return []
        packer.content(method.card.name, method.file.content)
        axis = None if method.axis is None else packer.array(method.axis)
        return [events.MethodStored(method.sha256, method.card, axis)]

    def _save(
        self,
        changes: Sequence[events.Event],
        by: str = "",
        packer: Packer | None = None,
        progress: Progress = SILENT,
        with_checks_for: str = "",
    ) -> None:
        """`with_checks_for` is a lot that, once changed, takes the station's checks in the same save."""
        signatory = cache(lambda: authorise(Duty.RECORD, by))  # nobody is asked for where nothing is saved
        packer, texts = packer or Packer(), [entry_text(change, signatory()) for change in changes]
        links = self._file.chain(texts)
        state = replay(self.state, links, self._file.contents)
        if with_checks_for and (news := news_for(state.lot(with_checks_for), ControlLog(station_home()), packer)):
            links = self._file.chain([*texts, *(entry_text(change, signatory()) for change in news)])
            state = replay(state, links[len(texts) :], self._file.contents)
        if not links:
            return
        self._lock.require_held()
        _keep_certified_lots_real(self.state, state)
        self._file.append(links, packer.attachments, progress)
        self.state = state
        self._note()

    def _note(self) -> None:
        """So that backups find it. A station's folder that cannot be written must not fail a save that is made."""
        if not self._noted and any(lot.records and not lot.simulated for lot in self.state.lots.values()):
            with suppress(SeedStationError, OSError, UnicodeError):
                note_sessions(station_home(), [self.path])
                self._noted = True


def check_plan(lot: Lot, seeds: int | None) -> None:
    if lot.records and seeds != lot.planned_seeds:
        raise SeedStationError("plan.too_late", lot=lot.id)
    if seeds is not None and not 1 <= seeds <= MOST_SEEDS:
        raise SeedStationError("plan.too_many", most=MOST_SEEDS)


def check_dates(lot: Lot) -> None:
    """Sampling, receipt, testing, approval and issue must come in that order before anyone signs for them."""
    present, tested = now(), [record.when for record in lot.records.values()]
    latest = max([*tested, *(each.issued for each in lot.certificates), *([lot.approval.when] if lot.approval else [])])
    if present + CLOCK_SLACK < latest:
        raise SeedStationError("lot.clock_behind", lot=lot.id, now=present, latest=latest)
    lot.details.check_dates(present.date(), min(tested).date())


def _records(lot: Lot, samples: Samples) -> list[SampleRecord]:
    return [lot.record(name) for name in dict.fromkeys([samples] if isinstance(samples, str) else samples)]


def _keep_certified_lots_real(before: SessionState, after: SessionState) -> None:
    """A lot stays the example for good, and its real certificate could then never be amended."""
    for lot in before.lots.values():
        if lot.certificates and not lot.simulated and after.lots.get(lot.id, lot).simulated:
            raise SeedStationError("lot.stays_real", lot=lot.id)


def _required(text: str, refusal: Message) -> str:
    if not text.strip():
        raise SeedStationError(refusal)
    return text.strip()
