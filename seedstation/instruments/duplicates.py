"""Recognising a scan or photo that has been taken in before, whatever format, unit or rounding it was saved with."""

import hashlib
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from seedstation.common.arrays import Floats, Integers, Mask
from seedstation.common.errors import Finding, Severity
from seedstation.common.interning import interned
from seedstation.common.wording import Message
from seedstation.instruments.samples import Sample, Scan
from seedstation.spectra.spectrum import OPAQUE_ABSORBANCE, Spectrum, Unit

PROBES = 128  # points kept of each scan, so that a long day's index stays small
SINGLE_PRECISION = 2.5e-7  # of the largest value: what any format may lose
DECIMALS = 10.0 ** np.arange(8)[:, None]

DUPLICATE = "duplicate"


@dataclass(frozen=True, eq=False, slots=True)
class Fingerprint:
    """Absorbances, each with the most that saving can have moved it."""

    name: str
    ends: tuple[float, float]
    points: int
    saving: tuple[Unit, str]  # unit and rounding; scans rounded alike are the same only if all their values are
    digest: bytes | None  # of rounded values
    mean: float
    mean_slack: float
    probes: Floats
    slack: Floats

    @classmethod
    def of(cls, name: str, spectrum: Spectrum) -> "Fingerprint":
        order = slice(None, None, 1 if spectrum.wavenumbers[0] < spectrum.wavenumbers[-1] else -1)
        axis, values = spectrum.wavenumbers[order], np.asarray(spectrum.values[order], dtype=np.float64)
        chosen = np.arange(PROBES) * (len(values) - 1) // (PROBES - 1)
        rounding, half_step = _rounding(values, chosen)
        error = half_step + SINGLE_PRECISION * np.abs(values).max()
        absorbance = replace(spectrum, values=values).absorbance()
        slack = np.abs(absorbance - replace(spectrum, values=values - error).absorbance())
        slack += SINGLE_PRECISION * np.abs(absorbance)
        if spectrum.unit is not Unit.ABSORBANCE:
            # Where no light was recorded, the absorbance could have been anything.
            slack[(values <= error) | (absorbance >= OPAQUE_ABSORBANCE)] = OPAQUE_ABSORBANCE
        return cls(
            name,
            interned((float(axis[0]), float(axis[-1]))),
            len(values),
            interned((spectrum.unit, rounding)),
            hashlib.sha256((values.astype(np.float32) + 0.0).tobytes()).digest() if rounding else None,
            float(absorbance.mean()),
            float(slack.mean()),
            absorbance[chosen].astype(np.float32),
            slack[chosen].astype(np.float32),
        )

    def matches(self, other: "Fingerprint") -> bool:
        step = (self.ends[1] - self.ends[0]) / self.points
        return (
            abs(self.mean - other.mean) <= self.mean_slack + other.mean_slack
            and bool((np.abs(self.probes - other.probes) <= self.slack + other.slack).all())
            and all(abs(ours - theirs) <= step for ours, theirs in zip(self.ends, other.ends, strict=True))
        )


class _SavedAlike:
    """Scans saved alike, in the order of their means, so that only close neighbours are compared."""

    def __init__(self) -> None:
        self.by_digest: dict[bytes | None, Fingerprint] = {}
        # Apart by the size of their slack, or one saturated scan would widen every search.
        self.by_slack: defaultdict[float, list[Fingerprint]] = defaultdict(list)

    def add(self, fingerprint: Fingerprint) -> None:
        self.by_digest[fingerprint.digest] = fingerprint
        ceiling = float(4.0 ** np.ceil(np.log2(fingerprint.mean_slack + 1e-30) / 2))
        insort(self.by_slack[ceiling], fingerprint, key=attrgetter("mean"))

    def near(self, fingerprint: Fingerprint) -> list[Fingerprint]:
        found, mean = [], attrgetter("mean")
        for ceiling, row in self.by_slack.items():
            reach = fingerprint.mean_slack + ceiling
            first = bisect_left(row, fingerprint.mean - reach, key=mean)
            found += row[first : bisect_right(row, fingerprint.mean + reach, key=mean)]
        return found


class FingerprintIndex:
    def __init__(self) -> None:
        self._shelves: defaultdict[int, defaultdict[tuple[Unit, str], _SavedAlike]] = defaultdict(
            lambda: defaultdict(_SavedAlike)
        )

    def add(self, fingerprint: Fingerprint) -> None:
        self._shelves[fingerprint.points][fingerprint.saving].add(fingerprint)

    def find(self, fingerprint: Fingerprint) -> Fingerprint | None:
        for saving, alike in self._shelves[fingerprint.points].items():
            if fingerprint.digest and saving == fingerprint.saving:
                candidates = [alike.by_digest[fingerprint.digest]] if fingerprint.digest in alike.by_digest else []
            else:
                candidates = alike.near(fingerprint)
            if match := next(filter(fingerprint.matches, candidates), None):
                return match
        return None


def _rounding(values: Floats, chosen: Integers) -> tuple[str, Floats | float]:
    """How the values were rounded for a text file, if they were, and half the step between possible values."""
    coarsest = "", 0.0
    if (decimals := _decimals(values, chosen)) is not None:
        coarsest = f"{decimals} decimals", 0.5 * 10.0**-decimals
    if _decimals(values[chosen] / _magnitudes(values[chosen]), slice(None)) is not None:
        magnitudes = _magnitudes(values)
        if (digits := _decimals(values / magnitudes, chosen)) is not None:
            steps = 0.5 * 10.0**-digits * magnitudes * (values != 0)
            if steps.max() > 1.01 * coarsest[1]:  # the largest values have fewer decimals than the others
                return f"{digits + 1} digits", np.maximum(steps, coarsest[1])
    return coarsest


def _magnitudes(values: Floats) -> Floats:
    return 10.0 ** np.floor(np.log10(np.abs(values) + (values == 0)))


def _decimals(values: Floats, chosen: Integers | slice) -> int | None:
    """The fewest decimals that spell all the values. A few of them rule out most counts cheaply."""

    def whole(numbers: Floats) -> Mask:
        return np.asarray((np.abs(numbers - np.rint(numbers)) < 1e-5).all(axis=-1))

    possible = np.flatnonzero(whole(values[chosen] * DECIMALS))
    return next((int(count) for count in possible if whole(values * DECIMALS[count])), None)


def is_duplicate(item: Sample | Scan) -> bool:
    """A duplicate sample is on record, but is not another seed."""
    return any(finding.check == DUPLICATE and finding.failed for finding in item.findings)


def is_usable(item: Sample | Scan) -> bool:
    """Whether import found nothing against it."""
    return not any(finding.failed for finding in item.findings)


class Originals:
    """All that has been taken in so far."""

    def __init__(self, known: Iterable[Sample] = ()) -> None:
        self._scans = FingerprintIndex()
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
        copy = Message("intake.duplicate_photo", original=original)
        return replace(sample, findings=(*sample.findings, _refusal(sample.photo.source.name, copy)))

    def _admit_scan(self, scan: Scan) -> Scan:
        if is_duplicate(scan) or not scan.spectrum.unit.known:
            return scan
        fingerprint = Fingerprint.of(scan.name, scan.spectrum)
        if (original := self._scans.find(fingerprint)) is None:
            self._scans.add(fingerprint)
            return scan
        copy = Message("intake.duplicate_scan", original=original.name)
        return replace(scan, findings=(*scan.findings, _refusal(scan.name, copy)))


def _refusal(name: str, message: Message) -> Finding:
    return Finding(DUPLICATE, Severity.FAILURE, message, name)
