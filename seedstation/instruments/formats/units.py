"""What a file's axes are: by its own words or, where it has none, by the numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from seedstation.common.arrays import Floats, Integers
from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats.refusals import MIN_POINTS, refuse_foreign
from seedstation.spectra.spectrum import Spectrum, Unit

# Transmittance as a fraction reaches 1.5 in real files; in percent even a dark pellet passes this somewhere.
HIGHEST_FRACTION = 2.0

_PER_CENTIMETRE = re.compile(r"cm\W{0,3}[-−–⁻.]\W?[1¹]|1\s?/\s?cm", re.I)
_WAVENUMBER = re.compile(r"wave.?n(um|o\b)|wellenzahl|nombre d.onde|n[uú]mero de onda|波[数數]|^wn\b", re.I)
_NANOMETRE = re.compile(r"(?<![a-z])nm(?![a-z])|nanomet|纳米", re.I)
_MICROMETRE = re.compile(r"(?<![a-z])[uµμ]m(?![a-z])|micromet|micron|微米", re.I)
_WAVELENGTH = re.compile(
    r"wave.?len|wellenl|longueur d.onde|longitud de onda|comprimento de onda|lunghezza d.onda|"
    r"波[长長]|^(wl|λ|lambda)\b",
    re.I,
)
_UNITS_BY_WORD = {
    r"kubelka|\bk-?m\b|^egy$|^int$": Unit.OTHER,
    r"^a$|\babs\b|absorban|absorbância|extinktion|吸光度|log.{0,9}(1.?[rt]\b|reflect)": Unit.ABSORBANCE,
    r"%\s?t\b|\bt\W{0,2}%|(%|percent).*transmi|transmi.*(%|percent)": Unit.PERCENT_TRANSMITTANCE,
    r"^t$|transmit+an|^transmission$|透[过過射]率": Unit.TRANSMITTANCE,
    r"^r$|%\s?r\b|\br\W{0,2}%|reflectan|反射率": Unit.REFLECTANCE,
}

UV_VIS_STARTS = (170.0, 400.0)  # nm
UV_VIS_END = 1100.0
USUAL_UV_VIS_END = 900.0
LOWEST_USUAL = 200.0  # cm⁻¹; mid-infrared optics end above this, and %T stays below it
NEAR_INFRARED = 780.0  # nm; where it begins
SHORTEST_WAVELENGTH = 334.0  # nm; 30,000 cm⁻¹
LONGEST_USUAL = 3400.0  # nm; near-infrared instruments end before this, and mid-infrared wavenumbers after it


class Axis(StrEnum):
    WAVENUMBER = "cm-1"
    NANOMETRE = "nm"
    MICROMETRE = "um"


@dataclass(frozen=True, eq=False)
class Scale:
    """A table's axis, in its own numbers."""

    numbers: Floats
    unit: Axis | None  # as the table states it
    misnamed: bool = False  # its heading says wavelength over numbers that look like wavenumbers
    replaces_another: bool = False


def axis_named(label: str) -> Axis | None:
    """The unit that a label states. It counts for more than the quantity, which people often misname."""
    words = label[:200].replace("_", " ")
    units = {_PER_CENTIMETRE: Axis.WAVENUMBER, _NANOMETRE: Axis.NANOMETRE, _MICROMETRE: Axis.MICROMETRE}
    stated = [axis for pattern, axis in units.items() if pattern.search(words)]
    if stated:
        return stated[0] if len(stated) == 1 else None
    return Axis.WAVENUMBER if _WAVENUMBER.search(words) else None


def names_wavenumbers(label: str) -> bool:
    return axis_named(label) is Axis.WAVENUMBER


def names_axis(label: str) -> bool:
    return axis_named(label) is not None or _WAVELENGTH.search(label[:200]) is not None


def axis_details(label: str) -> dict[str, str]:
    """For an instrument's file, which has to state its axis: the detail by which it is converted, if it must be."""
    refuse_foreign(label)
    if not label.strip():
        raise SeedStationError("axis.no_unit")
    if (axis := axis_named(label)) is None:
        raise SeedStationError("axis.other_unit", label=label[:40])
    return {} if axis is Axis.WAVENUMBER else {details.AXIS: axis.value}


