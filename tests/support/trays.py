import io

import numpy as np
from PIL import Image

from seedstation.photos.decoding import decode
from seedstation.photos.trays import WORKING_SIDE, Seed, Tray


def picture_of(image, kind="PNG", longest=WORKING_SIDE, **options):
    stored = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(stored, kind, **options)
    return decode("tray", stored.getvalue(), longest)


def ellipse(x, y, length, width, angle=0.0):
    turn = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    points = (length / 2 * np.cos(turn) + 0.5j * width * np.sin(turn)) * np.exp(1j * angle)
    return np.c_[x + points.real, y + points.imag]


def tray_of(*outlines, size=(400, 300)):
    return Tray(size).with_seeds(Seed.outlined(outline, size) for outline in outlines)


def painted(size, backdrop, *shapes):
    """Each shape is an outline and its colour."""
    from PIL import ImageDraw

    image = Image.new("RGB", (3 * size[0], 3 * size[1]), backdrop)
    for outline, colour in shapes:
        ImageDraw.Draw(image).polygon((3 * outline).ravel().tolist(), fill=colour)
    return image.reduce(3)
