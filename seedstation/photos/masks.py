"""Telling a subject from its backdrop, pixel by pixel. A mask is (rows, columns).

The answers are those of scipy's binary morphology with its default cross, which takes five to twenty times as long.
"""

from functools import reduce

import numpy as np

from seedstation.common.arrays import Floats, Mask


def contrast(pixels: np.ndarray, backdrop: Floats | tuple[int, ...]) -> np.ndarray:
    """The largest difference in any channel, of (..., RGB) and a backdrop that is one colour or has the same shape."""
    # Channel by channel, since numpy is slow along an axis of three.
    return reduce(np.maximum, (np.abs(pixels[..., at] - np.asarray(backdrop)[..., at]) for at in range(3)))


def grown(mask: Mask) -> Mask:
    """By one pixel each way."""
    wider = mask.copy()
    wider[1:] |= mask[:-1]
    wider[:-1] |= mask[1:]
    wider[:, 1:] |= mask[:, :-1]
    wider[:, :-1] |= mask[:, 1:]
    return wider


def shrunk(mask: Mask) -> Mask:
    """By one pixel each way, also from the frame."""
    inner = ~grown(~mask)
    inner[[0, -1]] = inner[:, [0, -1]] = False
    return inner


def opened(mask: Mask) -> Mask:
    """Without specks and threads."""
    return grown(shrunk(mask))


def filled(mask: Mask) -> Mask:
    """With all that it encloses."""
    from scipy.ndimage import label

    around = np.ones(np.add(mask.shape, 2), bool)
    around[1:-1, 1:-1] = ~mask
    parts, _ = label(around)
    return np.asarray(parts[1:-1, 1:-1] != parts[0, 0])
