"""One spectrum, and its way onto a method's axis, which never invents what was not measured."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from seedstation.common.arrays import Floats, thinned
from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message

# Transmittance at or below zero has no logarithm; it reads as this absorbance, far past any usable band.
OPAQUE_ABSORBANCE = 6.0
# The example writes this into its files, so the mark follows them wherever they are copied.
SIMULATED_MARK = "SeedStation simulated example"

MIN_POINTS = 32
MAX_POINTS = 8192
# Instruments and exports round their ends differently, so a scan may fall short by this many points.
END_SLACK = 2.0
# A scan's points may lie this many times further apart than the axis's, or COARSEST_STEP, before bands are lost.
COARSENESS = 4.5
COARSEST_STEP = 8.0


class Unit(StrEnum):
    ABSORBANCE = "absorbance"
    PERCENT_TRANSMITTANCE = "percent_transmittance"
    TRANSMITTANCE = "transmittance"
    REFLECTANCE = "reflectance"
    OTHER = "other"
    UNSTATED = "unstated"

    @property
    def known(self) -> bool:
        return self not in (Unit.OTHER, Unit.UNSTATED)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Values as the file stores them, on a strictly rising or falling axis in cm⁻¹."""

    name: str
    wavenumbers: Floats
    values: Floats
    unit: Unit
    details: Mapping[str, str] = field(default_factory=dict)  # instrument, serial, analyst, time ...
    warnings: tuple[Message, ...] = ()

    @property
    def simulated(self) -> bool:
        return any(SIMULATED_MARK in value for value in self.details.values())

    def absorbance(self) -> Floats:
        """Absorbance at each stored point; log(1/R) for reflectance."""
        if not self.unit.known:
            raise SeedStationError("scan.unit_unstated")
        if self.unit is Unit.ABSORBANCE:
            return self.values
        # Reflectance is saved as a fraction or in percent under one label; a fraction stays far below 2.
        percent = self.unit is Unit.PERCENT_TRANSMITTANCE or (
            self.unit is Unit.REFLECTANCE and float(np.median(self.values)) > 2
        )
        return -np.log10(np.maximum(self.values / (100 if percent else 1), 10**-OPAQUE_ABSORBANCE))

    def rising(self) -> tuple[Floats, Floats]:
        """Wavenumbers from low to high, with their absorbance."""
        order = slice(None, None, 1 if self.wavenumbers[0] < self.wavenumbers[-1] else -1)
        return self.wavenumbers[order], self.absorbance()[order]


def percent_transmittance(absorbance: Floats) -> Floats:
    return 100 * np.power(10.0, -absorbance)


def point_spacing(axis: Floats) -> float:
    """The usual step in cm⁻¹, which a few excluded ranges do not change."""
    stride = max(1, len(axis) // 16)
    steps = sorted((axis[1::stride] - axis[:-1:stride]).tolist())
    return float(steps[len(steps) // 2])


def gaussian_smooth(axis: Floats, values: Floats, width: float) -> Floats:
    """A Gaussian filter along (..., points). `axis` and `width`, the standard deviation, are in cm⁻¹."""
    from scipy.ndimage import gaussian_filter1d

    return np.asarray(gaussian_filter1d(values, width / point_spacing(axis), mode="nearest"))


def common_axis(spectra: Sequence[Spectrum]) -> Floats:
    """A rising axis over the range that nearly all the spectra cover, at their usual spacing.

    A few short scans do not narrow it: they are turned away instead.
    """
    lows, highs = np.sort([(each.wavenumbers[0], each.wavenumbers[-1]) for each in spectra]).T
    low, high = np.quantile(lows, 0.9, method="lower"), np.quantile(highs, 0.1, method="higher")
    densities = [len(each.wavenumbers) for each in spectra] / (highs - lows)
    densities[(lows > low) | (highs < high)] = np.nan
    if np.isnan(densities).all() or high <= low:
        raise SeedStationError("references.no_shared_range")
    usual = spectra[int(np.nanargmin(np.abs(densities - np.nanmedian(densities))))]
    axis = np.sort(usual.wavenumbers[(usual.wavenumbers >= low) & (usual.wavenumbers <= high)]).astype(np.float64)
    if len(axis) < MIN_POINTS:
        raise SeedStationError("references.few_shared_points", count=len(axis), fewest=MIN_POINTS)
    return thinned(axis, MAX_POINTS)


def absorbance_on(axis: Floats, spectrum: Spectrum) -> Floats:
    """The spectrum's absorbance at each wavenumber of a rising axis, which it must cover."""
    wavenumbers, absorbance = spectrum.rising()
    if len(wavenumbers) == len(axis) and np.array_equal(wavenumbers, axis):
        return absorbance
    _require_cover(axis, wavenumbers)
    return interpolate(axis, wavenumbers, absorbance)


def interpolate(axis: Floats, wavenumbers: Floats, values: Floats) -> Floats:
    """Cubic Lagrange interpolation from (..., wavenumbers) to (..., axis). Both rise, in cm⁻¹.

    Straight lines would blunt the bands.
    """
    axis = axis.clip(wavenumbers[0], wavenumbers[-1])
    first = (np.searchsorted(wavenumbers, axis) - 2).clip(0, len(wavenumbers) - 4)
    nodes = [wavenumbers[first + offset] for offset in range(4)]
    result = np.zeros((*values.shape[:-1], len(axis)))
    for offset, node in enumerate(nodes):
        weight = math.prod((axis - other) / (node - other) for other in nodes if other is not node)
        result += weight * values[..., first + offset]
    return result


def _require_cover(axis: Floats, wavenumbers: Floats) -> None:
    steps = np.diff(axis)
    if wavenumbers[0] > axis[0] + END_SLACK * steps[0] or wavenumbers[-1] < axis[-1] - END_SLACK * steps[-1]:
        raise SeedStationError(
            "scan.range_short", high=wavenumbers[-1], low=wavenumbers[0], needed_high=axis[-1], needed_low=axis[0]
        )
    after = np.searchsorted(wavenumbers, axis).clip(1, len(wavenumbers) - 1)
    gaps = wavenumbers[after] - wavenumbers[after - 1]
    too_wide = gaps > np.maximum(COARSENESS * np.gradient(axis), COARSEST_STEP)
    if too_wide.any():
        first = int(too_wide.argmax())
        raise SeedStationError("scan.gap", width=gaps[first], wavenumber=axis[first])
