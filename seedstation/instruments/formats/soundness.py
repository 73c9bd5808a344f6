"""What every spectrum must satisfy, whichever format it came in."""

from dataclasses import replace

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats.limits import MAX_POINTS, MAX_SPECTRA, MIN_POINTS, Counted, require_within
from seedstation.instruments.formats.units import HIGHEST_FRACTION
from seedstation.spectra.spectrum import Spectrum, Unit

INFRARED = (100.0, 30_000.0)  # cm⁻¹; where the top of an infrared or near-infrared axis can lie
LARGEST_VALUE = 1e30  # squares of anything larger overflow further on
HIGHEST_ABSORBANCE = 12.0  # instruments clip at 6 to 10


def sound(spectra: list[Spectrum], format_name: str) -> list[Spectrum]:
    """The spectra with their warnings, or the first reason why one cannot be used."""
    require_within(len(spectra), MAX_SPECTRA, Counted.SPECTRA)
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
    require_within(len(axis), MAX_POINTS, Counted.POINTS)
    if len(axis) < MIN_POINTS:
        raise SeedStationError(refusals.PEAK_LIST)
    low, high = axis.min(), axis.max()
    if not (low > -INFRARED[0] and INFRARED[0] <= high <= INFRARED[1]):
        raise SeedStationError("axis.not_infrared", low=low, high=high)
    steps = np.diff(axis) if axis[0] < axis[-1] else -np.diff(axis)
    if steps.min() <= 0:
        raise SeedStationError("axis.turns_back", wavenumber=axis[int((steps <= 0).argmax()) + 1])
    # Peaks lie far apart at uneven distances; a spectrum's spacing changes slowly, but for a few gaps.
    if np.count_nonzero((np.abs(np.diff(steps)) > 0.2 * steps[1:]) & (steps[1:] > 4)) > len(steps) / 3:
        raise SeedStationError(refusals.PEAK_LIST)


def _doubts(spectrum: Spectrum) -> list[Message]:
    values = spectrum.values
    refusals.require_count(len(values), len(spectrum.wavenumbers))
    low, high = values.min(), values.max()
    if not (low > -LARGEST_VALUE and high < LARGEST_VALUE):
        at = spectrum.wavenumbers[int((np.abs(values) < LARGEST_VALUE).argmin())]
        raise SeedStationError("reading.no_number", spectrum=spectrum.name, wavenumber=at)
    # The highest value is rounded, so that a doubt that many spectra share is told once.
    if spectrum.unit is Unit.ABSORBANCE and high > HIGHEST_ABSORBANCE:
        return [Message("reading.absorbance_too_high", highest=float(f"{high:.4g}"))]
    if spectrum.unit is Unit.PERCENT_TRANSMITTANCE and high < HIGHEST_FRACTION:
        return [Message("reading.percent_too_low", highest=float(f"{high:.3g}"))]
    if spectrum.unit in (Unit.PERCENT_TRANSMITTANCE, Unit.TRANSMITTANCE) and low <= 0:
        return [Message("reading.opaque_points", count=np.count_nonzero(values <= 0), total=len(values))]
    return []
