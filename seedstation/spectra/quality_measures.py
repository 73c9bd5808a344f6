"""The figures by which a scan is judged. Each is NaN where the axis does not reach its bands."""

from typing import NamedTuple

import numpy as np

from seedstation.arrays import Floats

FINGERPRINT = (900.0, 1800.0)
VAPOUR = ((1400.0, 1900.0), (3600.0, 3900.0))
CO2_BAND, CO2_BELOW, CO2_ABOVE = (2330.0, 2370.0), (2230.0, 2270.0), (2410.0, 2450.0)
CLEAR_LOW, CLEAR_HIGH = (1950.0, 2050.0), (3850.0, 3950.0)  # where seeds do not absorb
ENOUGH_POINTS = 24
ROUGHNESS_STEP = 3.0  # cm⁻¹: about the width of a vapour line, and of the noise in an interpolated scan
FLAT, NEAR_TOP = 1e-4, 0.03  # of the bands' height
# The mean size of a fourth difference of Gaussian noise, in standard deviations.
FOURTH_DIFFERENCE = np.sqrt(70 * 2 / np.pi)


class Measures(NamedTuple):
    """A value for each scan."""

    amount: Floats  # height of the bands, A
    highest: Floats  # A
    flat_top: Floats  # points level with the highest
    noise: Floats  # % of the amount
    vapour: Floats  # % of the amount
    co2: Floats  # A
    baseline: Floats  # A
    slope: Floats  # A


def measure(axis: Floats, scans: Floats) -> Measures:
    edge = len(axis) // 50  # detectors and windows give out at the ends
    body = scans[:, edge : len(axis) - edge]
    bands = scans[:, fingerprint(axis)]
    amount = np.maximum(bands.max(axis=1) - bands.min(axis=1), 1e-12)
    highest = body.max(axis=1)
    noise, vapour = _roughness(axis[edge : len(axis) - edge], body)
    baseline = band_mean(axis, scans, CLEAR_LOW)
    return Measures(
        amount,
        highest,
        _flat_top(body, highest, amount),
        100 * noise / amount,
        100 * vapour / amount,
        np.abs(band_height(axis, scans, CO2_BAND, CO2_BELOW, CO2_ABOVE)),
        baseline,
        band_mean(axis, scans, CLEAR_HIGH) - baseline,
    )


def fingerprint(axis: Floats) -> slice:
    """1800-900 cm⁻¹, or the whole of an axis that lies elsewhere."""
    first, last = axis.searchsorted(FINGERPRINT)
    enough = last - first >= ENOUGH_POINTS and axis[last - 1] - axis[first] >= 300
    return slice(first, last) if enough else slice(None)


def correlations(axis: Floats, scans: Floats) -> Floats:
    """Of each scan with each other, over the fingerprint."""
    bands = scans[:, fingerprint(axis)]
    centred = bands - bands.mean(axis=1, keepdims=True)
    products = centred @ centred.T
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-30))
    return products / lengths / lengths[:, None]


def band_mean(axis: Floats, scans: Floats, band: tuple[float, float]) -> Floats:
    first, last = axis.searchsorted(band)
    return scans[:, first:last].sum(axis=1) / (last - first) if last > first else np.full(len(scans), np.nan)


def band_height(
    axis: Floats, scans: Floats, band: tuple[float, float], below: tuple[float, float], above: tuple[float, float]
) -> Floats:
    """Above the straight line between its two flanks."""
    along = (sum(band) - sum(below)) / (sum(above) - sum(below))
    line = (1 - along) * band_mean(axis, scans, below) + along * band_mean(axis, scans, above)
    return band_mean(axis, scans, band) - line


def _flat_top(scans: Floats, highest: Floats, amount: Floats) -> Floats:
    """Rounding flattens the top of a broad band too, but only a little of it."""
    level, near = ((scans >= (highest - depth * amount)[:, None]).sum(axis=1) for depth in (FLAT, NEAR_TOP))
    return np.where(level > 0.6 * near, level, 1.0)


def _roughness(axis: Floats, scans: Floats) -> tuple[Floats, Floats]:
    """Fine structure away from the lines of water vapour, and what more there is among them."""
    stride = max(min(round(ROUGHNESS_STEP * len(axis) / (axis[-1] - axis[0])), len(axis) // ENOUGH_POINTS), 1)
    y, x = scans[:, ::stride], axis[::stride][2:-2]
    rough = np.abs(y[:, :-4] + y[:, 4:] - 4 * (y[:, 1:-3] + y[:, 3:-1]) + 6 * y[:, 2:-2])
    humid = np.zeros(len(x))
    for band in VAPOUR:
        humid[slice(*x.searchsorted(band))] = 1
    dry = 1 - humid
    dry[slice(*x.searchsorted((CO2_BELOW[1], CO2_ABOVE[0])))] = 0
    humid_points, dry_points = humid.sum(), dry.sum()
    if min(humid_points, dry_points) < ENOUGH_POINTS:
        return rough.mean(axis=1) / FOURTH_DIFFERENCE, np.full(len(scans), np.nan)
    noise = rough @ dry / (dry_points * FOURTH_DIFFERENCE)
    return noise, np.maximum(rough @ humid / (humid_points * FOURTH_DIFFERENCE) - noise, 0)
