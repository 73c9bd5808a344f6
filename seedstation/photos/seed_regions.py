"""From the network's maps to outlines: what is one seed, what is several, and what is none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from seedstation.common.arrays import Floats, Integers, Mask
from seedstation.photos.masks import grown
from seedstation.photos.outlines import (
    Stencil,
    area_of,
    as_ellipses,
    is_circle,
    notch_of,
    smallest_rectangle,
    solidity_of,
    traced,
)
from seedstation.photos.seed_maps import Maps, basins, share_of

LEAST_DIP, LEAST_DIP_IN_CLUMP = 0.12, 0.02
SURE, DOUBTFUL = 0.9, 0.6  # mean probability inside an outline
DUST, SMALL = 0.06, 0.6  # of the usual seed's area
CRISP, FAINT, VERY_FAINT = 0.6, 0.4, 0.15  # of the usual seed's edge
MOST_DOUBTS = 2
ONE_BODY, SEED_LIKE = 0.95, 0.85  # solidity
NOTCH = 0.12  # of the usual seed's size
LARGE = 1.6  # times the usual seed's area
SEAM = 0.5  # of a region's size: two that share less of a border only touch
MOST_BY_SHAPE = 4
COIN_LIKE = 0.05  # probability
SMALLEST_HEAP = 6  # seeds
LIKE_IN_COLOUR = 2.5  # standard deviations


@dataclass(frozen=True, eq=False)
class Region:
    number: int
    box: tuple[slice, ...]
    outline: Floats
    area: float
    sureness: float
    peak: float
    coin: float
    edge: float  # how sharply the colour changes at its outline

    @property
    def clear(self) -> bool:
        return self.sureness > SURE and self.peak > 0.7


def _weighted_median(values: Sequence[float], weights: Sequence[float]) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def usual_area(areas: Sequence[float]) -> float | None:
    """Of a whole seed. The larger count for more, or dust and broken seeds would decide it."""
    return _weighted_median(areas, np.sqrt(areas).tolist()) if len(areas) else None


def seeds_held(outline: Floats, usual: float) -> int:
    """One, unless it is both large and notched: a large seed of another kind is not a clump."""
    times = area_of(outline) / usual
    return (
        max(2, round(times)) if times > LARGE and notch_of(outline) > NOTCH * (usual * max(1, times / 2)) ** 0.5 else 1
    )


def _numbered(maps: Maps) -> Integers:
    return basins(np.where(maps.seed > 0.5, maps.depth, 0), LEAST_DIP)


def _regions(maps: Maps, numbers: Integers, most: int | None = None) -> list[Region]:
    boxes = [(number, box) for number, box in enumerate(ndimage.find_objects(numbers), 1) if box]
    regions = (_region(maps, numbers, *each) for each in boxes[:: len(boxes) // most + 1 if most else 1])
    return [each for each in regions if each]


def _region(maps: Maps, numbers: Integers, number: int, box: tuple[slice, ...]) -> Region | None:
    own = numbers[box] == number
    field, corner = share_of(maps.seed, numbers, number, box)
    if own.sum() < 3 or (line := traced(field)) is None:
        return None
    columns, rows = np.minimum((line + corner).astype(int), np.subtract(numbers.shape[::-1], 1)).T
    depth, outline = maps.depth[box][own], (line + corner) * maps.step
    sureness = float(np.average(maps.seed[box][own], weights=depth))
    edge = float(np.mean(maps.edge[rows, columns]))
    return Region(
        number, box, outline, area_of(outline), sureness, float(depth.max()), float(maps.coin[box][own].mean()), edge
    )


def usual_width(maps: Maps) -> float | None:
    """Of the seeds that show clearly, in the picture's pixels."""
    clear = [each for each in _regions(maps, _numbered(maps), most=60) if each.clear]
    widths = [smallest_rectangle(each.outline)[1] for each in clear]
    return _weighted_median(widths, widths) if clear else None


def outlines_in(maps: Maps) -> list[tuple[Floats, int]]:
    """Each with the number of seeds that it holds."""
    numbers = _numbered(maps)
    regions = _regions(maps, numbers)
    clear = [each for each in regions if each.clear]
    if not (usual := usual_area([each.area for each in clear])):
        return []
    edge = _weighted_median([each.edge for each in clear], [each.area for each in clear])
    regions = _mended(maps, numbers, regions, usual if len(clear) > 3 else np.inf)
    regions = [part for each in regions for part in _parted(maps, numbers, each, usual)]
    seeds = [each.outline for each in regions if _is_seed(each, usual, edge) and not _is_coin(each, usual)]
    parts = [(part, seeds_held(part, usual)) for outline in seeds for part in _by_shape(outline, usual)]
    return parts + _heaps(maps, usual)


