"""Judging an axis by its numbers, where the file does not say what they are."""

import numpy as np

from seedstation.common.arrays import Floats, Integers
from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import refusals
from seedstation.instruments.formats.limits import MIN_POINTS

UV_VIS_STARTS = (170.0, 400.0)  # nm
UV_VIS_END = 1100.0
LOWEST_USUAL = 200.0  # cm⁻¹; mid-infrared optics end above this, and %T stays below it


def counts_points(axis: Floats) -> bool:
    return len(axis) > 1 and bool(min(axis[0], axis[-1]) in (0, 1) and (np.abs(np.diff(axis)) == 1).all())


def require_plausible(axis: Floats) -> None:
    if counts_points(axis):
        raise SeedStationError(refusals.INTERFEROGRAM)
    if UV_VIS_STARTS[0] <= axis.min() <= UV_VIS_STARTS[1] and axis.max() <= UV_VIS_END:
        raise SeedStationError("axis.like_uv_vis", low=axis.min(), high=axis.max())


def doubts_about(axis: Floats) -> list[Message]:
    if axis.min() >= LOWEST_USUAL:
        return []
    return [Message("axis.like_raman", low=axis.min())]


def runs_evenly(column: Floats) -> bool:
    """Whether a column starts as wavenumbers do, which measured values never imitate."""
    head = column[np.isfinite(column)][:MIN_POINTS]
    steps = np.diff(head)
    return bool(head.min() > LOWEST_USUAL and steps[0] != 0 and np.allclose(steps, steps[0], rtol=0.1))


def in_order(axis: Floats) -> Integers:
    """The stored order, unless a spreadsheet's sorting has mixed it up."""
    steps = np.diff(axis)
    # 1,000 with a thousands mark reads as 1; sorting would hide that, so it is left to be refused.
    if (steps >= 0).all() or (steps <= 0).all() or axis.min() < LOWEST_USUAL:
        return np.arange(len(axis))
    order = np.argsort(axis, kind="stable")
    # Two spectra, one under the other, turn back once; sorting would weave them into one.
    turns = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    woven = np.count_nonzero(np.abs(np.diff(order)) != 1) > 8 * turns
    return np.arange(len(axis)) if woven else order
