"""What was found in one picture: plain, frozen values in the upright picture's own full-resolution pixels."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.wording import Message, joined
from seedstation.photos.outlines import Point, area_of, centre_of

WORKING_SIDE = 4800  # decode a tray at this size: all of 12 megapixels, and an A4 scan at 400 dpi
NEAR_FRAME = 0.03  # of a seed's size: an outline is no more exact than this


class Sight(StrEnum):
    TRAY = "tray"
    SINGLE_SEED = "single seed"
    SCENE = "scene"  # no separate seeds: a crop, bulk grain, or nothing at all


@dataclass(frozen=True, slots=True)
class Seed:
    outline: tuple[Point, ...]
    cut: bool = False  # by the frame, so its size and look are not the whole seed's
    holds: int = 1  # above 1 it is a clump, and this is an estimate from its area

    @classmethod
    def outlined(cls, outline: Floats, size: tuple[int, int], holds: int = 1) -> "Seed":
        near = max(0.5, NEAR_FRAME * area_of(outline) ** 0.5)
        cut = bool((outline < near).any() or (outline > np.subtract(size, near)).any())
        return cls(tuple((x, y) for x, y in outline.clip(0, size).round(1).tolist()), cut, holds)

    @property
    def clump(self) -> bool:
        return self.holds > 1

    @property
    def points(self) -> Floats:
        return np.array(self.outline)

    @property
    def centre(self) -> Point:
        return centre_of(self.points)

    @property
    def area(self) -> float:
        return area_of(self.points)


@dataclass(frozen=True, slots=True)
class Tray:
    size: tuple[int, int]  # the picture's width and height
    seeds: tuple[Seed, ...] = ()  # in reading order: seed number 1 is the first

    @property
    def count(self) -> int:
        """Cut seeds are counted, and a clump for as many as it seems to hold."""
        return sum(seed.holds for seed in self.seeds)

    @property
    def sight(self) -> Sight:
        return {0: Sight.SCENE, 1: Sight.SINGLE_SEED}.get(self.count, Sight.TRAY)

    def with_seeds(self, seeds: Iterable[Seed]) -> "Tray":
        return replace(self, seeds=in_reading_order(list(seeds)))

    @property
    def description(self) -> Message:
        if not self.seeds:
            return Message("tray.no_seeds")
        clumps, cut = [seed.holds for seed in self.seeds if seed.clump], sum(seed.cut for seed in self.seeds)
        found = Message("tray.seeds", count=self.count)
        if clumps:
            found = Message("tray.seeds_and_clumps", count=self.count, held=sum(clumps), clumps=len(clumps))
        return joined([found, Message("tray.cut", count=cut)]) if cut else found


def in_reading_order(seeds: list[Seed]) -> tuple[Seed, ...]:
    """Row by row, each from the left. A row takes in the seeds up to one seed's size below its highest."""
    if not seeds:
        return ()
    height = float(np.median([seed.area for seed in seeds])) ** 0.5
    placed, row_top = [], -np.inf
    for (x, y), seed in sorted(((seed.centre, seed) for seed in seeds), key=lambda pair: pair[0][::-1]):
        if y > row_top + height:
            row_top = y
        placed.append((row_top, x, seed))
    return tuple(seed for *_, seed in sorted(placed, key=lambda each: each[:2]))
