"""Which part of a photo a network is shown, and the layer that shows which part decided.

`pixels` is (height, width, RGB), 0 to 255.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image, ImageColor

from seedstation.common.arrays import Floats
from seedstation.photos.decoding import Pixels
from seedstation.photos.masks import contrast, filled, opened

Box = tuple[float, float, float, float]  # left, top, right, bottom, as shares of the photo; it may overhang
WHOLE: Box = (0.0, 0.0, 1.0, 1.0)

SIDE = 224  # of what a network is shown
SKETCH_SIDE = 64
RIM = 3  # pixels of the sketch that are taken to show the backdrop
CONTRAST = 25  # grey levels from the backdrop, at which a pixel belongs to the subject
PLAIN_SHARE = 0.97  # of the rim
MARGIN = 1.15
LEVEL_MARGIN = 1.1
SPECK = 0.1  # of the largest part of a subject: what is smaller is dust
SMALLEST_FRAME = 0.15  # of the photo: closer than this there is no more detail to see

COLD, WARM, HOT = "#0b0a2a", "#d8452c", "#ffe14d"
STOPS = (0.0, 0.55, 1.0)
OPACITIES = (150, 70, 120)
HEAT_SIDE = 128


@dataclass(frozen=True, eq=False)
class Frames:
    subject: Pixels
    box: Box  # where the subject's frame lies
    photo: Pixels
    turn: tuple[float, ...] = (1, 0, 0, 1)  # a matrix: from offsets in the photo, as shares, to those in the box

    @cached_property
    def whole(self) -> Pixels:
        return framed(self.photo, WHOLE)

    @classmethod
    def of(cls, pixels: Pixels) -> "Frames":
        subject = framed(pixels, box := subject_box(pixels))
        return cls(subject, box, subject if box == WHOLE else pixels)

    @classmethod
    def level(cls, pixels: Pixels, backdrop: tuple[int, ...]) -> "Frames":
        """With the subject's long axis across the frame, so that how it happened to lie tells the networks nothing."""
        points = _subject_points(pixels, backdrop)
        if len(points) < SKETCH_SIDE / 4:
            return cls.of(pixels)
        size, long = np.array(pixels.shape[1::-1]), np.linalg.eigh(np.cov(points.T))[1][:, 1]
        long = -long if long[0] < 0 else long
        axes = np.array([[long[0], -long[1]], [long[1], long[0]]])
        along_axes = np.ascontiguousarray((points @ axes).T)
        low, high = along_axes.min(axis=1), along_axes.max(axis=1)
        middle, side = axes @ (low + high) / 2, max(LEVEL_MARGIN * (high - low).max(), SMALLEST_FRAME * size.max())
        to_photo = np.column_stack([axes * side / SIDE, middle - axes.sum(axis=1) * side / 2])
        subject = Image.fromarray(pixels).transform(
            (SIDE, SIDE),
            Image.Transform.AFFINE,
            to_photo.ravel().tolist(),
            Image.Resampling.BICUBIC,
            fillcolor=backdrop,
        )
        (left, top), (right, bottom) = (middle - side / 2) / size, (middle + side / 2) / size
        turn = tuple((axes.T * size / size[:, None]).ravel().tolist())
        return cls(np.asarray(subject), (left, top, right, bottom), pixels, turn)


def _subject_points(pixels: Pixels, backdrop: tuple[int, ...]) -> Floats:
    """(points, 2): x and y, in pixels, of what stands out from a backdrop of one colour. Every other one is enough."""
    from scipy import ndimage

    parts, _ = ndimage.label(opened(contrast(pixels[::2, ::2], backdrop) > CONTRAST))
    sizes = np.bincount(parts.ravel())
    sizes[0] = 0
    return 2 * np.argwhere(filled((sizes > SPECK * sizes.max()).take(parts)))[:, ::-1] + 0.5


def subject_box(pixels: Pixels) -> Box:
    """A square around what lies on a plain backdrop. The whole photo where there is no such backdrop."""
    sketch = np.asarray(Image.fromarray(pixels).resize((SKETCH_SIDE,) * 2, Image.Resampling.BOX), dtype=np.float32)
    y, x = np.mgrid[:SKETCH_SIDE, :SKETCH_SIDE] / SKETCH_SIDE
    rim = np.ones((SKETCH_SIDE, SKETCH_SIDE), dtype=bool)
    rim[RIM:-RIM, RIM:-RIM] = False
    plane = np.stack([np.ones_like(x), x, y], axis=-1)  # light is seldom even
    backdrop = plane @ np.linalg.lstsq(plane[rim], sketch[rim])[0]
    subject = contrast(sketch, backdrop) > CONTRAST
    if subject[rim].mean() > 1 - PLAIN_SHARE or subject.sum() < SKETCH_SIDE / 4:
        return WHOLE
    (left, right), (top, bottom) = (np.quantile(at[subject], [0.01, 0.99]) + 0.5 / SKETCH_SIDE for at in (x, y))
    height, width = pixels.shape[:2]
    side = max(MARGIN * (right - left) * width, MARGIN * (bottom - top) * height, SMALLEST_FRAME * max(width, height))
    half_x, half_y = side / width / 2, side / height / 2
    middle_x, middle_y = (left + right) / 2, (top + bottom) / 2
    return middle_x - half_x, middle_y - half_y, middle_x + half_x, middle_y + half_y


def framed(pixels: Pixels, box: Box, side: int = SIDE) -> Pixels:
    """The box as a square picture. Where it overhangs, the photo's edge is continued."""
    height, width = pixels.shape[:2]
    corners = np.array(box) * (width, height, width, height)
    pad = int(np.ceil(max(0, -corners[0], -corners[1], corners[2] - width, corners[3] - height)))
    padded = np.pad(pixels, ((pad, pad), (pad, pad), (0, 0)), mode="edge") if pad else pixels
    return np.asarray(Image.fromarray(padded).resize((side, side), Image.Resampling.BICUBIC, tuple(corners + pad)))


def heat_layer(evidence: Floats) -> np.ndarray:
    """From (rows, columns) evidence, -1 to 1, to (side, side, RGBA) pixels to stretch over the whole photo."""
    smooth = np.asarray(
        Image.fromarray(evidence.astype(np.float32)).resize((HEAT_SIDE, HEAT_SIDE), Image.Resampling.BICUBIC)
    )
    channels = [*zip(*map(ImageColor.getrgb, (COLD, WARM, HOT)), strict=True), OPACITIES]
    return np.stack([np.interp(smooth, STOPS, channel) for channel in channels], axis=-1).astype(np.uint8)
