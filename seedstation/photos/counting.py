"""Counted pictures as scripts and spreadsheets get them: a record for a picture, and a row for a seed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from PIL import ExifTags

from seedstation.photos.coins import Coin
from seedstation.photos.decoding import Picture
from seedstation.photos.measuring import Distribution, Measures, distributions, measure
from seedstation.photos.picture_scale import Scale
from seedstation.photos.trays import Tray

SIZE_KEYS = {"length": "length_mm", "width": "width_mm", "area": "area_mm2"}
COLUMNS = (
    *("file", "number", "x", "y", "length", "width", "area", *SIZE_KEYS.values()),
    *("roundness", "colour", "cut", "clump", "holds", "description"),
)


@dataclass(frozen=True)
class Counted:
    file: str
    tray: Tray
    measures: tuple[Measures, ...]  # of each seed, in pixels
    scale: Scale | None
    description: str  # the file's own, which is where a simulated picture carries its mark

    @classmethod
    def of(cls, file: str, picture: Picture, tray: Tray, scale: Scale | None) -> "Counted":
        description = str(picture.tags.get(ExifTags.Base.ImageDescription, "")).strip("\0 ")
        return cls(file, tray, tuple(measure(picture, seed) for seed in tray.seeds), scale, description)

    @property
    def unit(self) -> str:
        return "mm" if self.scale else "px"

    @property
    def sizes(self) -> list[Measures]:
        """In `unit`."""
        return [each.scaled(self.scale.pixels_per_mm) if self.scale else each for each in self.measures]

    def as_record(self) -> dict[str, object]:
        summary = distributions(self.tray.seeds, self.sizes)
        outlines = (seed.outline for seed in self.tray.seeds)
        return {
            "file": self.file,
            "found": self.tray.sight,
            "count": self.tray.count,
            "size": self.tray.size,
            "scale": self.scale,
            "unit": self.unit,
            "summary": {name: asdict(each) for name, each in summary.items()},
            "description": self.description,
            "seeds": [seed | {"outline": line} for seed, line in zip(self._seeds(), outlines, strict=True)],
        }

    def rows(self) -> list[list[str | float]]:
        """Under COLUMNS."""
        seeds = (seed | {"file": self.file, "description": self.description} for seed in self._seeds())
        return [[_cell(seed[column]) for column in COLUMNS] for seed in seeds]

    def _seeds(self) -> Iterator[dict[str, object]]:
        for number, (seed, pixels, sized) in enumerate(zip(self.tray.seeds, self.measures, self.sizes, strict=True), 1):
            yield {
                "number": number,
                **{name: round(getattr(pixels, name), 1) for name in ("x", "y", *SIZE_KEYS)},
                **{key: round(getattr(sized, name), 3) if self.scale else None for name, key in SIZE_KEYS.items()},
                "roundness": round(pixels.roundness, 3),
                "colour": "#" + bytes(pixels.colour).hex(),
                "cut": seed.cut,
                "clump": seed.clump,
                "holds": seed.holds,
            }


def _cell(value: object) -> str | float:
    if isinstance(value, bool):
        return "yes" if value else ""
    return value if isinstance(value, str | int | float) else ""


def without_coin(tray: Tray, coin: Coin) -> Tray:
    """Among round seeds, a coin may have been taken for one."""
    return tray.with_seeds(seed for seed in tray.seeds if math.dist(seed.centre, (coin.x, coin.y)) > coin.diameter / 2)


def lot_distributions(pictures: Sequence[Counted]) -> dict[str, Distribution]:
    """In millimetres. Empty unless every picture has a scale, since two pictures' pixels differ in size."""
    if not all(each.scale for each in pictures):
        return {}
    seeds = [seed for each in pictures for seed in each.tray.seeds]
    return distributions(seeds, [size for each in pictures for size in each.sizes])
