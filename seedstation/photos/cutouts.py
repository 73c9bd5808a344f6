"""Each seed as a picture of its own, so that neither its neighbours nor the backdrop decide its class.

Methods are trained on these pictures, so a change here is a change of their format.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image, ImageDraw

from seedstation.common.arrays import Floats
from seedstation.photos.decoding import Picture, Pixels
from seedstation.photos.framing import SIDE
from seedstation.photos.outlines import filled
from seedstation.photos.trays import Seed

BACKDROP = (128, 128, 128)
MARGIN = 1.04
RIM_PIXELS, RIM_SHARE, WIDEST_RIM = 1.5, 0.03, 0.1  # of the seed's width. The rim is mixed with what lies around it.
FINER = 2  # the mask is drawn this much larger, for a smooth edge


def cut_out(picture: Picture, seeds: Iterable[Seed], side: int = SIDE, span: float | None = None) -> Iterator[Pixels]:
    """Squares of `side` pixels. Each seed is laid level and fills its square's width, however it was turned.

    With `span`, every square shows that many of the picture's pixels instead, so that sizes can be compared.
    """
    reduced = np.divide(picture.image.size, picture.size)
    for seed in seeds:
        axes = _axes(seed.points - seed.centre)
        level = seed.points @ axes.T
        middle, extent = (level.min(axis=0) + level.max(axis=0)) / 2, np.ptp(level, axis=0)
        step = (span or MARGIN * extent.max()) / side  # of the picture's pixels to one of the square's
        corner = middle - step * side / 2
        square = _sampled(picture.image, axes.T * step * reduced[:, None], corner @ axes * reduced, side)
        outline = (level - corner) * FINER / step
        rim = np.clip(RIM_PIXELS / reduced[0], RIM_SHARE * extent.min(), WIDEST_RIM * extent.min())
        mask = filled(outline, (FINER * side,) * 2)
        closed = np.vstack([outline, outline[:1]]).ravel().tolist()
        ImageDraw.Draw(mask).line(closed, fill=0, width=round(2 * rim * FINER / step))
        yield np.asarray(Image.composite(square, Image.new("RGB", square.size, BACKDROP), mask.reduce(FINER)))


def _axes(outline: Floats) -> Floats:
    """(2, 2): the long axis of a centred outline, towards its farther end, and the short one. Never a mirror image."""
    long = np.linalg.eigh(outline.T @ outline)[1][:, 1]
    along = outline @ long
    x, y = long if along.max() >= -along.min() else -long
    return np.array([[x, y], [-y, x]])


def _sampled(image: Image.Image, steps: Floats, origin: Floats, side: int) -> Image.Image:
    """A square whose pixel p shows `origin + steps @ p`. A transform does not average, so reducing comes first."""
    corners = origin + np.array([[0, 0], [0, side], [side, 0], [side, side]]) @ steps.T
    start, factor = np.floor(corners.min(axis=0)), max(1, round(float(np.hypot(*steps[:, 0]))))
    patch = image.crop((*start.tolist(), *np.ceil(corners.max(axis=0)).tolist())).reduce(factor)
    placing = np.column_stack([steps, origin - start]) / factor
    return patch.transform((side, side), Image.Transform.AFFINE, placing.ravel().tolist(), Image.Resampling.BILINEAR)
