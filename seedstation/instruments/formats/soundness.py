"""What every spectrum must satisfy, whichever format it came in."""

from dataclasses import replace

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats.limits import MAX_POINTS, MAX_SPECTRA, MIN_POINTS, require_within
from seedstation.instruments.formats.units import HIGHEST_FRACTION
from seedstation.spectra.spectrum import Spectrum, Unit

INFRARED = (100.0, 30_000.0)  # cm⁻¹; where the top of an infrared or near-infrared axis can lie
LARGEST_VALUE = 1e30  # squares of anything larger overflow further on
HIGHEST_ABSORBANCE = 12.0  # instruments clip at 6 to 10


def sound(spectra: list[Spectrum], format_name: str) -> list[Spectrum]:
    """The spectra with their warnings, or the first reason why one cannot be used."""
    require_within(len(spectra), MAX_SPECTRA, "spectra")
    for axis in {id(each.wavenumbers): each.wavenumbers for each in spectra}.values():
        _require_axis(axis)
    return [
        replace(
            each,
            details={details.FORMAT: format_name, **each.details},
            warnings=(*each.warnings, *_doubts(each)),
        )
        for each in spectra
    ]


def _require_axis(axis: Floats) -> None:
    require_within(len(axis), MAX_POINTS, "points in a spectrum")
    if len(axis) < MIN_POINTS:
        raise refusals.refusal(refusals.PEAK_LIST)
    low, high = axis.min(), axis.max()
    if not (low > -INFRARED[0] and INFRARED[0] <= high <= INFRARED[1]):
        raise SeedStationError(
            f"Its axis runs from {low:g} to {high:g}, which are not infrared wavenumbers.",
            f"{refusals.EXPORT_SPECTRUM} Write wavenumbers without a mark for thousands.",
        )
    steps = np.diff(axis) if axis[0] < axis[-1] else -np.diff(axis)
    if steps.min() <= 0:
        raise SeedStationError(
            f"Its wavenumbers repeat or turn back at {axis[int((steps <= 0).argmax()) + 1]:g}.",
            "Export each spectrum with its wavenumbers once, in order.",
        )
    # Peaks lie far apart at uneven distances; a spectrum's spacing changes slowly, but for a few gaps.
    if np.count_nonzero((np.abs(np.diff(steps)) > 0.2 * steps[1:]) & (steps[1:] > 4)) > len(steps) / 3:
        raise refusals.refusal(refusals.PEAK_LIST)


def _doubts(spectrum: Spectrum) -> list[str]:
    values = spectrum.values
    refusals.require_count(len(values), len(spectrum.wavenumbers))
    low, high = values.min(), values.max()
    if not (low > -LARGEST_VALUE and high < LARGEST_VALUE):
        at = spectrum.wavenumbers[int((np.abs(values) < LARGEST_VALUE).argmin())]
        raise SeedStationError(
            f'"{spectrum.name}" has no usable number at {at:g} cm⁻¹.', "Export it again, without blanked regions."
        )
    if spectrum.unit is Unit.ABSORBANCE and high > HIGHEST_ABSORBANCE:
        return [f"The values are labelled absorbance but reach {high:.4g}, which no measured absorbance does."]
    if spectrum.unit is Unit.PERCENT_TRANSMITTANCE and high < HIGHEST_FRACTION:
        return [f"The values are labelled %T but stay below {high:.3g}: the sample is opaque, or they are fractions."]
    if spectrum.unit in (Unit.PERCENT_TRANSMITTANCE, Unit.TRANSMITTANCE) and low <= 0:
        return [f"Transmittance is at or below zero at {np.count_nonzero(values <= 0)} of {len(values)} points."]
    return []
