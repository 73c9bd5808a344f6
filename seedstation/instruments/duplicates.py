"""Refusing a scan or photo that has been taken in before, here or elsewhere."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple, TypeVar

from seedstation.common.errors import Finding, Severity
from seedstation.common.wording import Message
from seedstation.instruments.fingerprints import (
    FingerprintIndex,
    Index,
    IndexOnDisk,
    PhotoReading,
    Reading,
    ScanReading,
    find,
    readings_of,
)
from seedstation.instruments.samples import DUPLICATE, Sample, Scan

Item = TypeVar("Item", Sample, Scan)


def is_duplicate(item: Sample | Scan) -> bool:
    """A duplicate sample is on record, but is not another seed."""
    return any(finding.check == DUPLICATE and finding.failed for finding in item.findings)


def is_usable(item: Sample | Scan) -> bool:
    """Whether import found nothing against it."""
    return not any(finding.failed for finding in item.findings)


def belongs_elsewhere(finding: Finding) -> bool:
    return finding.message.code.startswith("elsewhere.")


def refused(item: Item, reason: Message, subject: str = "") -> Item:
    return replace(item, findings=(*item.findings, Finding(DUPLICATE, Severity.FAILURE, reason, subject or item.name)))


class Elsewhere(NamedTuple):
    """Scans or photos that are spoken for, and what to say of a copy, given its original's owner."""

    fingerprints: Index
    refusal: Callable[[str], Message]


def spoken_for(reading: Reading, elsewhere: Sequence[Elsewhere]) -> Message | None:
    for fingerprints, refusal in elsewhere:
        if original := find(reading, fingerprints):
            return refusal(original.owner)
    return None


class Originals:
    """All that has been taken in so far."""

    def __init__(
        self, known: Iterable[Sample] = (), elsewhere: Sequence[Elsewhere] = (), *, on_disk: bool = False
    ) -> None:
        self._own = IndexOnDisk() if on_disk else FingerprintIndex()
        # A tray's seeds come in a row, and share one fingerprint.
        for fingerprint, _ in groupby(reading.fingerprint for sample in known for reading in readings_of(sample)):
            self._own.add(fingerprint)
        self._elsewhere = elsewhere

    def admit(self, sample: Sample) -> Sample:
        """Remember what is new in the sample, and mark what is not as refused."""
        if sample.photo is None:
            return replace(sample, scans=tuple(map(self._admit_scan, sample.scans)))
        reason = self._refusal(PhotoReading(sample.photo))
        return refused(sample, reason, sample.photo.source.name) if reason else sample

    def _admit_scan(self, scan: Scan) -> Scan:
        if is_duplicate(scan) or not scan.spectrum.unit.known:
            return scan
        reason = self._refusal(ScanReading(scan.spectrum, scan.name))
        return refused(scan, reason) if reason else scan

    def _refusal(self, reading: Reading) -> Message | None:
        if original := find(reading, self._own):
            if isinstance(reading, PhotoReading):
                return Message("intake.duplicate_photo", original=original.owner)
            return Message("intake.duplicate_scan", original=original.owner)
        if (reason := spoken_for(reading, self._elsewhere)) is None:
            self._own.add(reading.fingerprint)
        return reason
