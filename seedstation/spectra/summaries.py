"""Spectra reduced to what a screen can show.

`axis` is (point,), rising, in cm⁻¹. `spectra` is (spectrum, point), in absorbance.
"""

from dataclasses import dataclass

import numpy as np

from seedstation.common.arrays import Floats, Integers
from seedstation.common.progress import Progress
from seedstation.spectra.preprocessing import segments
from seedstation.spectra.spectrum import percent_transmittance

ENVELOPE_SHARE = 0.9
COLUMNS_AT_ONCE = 32
BAND_THRESHOLD = 0.3  # of the strongest evidence
BAND_GAP = 0.004  # share of the axis: bands closer than this are one


@dataclass(frozen=True)
class View:
    """A part of the plane of wavenumber and value, and its size in pixels."""

    x_low: float
    x_high: float
    y_low: float
    y_high: float
    width: int
    height: int


@dataclass(frozen=True)
class DecidingBand:
    low: float
    high: float
    strength: float  # 0 to 1


def envelope(spectra: Floats) -> tuple[Floats, Floats, Floats]:
    """The 5th percentile, the mean and the 95th percentile at each wavenumber, each as (point,)."""
    ranked = np.sort(spectra, axis=0)
    outside = int(len(spectra) * (1 - ENVELOPE_SHARE) / 2 + 1e-9)
    return ranked[outside].copy(), spectra.mean(axis=0), ranked[-1 - outside].copy()


def visible_part(axis: Floats, low: float, high: float) -> slice:
    """The points from `low` to `high`, and one more on each side so that a line runs to the edge."""
    start, stop = np.searchsorted(axis, [low, high])
    return slice(max(int(start) - 1, 0), int(stop) + 1)


def line_density(
    axis: Floats, spectra: Floats, layers: Integers, view: View, *, as_percent: bool, pen: float, progress: Progress
) -> Floats:
    """How many spectra of each layer pass through each pixel, as (layer, row from the top, column from x_low).

    `layers` is (spectrum,), numbered from 0. `pen` is a line's width in pixels. `as_percent` puts `view` in %T.
    Drawing thousands of lines takes seconds. Counting takes a tenth of one, and gives a picture to pan and zoom.
    """
    layer_count, rows = int(layers.max()) + 1, view.height + 2
    density = np.zeros((layer_count, view.height, view.width), dtype=np.float32)
    edges = np.linspace(view.x_low, view.x_high, view.width + 1)
    scale = view.height / (view.y_high - view.y_low)
    first, last = np.searchsorted(edges, axis[[0, -1]])
    for start in range(max(first - 1, 0), min(last, view.width), COLUMNS_AT_ONCE):
        progress.report(start / view.width)
        lows, highs = _spans(axis, spectra, edges[start : start + COLUMNS_AT_ONCE + 1])
        if as_percent:
            lows, highs = percent_transmittance(highs), percent_transmittance(lows)
        columns = len(lows)
        offsets = (layers * columns + np.arange(columns)[:, None]) * rows
        size = layer_count * columns * rows
        changes = _steps_at((view.y_high - highs) * scale - pen / 2, offsets, view.height, size)
        changes -= _steps_at((view.y_high - lows) * scale + pen / 2, offsets, view.height, size)
        counts = changes.reshape(layer_count, columns, rows).cumsum(axis=2)[:, :, : view.height]
        density[:, :, start : start + columns] = counts.transpose(0, 2, 1)
    return density.clip(0, None, out=density)


def tinted(density: Floats, inks: Floats, paper: Floats) -> np.ndarray:
    """Pixels as (row, column, RGB), from `line_density`, `inks` as (layer, RGB) and `paper` as (RGB,), all 0 to 255.

    A lone line stays visible however many others there are, and crowded places are darker.
    """
    total = density.sum(axis=0)
    marked = total > 0.01
    counts = total[marked]
    lone = max(0.4, 1 - 0.15 * float(np.log(max(total.max(), 1))))
    crowding = np.log(np.maximum(counts, 1)) / np.log(max(total.max(), 2))
    opacity = (lone * np.minimum(counts, 1) + (1 - lone) * crowding)[:, None]
    pixels = np.empty((*total.shape, 3), dtype=np.uint8)
    pixels[:] = paper
    votes = density[:, marked].T ** 4  # the commonest layer gives the colour, since an even mix is grey
    pixels[marked] = opacity * (votes @ inks) / votes.sum(axis=1, keepdims=True) + (1 - opacity) * paper + 0.5
    return pixels


def nearest_spectrum(axis: Floats, spectra: Floats, low: float, high: float, value: float) -> tuple[int, float]:
    """The spectrum that comes closest to `value` between two wavenumbers, and its value there."""
    part = spectra[:, visible_part(axis, low, high)]
    closest = np.clip(value, part.min(axis=1), part.max(axis=1))
    # Of several that pass through the place, the one that stays nearest to it.
    row = int(np.lexsort((np.abs(part.mean(axis=1) - value), np.abs(closest - value)))[0])
    return row, float(closest[row])


def deciding_bands(axis: Floats, evidence: Floats) -> list[DecidingBand]:
    """The stretches that spoke most for the class, the weightiest first. `evidence` is (point,), on any scale."""
    if evidence.max() <= 0:
        return []
    shares = evidence / evidence.max()
    found = []
    for segment in segments(axis):
        strong = np.flatnonzero(shares[segment] >= BAND_THRESHOLD) + segment.start
        for run in np.split(strong, np.flatnonzero(np.diff(strong) > 1 + BAND_GAP * len(axis)) + 1):
            if len(run):
                low, high = axis[max(run[0] - 1, segment.start)], axis[min(run[-1] + 1, segment.stop - 1)]
                found.append((shares[run].sum(), DecidingBand(float(low), float(high), float(shares[run].max()))))
    return [band for _, band in sorted(found, key=lambda each: -each[0])]


def _spans(axis: Floats, spectra: Floats, edges: Floats) -> tuple[Floats, Floats]:
    """The lowest and highest value of each spectrum between each two edges, as (column, spectrum)."""
    part = visible_part(axis, edges[0], edges[-1])
    axis, points = axis[part], np.ascontiguousarray(spectra[:, part].T)
    places = np.interp(edges, axis, np.arange(len(axis)))
    before, after = np.floor(places).astype(int), np.ceil(places).astype(int)
    at_edges = points[before] + (places - before).astype(points.dtype)[:, None] * (points[after] - points[before])
    lows, highs = np.minimum(at_edges[:-1], at_edges[1:]), np.maximum(at_edges[:-1], at_edges[1:])
    for column in np.flatnonzero(before[1:] >= after[:-1]):
        inside = points[after[column] : before[column + 1] + 1]
        np.minimum(lows[column], inside.min(axis=0), out=lows[column])
        np.maximum(highs[column], inside.max(axis=0), out=highs[column])
    return lows, highs


def _steps_at(positions: Floats, offsets: Integers, height: int, size: int) -> Floats:
    """A rise of one at each position, shared between two pixels so that edges are smooth."""
    positions = positions.clip(0, height)
    whole = np.floor(positions)
    places = (whole.astype(np.intp) + offsets).ravel()
    spill = np.bincount(places, (positions - whole).ravel(), size)
    steps = np.bincount(places, minlength=size).astype(float) - spill
    steps[1:] += spill[:-1]
    return steps
