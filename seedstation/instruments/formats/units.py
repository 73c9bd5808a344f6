"""What a file's axes are: by its own words or, where it has none, by the numbers."""

import re

import numpy as np

from seedstation.common.arrays import Floats, Integers
from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import refusals
from seedstation.instruments.formats.refusals import MIN_POINTS, refuse_foreign
from seedstation.spectra.spectrum import Spectrum, Unit

# Transmittance as a fraction reaches 1.5 in real files; in percent even a dark pellet passes this somewhere.
HIGHEST_FRACTION = 2.0

_WAVENUMBER = re.compile(r"cm\W{0,3}[-−–⁻]\W?[1¹]|1\s?/\s?cm|wave.?n(um|o\b)|wellenzahl|nombre d.onde|波数", re.I)
_UNITS_BY_WORD = {
    r"kubelka|\bk-?m\b|^egy$|^int$": Unit.OTHER,
    r"^a$|\babs\b|absorban|absorbância|extinktion|吸光度|log.{0,9}(1.?[rt]\b|reflect)": Unit.ABSORBANCE,
    r"%\s?t\b|\bt\W{0,2}%|(%|percent).*transmi|transmi.*(%|percent)": Unit.PERCENT_TRANSMITTANCE,
    r"^t$|transmit+an|^transmission$|透过率": Unit.TRANSMITTANCE,
    r"^r$|%\s?r\b|\br\W{0,2}%|reflectan": Unit.REFLECTANCE,
}

UV_VIS_STARTS = (170.0, 400.0)  # nm
UV_VIS_END = 1100.0
LOWEST_USUAL = 200.0  # cm⁻¹; mid-infrared optics end above this, and %T stays below it


def names_wavenumbers(label: str) -> bool:
    return _WAVENUMBER.search(label[:200]) is not None


def require_wavenumbers(label: str) -> None:
    refuse_foreign(label)
    if not label.strip():
        raise SeedStationError("axis.no_unit")
    if not names_wavenumbers(label):
        raise SeedStationError("axis.other_unit", label=label[:40])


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


def require_plausible(axis: Floats) -> None:
    if counts_points(axis):
        raise SeedStationError(refusals.INTERFEROGRAM)
    if UV_VIS_STARTS[0] <= axis.min() <= UV_VIS_STARTS[1] and axis.max() <= UV_VIS_END:
        raise SeedStationError("axis.like_uv_vis", low=axis.min(), high=axis.max())


def doubts_about(axis: Floats) -> list[Message]:
    if axis.min() >= LOWEST_USUAL:
        return []
    return [Message("axis.like_raman", low=axis.min())]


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
