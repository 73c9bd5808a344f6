"""The changes that a session can undergo. The audit trail is a list of these, and the state is what they add up to.

Their names and fields are the stored format: add to them, with defaults, but never rename or remove.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime
from pathlib import Path
from typing import ClassVar

import msgspec

from seedstation.common.authority import Signatory
from seedstation.common.errors import Finding
from seedstation.common.wording import NOTHING, Message, joined, verbatim
from seedstation.instruments.inputs import stem_of
from seedstation.instruments.samples import Unread
from seedstation.methods.card import MethodCard
from seedstation.photos.tray_photos import TrayPhoto
from seedstation.sessions.batches import batch_checks
from seedstation.sessions.lot_details import LotDetails
from seedstation.sessions.records import (
    Approval,
    Change,
    CheckKind,
    Exclusion,
    InstrumentCheck,
    IssuedCertificate,
    Lot,
    MethodRecord,
    Override,
    Refusal,
    SampleRecord,
    Weighing,
    Withdrawal,
)
from seedstation.sessions.specifications import Specification
from seedstation.sessions.storage.contents import Contents
from seedstation.sessions.stored import StoredArray, StoredResult, StoredSample, StoredScan


@dataclass(frozen=True)
class Context:
    by: str
    when: datetime
    methods: Mapping[str, MethodRecord]
    contents: Contents
    staff_list: str  # on which `by` was checked, if on any
    packing: bool = True  # which saves memory and takes time


class MethodStored(msgspec.Struct, frozen=True, tag=True):
    sha256: str
    card: MethodCard
    axis: StoredArray | None


class Noted(msgspec.Struct, frozen=True, tag=True):
    message: Message


class LotEvent(msgspec.Struct, frozen=True, tag=True):
    voids_approval: ClassVar[bool] = True
    lot: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        """The lot afterwards, and what happened."""
        raise NotImplementedError


class LotAdded(LotEvent, frozen=True):
    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        return lot, Message("audit.lot_added")


class LotRenamed(LotEvent, frozen=True):
    new_id: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        return replace(lot, id=self.new_id), _changed("lot_id", lot.id, self.new_id)


class DetailsSet(LotEvent, frozen=True):
    details: LotDetails

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        changes = [
            _changed(field.name, old, new)
            for field in fields(LotDetails)
            if (old := lot.details.text(field.name)) != (new := self.details.text(field.name))
        ]
        return replace(lot, details=self.details), joined(changes)


class SpecificationSet(LotEvent, frozen=True):
    specification: Specification | None
    higher_grades: tuple[Specification, ...] = ()

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        # The lowest grade was the pass mark, so it counts as replaced even if it stays on as a higher one.
        dropped = [each for each in lot.higher_grades if each not in self.higher_grades]
        earlier = tuple(
            dict.fromkeys([*lot.earlier_specifications, *dropped, lot.specification] if lot.records else [])
        )
        new = replace(lot, specification=self.specification, higher_grades=self.higher_grades)
        before, after = (
            each.specification
            and Message("specification.graded", grades=[one.statement for one in each.specifications])
            for each in (lot, new)
        )
        return replace(new, earlier_specifications=earlier), _changed("specification", before, after)


class SeedsPlanned(LotEvent, frozen=True):
    seeds: int | None

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        description = Message("audit.seeds_planned", seeds=self.seeds) if self.seeds else Message("audit.seeds_open")
        return replace(lot, planned_seeds=self.seeds), description


class Measurement(msgspec.Struct, frozen=True):
    sample: StoredSample
    result: StoredResult
    change: Change | None = None  # format 1 did not say

    def change_to(self, old: SampleRecord | None) -> Change:
        if self.change or old is None:
            return self.change or Change.NEW
        before, after = ([scan.values.sha256 for scan in each.scans] for each in (old.stored_sample, self.sample))
        return Change.ADDED if before and after[: len(before)] == before else Change.REPLACEMENT


class Measured(LotEvent, frozen=True):
    method: str
    measurements: tuple[Measurement, ...]
    keeps_overrides: bool = True  # format 1 let them lapse

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        method = context.methods[self.method]
        new = [
            SampleRecord(
                each.sample.packed() if context.packing else each.sample,
                each.result.packed() if context.packing else each.result,
                *(method, context.by, context.when, context.contents),
                change=each.change_to(lot.records.get(each.sample.name)),
            )
            for each in self.measurements
        ]
        if lot.checks:
            new = [replace(record, checks=batch_checks(lot.checks, record)) for record in new]
        told = [Message("audit.classified", method=method.card.name, samples=[record.name for record in new])]
        extended = [each.sample.name for each in self.measurements if each.change is Change.ADDED]
        if again := [record.name for record in new if record.name in lot.records and record.name not in extended]:
            told.append(Message("audit.measured_again", samples=again))
        if extended:
            told.append(Message("audit.scans_added", samples=extended))
        lot, lapsed = _with_results(lot, method, new, self.keeps_overrides)
        lot = replace(lot, analysts=tuple(dict.fromkeys([*lot.analysts, Signatory(context.by, context.staff_list)])))
        if lot.unread:
            lot = replace(lot, unread=_still_unread(lot.unread, [each.sample for each in self.measurements]))
        return lot, joined([*told, lapsed])


class Reclassified(LotEvent, frozen=True):
    method: str
    results: tuple[StoredResult, ...]  # one for each of the lot's samples, in order
    reason: str
    keeps_overrides: bool = True  # format 1 let them lapse

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        method = context.methods[self.method]
        new = [
            replace(record, stored_result=result.packed(), method=method, change=Change.RECLASSIFIED, reviewed=None)
            for record, result in zip(lot.records.values(), self.results, strict=True)
        ]
        lot, lapsed = _with_results(lot, method, new, self.keeps_overrides)
        return lot, joined([lapsed, Message("audit.reclassified", method=method.card.name, reason=self.reason)])


class DuplicatesRefused(LotEvent, frozen=True):
    voids_approval: ClassVar[bool] = False
    refusals: tuple[Refusal, ...]

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        description = Message("audit.refused", samples=[refusal.name for refusal in self.refusals])
        return replace(lot, refusals=lot.refusals + self.refusals), description


class FilesUnread(LotEvent, frozen=True):
    files: tuple[Unread, ...]

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        description = Message("audit.unread", files=[file.name for file in self.files])
        return replace(lot, unread=lot.unread + self.files), description


class TrayAccepted(LotEvent, frozen=True):
    """Its outlines, before and after the corrections, are in the survey that its seeds name."""

    file: str
    found: Message
    corrections: tuple[Message, ...]
    removed: int = 0  # how many fewer seeds the corrections left

    @classmethod
    def of(cls, lot_id: str, tray: TrayPhoto) -> "TrayAccepted":
        file, survey = tray.source.name.encode(errors="backslashreplace").decode(), tray.survey
        removed = max(0, (survey.found or survey.tray).count - survey.tray.count)
        return cls(lot_id, file, survey.tray.description, survey.corrections, removed)

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        told = joined([Message("seeds.accepted", file=self.file, found=self.found), *self.corrections])
        return replace(lot, removed_outlines=lot.removed_outlines + self.removed), told


class Weighed(LotEvent, frozen=True):
    grams: float

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        told = Message("seeds.weighed", grams=self.grams, count=lot.tray_seeds)
        return replace(lot, weighing=Weighing(self.grams, lot.tray_seeds)), told


class Checked(LotEvent, frozen=True):
    kind: CheckKind
    scan: StoredScan
    findings: tuple[Finding, ...]
    station_id: str = ""
    logged: tuple[str, datetime] | None = None  # by whom and when, for a copy from the station's log

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        by, when = self.logged or (context.by, context.when)
        check = InstrumentCheck(
            self.kind, self.scan, self.findings, by, when, context.contents, self.station_id, bool(self.logged)
        )
        if check.failed:
            description = Message("audit.check_failed", kind=self.kind, scan=check.name)
        else:
            description = Message("audit.check_recorded", kind=self.kind, scan=check.name)
        if self.logged:
            description = joined([description, Message("audit.check_copied", by=by, when=f"{when:%Y-%m-%d %H:%M}")])
        return with_checks(lot, (*lot.checks, check)), description


class CheckWithdrawn(LotEvent, frozen=True):
    position: int  # in the lot's checks
    withdrawal: Withdrawal

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        checks, signed = list(lot.checks), self.withdrawal
        check = checks[self.position] = replace(checks[self.position], withdrawal=signed)
        told = Message("audit.check_withdrawn", kind=check.kind, scan=check.name, by=signed.by, reason=signed.reason)
        return with_checks(lot, tuple(checks)), told


class Overridden(LotEvent, frozen=True):
    sample: str
    class_name: str
    reason: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        override = Override(self.class_name, context.by, self.reason, context.when)
        record = replace(lot.record(self.sample), override=override, exclusion=None)
        description = Message("audit.overridden", sample=self.sample, class_name=self.class_name, reason=self.reason)
        return _with_record(lot, record), description


class Excluded(LotEvent, frozen=True):
    sample: str
    reason: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        exclusion = Exclusion(context.by, self.reason, context.when)
        record = replace(lot.record(self.sample), override=None, exclusion=exclusion)
        return _with_record(lot, record), Message("audit.excluded", sample=self.sample, reason=self.reason)


class DecisionWithdrawn(LotEvent, frozen=True):
    sample: str
    reason: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        record = replace(lot.record(self.sample), override=None, exclusion=None)
        return _with_record(lot, record), Message("audit.decision_withdrawn", sample=self.sample, reason=self.reason)


class Reviewed(LotEvent, frozen=True):
    voids_approval: ClassVar[bool] = False
    samples: tuple[str, ...]

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        seen = {name: replace(lot.record(name), reviewed=Approval(context.by, context.when)) for name in self.samples}
        return replace(lot, records={**lot.records, **seen}), Message("audit.reviewed", samples=self.samples)


class SampleRenamed(LotEvent, frozen=True):
    sample: str
    new_name: str
    reason: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        renamed = lot.record(self.sample).renamed(self.new_name)
        records = (renamed if name == self.sample else record for name, record in lot.records.items())
        description = joined([_changed("sample_name", self.sample, self.new_name), verbatim(self.reason)])
        return replace(lot, records={record.name: record for record in records}), description


class Approved(LotEvent, frozen=True):
    voids_approval: ClassVar[bool] = False

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        return replace(lot, approval=Approval(context.by, context.when, context.staff_list)), Message("audit.approved")


class Issued(LotEvent, frozen=True):
    voids_approval: ClassVar[bool] = False
    number: str
    pdf: str
    key_fingerprint: str
    issued: datetime
    amends: str | None
    reason: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, Message]:
        certificate = IssuedCertificate(
            self.number,
            self.pdf,
            self.key_fingerprint,
            self.issued,
            lot.approval.by if lot.approval else "",
            lot,
            self.amends,
            self.reason,
            context.contents,
        )
        if self.amends:
            description = Message("audit.amended", number=self.number, amends=self.amends, reason=self.reason)
        else:
            description = Message("audit.issued", number=self.number)
        return replace(lot, certificates=(*lot.certificates, certificate)), description


Event = (
    MethodStored
    | Noted
    | LotAdded
    | LotRenamed
    | DetailsSet
    | SpecificationSet
    | SeedsPlanned
    | Measured
    | Reclassified
    | DuplicatesRefused
    | FilesUnread
    | TrayAccepted
    | Weighed
    | Checked
    | CheckWithdrawn
    | Overridden
    | Excluded
    | DecisionWithdrawn
    | Reviewed
    | SampleRenamed
    | Approved
    | Issued
)


def _still_unread(unread: tuple[Unread, ...], taken_in: list[StoredSample]) -> tuple[Unread, ...]:
    """A file that could not be read may come back in another format."""
    stems = {stem_of(Path(file)).casefold() for sample in taken_in for file in sample.file_names}
    scans = {scan.name for sample in taken_in for scan in sample.scans}
    return tuple(
        each
        for each in unread
        if each.name not in scans and (each.part_of_a_file or stem_of(Path(each.name)).casefold() not in stems)
    )


def _with_record(lot: Lot, record: SampleRecord) -> Lot:
    return replace(lot, records={**lot.records, record.name: record})


def with_checks(lot: Lot, checks: tuple[InstrumentCheck, ...]) -> Lot:
    records = {name: replace(record, checks=batch_checks(checks, record)) for name, record in lot.records.items()}
    return replace(lot, checks=checks, records=records)


def _with_results(lot: Lot, method: MethodRecord, new: list[SampleRecord], keep_overrides: bool) -> tuple[Lot, Message]:
    """A reviewer's decision is about the seed, so it outlasts the result. The message names those that could not."""
    records, lapsed = dict(lot.records), []
    for record in new:
        if old := records.get(record.name):
            override = old.override if keep_overrides else None
            if override and override.class_name not in method.card.classes:
                override = None
                lapsed.append(record.name)
            earlier = (*old.earlier, replace(old, earlier=()))
            record = replace(
                record, override=override, exclusion=old.exclusion, earlier=earlier, former_names=old.former_names
            )
        records[record.name] = record
    simulated = lot.simulated or any(record.simulated for record in new)
    told = Message("audit.overrides_lapsed", samples=lapsed) if lapsed else NOTHING
    return replace(lot, method=method, records=records, simulated=simulated), told


def _changed(field: str, old: object, new: object) -> Message:
    before, after = (Message("list.quoted", text=each) if each else Message("audit.not_stated") for each in (old, new))
    return Message("audit.changed", field=field, before=before, after=after)
