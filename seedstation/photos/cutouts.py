"""Each seed as a picture of its own, so that neither its neighbours nor the backdrop decide its class."""

from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image

from seedstation.photos.decoding import Picture, Pixels
from seedstation.photos.framing import MARGIN, SIDE
from seedstation.photos.outlines import filled
from seedstation.photos.trays import Seed

BACKDROP = (128, 128, 128)  # methods are trained on it, so a change here is a change of their format
FINER = 2  # the mask is drawn this much larger, for a smooth edge


def cut_out(picture: Picture, seeds: Iterable[Seed], side: int = SIDE, span: float | None = None) -> Iterator[Pixels]:
    """Squares of `side` pixels. Each seed fills its square, however it is turned.

    With `span`, every square shows that many of the picture's pixels instead, so that sizes can be compared.
    """
    reduced = np.divide(picture.image.size, picture.size)
    for seed in seeds:
        points = seed.points
        centre = np.array(seed.centre)
        half = span / 2 if span else MARGIN * float(np.hypot(*(points - centre).T).max())
        box = np.concatenate([(centre - half) * reduced, (centre + half) * reduced])
        corner = np.floor(box[:2])
        patch = picture.image.crop((*corner.tolist(), *np.ceil(box[2:]).tolist()))
        square = patch.resize((side, side), Image.Resampling.BICUBIC, tuple(box - np.tile(corner, 2)))
        mask = filled((points - centre + half) * (FINER * side / (2 * half)), (FINER * side,) * 2).reduce(FINER)
        yield np.asarray(Image.composite(square, Image.new("RGB", square.size, BACKDROP), mask))
