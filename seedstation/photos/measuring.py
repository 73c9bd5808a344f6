"""Each seed's size, shape and colour, and what they come to for a lot."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seedstation.common.errors import SeedStationError
from seedstation.photos.decoding import Picture
from seedstation.photos.outlines import filled, smallest_rectangle
from seedstation.photos.trays import Seed, Tray

COLOURED_PART = 0.85  # of the outline, about its centre: the edge itself is mixed with the backdrop
SUMMARISED = ("length", "width", "area", "roundness")


@dataclass(frozen=True, slots=True)
class Measures:
    """In pixels, until `scaled`."""

    x: float
    y: float
    length: float  # the sides of the smallest rotated rectangle
    width: float
    area: float
    roundness: float  # the area, as a share of a circle's whose diameter is the length
    colour: tuple[int, int, int]  # the mean, in sRGB

    def scaled(self, pixels_per_mm: float) -> "Measures":
        """Sizes in millimetres. The centre stays in pixels."""
        by = pixels_per_mm
        return replace(self, length=self.length / by, width=self.width / by, area=self.area / by**2)


@dataclass(frozen=True, slots=True)
class Distribution:
    seeds: int
    mean: float
    deviation: float | None  # the sample standard deviation, which one seed does not have
    least: float
    p10: float
    median: float
    p90: float
    most: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Distribution":
        deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
        return cls(
            len(values), float(np.mean(values)), deviation, *np.percentile(values, [0, 10, 50, 90, 100]).tolist()
        )


def measure(picture: Picture, seed: Seed) -> Measures:
    centre, area = seed.centre, seed.area
    length, width, _ = smallest_rectangle(seed.points)
    inner = (centre + (seed.points - centre) * COLOURED_PART) * np.divide(picture.image.size, picture.size)
    corner = np.minimum(inner.min(axis=0).astype(int), np.subtract(picture.image.size, 1))
    patch = picture.image.crop((*corner.tolist(), *(inner.max(axis=0).astype(int) + 1).tolist()))
    counts = np.reshape(patch.histogram(filled(inner - corner, patch.size)), (3, 256))
    red, green, blue = np.rint(counts @ np.arange(256) / max(1, counts[0].sum())).astype(int).tolist()
    return Measures(*centre, length, width, area, min(1.0, 4 * area / (np.pi * length**2)), (red, green, blue))


def distributions(seeds: Sequence[Seed], measures: Sequence[Measures]) -> dict[str, Distribution]:
    """Of whole, separate seeds alone; empty if there are none. The measures are the seeds', all in one unit."""
    whole = [each for seed, each in zip(seeds, measures, strict=True) if not (seed.cut or seed.clump)]
    return {name: Distribution.of([getattr(each, name) for each in whole]) for name in SUMMARISED if whole}


def thousand_seed_weight(trays: Sequence[Tray], grams: float) -> float:
    """In grams, from the mass of all the seeds on the trays."""
    if not 0 < grams < np.inf:
        raise SeedStationError("tray.mass_not_positive")
    if not trays or not all(tray.seeds for tray in trays):
        raise SeedStationError("tray.weight_of_scene")
    if any(seed.clump for tray in trays for seed in tray.seeds):
        raise SeedStationError("tray.weight_of_clump")
    return 1000 * grams / sum(tray.count for tray in trays)
