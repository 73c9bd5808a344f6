"""Trays composed from photos of single seeds on a plain, pale backdrop, with what lies where."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

BACKDROP = (222, 222, 226)
WARMER, DARKER = 14, 0.5  # than the photo's backdrop; a shadow is neither
GAP = 4  # pixels between the boxes of neighbours


def lifted(photo: Path) -> Image.Image:
    """The seed alone, as RGBA. Plain thresholds, so that the finder has no part in its own test."""
    picture = Image.open(photo).convert("RGB")
    pixels = np.asarray(picture.filter(ImageFilter.BoxBlur(1)), float)
    backdrop = np.median(pixels[[0, -1]], axis=(0, 1))
    warmth = (pixels - backdrop) @ (1, 0, -1)
    seed = ndimage.binary_closing((warmth > WARMER) | (pixels.sum(axis=2) < DARKER * backdrop.sum()), iterations=4)
    numbers, _ = ndimage.label(ndimage.binary_opening(ndimage.binary_fill_holes(seed), iterations=2))
    mask = Image.fromarray(numbers == np.bincount(numbers.ravel())[1:].argmax() + 1).convert("L")
    picture.putalpha(mask.filter(ImageFilter.BoxBlur(1)))
    return picture.crop(picture.getbbox())


def compose(seeds: Sequence[Image.Image], path: Path, rng: np.random.Generator) -> list[tuple[float, float]]:
    """Writes a JPEG with the seeds in close, ragged rows, and gives their centres."""
    width = int(1.3 * sum(seed.width * seed.height for seed in seeds) ** 0.5)
    margin = max(max(seed.size) for seed in seeds) // 3
    corners, x, y, bottom = [], 0, 0, 0
    for seed in seeds:
        if x and x + seed.width > width:
            x, y = 0, bottom + GAP
        corners.append((margin + x, margin + y + int(rng.integers(30))))
        x, bottom = x + seed.width + GAP + int(rng.integers(30)), max(bottom, corners[-1][1] - margin + seed.height)
    size = max(width, *(seed.width for seed in seeds)) + 2 * margin, bottom + 2 * margin
    tray = Image.new("RGB", size, tuple(int(level + rng.integers(-6, 7)) for level in BACKDROP))
    for seed, corner in zip(seeds, corners, strict=True):
        tray.paste(seed, corner, seed)
    path.parent.mkdir(parents=True, exist_ok=True)
    tray.save(path, quality=92)
    return [(x + seed.width / 2, y + seed.height / 2) for seed, (x, y) in zip(seeds, corners, strict=True)]
