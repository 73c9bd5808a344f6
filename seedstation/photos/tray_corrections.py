"""A technician's corrections. Each gives a new tray, numbered afresh; an index counts from 0 in `Tray.seeds`."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from seedstation.common.arrays import Floats, Mask
from seedstation.common.errors import SeedStationError
from seedstation.photos.decoding import Picture
from seedstation.photos.outlines import Point, Stencil, area_of, as_ellipses, encloses, hull_of, smallest_rectangle
from seedstation.photos.seed_regions import seeds_held, usual_area
from seedstation.photos.trays import Seed, Tray

SMALLEST_PART = 0.03  # of what is split
FARTHEST_JOIN = 0.5  # of the pieces' size
LEAST_CONTRAST = 6  # grey levels


def seed_at(tray: Tray, point: Point) -> int | None:
    return next((index for index, seed in enumerate(tray.seeds) if encloses(seed.points, point)), None)


def remove(tray: Tray, indices: Collection[int]) -> Tray:
    return tray.with_seeds(_others(tray, indices))


def keep_area(tray: Tray, corners: Sequence[Point]) -> Tray:
    """Keep the seeds whose centre lies in a polygon, or in the rectangle between two corners."""
    if len(corners) == 2:
        (left, top), (right, bottom) = corners
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    area = np.array(corners, float)
    kept = [seed for seed in tray.seeds if len(area) > 2 and encloses(area, seed.centre)]
    if not kept:
        raise SeedStationError("tray.area_empty")
    return tray.with_seeds(kept)


def set_count(tray: Tray, index: int, holds: int) -> Tray:
    """Say how many seeds an outline holds: 1 for a large seed that was taken for a clump."""
    if holds < 1:
        raise SeedStationError("tray.holds_none")
    return tray.with_seeds([*_others(tray, [index]), replace(tray.seeds[index], holds=holds)])


def split_along(tray: Tray, index: int, start: Point, end: Point) -> Tray:
    """Along the straight line through two points."""
    stencil = Stencil.around(tray.seeds[index].points)
    body = stencil.mask(tray.seeds[index].points)
    left = (stencil.points() - start) @ np.array([start[1] - end[1], end[0] - start[0]]) > 0
    return _divided(tray, index, stencil, [body & left, body & ~left])


def split(tray: Tray, index: int, parts: int | None = None) -> Tray:
    """Into as many as a clump seems to hold, or else two: the ellipses that fit best."""
    seed = tray.seeds[index]
    parts = max(2, parts or seed.holds)
    stencil = Stencil.around(seed.points, side=max(100, int(30 * parts**0.5)))
    return _divided(tray, index, stencil, as_ellipses(stencil.mask(seed.points), parts))


def _divided(tray: Tray, index: int, stencil: Stencil, sides: list[Mask]) -> Tray:
    smallest = SMALLEST_PART * sum(side.sum() for side in sides) * 2 / len(sides)
    pieces = [numbers == each + 1 for numbers, count in map(ndimage.label, sides) for each in range(count)]
    lines = [line for piece in pieces if piece.sum() > smallest and (line := stencil.outline(piece)) is not None]
    if len(lines) < 2:
        raise SeedStationError("tray.not_divided")
    others = _others(tray, [index])
    # Part of a clump may be a clump still.
    usual = usual_area([seed.area for seed in others if not seed.clump]) if tray.seeds[index].holds > 2 else None
    usual = usual or tray.seeds[index].area / tray.seeds[index].holds
    return tray.with_seeds([*others, *(Seed.outlined(line, tray.size, seeds_held(line, usual)) for line in lines)])


def join(tray: Tray, indices: Collection[int]) -> Tray:
    """Pieces of one seed become their convex hull."""
    pieces = [tray.seeds[index] for index in set(indices)]
    if len(pieces) < 2:
        raise SeedStationError("tray.too_few_to_join")
    hull = hull_of(np.vstack([piece.points for piece in pieces]))
    if area_of(hull) > (1 + FARTHEST_JOIN) * sum(area_of(hull_of(piece.points)) for piece in pieces):
        raise SeedStationError("tray.too_far_to_join")
    return tray.with_seeds([*_others(tray, indices), Seed.outlined(hull, tray.size)])


def add_outline(tray: Tray, outline: Sequence[Point]) -> Tray:
    """A seed that someone drew around."""
    points = np.array(outline, float).reshape(-1, 2).clip(0, tray.size)
    if len(points) < 3 or not area_of(points) >= 4:
        raise SeedStationError("tray.outline_empty")
    return tray.with_seeds([*tray.seeds, Seed.outlined(points, tray.size)])


def add(tray: Tray, picture: Picture, click: Point) -> Tray:
    """What is nearer in colour to the click than to its surroundings, and is no other seed."""
    if not all(0 <= at < side for at, side in zip(click, tray.size, strict=True)):
        raise SeedStationError("tray.point_outside")
    if (index := seed_at(tray, click)) is not None:
        raise SeedStationError("tray.seed_already", number=index + 1)
    lengths = [smallest_rectangle(seed.points)[0] for seed in tray.seeds[:: len(tray.seeds) // 25 + 1]]
    usual = float(np.median(lengths)) if lengths else min(tray.size) / 16
    for reach in usual * np.array([1.2, 2.5, 6]):
        if (line := _blob(tray.seeds, picture, click, reach)) is not None:
            return tray.with_seeds([*tray.seeds, Seed.outlined(line, tray.size)])
    raise SeedStationError("tray.nothing_there")


def _blob(seeds: Iterable[Seed], picture: Picture, click: Point, reach: float) -> Floats | None:
    stencil = Stencil.around(np.array([click]), reach, side=121)
    at = stencil.points()
    reduced = np.divide(picture.image.size, picture.size)
    box = np.rint(np.concatenate([at[0, 0] * reduced, at[-1, -1] * reduced + 1]))
    patch = np.asarray(picture.image.crop(tuple(box.tolist())).resize((stencil.side,) * 2), float)
    colours, middle = ndimage.gaussian_filter(patch, (1, 1, 0)), stencil.side // 2
    free = ((at > 0) & (at < picture.size)).all(axis=-1)
    for seed in seeds:
        free &= ~stencil.mask(seed.points)
    if not free.any():
        return None
    unlike = np.linalg.norm(colours - np.median(colours[free], axis=0), axis=-1)
    contrast = np.median(unlike[middle - 3 : middle + 4, middle - 3 : middle + 4])
    standing_out = ndimage.binary_opening(free & (unlike > contrast / 2), iterations=2)
    numbers, _ = ndimage.label(ndimage.binary_fill_holes(standing_out))
    blob = numbers == numbers[middle, middle]
    if contrast < LEAST_CONTRAST or not numbers[middle, middle] or blob.sum() > blob[3:-3, 3:-3].sum():
        return None
    return stencil.outline(blob)


def _others(tray: Tray, indices: Collection[int]) -> list[Seed]:
    if not all(0 <= index < len(tray.seeds) for index in indices):
        raise IndexError("no such seed")
    return [seed for index, seed in enumerate(tray.seeds) if index not in indices]
