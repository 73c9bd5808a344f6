"""Simulated scans of wheat on a tray. They show how trays are counted and classified, and describe no real grain."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from PIL import ExifTags, Image, ImageFilter

from seedstation.example.seed_drawing import Canvas, Light, Look, noise
from seedstation.photos.outlines import Point
from seedstation.photos.picture_scale import MM_PER_INCH
from seedstation.spectra.spectrum import SIMULATED_MARK

CLASSES = ("sound", "mouldy", "broken")
LENGTH_MM, WIDTH_MM = 6.4, 3.1
BACKDROP = (0.13, 0.2, 0.36)
TOUCHING = 0.25  # the share of kernels that are laid against another


@dataclass(frozen=True)
class Kernel:
    class_name: str
    centre: Point  # pixels


@dataclass(frozen=True, eq=False)
class WheatTray:
    jpeg: bytes
    kernels: tuple[Kernel, ...]


def wheat_tray(counts: Mapping[str, int], seed: int, size: tuple[int, int] = (1200, 900), dpi: int = 200) -> WheatTray:
    """So many kernels of each of CLASSES. The same seed gives the same picture."""
    rng, shape, per_mm = np.random.default_rng(seed), size[::-1], dpi / MM_PER_INCH
    paper = 1 + 0.03 * noise(rng, shape, 2) + 0.02 * noise(rng, shape, 100)
    canvas = Canvas(rng, paper[..., None] * np.array(BACKDROP, np.float32), Light())
    names = rng.permutation([name for name, count in counts.items() for _ in range(count)]).tolist()
    for name in names:
        if not canvas.lay(_kernel(rng, name, per_mm), touching=rng.random() < TOUCHING, margin=LENGTH_MM * per_mm):
            raise ValueError(f"{len(names)} kernels do not fit on {size} pixels at {dpi} dpi")
    kernels = []
    for name, (sprite, x, y) in zip(names, canvas.laid, strict=True):
        down, across = np.argwhere(sprite.cover > 0.5).mean(axis=0) - np.array(sprite.cover.shape) // 2 + 0.5
        kernels.append(Kernel(name, (float(x + across), float(y + down))))
    picture = Image.fromarray((255 * canvas.paint()[0]).clip(0, 255).astype(np.uint8))
    tags = Image.Exif()
    tags[ExifTags.Base.ImageDescription], tags[ExifTags.Base.Model] = SIMULATED_MARK, "Simulated scanner"
    stored = io.BytesIO()
    picture.filter(ImageFilter.GaussianBlur(0.6)).save(stored, "JPEG", quality=90, exif=tags, dpi=(dpi, dpi))
    return WheatTray(stored.getvalue(), tuple(kernels))


def _kernel(rng: np.random.Generator, class_name: str, per_mm: float) -> Look:
    plump, light = rng.normal(1, 0.05), rng.normal(1, 0.05)
    sound = Look(
        LENGTH_MM * per_mm * plump * rng.normal(1, 0.03),
        WIDTH_MM * per_mm * plump * rng.normal(1, 0.04),
        (0.86 * light, 0.66 * light * rng.normal(1, 0.02), 0.38 * light),
        squareness=2.2,
        taper=rng.uniform(0.05, 0.18),
        bend=rng.normal(0, 0.06),
        gloss=0.08,
        crease=rng.uniform(0.3, 0.5) * (rng.random() < 0.5),  # half lie crease up
        germ=0.5,
        mark_colour=(0.6, 0.42, 0.22),
    )
    mould = (0.3 * light, 0.35 * light, 0.29 * light)
    return {
        "sound": sound,
        "mouldy": replace(sound, colour=(0.62, 0.53, 0.38), blotches=rng.uniform(0.4, 0.7), mark_colour=mould, gloss=0),
        "broken": replace(sound, lost=rng.uniform(0.3, 0.5)),
    }[class_name]
