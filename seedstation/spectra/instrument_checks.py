"""Checks of the bench rather than of a seed: a blank pellet, and a polystyrene film.

A pass is a note, so that its value goes on record too.
"""

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.spectra.peaks import refine_position
from seedstation.spectra.quality import CLEAR_LOW, band_height, band_mean
from seedstation.spectra.spectrum import Spectrum, percent_transmittance

# Each band of water in KBr, with the flanks that give its baseline.
WATER_BANDS = {
    3450: ((3400.0, 3500.0), (2650.0, 2750.0), (3780.0, 3880.0)),
    1640: ((1625.0, 1655.0), (1500.0, 1550.0), (1770.0, 1820.0)),
}
DAMP, WET = 0.05, 0.15  # A
CLEAR_PELLET = 60.0  # %T near 2000 cm⁻¹

POLYSTYRENE_BANDS = (2849.5, 1601.2, 1028.3)
OTHER_POLYSTYRENE_BANDS = (3026.0, 1493.0, 1452.0)  # only to recognise the film
SCALE_TOLERANCE = 1.0  # cm⁻¹
SEARCH = 14.0  # cm⁻¹ each way; the next band is 18 from 1601.2
DISTINCT = 0.006  # a band's height over its surroundings, as a share of the spectrum's range


def check_blank(spectrum: Spectrum) -> list[Finding]:
    """For a pellet of pure KBr, measured against the empty beam."""
    axis, absorbance = spectrum.rising()
    heights = {at: float(band_height(axis, absorbance[None], *bands)[0]) for at, bands in WATER_BANDS.items()}
    findings = [_water(spectrum.name, at, height) for at, height in heights.items() if not np.isnan(height)]
    if not findings:
        raise SeedStationError(
            "The blank covers neither band of water, near 3450 and 1640 cm⁻¹.", "Measure it from 4000 to 400 cm⁻¹."
        )
    clarity = float(percent_transmittance(band_mean(axis, absorbance[None], CLEAR_LOW))[0])
    if not np.isnan(clarity):
        severity, cause, remedy = Severity.NOTE, "The blank is clear near 2000 cm⁻¹.", ""
        if clarity < CLEAR_PELLET:
            severity, cause, remedy = Severity.WARNING, "The blank is cloudy.", "Dry the KBr and press again."
        findings.append(Finding("scatter", severity, cause, remedy, spectrum.name, clarity, CLEAR_PELLET, "%T"))
    return findings


def check_polystyrene(spectrum: Spectrum) -> list[Finding]:
    """How far each of the film's bands lies from its true position."""
    axis, absorbance = spectrum.rising()
    found = {
        band: _position(axis, absorbance, band)
        for band in (*POLYSTYRENE_BANDS, *OTHER_POLYSTYRENE_BANDS)
        if axis[0] <= band - SEARCH and band + SEARCH <= axis[-1]
    }
    if not found.keys() & POLYSTYRENE_BANDS:
        raise SeedStationError("The scan covers none of the film's bands.", "Measure it from 4000 to 400 cm⁻¹.")
    if missing := [band for band, position in found.items() if np.isnan(position)]:
        cause = f"There is no band near {missing[0]:.0f} cm⁻¹, so this is not polystyrene or the scale is far out."
        return [Finding("wavenumber scale", Severity.FAILURE, cause, "Scan the polystyrene film.", spectrum.name)]
    return [_scale(spectrum.name, band, found[band]) for band in POLYSTYRENE_BANDS if band in found]


def _water(name: str, band: int, height: float) -> Finding:
    remedy = "Dry the KBr, then press a new blank and new pellets: damp KBr can pass for soaked seed."
    if height > WET:
        return Finding("wet KBr", Severity.FAILURE, f"The KBr is wet ({band} cm⁻¹).", remedy, name, height, WET, "A")
    if height > DAMP:
        return Finding("wet KBr", Severity.WARNING, f"The KBr is damp ({band} cm⁻¹).", remedy, name, height, DAMP, "A")
    if height < -DAMP:
        cause, remedy = f"The background held water ({band} cm⁻¹).", "Take the background with the beam empty."
        return Finding("wet KBr", Severity.WARNING, cause, remedy, name, height, -DAMP, "A")
    return Finding("wet KBr", Severity.NOTE, f"The KBr is dry ({band} cm⁻¹).", "", name, height, DAMP, "A")


def _scale(name: str, band: float, position: float) -> Finding:
    error = abs(position - band)
    severity, remedy = Severity.NOTE, ""
    if error > SCALE_TOLERANCE:
        severity, remedy = Severity.FAILURE, "Scan at 2 cm⁻¹ resolution; if it is still out, have the scale calibrated."
    cause = f"The band of {band} cm⁻¹ lies at {position:.1f}, {error:.1f} away."
    return Finding("wavenumber scale", severity, cause, remedy, name, error, SCALE_TOLERANCE, "cm⁻¹")


def _position(axis: Floats, absorbance: Floats, band: float) -> float:
    """NaN if no band stands out there."""
    first, last = axis.searchsorted((band - SEARCH, band + SEARCH))
    if last - first < 3:
        raise SeedStationError("The scan's points are too far apart.", "Measure the film at 2 cm⁻¹ resolution.")
    near = absorbance[first:last]
    # Height over the lowest point on each side, since a band may sit on the flank of a stronger one.
    heights = near - np.maximum(np.minimum.accumulate(near), np.minimum.accumulate(near[::-1])[::-1])
    heights[1:-1][(near[1:-1] < near[:-2]) | (near[1:-1] < near[2:])] = 0
    # Clipped, so that an opaque band elsewhere does not dwarf this one.
    if heights.max() <= DISTINCT * min(float(np.ptp(absorbance)), 2.0):
        return np.nan
    return float(refine_position(axis, absorbance, int(first + heights.argmax())))
