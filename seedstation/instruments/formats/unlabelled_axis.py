"""Judging an axis by its numbers, where the file does not say what they are."""

import numpy as np

from seedstation.arrays import Floats, Integers
from seedstation.instruments.formats import refusals

MID_INFRARED_START = 340.0  # cm⁻¹; where KBr optics end
UV_VIS_RANGE = (170.0, 1100.0)  # nm


def counts_points(axis: Floats) -> bool:
    return len(axis) > 1 and bool(min(axis[0], axis[-1]) in (0, 1) and (np.abs(np.diff(axis)) == 1).all())


def require_plausible(axis: Floats) -> None:
    if counts_points(axis):
        raise refusals.refusal(refusals.INTERFEROGRAM)
    if UV_VIS_RANGE[0] <= axis.min() <= MID_INFRARED_START + 60 and axis.max() <= UV_VIS_RANGE[1]:
        raise refusals.refusal(refusals.UV_VIS)


def in_order(axis: Floats) -> Integers:
    """The stored order, unless a spreadsheet's sorting has mixed it up."""
    steps = np.diff(axis)
    # 1,000 with a thousands mark reads as 1; sorting would hide that, so it is left to be refused.
    if (steps >= 0).all() or (steps <= 0).all() or axis.min() < 50:
        return np.arange(len(axis))
    return np.argsort(axis, kind="stable")
