"""The changes that a session can undergo. The audit trail is a list of these, and the state is what they add up to.

Their names and fields are the stored format: add to them, with defaults, but never rename or remove.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import ClassVar

import msgspec

from seedstation.common.errors import Finding
from seedstation.common.wording import first_few
from seedstation.methods.card import MethodCard
from seedstation.sessions.lot_details import LotDetails, Specification
from seedstation.sessions.records import (
    Approval,
    CheckKind,
    Exclusion,
    InstrumentCheck,
    IssuedCertificate,
    Lot,
    MethodRecord,
    Override,
    Refusal,
    SampleRecord,
)
from seedstation.sessions.storage.contents import Contents
from seedstation.sessions.stored import StoredArray, StoredResult, StoredSample, StoredScan

NAMES_SHOWN = 5


@dataclass(frozen=True)
class Context:
    by: str
    when: datetime
    methods: Mapping[str, MethodRecord]
    contents: Contents


class MethodStored(msgspec.Struct, frozen=True, tag=True):
    sha256: str
    card: MethodCard
    axis: StoredArray | None


class Noted(msgspec.Struct, frozen=True, tag=True):
    text: str


class LotEvent(msgspec.Struct, frozen=True, tag=True):
    voids_approval: ClassVar[bool] = True
    lot: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        """The lot afterwards, and what happened in words."""
        raise NotImplementedError


class LotAdded(LotEvent, frozen=True):
    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        return lot, "Lot added."


class LotRenamed(LotEvent, frozen=True):
    new_id: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        return replace(lot, id=self.new_id), _changed("Lot ID", lot.id, self.new_id)


class DetailsSet(LotEvent, frozen=True):
    details: LotDetails

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        changes = [
            _changed(field.name.replace("_", " ").capitalize(), old, new)
            for field in fields(LotDetails)
            if (old := getattr(lot.details, field.name)) != (new := getattr(self.details, field.name))
        ]
        return replace(lot, details=self.details), " ".join(changes)


class SpecificationSet(LotEvent, frozen=True):
    specification: Specification | None

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        description = _changed("Specification", lot.specification, self.specification)
        return replace(lot, specification=self.specification), description


class Measurement(msgspec.Struct, frozen=True):
    sample: StoredSample
    result: StoredResult


class Measured(LotEvent, frozen=True):
    method: str
    measurements: tuple[Measurement, ...]

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        method = context.methods[self.method]
        checks = {check.kind: check for check in lot.checks if check.when.date() == context.when.date()}
        new = [
            SampleRecord(each.sample, each.result, method, context.by, context.when, context.contents, checks)
            for each in self.measurements
        ]
        names = [record.name for record in new]
        description = f"Classified with {method.card.name}: {first_few(names, NAMES_SHOWN)}."
        if again := [name for name in names if name in lot.records]:
            description += f" Measured again: {first_few(again, NAMES_SHOWN)}."
        return _with_results(lot, method, new), description


class Reclassified(LotEvent, frozen=True):
    method: str
    results: tuple[StoredResult, ...]  # one for each of the lot's samples, in order
    reason: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        method = context.methods[self.method]
        new = [
            replace(record, stored_result=result, method=method, override=None)
            for record, result in zip(lot.records.values(), self.results, strict=True)
        ]
        return _with_results(lot, method, new), f"Reclassified with {method.card.name}: {self.reason}"


class DuplicatesRefused(LotEvent, frozen=True):
    voids_approval: ClassVar[bool] = False
    refusals: tuple[Refusal, ...]

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        description = f"Refused as duplicates: {first_few([refusal.name for refusal in self.refusals], NAMES_SHOWN)}."
        return replace(lot, refusals=lot.refusals + self.refusals), description


class Checked(LotEvent, frozen=True):
    kind: CheckKind
    scan: StoredScan
    findings: tuple[Finding, ...]

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        check = InstrumentCheck(self.kind, self.scan, self.findings, context.by, context.when, context.contents)
        linked = {
            name: replace(record, checks={**record.checks, self.kind: check})
            for name, record in lot.records.items()
            if self.kind not in record.checks and record.when.date() == context.when.date()
        }
        description = f"{self.kind.capitalize()} {check.name} {'failed' if check.failed else 'recorded'}."
        return replace(lot, checks=(*lot.checks, check), records={**lot.records, **linked}), description


class Overridden(LotEvent, frozen=True):
    sample: str
    class_name: str
    reason: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        override = Override(self.class_name, context.by, self.reason, context.when)
        record = replace(lot.record(self.sample), override=override, exclusion=None)
        return _with_record(lot, record), f"{self.sample} overridden to {self.class_name}: {self.reason}"


class Excluded(LotEvent, frozen=True):
    sample: str
    reason: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        exclusion = Exclusion(context.by, self.reason, context.when)
        record = replace(lot.record(self.sample), override=None, exclusion=exclusion)
        return _with_record(lot, record), f"{self.sample} excluded: {self.reason}"


class DecisionWithdrawn(LotEvent, frozen=True):
    sample: str
    reason: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        record = replace(lot.record(self.sample), override=None, exclusion=None)
        return _with_record(lot, record), f"{self.sample} returned to the model's answer: {self.reason}"


class SampleRenamed(LotEvent, frozen=True):
    sample: str
    new_name: str
    reason: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        renamed = lot.record(self.sample).renamed(self.new_name)
        records = (renamed if name == self.sample else record for name, record in lot.records.items())
        description = f"{_changed('Sample name', self.sample, self.new_name)} {self.reason}".strip()
        return replace(lot, records={record.name: record for record in records}), description


class Approved(LotEvent, frozen=True):
    voids_approval: ClassVar[bool] = False

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        return replace(lot, approval=Approval(context.by, context.when)), "Approved."


class Issued(LotEvent, frozen=True):
    voids_approval: ClassVar[bool] = False
    number: str
    pdf: str
    key_fingerprint: str
    issued: datetime
    amends: str | None
    reason: str

    def apply(self, lot: Lot, context: Context) -> tuple[Lot, str]:
        certificate = IssuedCertificate(
            self.number,
            self.pdf,
            self.key_fingerprint,
            self.issued,
            lot.approval.by if lot.approval else "",
            lot.revision,
            self.amends,
            self.reason,
            context.contents,
        )
        ending = f", replacing {self.amends}: {self.reason}" if self.amends else "."
        return replace(lot, certificates=(*lot.certificates, certificate)), f"Certificate {self.number} issued{ending}"


Event = (
    MethodStored
    | Noted
    | LotAdded
    | LotRenamed
    | DetailsSet
    | SpecificationSet
    | Measured
    | Reclassified
    | DuplicatesRefused
    | Checked
    | Overridden
    | Excluded
    | DecisionWithdrawn
    | SampleRenamed
    | Approved
    | Issued
)


def _with_record(lot: Lot, record: SampleRecord) -> Lot:
    return replace(lot, records={**lot.records, record.name: record})


def _with_results(lot: Lot, method: MethodRecord, new: list[SampleRecord]) -> Lot:
    records = dict(lot.records)
    for record in new:
        if old := records.get(record.name):
            earlier = (*old.earlier, replace(old, earlier=()))
            record = replace(record, exclusion=old.exclusion, earlier=earlier, former_names=old.former_names)
        records[record.name] = record
    simulated = lot.simulated or any(record.simulated for record in new)
    return replace(lot, method=method, records=records, simulated=simulated)


def _changed(what: str, old: object, new: object) -> str:
    before, after = (f'"{value}"' if value else "not stated" for value in (old, new))
    return f"{what} changed from {before} to {after}."
