"""What a session holds. Every record is frozen, so any thread may keep one while the session moves on.

Spectra, photos and PDFs stay on disk until asked for, so memory does not grow with them. Scans' particulars and peaks
are held packed.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

from seedstation.common.arrays import Floats
from seedstation.common.authority import Signatory, approval_counts
from seedstation.common.errors import Finding, SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.bench_scans import CheckKind as CheckKind
from seedstation.instruments.formats.details import instrument_name
from seedstation.instruments.samples import Sample, Scan, Unread
from seedstation.methods.card import Instrument, MethodCard
from seedstation.methods.library import method_from_bytes
from seedstation.methods.lot_statistics import Performance
from seedstation.methods.method import Method
from seedstation.methods.results import Result
from seedstation.sessions.lot_details import LotDetails
from seedstation.sessions.specifications import Specification
from seedstation.sessions.storage.contents import Contents
from seedstation.sessions.stored import StoredArray, StoredResult, StoredSample, StoredScan


@dataclass(frozen=True, slots=True)
class AuditEntry:
    number: int
    when: datetime
    by: str
    lot_id: str
    description: Message
    sha256: str  # covers every entry before it
    name_checked: bool = False  # against a staff list


@dataclass(frozen=True, eq=False)
class MethodRecord:
    sha256: str
    card: MethodCard
    stored_axis: StoredArray | None
    contents: Contents = field(repr=False)

    @property
    def axis(self) -> Floats | None:
        """The wavenumbers of each result's spectrum and evidence; None for photos."""
        return self.stored_axis.load(self.contents) if self.stored_axis else None

    @cached_property
    def performance(self) -> Performance:
        return Performance(self.card)

    def load(self) -> Method:
        return method_from_bytes(self.contents.read_file(self.sha256))


@dataclass(frozen=True)
class Override:
    class_name: str
    by: str
    reason: str
    when: datetime


@dataclass(frozen=True)
class Exclusion:
    by: str
    reason: str
    when: datetime


@dataclass(frozen=True)
class Approval:
    also_published: ClassVar = {"name_checked": "name_checked"}
    by: str
    when: datetime
    staff_list: str = ""  # the ID of the list on which the name and its PIN were checked

    @property
    def name_checked(self) -> bool:
        return bool(self.staff_list)

    @property
    def counts_here(self) -> bool:
        return approval_counts(Signatory(self.by, self.staff_list))


@dataclass(frozen=True)
class Refusal:
    """A duplicate: on record, but not a seed, so in no count."""

    name: str
    reason: Message


@dataclass(frozen=True)
class Weighing:
    grams: float
    seeds: int  # that were on the lot's trays then


@dataclass(frozen=True)
class Withdrawal:
    by: str
    reason: str
    when: datetime


@dataclass(frozen=True, eq=False)
class InstrumentCheck:
    """A blank, a polystyrene film or a control sample. Its batch is the samples of that day, until the next check."""

    kind: CheckKind
    stored_scan: StoredScan
    findings: tuple[Finding, ...]
    by: str
    when: datetime
    contents: Contents = field(repr=False)
    station_id: str = ""  # in the station's log; none for an example's, or in format 1
    copied: bool = False  # from that log, rather than given for this lot
    withdrawal: Withdrawal | None = None  # then it stays on record, and speaks for no sample

    @property
    def id(self) -> str:
        return self.station_id or self.stored_scan.values.sha256[:8]

    @property
    def name(self) -> str:
        return self.stored_scan.name

    @property
    def instrument(self) -> str:
        return instrument_name(self.stored_scan.details)

    @property
    def scan(self) -> Scan:
        return self.stored_scan.load(self.contents)

    @property
    def failed(self) -> bool:
        return any(finding.failed for finding in self.findings)

    @property
    def outcome(self) -> str:
        return "withdrawn" if self.withdrawal else "failed" if self.failed else "passed"


_NO_CHECKS: Mapping[CheckKind, InstrumentCheck] = {}


class Change(StrEnum):
    """What a version of a sample's record did to the one before it."""

    NEW = "new sample"
    ADDED = "added scans"
    REPLACEMENT = "replacement"
    RECLASSIFIED = "reclassified"


