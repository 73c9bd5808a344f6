"""Gaussian smoothing with its width in cm⁻¹, so that it does the same at any point spacing."""

import numpy as np

from seedstation.arrays import Floats


def point_spacing(axis: Floats) -> float:
    """The usual step, which a few excluded ranges do not change."""
    stride = max(1, len(axis) // 16)
    steps = sorted((axis[1::stride] - axis[:-1:stride]).tolist())
    return float(steps[len(steps) // 2])


def gaussian_smooth(axis: Floats, values: Floats, width: float) -> Floats:
    """`width` is the standard deviation. Works along the last dimension."""
    from scipy.ndimage import gaussian_filter1d

    return np.asarray(gaussian_filter1d(values, width / point_spacing(axis), mode="nearest"))
