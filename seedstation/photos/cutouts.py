"""Each seed as a picture of its own, so that neither its neighbours nor the backdrop decide its class.

Methods are trained on these pictures, so a change here is a change of their format.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from seedstation.common.arrays import Floats, Mask
from seedstation.photos.decoding import Picture, Pixels
from seedstation.photos.framing import SIDE
from seedstation.photos.masks import filled
from seedstation.photos.trays import Seed

BACKDROP = (128, 128, 128)
MARGIN = 1.1
# Outlines are found at a low resolution, so the edge is sought again near them. These are shares of the seed's width.
OUTWARDS, INWARDS = 0.05, 0.2
RIM_PIXELS, RIM_SHARE, WIDEST_RIM = 1.5, 0.015, 0.1  # the rim is mixed with what lies around it
MASK_SIDE = 112
LEAST_CONTRAST = 25  # grey levels from the backdrop, below which the outline stands as it is
BACKDROP_LIKE = 0.35  # of that contrast
DARKEST_SHADOW = 0.4


def cut_out(
    picture: Picture, seed: Seed, neighbours: Sequence[Seed] = (), side: int = SIDE, span: float | None = None
) -> Pixels:
    """A square of `side` pixels. The seed is laid level and fills its width, however it was turned.

    With `span`, the square shows that many of the picture's pixels instead, so that sizes can be compared.
    """
    reduced = np.divide(picture.image.size, picture.size)
    axes = _axes(seed.points - seed.centre)
    level = seed.points @ axes.T
    middle, extent = (level.min(axis=0) + level.max(axis=0)) / 2, np.ptp(level, axis=0)
    span = span or MARGIN * extent.max()
    corner, to_mask = middle - span / 2, MASK_SIDE / span
    square = _sampled(picture.image, axes.T * span / side * reduced[:, None], corner @ axes * reduced, side)
    own, *others = ((each.points @ axes.T - corner) * to_mask for each in (seed, *neighbours))
    width = extent.min() * to_mask
    rim = np.clip(RIM_PIXELS / reduced[0] * to_mask, RIM_SHARE * width, WIDEST_RIM * width)
    small = np.asarray(square.resize((MASK_SIDE,) * 2, Image.Resampling.BOX), np.float32)
    cover = _depth(_body(small, own, others, width)) - rim
    mask = Image.fromarray((255 * cover.clip(0, 1)).astype(np.uint8)).resize(square.size, Image.Resampling.BILINEAR)
    return np.asarray(Image.composite(square, Image.new("RGB", square.size, BACKDROP), mask))


def _body(pixels: Floats, outline: Floats, neighbours: Sequence[Floats], width: float) -> Mask:
    """The outline less the backdrop just inside it, and with what is just outside and no shadow or neighbour."""
    from scipy import ndimage

    found, taken = _widened([outline], 0), _widened(neighbours, 2 * OUTWARDS * width)
    reach, core = _widened([outline], OUTWARDS * width), _depth(found) > INWARDS * width
    free = ~(reach | taken)
    if free.sum() < MASK_SIDE or not core.any():
        return found
    backdrop = np.median(pixels[free][::4], axis=0)
    unlike = np.linalg.norm(pixels - backdrop, axis=-1)
    if (contrast := np.median(unlike[core])) < LEAST_CONTRAST:
        return found
    shade = (pixels @ backdrop / (backdrop @ backdrop + 1)).clip(DARKEST_SHADOW, 1)
    unlike_shadow = np.linalg.norm(pixels - shade[..., None] * backdrop, axis=-1)
    beyond = reach & ~taken & (unlike_shadow > BACKDROP_LIKE * contrast / 2)
    numbers, count = ndimage.label(core | ((found | beyond) & (unlike > BACKDROP_LIKE * contrast)))
    return filled((np.bincount(numbers[core], minlength=count + 1) > 0).take(numbers))


def _widened(outlines: Sequence[Floats], by: float) -> Mask:
    mask = Image.new("L", (MASK_SIDE,) * 2)
    for outline in outlines:
        closed = np.vstack([outline, outline[:1]]).ravel().tolist()
        ImageDraw.Draw(mask).polygon(closed, fill=1)
        ImageDraw.Draw(mask).line(closed, fill=1, width=round(2 * by))
    return np.asarray(mask) > 0


def _depth(mask: Mask) -> Floats:
    from scipy import ndimage

    return np.asarray(ndimage.distance_transform_edt(mask))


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