@dataclass(frozen=True, eq=False, slots=True)
class SampleRecord:
    stored_sample: StoredSample
    stored_result: StoredResult
    method: MethodRecord
    by: str
    when: datetime  # it was taken in; reclassifying leaves this
    contents: Contents = field(repr=False)
    checks: Mapping[CheckKind, InstrumentCheck] = field(default_factory=lambda: _NO_CHECKS)  # of its batch
    change: Change = Change.NEW
    override: Override | None = None
    exclusion: Exclusion | None = None
    reviewed: Approval | None = None  # a reviewer has seen this result, and left it as it is
    earlier: tuple["SampleRecord", ...] = ()  # before it was measured again or reclassified, the oldest first
    former_names: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.stored_sample.name

    @property
    def summary(self) -> Result:
        """The model's answer without its spectrum and evidence. Reads nothing from disk, so tables use this."""
        return self.stored_result.summary

    @property
    def result(self) -> Result:
        return self.stored_result.load(self.contents)

    @property
    def sample(self) -> Sample:
        return self.stored_sample.load(self.contents)

    @property
    def class_name(self) -> str | None:
        """The class that the lot counts it under: the reviewer's, or else the model's if it is `classified`."""
        if self.exclusion:
            return None
        return self.override.class_name if self.override else self.summary.class_name

    @property
    def simulated(self) -> bool:
        return self.stored_sample.simulated or self.method.card.simulated

    @property
    def instruments(self) -> list[Instrument]:
        """Of the scans that its result rests on; of all, if it was rejected."""
        stated = self.stored_sample.instruments(self.contents)
        return [stated[at] for at in self.summary.accepted_scans] or list(stated)

    @property
    def versions(self) -> tuple["SampleRecord", ...]:
        """The oldest first, and this one last."""
        return (*self.earlier, self)

    @property
    def before_measured_again(self) -> tuple["SampleRecord", ...]:
        """The versions that another measurement followed, not merely another method's answer."""
        return tuple(old for old, new in pairwise(self.versions) if new.change is not Change.RECLASSIFIED)

    def renamed(self, name: str) -> "SampleRecord":
        *earlier, current = (
            replace(
                each, stored_sample=each.stored_sample.renamed(name), stored_result=each.stored_result.renamed(name)
            )
            for each in self.versions
        )
        return replace(current, earlier=tuple(earlier), former_names=(*self.former_names, self.name))


@dataclass(frozen=True, eq=False)
class IssuedCertificate:
    number: str
    sha256: str  # of the PDF
    key_fingerprint: str
    issued: datetime
    approved_by: str
    lot: "Lot" = field(repr=False)  # as it reports it
    amends: str | None  # the number of the certificate that it replaces
    reason: str  # for replacing it
    contents: Contents = field(repr=False)

    def pdf(self) -> bytes:
        return self.contents.read_file(self.sha256)


@dataclass(frozen=True, eq=False)
class Lot:
    id: str
    details: LotDetails = field(default_factory=LotDetails)
    specification: Specification | None = None
    higher_grades: tuple[Specification, ...] = ()  # the best first; `specification` is then the lowest grade
    earlier_specifications: tuple[Specification | None, ...] = ()  # replaced once there were results
    planned_seeds: int | None = None  # fixed before any was measured
    method: MethodRecord | None = None  # behind every current result
    records: Mapping[str, SampleRecord] = field(default_factory=dict)  # by name, in the order measured
    refusals: tuple[Refusal, ...] = ()
    unread: tuple[Unread, ...] = ()  # unreadable or left out, and not taken in since
    checks: tuple[InstrumentCheck, ...] = ()
    weighing: Weighing | None = None
    removed_outlines: int = 0  # of what was found on its trays
    analysts: tuple[Signatory, ...] = ()  # all who took samples in
    approval: Approval | None = None  # any change takes it away
    certificates: tuple[IssuedCertificate, ...] = ()  # each supersedes the one before
    revision: str = ""  # the hash of the audit entry that last changed what a certificate would say
    first_results: str = ""  # the hash of the entry that brought them: the same in every copy of the session
    simulated: bool = False  # stays once set

    @property
    def standing_checks(self) -> tuple[InstrumentCheck, ...]:
        """Those that were not withdrawn, the oldest first."""
        return tuple(sorted((check for check in self.checks if not check.withdrawal), key=lambda check: check.when))

    @property
    def current_certificate(self) -> IssuedCertificate | None:
        """The last one issued, unless the lot has changed since."""
        return next((each for each in self.certificates[-1:] if each.lot.revision == self.revision), None)

    @property
    def tray_seeds(self) -> int:
        """The excluded ones too, since they lay on the balance with the rest."""
        return sum(bool((photo := each.stored_sample.photo) and photo.region) for each in self.records.values())

    @property
    def specifications(self) -> tuple[Specification, ...]:
        """The best grade first."""
        return (*self.higher_grades, self.specification) if self.specification else ()

    def record(self, name: str) -> SampleRecord:
        if name not in self.records:
            raise SeedStationError("lot.no_such_sample", lot=self.id, sample=name)
        return self.records[name]

    def ever_held(self, *, but_excluded: bool = False) -> Iterator[Sample]:
        """Replaced measurements too, and one at a time, since a long lot does not fit in memory."""
        for record in self.records.values():
            if not (but_excluded and record.exclusion):
                yield from (each.sample for each in record.versions if each.change is not Change.RECLASSIFIED)

    def samples(self) -> list[Sample]:
        return [record.sample for record in self.records.values()]


@dataclass(frozen=True, eq=False)
class SessionState:
    lots: Mapping[str, Lot] = field(default_factory=dict)  # by ID, the oldest first
    methods: Mapping[str, MethodRecord] = field(default_factory=dict)  # by SHA-256
    trail: tuple[AuditEntry, ...] = ()

    def find_lot(self, lot_id: str) -> Lot | None:
        """Letter case and spaces around the ID do not make another lot."""
        wanted = lot_id.strip().casefold()
        return next((lot for lot in self.lots.values() if lot.id.casefold() == wanted), None)

    def lot(self, lot_id: str) -> Lot:
        if (lot := self.find_lot(lot_id)) is None:
            if not self.lots:
                raise SeedStationError("session.no_lots", lot=lot_id)
            raise SeedStationError("session.no_such_lot", lot=lot_id, lots=list(self.lots))
        return lot
