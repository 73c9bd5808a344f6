"""Where in a photo the answer came from."""

from collections.abc import Mapping

import numpy as np
from PIL import Image

from seedstation.arrays import Floats
from seedstation.methods.photo.descriptors import Pool

SIDE = 28


def heat_map(pools: Mapping[str, Pool], slopes: Mapping[str, Floats], usual: Mapping[str, Floats]) -> Floats:
    """Over the whole photo, from -1 (against the class) to 1 (for it). `usual` has the references' mean cells."""
    heat = np.zeros((SIDE, SIDE), np.float32)
    for name, slope in slopes.items():
        if pools[name].cells.shape[:2] != (1, 1):  # a summary of the whole frame points nowhere
            heat += _spread(pools[name].influence(slope, usual[name]), pools[name])
    return heat / (np.abs(heat).max() or np.float32(1))


def _spread(influence: Floats, pool: Pool) -> Floats:
    """Each cell's influence, shared out over the part of the photo that the cell shows."""
    left, top, right, bottom = pool.box
    rows, columns = influence.shape
    across, down = columns / (right - left), rows / (bottom - top)
    density = Image.fromarray((influence * across * down).astype(np.float32))
    photo_in_cells = (-left * across, -top * down, (1 - left) * across, (1 - top) * down)
    return np.asarray(
        density.transform((SIDE, SIDE), Image.Transform.EXTENT, photo_in_cells, Image.Resampling.BILINEAR)
    )
