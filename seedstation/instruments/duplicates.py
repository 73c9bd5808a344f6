"""Refusing a scan or photo that has been taken in before."""

from collections.abc import Iterable
from dataclasses import replace

from seedstation.findings import Finding, Severity
from seedstation.instruments.signatures import Signature, SignatureIndex
from seedstation.samples import Sample, Scan

DUPLICATE = "duplicate"


def is_duplicate(item: Sample | Scan) -> bool:
    """A duplicate sample is on record, but is not another seed."""
    return any(finding.check == DUPLICATE and finding.failed for finding in item.findings)


def is_usable(item: Sample | Scan) -> bool:
    """Whether import found nothing against it."""
    return not any(finding.failed for finding in item.findings)


class Originals:
    """All that has been taken in so far."""

    def __init__(self, known: Iterable[Sample] = ()) -> None:
        self._scans = SignatureIndex()
        self._photos: dict[str, str] = {}
        for sample in known:
            if not is_duplicate(sample):
                self.admit(sample)

    def admit(self, sample: Sample) -> Sample:
        """Remember what is new in the sample, and mark what is not as refused."""
        if sample.photo is None:
            return replace(sample, scans=tuple(map(self._admit_scan, sample.scans)))
        if (original := self._photos.get(sample.photo.fingerprint)) is None:
            self._photos[sample.photo.fingerprint] = sample.photo.source.name
            return sample
        return replace(sample, findings=(*sample.findings, _refusal(sample.photo.source.name, "pixels", original)))

    def _admit_scan(self, scan: Scan) -> Scan:
        if is_duplicate(scan) or not scan.spectrum.unit.known:
            return scan
        signature = Signature.of(scan.name, scan.spectrum)
        if (original := self._scans.find(signature)) is None:
            self._scans.add(signature)
            return scan
        return replace(scan, findings=(*scan.findings, _refusal(scan.name, "values", original.name)))


def _refusal(name: str, content: str, original: str) -> Finding:
    cause = f"A duplicate: it has the same {content} as {original}, which was taken in before."
    return Finding(DUPLICATE, Severity.FAILURE, cause, "It is counted once.", name)
