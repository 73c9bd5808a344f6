"""The ways in which the kernel models look at a spectrum.

`axis` is (points,), rising, in cm⁻¹. `spectra` is (samples, points), in absorbance.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from seedstation.common.arrays import Floats, blocks
from seedstation.common.stored_prose import recorded
from seedstation.methods.kernel_model import BLOCK
from seedstation.spectra.air import water_lines
from seedstation.spectra.preprocessing import segments
from seedstation.spectra.spectrum import interpolate, point_spacing

MOST_FEATURES = 1000
SHAPES = ((0, 0.5), (1, 0.8), (1, 3.5), (2, 1.2), (2, 3.5))  # derivative, and smoothing against the finest useful
SHIFTS = (-1.0, 1.0)  # cm⁻¹; the two together also span a slight broadening
VAPOUR_RESOLUTIONS = (4.0, 8.0)  # cm⁻¹


@dataclass(frozen=True)
class View:
    """A Gaussian-weighted Savitzky-Golay filter at spaced points, then the standard normal variate (SNV)."""

    derivative: int
    width: float  # of the Gaussian, in cm⁻¹

    def describe(self) -> str:
        shape = (recorded("the spectrum"), recorded("the first derivative"), recorded("the second derivative"))[
            self.derivative
        ]
        return recorded("{shape} (smoothed over {width:.2g} cm⁻¹, normalised)", shape=shape, width=self.width)


class Viewer:
    """A view on one axis, as a sparse matrix."""

    def __init__(self, view: View, axis: Floats) -> None:
        self.view = view
        self.axis = axis

    def __call__(self, spectra: Floats) -> Floats:
        """(samples, features), without a unit. A view that is no derivative is detrended too."""
        result = np.empty((len(spectra), self._filter.shape[0]))
        for rows in blocks(len(spectra), BLOCK):
            features = np.ascontiguousarray((self._filter @ spectra[rows].T).T)
            if not self.view.derivative:
                features = features - features @ self._line @ self._line.T
            features -= features.mean(axis=1, keepdims=True)
            result[rows] = features / np.maximum(features.std(axis=1, keepdims=True), 1e-12)
        return result

    def nuisances(self, spectra: Floats) -> Floats:
        """(directions, features): how a wavenumber shift and water vapour move this view of spectra like these."""
        mean = spectra.mean(axis=0, dtype=np.float64)
        changes = [interpolate(self.axis + shift, self.axis, mean) - mean for shift in SHIFTS]
        for resolution in VAPOUR_RESOLUTIONS:
            vapour = water_lines(self.axis, resolution).sum(axis=0)
            if vapour.max() > 0.1:
                changes.append(1e-4 * np.ptp(mean) * vapour)
        return self(mean + np.array(changes)) - self(mean[None])

    def spread(self, contributions: Floats) -> Floats:
        """From (samples, features) to (samples, points): each contribution is shared among the points that made it."""
        return np.asarray((self._shares @ contributions.T).T)

    @cached_property
    def _line(self) -> Floats:
        return np.linalg.qr(np.vander(self.axis @ self._shares, 2))[0]

    @cached_property
    def _shares(self) -> Any:
        size = abs(self._filter)
        return (size / size.sum(axis=1)[:, None]).T.tocsr()

    @cached_property
    def _filter(self) -> Any:
        from scipy.sparse import csr_array

        sigma = max(self.view.width / point_spacing(self.axis), 0.5)
        stride = max(1, int(sigma), -(-len(self.axis) // MOST_FEATURES))
        reach = max(2, round(3 * sigma))
        parts = [part for part in segments(self.axis) if part.stop - part.start > 2]
        points = [(point, part.start, part.stop) for part in parts for point in range(part.start, part.stop)]
        centres, starts, stops = np.array(points[::stride]).T[:, :, None]

        offsets = np.arange(-reach, reach + 1)
        columns = centres + offsets
        weights = np.exp(-0.5 * (offsets / sigma) ** 2) * ((columns >= starts) & (columns < stops))
        powers = np.vander(offsets / reach, max(2, self.view.derivative + 1), increasing=True)
        weighted = weights[:, None, :] * powers.T
        taps = np.linalg.solve(weighted @ powers, weighted)[:, self.view.derivative]
        rows = np.repeat(np.arange(len(taps)), len(offsets))
        columns = columns.clip(0, len(self.axis) - 1)
        return csr_array((taps.ravel(), (rows, columns.ravel())), shape=(len(taps), len(self.axis)))


def standard_views(axis: Floats) -> list[View]:
    fine = max(point_spacing(axis), 2.0)
    return [View(derivative, fine * factor) for derivative, factor in SHAPES]


def novelty_view(axis: Floats) -> View:
    return View(1, max(1.5 * point_spacing(axis), 8.0))


def plain_view(axis: Floats, derivative: int) -> View:
    """The usual chemometric choice: SNV of the spectrum, or of a lightly smoothed derivative."""
    return View(derivative, max(point_spacing(axis), 2.0) * (0.5 + 1.5 * derivative))
