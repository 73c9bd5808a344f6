"""Recognising a scan by its values, whatever the format, unit or rounding it was saved with."""

import hashlib
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from seedstation.arrays import Floats, Integers, Mask
from seedstation.sharing import shared
from seedstation.spectra.spectrum import OPAQUE_ABSORBANCE, Spectrum, Unit

PROBES = 128  # points kept of each scan, so that a long day's index stays small
SINGLE_PRECISION = 2.5e-7  # of the largest value: what any format may lose
DECIMALS = 10.0 ** np.arange(8)[:, None]


@dataclass(frozen=True, eq=False, slots=True)
class Signature:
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
    def of(cls, name: str, spectrum: Spectrum) -> "Signature":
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
            shared((float(axis[0]), float(axis[-1]))),
            len(values),
            shared((spectrum.unit, rounding)),
            hashlib.sha256((values.astype(np.float32) + 0.0).tobytes()).digest() if rounding else None,
            float(absorbance.mean()),
            float(slack.mean()),
            absorbance[chosen].astype(np.float32),
            slack[chosen].astype(np.float32),
        )

    def matches(self, other: "Signature") -> bool:
        step = (self.ends[1] - self.ends[0]) / self.points
        return (
            abs(self.mean - other.mean) <= self.mean_slack + other.mean_slack
            and bool((np.abs(self.probes - other.probes) <= self.slack + other.slack).all())
            and all(abs(ours - theirs) <= step for ours, theirs in zip(self.ends, other.ends, strict=True))
        )


class _Shelf:
    """Scans saved alike, in the order of their means, so that only close neighbours are compared."""

    def __init__(self) -> None:
        self.by_digest: dict[bytes | None, Signature] = {}
        # Apart by the size of their slack, or one saturated scan would widen every search.
        self.by_slack: defaultdict[float, list[Signature]] = defaultdict(list)

    def add(self, signature: Signature) -> None:
        self.by_digest[signature.digest] = signature
        ceiling = float(4.0 ** np.ceil(np.log2(signature.mean_slack + 1e-30) / 2))
        insort(self.by_slack[ceiling], signature, key=attrgetter("mean"))

    def near(self, signature: Signature) -> list[Signature]:
        found, mean = [], attrgetter("mean")
        for ceiling, row in self.by_slack.items():
            reach = signature.mean_slack + ceiling
            first = bisect_left(row, signature.mean - reach, key=mean)
            found += row[first : bisect_right(row, signature.mean + reach, key=mean)]
        return found


class SignatureIndex:
    def __init__(self) -> None:
        self._shelves: defaultdict[int, defaultdict[tuple[Unit, str], _Shelf]] = defaultdict(
            lambda: defaultdict(_Shelf)
        )

    def add(self, signature: Signature) -> None:
        self._shelves[signature.points][signature.saving].add(signature)

    def find(self, signature: Signature) -> Signature | None:
        for saving, shelf in self._shelves[signature.points].items():
            if signature.digest and saving == signature.saving:
                candidates = [shelf.by_digest[signature.digest]] if signature.digest in shelf.by_digest else []
            else:
                candidates = shelf.near(signature)
            if match := next(filter(signature.matches, candidates), None):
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
