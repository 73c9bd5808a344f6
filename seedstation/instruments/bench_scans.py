"""Blanks, backgrounds and polystyrene films that were saved among a lot's scans. They are no seeds."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.wording import Message
from seedstation.instruments.inputs import Entry, Inputs
from seedstation.instruments.samples import Sample, Scan, Unread
from seedstation.spectra.instrument_checks import check_blank, check_polystyrene
from seedstation.spectra.quality import band_height, fingerprint
from seedstation.spectra.spectrum import Spectrum

FAINT = 0.1  # of the references' bands
UNLIKE = 0.7  # correlation with them; a pellet with too little seed in it is above this
BELOW_WATER = 1550.0  # cm⁻¹
# Two bands that polystyrene has and seeds lack, each with its flanks and its least height as a share of the range.
POLYSTYRENE = (
    ((3020.0, 3032.0), (2975.0, 2995.0), (3115.0, 3140.0), 0.03),
    ((1487.0, 1499.0), (1468.0, 1478.0), (1508.0, 1525.0), 0.08),
)


class CheckKind(StrEnum):
    BLANK = "blank"
    SCALE = "scale check"
    CONTROL = "control sample"


_NAMED = {
    CheckKind.BLANK: re.compile(r"(?<![a-z])blank(?![a-z])|空白|^[^a-z]*kbr[^a-z]*$"),
    CheckKind.SCALE: re.compile(r"polystyr|(?<![a-z])ps[ _-]*film|聚苯乙烯"),
}
_BACKGROUND = re.compile(r"background|(?<![a-z])(bkg|bkgd|bgd)(?![a-z])|背景|^bg[^a-z]*$")
_A_SEED_AFTER_ALL = re.compile(r"seed[ _-]*[0-9]|correct|subtract|minus|扣")


@dataclass(frozen=True, eq=False)
class Aside:
    """What was set aside, and what to say and record of it."""

    entries: tuple[Entry, ...] = ()
    checks: tuple[tuple[CheckKind, Scan], ...] = ()


@dataclass(frozen=True, eq=False)
class UsualSeed:
    axis: Floats
    absorbance: Floats


def set_aside(inputs: Inputs, usual: UsualSeed | None) -> tuple[Inputs, Aside]:
    """A scan that only looks blank may be a seed that went wrong, so it leaves a trace as an unread file does."""
    kept, aside, checks = [], [], []
    problems = list(inputs.problems)
    unread = [each for each in inputs.unread if not _BACKGROUND.search(each.name.casefold())]
    for entry in inputs.entries:
        sample, name = entry.sample, entry.sample.name.casefold()
        if _A_SEED_AFTER_ALL.search(name):
            name = ""
        spectrum = sample.scans[0].spectrum if sample.scans and sample.scans[0].spectrum.unit.known else None
        kind = next((kind for kind, words in _NAMED.items() if words.search(name)), None)
        if kind is None and spectrum and _is_polystyrene(spectrum):
            kind = CheckKind.SCALE
        if kind and spectrum and (findings := _checked(kind, spectrum)):
            checks.append((kind, sample.scans[0]))
            problems.append(_told(sample, Message("aside.check", kind=kind)))
            problems += [replace(each, severity=Severity.WARNING) for each in findings if each.remedy]
        elif kind and sample.scans and not spectrum:
            kept.append(entry)  # until its unit is confirmed
            continue
        elif kind or _BACKGROUND.search(name):
            problems.append(_told(sample, Message("aside.by_name")))
        elif spectrum and usual and _is_empty(spectrum, usual):
            scan = sample.scans[0]
            unread.append(Unread(scan.name, Message("aside.empty", file=scan.name), scan.name != scan.source.name))
            problems.append(Finding("blank", Severity.WARNING, unread[-1].message))
        else:
            kept.append(entry)
            continue
        aside.append(entry)
    rest = replace(inputs, entries=tuple(kept), problems=tuple(problems), unread=tuple(unread))
    return rest, Aside(tuple(aside), tuple(checks))


def _told(sample: Sample, message: Message) -> Finding:
    return Finding("blank", Severity.NOTE, message, sample.scans[0].name if sample.scans else sample.name)


def _checked(kind: CheckKind, spectrum: Spectrum) -> list[Finding]:
    with suppress(SeedStationError):  # its range or spacing does not allow the check
        return (check_blank if kind is CheckKind.BLANK else check_polystyrene)(spectrum)
    return []


def _is_polystyrene(spectrum: Spectrum) -> bool:
    axis, absorbance = spectrum.rising()
    height = min(float(np.ptp(absorbance)), 2.0)
    return all(band_height(axis, absorbance[None], *bands)[0] > share * height for *bands, share in POLYSTYRENE)


def _is_empty(spectrum: Spectrum, usual: UsualSeed) -> bool:
    """Whether it has next to nothing where the references have their bands, water's aside."""
    region = fingerprint(usual.axis)
    axis, theirs = usual.axis[region], usual.absorbance[region]
    if np.count_nonzero(dry := axis < BELOW_WATER) > len(axis) // 2:
        axis, theirs = axis[dry], theirs[dry]
    wavenumbers, absorbance = spectrum.rising()
    if wavenumbers[0] > axis[1] or wavenumbers[-1] < axis[-2]:
        return False
    ours, theirs = _without_slope(axis, np.interp(axis, wavenumbers, absorbance)), _without_slope(axis, theirs)
    own_size, their_size = np.linalg.norm(ours), np.linalg.norm(theirs)
    return bool(own_size < FAINT * their_size and ours @ theirs <= UNLIKE * own_size * their_size)


def _without_slope(axis: Floats, values: Floats) -> Floats:
    along, level = axis - axis.mean(), values - values.mean()
    return np.asarray(level - along * (along @ level) / (along @ along))
