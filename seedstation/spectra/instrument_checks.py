"""Checks of the bench rather than of a seed: a blank pellet, and a polystyrene film.

A pass is a note, so that its value goes on record too.
"""

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.wording import Message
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
        raise SeedStationError("blank.no_water_band")
    clarity = float(percent_transmittance(band_mean(axis, absorbance[None], CLEAR_LOW))[0])
    if not np.isnan(clarity):
        severity, message = Severity.NOTE, Message("blank.clear")
        if clarity < CLEAR_PELLET:
            severity, message = Severity.WARNING, Message("blank.cloudy")
        findings.append(Finding("scatter", severity, message, spectrum.name, clarity, CLEAR_PELLET, "%T"))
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
        raise SeedStationError("polystyrene.no_band_covered")
    if missing := [band for band, position in found.items() if np.isnan(position)]:
        return [
            Finding(
                "wavenumber scale",
                Severity.FAILURE,
                Message("polystyrene.band_missing", band=missing[0]),
                spectrum.name,
            )
        ]
    return [_scale(spectrum.name, band, found[band]) for band in POLYSTYRENE_BANDS if band in found]


def scale_shift(spectrum: Spectrum) -> float:
    """How far the film's bands lie above their true positions on average, in cm⁻¹. It must show them."""
    axis, absorbance = spectrum.rising()
    covered = [band for band in POLYSTYRENE_BANDS if axis[0] <= band - SEARCH and band + SEARCH <= axis[-1]]
    return float(np.mean([_position(axis, absorbance, band) - band for band in covered]))


def _water(name: str, band: int, height: float) -> Finding:
    if height > WET:
        return Finding("wet KBr", Severity.FAILURE, Message("blank.wet", band=band), name, height, WET, "A")
    if height > DAMP:
        return Finding("wet KBr", Severity.WARNING, Message("blank.damp", band=band), name, height, DAMP, "A")
    if height < -DAMP:
        return Finding(
            "wet KBr", Severity.WARNING, Message("blank.wet_background", band=band), name, height, -DAMP, "A"
        )
    return Finding("wet KBr", Severity.NOTE, Message("blank.dry", band=band), name, height, DAMP, "A")


def _scale(name: str, band: float, position: float) -> Finding:
    error = abs(position - band)
    severity, message = Severity.NOTE, Message("polystyrene.band_found", band=band, position=position, error=error)
    if error > SCALE_TOLERANCE:
        severity, message = Severity.FAILURE, Message("polystyrene.scale_out", found=message)
    return Finding("wavenumber scale", severity, message, name, error, SCALE_TOLERANCE, "cm⁻¹")


def _position(axis: Floats, absorbance: Floats, band: float) -> float:
    """NaN if no band stands out there."""
    first, last = axis.searchsorted((band - SEARCH, band + SEARCH))
    if last - first < 3:
        raise SeedStationError("polystyrene.too_coarse")
    near = absorbance[first:last]
    # Height over the lowest point on each side, since a band may sit on the flank of a stronger one.
    heights = near - np.maximum(np.minimum.accumulate(near), np.minimum.accumulate(near[::-1])[::-1])
    heights[1:-1][(near[1:-1] < near[:-2]) | (near[1:-1] < near[2:])] = 0
    # Clipped, so that an opaque band elsewhere does not dwarf this one.
    if heights.max() <= DISTINCT * min(float(np.ptp(absorbance)), 2.0):
        return np.nan
    return float(refine_position(axis, absorbance, int(first + heights.argmax())))
