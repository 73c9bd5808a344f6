"""Bringing spectra onto one axis, never by inventing what was not measured."""

import math
from collections.abc import Sequence

import numpy as np

from seedstation.arrays import Floats, thinned
from seedstation.errors import SeedStationError
from seedstation.spectra.spectrum import Spectrum

MIN_POINTS = 32
MAX_POINTS = 8192
# Instruments and exports round their ends differently, so a scan may fall short by this many points.
END_SLACK = 2.0
# A scan's points may lie this many times further apart than the axis's, or COARSEST_STEP, before bands are lost.
COARSENESS = 4.5
COARSEST_STEP = 8.0


def common_axis(spectra: Sequence[Spectrum]) -> Floats:
    """A rising axis over the range that nearly all the spectra cover, at their usual spacing.

    A few short scans do not narrow it: they are turned away instead.
    """
    lows, highs = np.sort([(each.wavenumbers[0], each.wavenumbers[-1]) for each in spectra]).T
    low, high = np.quantile(lows, 0.9, method="lower"), np.quantile(highs, 0.1, method="higher")
    densities = [len(each.wavenumbers) for each in spectra] / (highs - lows)
    densities[(lows > low) | (highs < high)] = np.nan
    if np.isnan(densities).all() or high <= low:
        raise SeedStationError("The spectra share no range of wavenumbers.", "Use scans measured over one range.")
    usual = spectra[int(np.nanargmin(np.abs(densities - np.nanmedian(densities))))]
    axis = np.sort(usual.wavenumbers[(usual.wavenumbers >= low) & (usual.wavenumbers <= high)]).astype(np.float64)
    if len(axis) < MIN_POINTS:
        raise SeedStationError(
            f"The spectra share only {len(axis)} points; a method needs {MIN_POINTS}.",
            "Use scans measured over one range.",
        )
    return thinned(axis, MAX_POINTS)


def absorbance_on(axis: Floats, spectrum: Spectrum) -> Floats:
    """The spectrum's absorbance at each wavenumber of a rising axis, which it must cover."""
    wavenumbers, absorbance = spectrum.rising()
    if len(wavenumbers) == len(axis) and np.array_equal(wavenumbers, axis):
        return absorbance
    _require_cover(axis, wavenumbers)
    return interpolate(axis, wavenumbers, absorbance)


def interpolate(axis: Floats, wavenumbers: Floats, values: Floats) -> Floats:
    """The cubic through the four nearest points, along the last dimension. Straight lines would blunt the bands."""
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
            f"The scan covers {wavenumbers[-1]:.0f}-{wavenumbers[0]:.0f} cm⁻¹, "
            f"but the method needs {axis[-1]:.0f}-{axis[0]:.0f} cm⁻¹.",
            "Measure again over the method's range.",
        )
    after = np.searchsorted(wavenumbers, axis).clip(1, len(wavenumbers) - 1)
    gaps = wavenumbers[after] - wavenumbers[after - 1]
    too_wide = gaps > np.maximum(COARSENESS * np.gradient(axis), COARSEST_STEP)
    if too_wide.any():
        first = int(too_wide.argmax())
        raise SeedStationError(
            f"The scan has no points for {gaps[first]:.0f} cm⁻¹ near {axis[first]:.0f} cm⁻¹.",
            "Measure or export again with the method's range and point spacing.",
        )