def seed_coloured(maps: Maps, where: Mask) -> bool:
    """Grain in a heap has the colour of the seeds beside it. Coarse cloth, which is as restless, has not."""
    seeds = maps.seed > SURE
    if not seeds.any() or not where.any():
        return False
    there = maps.colours[:, where]
    gap = maps.colours[:, seeds].mean(axis=1) - there.mean(axis=1)
    return bool(np.linalg.norm(gap) < LIKE_IN_COLOUR * np.linalg.norm(there.std(axis=1)))


def _heaps(maps: Maps, usual: float) -> list[tuple[Floats, int]]:
    """Seeds in layers are one clump, which holds at least as many as would cover it."""
    numbers, _ = ndimage.label(maps.heap > 0.5)
    held = np.bincount(numbers.ravel()) * maps.step.prod() / usual
    heaps = ((numbers == number, held[number]) for number in np.flatnonzero(held[1:] > SMALLEST_HEAP) + 1)
    lines = ((traced(heap, 200), count) for heap, count in heaps if seed_coloured(maps, heap))
    return [(line * maps.step, round(count)) for line, count in lines if line is not None]


def _is_coin(region: Region, usual: float) -> bool:
    """Larger than the seeds, rounder than any seed, and somewhat like metal."""
    if region.area < 1.3 * usual:
        return False
    return is_circle(region.outline) and region.coin > COIN_LIKE


def _by_shape(outline: Floats, usual: float) -> list[Floats]:
    """A few seeds with no edge between them, if ellipses of their size make up the outline."""
    if not 1 < (holds := seeds_held(outline, usual)) <= MOST_BY_SHAPE:
        return [outline]
    stencil = Stencil.around(outline, side=80)
    parts = [stencil.outline(part) for part in as_ellipses(stencil.mask(outline), holds)]
    seeds = [part for part in parts if part is not None and usual / 2 < area_of(part) < LARGE * usual]
    return seeds if len(seeds) == holds and min(map(solidity_of, seeds)) > SEED_LIKE else [outline]


def _is_seed(region: Region, usual: float, usual_edge: float) -> bool:
    """No one doubt drops it: a broken seed is small, a mouldy one faint, and an odd one makes the network unsure."""
    size, edge = region.area / usual, region.edge / usual_edge
    if size < DUST or region.sureness < DOUBTFUL or region.peak < 0.4:
        return False
    doubts = int(size < SMALL) + int(size < SMALL / 3) + int(region.sureness < SURE) + int(region.sureness < 0.8)
    doubts += int(edge < FAINT) + int(edge < VERY_FAINT) + int(region.peak < 0.6)
    doubts += int(size > 2 * LARGE and region.sureness < 0.8)  # a stretch of a rim
    if doubts == MOST_DOUBTS + 1 and (size > SMALL or edge > CRISP):
        return solidity_of(region.outline) > ONE_BODY
    return doubts <= MOST_DOUBTS


def _mended(maps: Maps, numbers: Integers, regions: list[Region], usual: float) -> list[Region]:
    """Join neighbours that make one smooth body, as the halves beside a deep crease do, or the ends of a long seed."""
    kept = {each.number: each for each in regions}
    for region in sorted(regions, key=lambda each: each.area):
        if kept.get(region.number) is not region:
            continue
        around = tuple(slice(max(0, side.start - 1), side.stop + 1) for side in region.box)
        body = numbers[around] == region.number
        touched, border = np.unique(numbers[around][grown(body)], return_counts=True)
        touched = touched[border > SEAM * body.sum() ** 0.5]
        for other in (kept[each] for each in touched.tolist() if each in kept and each != region.number):
            sides = zip(region.box, other.box, strict=True)
            box = tuple(slice(min(one.start, two.start), max(one.stop, two.stop)) for one, two in sides)
            own = numbers[box] == region.number
            numbers[box][own] = other.number
            whole = _region(maps, numbers, other.number, box)
            if whole and _is_one_body(whole, usual):
                kept[other.number] = whole
                del kept[region.number]
                break
            numbers[box][own] = region.number
    return list(kept.values())


def _is_one_body(region: Region, usual: float) -> bool:
    smooth = region.area < LARGE * usual or notch_of(region.outline) < NOTCH / 3 * region.area**0.5
    return smooth and solidity_of(region.outline) > ONE_BODY


def _parted(maps: Maps, numbers: Integers, region: Region, usual: float) -> list[Region]:
    """What is too large for one seed is split at the faintest valley, if seeds come of it."""
    if region.area < 1.4 * usual or notch_of(region.outline) < NOTCH * usual**0.5:
        return [region]
    own = numbers[region.box] == region.number
    hills = basins(np.where(own, maps.depth[region.box], 0), LEAST_DIP_IN_CLUMP)
    first = numbers.max()
    numbers[region.box][own] = first + hills[own]
    parts = [_region(maps, numbers, first + hill, region.box) for hill in range(1, hills.max() + 1)]
    seeds = [part for part in parts if part and part.area > usual / 2]
    return seeds if len(seeds) == len(parts) else [region]