def scale_of(numbers: Floats, label: str, titles: Sequence[str]) -> Scale:
    """`label` is the axis's own heading. The `titles` above the table, nearest first, may speak of anything."""
    high = numbers.max()
    if not names_axis(label):
        label = next((title for title in titles if _title_names_axis(title, high)), "")
    unit = axis_named(label)
    if unit is None and names_axis(label) and not _PER_CENTIMETRE.search(label):
        unit = Axis.MICROMETRE if high < 100 else Axis.NANOMETRE
    misnamed = bool(unit is Axis.NANOMETRE and high > LONGEST_USUAL)
    return Scale(numbers, None if misnamed else unit, misnamed)


def _title_names_axis(title: str, high: float) -> bool:
    # "Laser 633 nm" and "Sieve 250 µm" say nothing of the axis; "1100-2500 nm" does.
    amounts = [float(each) for each in re.findall(r"(\d{1,5})\s?(?:nm|[uµμ]m)", title[:200], re.I)]
    if amounts or axis_named(title) is Axis.MICROMETRE:
        return any(abs(amount - high) < 0.02 * high for amount in amounts)
    return names_wavenumbers(title) or (names_axis(title) and high <= LONGEST_USUAL)


def judged(scale: Scale, given: Axis | None) -> tuple[Axis, list[Message]]:
    """The axis's unit, and any doubt about it. A unit that the table states is never overruled."""
    low, high = scale.numbers.min(), scale.numbers.max()
    if unit := scale.unit or given:
        in_wavenumbers(scale.numbers, unit)
        return unit, []
    if scale.misnamed:
        raise SeedStationError("axis.misnamed", low=low, high=high)
    if UV_VIS_STARTS[0] <= low <= UV_VIS_STARTS[1] and high <= UV_VIS_END:
        raise SeedStationError("axis.like_uv_vis", low=low, high=high)
    if is_like_nanometres(scale):
        raise SeedStationError("axis.like_nanometres", low=low, high=high)
    if low < LOWEST_USUAL:
        return Axis.WAVENUMBER, [Message("axis.like_raman", low=low)]
    return Axis.WAVENUMBER, [Message("axis.perhaps_nanometres", low=low, high=high)] if in_doubt(scale) else []


def is_like_nanometres(scale: Scale) -> bool:
    """Near-infrared instruments end near 2500 nm, where nobody ends a mid-infrared spectrum."""
    low, high = scale.numbers.min(), scale.numbers.max()
    counted = scale.numbers[0] == low and not (scale.numbers % 0.5).any()
    return bool(2150 <= high <= 2650 and low >= SHORTEST_WAVELENGTH and (low >= NEAR_INFRARED or counted))


def in_doubt(scale: Scale) -> bool:
    """Also the ranges of smaller near-infrared instruments, which a cut of the fingerprint region can share."""
    low, high = scale.numbers.min(), scale.numbers.max()
    return bool(scale.misnamed or high <= 1300 or (low >= 850 and high <= 1760) or 2000 <= high <= 2650)


def in_wavenumbers(numbers: Floats, unit: Axis) -> Floats:
    """In cm⁻¹, if the axis lies mostly in the infrared."""
    if unit is Axis.WAVENUMBER:
        return numbers
    nanometres = numbers * (1000 if unit is Axis.MICROMETRE else 1)
    low, high = nanometres.min(), nanometres.max()
    if low < 10:  # 1,100 with a mark for thousands
        raise SeedStationError("axis.not_infrared", low=numbers.min(), high=numbers.max())
    mostly_visible = low + high < 2 * NEAR_INFRARED or high <= USUAL_UV_VIS_END
    if low < SHORTEST_WAVELENGTH or mostly_visible or (low < NEAR_INFRARED and high > LONGEST_USUAL):
        raise SeedStationError(refusals.UV_VIS)
    return 1e7 / nanometres


