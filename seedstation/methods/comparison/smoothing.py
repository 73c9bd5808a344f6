"""The paper's Savitzky-Golay table, on the lab's own spectra. The paper defines none of its four measures."""

import numpy as np

from seedstation.common.arrays import Floats, thinned
from seedstation.methods.comparison.contenders import SmoothingRow
from seedstation.spectra.peaks import SMOOTHING, characteristic_peaks, refine_position
from seedstation.spectra.preprocessing import Smooth
from seedstation.spectra.spectrum import gaussian_smooth, point_spacing

# Window and order: the paper's five, and then the wider ones that are usual.
FILTERS = ((1, 1), (3, 1), (5, 1), (3, 0), (3, 2), (5, 2), (9, 2), (15, 2), (25, 2))
MOST_SPECTRA = 100
PEAK_REACH = 4.0  # cm⁻¹ within which a peak's top is sought
QUIET_WIDTH = 100.0  # cm⁻¹
FEWEST_QUIET_POINTS = 12


def smoothing_table(axis: Floats, spectra: Floats) -> tuple[SmoothingRow, ...]:
    """`spectra` is (samples, points), unprocessed absorbance on the rising `axis` in cm⁻¹."""
    spectra = thinned(spectra, MOST_SPECTRA).astype(np.float64)
    found = [(row, peak) for row, spectrum in enumerate(spectra) for peak in characteristic_peaks(axis, spectrum)]
    if not found:
        return ()
    peaks = [(row, int(np.abs(axis - peak.wavenumber).argmin())) for row, peak in found]
    heights, positions = _tops(axis, spectra, peaks)
    # A peak's prominence is that of the smoothed spectrum in which it was found.
    feet = gaussian_smooth(axis, spectra, SMOOTHING)[*np.transpose(peaks)] - [peak.prominence for _, peak in found]
    quiet = _quiet_stretch(axis, spectra)
    rows = []
    for window, order in FILTERS:
        smooth = spectra if window == 1 else Smooth(window, order).apply(axis, spectra)
        new_heights, new_positions = _tops(axis, smooth, peaks)
        retention = (new_heights - feet) / (heights - feet)
        wobble = _about_a_cubic(smooth[:, quiet])
        rows.append(
            SmoothingRow(
                window,
                order,
                noise=float(wobble.std(axis=1).mean()),
                peak_retention=float(retention.mean()),
                peak_retention_deviation=float(retention.std()),
                peak_shift=float(np.sqrt(np.mean((new_positions - positions) ** 2))),
                baseline_fluctuation=float(np.ptp(wobble, axis=1).mean()),
            )
        )
    return tuple(rows)


def _tops(axis: Floats, spectra: Floats, peaks: list[tuple[int, int]]) -> tuple[Floats, Floats]:
    """Each peak's height and position in these spectra."""
    reach = max(1, round(PEAK_REACH / point_spacing(axis)))
    heights, positions = [], []
    for row, index in peaks:
        near = slice(max(index - reach, 0), index + reach + 1)
        top = int(spectra[row, near].argmax())
        heights.append(spectra[row, near][top])
        positions.append(refine_position(axis[near], spectra[row, near], top))
    return np.array(heights), np.array(positions)


def _quiet_stretch(axis: Floats, spectra: Floats) -> slice:
    """Where the spectra have least structure, so that what varies there is noise."""
    width = min(len(axis), max(FEWEST_QUIET_POINTS, round(QUIET_WIDTH / point_spacing(axis))))
    stretches = [slice(start, start + width) for start in range(0, len(axis) - width + 1, width // 2)]
    # Some software replaces the CO2 band by a straight line, which shows nothing of the noise.
    deviations = np.array([_about_a_cubic(spectra[:, stretch]).std() for stretch in stretches])
    return stretches[int(np.where(deviations > 1e-3 * np.median(deviations), deviations, np.inf).argmin())]


def _about_a_cubic(parts: Floats) -> Floats:
    basis = np.linalg.qr(np.vander(np.linspace(-1, 1, parts.shape[1]), 4))[0]
    return parts - parts @ basis @ basis.T