def is_second_axis(axis: Floats, values: Floats) -> bool:
    """Whether the values are the axis again, in cm⁻¹, nm or µm."""
    for ratios, factors in ((axis * values, (1e7, 1e4)), (values / axis, (1e3, 1e-3))):
        if any(abs(ratios[0] / factor - 1) < 0.03 and np.allclose(ratios, factor, rtol=0.03) for factor in factors):
            return True
    return False


def is_unit(label: str) -> bool:
    return _unit_by_word(label) is not None


def unit_named(label: str, values: Floats) -> Unit:
    """The unit that a label states. Files say "transmittance" for fraction and percent alike, so the values decide."""
    unit = _unit_by_word(label) or (Unit.OTHER if label.strip() else Unit.UNSTATED)
    return Unit.PERCENT_TRANSMITTANCE if unit is Unit.TRANSMITTANCE and _in_percent(values) else unit


def suggest_unit(spectrum: Spectrum) -> Unit:
    """The likeliest unit, for a person to confirm: bands rise from a low baseline, or hang from a high one."""
    if spectrum.unit.known:
        return spectrum.unit
    low, middle, high = np.quantile(spectrum.values, [0.01, 0.5, 0.99])
    hanging = middle - low > high - middle
    if high > 8 or (hanging and high > 4):
        return Unit.PERCENT_TRANSMITTANCE
    return Unit.TRANSMITTANCE if hanging and low > -0.02 and high < 1.2 else Unit.ABSORBANCE


def _unit_by_word(label: str) -> Unit | None:
    words = label[:200].strip().lower().replace("_", " ")
    return next((unit for pattern, unit in _UNITS_BY_WORD.items() if re.search(pattern, words)), None)


def _in_percent(values: Floats) -> bool:
    # A high rank and not the maximum, since noise where the detector is blind throws single points far out.
    return len(values) > 0 and bool(np.sort(values)[len(values) * 9 // 10] > HIGHEST_FRACTION)


def counts_points(axis: Floats) -> bool:
    return len(axis) > 1 and bool(min(axis[0], axis[-1]) in (0, 1) and (np.abs(np.diff(axis)) == 1).all())


def could_be_axis(numbers: Floats) -> bool:
    """They run mostly one way, or would run evenly if a spreadsheet had not sorted them by something else."""
    if len(distinct := np.unique(numbers)) < MIN_POINTS:
        return False
    steps, gaps = np.diff(numbers), np.diff(distinct)
    one_way = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) < 0.1 * len(steps)
    return bool(one_way or (np.abs(np.diff(gaps)) < 0.1 * gaps[1:]).mean() > 0.9)


def without_ties(axis: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Neighbours whose fine axis was rounded to the same whole number, averaged; any other axis as it is."""
    steps = np.diff(axis)
    ties = np.count_nonzero(steps == 0)
    if ties < 3 or (axis % 1).any() or steps.min() * steps.max() < 0 or np.median(np.abs(steps)) > 2:
        return axis, values
    starts = np.flatnonzero(np.r_[True, steps != 0])
    return axis[starts], np.add.reduceat(values, starts) / np.diff(np.r_[starts, len(axis)])


def runs_evenly(column: Floats) -> bool:
    """Whether a column starts as wavenumbers do, which measured values never imitate."""
    head = column[np.isfinite(column)][:MIN_POINTS]
    steps = np.diff(head)
    return bool(head.min() > LOWEST_USUAL and steps[0] != 0 and np.allclose(steps, steps[0], rtol=0.1))


def in_order(axis: Floats) -> Integers:
    """The stored order, unless a spreadsheet's sorting has mixed it up."""
    steps = np.diff(axis)
    # 1,000 with a thousands mark reads as 1; sorting would hide that, so it is left to be refused.
    if (steps >= 0).all() or (steps <= 0).all() or axis.min() < LOWEST_USUAL:
        return np.arange(len(axis))
    order = np.argsort(axis, kind="stable")
    # Two spectra, one under the other, turn back once; sorting would weave them into one.
    turns = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    woven = np.count_nonzero(np.abs(np.diff(order)) != 1) > 8 * turns
    return np.arange(len(axis)) if woven else order
