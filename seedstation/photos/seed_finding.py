"""Finding the seeds in a picture, with no settings: first how large they are, then where each one ends."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from scipy import ndimage

from seedstation.photos.decoding import Picture
from seedstation.photos.outlines import is_circle
from seedstation.photos.seed_maps import USUAL_WIDTH, Maps, blended, maps_of
from seedstation.photos.seed_regions import SURE, outlines_in, seed_coloured, usual_width
from seedstation.photos.trays import Seed, Tray

SEARCHED_SIDES = (24, 48, 96, 192, 384, 768, 1536, 3072)  # pixels, on the longer side
ALWAYS_SEARCHED = 768
PLENTY = 8  # seeds: once this many are seen clearly, finer searches would only find their texture
SMALLEST_CLEAR = 8  # pixels: of narrower seeds, the width is only a guess
LARGEST_ZOOM = 2.5
MOST_PIXELS = 16e6  # shown to the network at once
SECOND_LOOK_PIXELS = 2e6
SECOND_LOOK = 0.8  # of the zoom

FEW = 3  # so few outlines may be something else, and are checked again
GROUP_WEIGHT = 5  # a dish looks like one large seed, so a group of seeds counts for more
SHARP = 4  # grey levels across a cell, along a lone seed's outline
ON_A_DISH = 0.09  # of its size: a spot on a round seed is wider
HEAPED = 0.1  # of the picture


@dataclass(frozen=True, eq=False)
class Glance:
    """What one zoom shows, before anything is outlined."""

    maps: Maps
    weight: float  # the seeds' sizes added up, as a share of the picture's: one large seed weighs as many small ones
    width: float  # of a seed, in the picture's pixels
    count: int

    @classmethod
    def at(cls, picture: Picture, zoom: float) -> "Glance":
        maps = maps_of(picture, zoom)
        cores, count = ndimage.label((maps.depth > 0.7) & (maps.seed > SURE))
        if not count:
            return cls(maps, 0, 0, 0)
        numbers = cores[cores > 0] - 1
        areas = np.bincount(numbers)
        octaves = np.bincount(numbers, np.log2(maps.width[cores > 0] / USUAL_WIDTH)) / areas
        fit = np.exp(-((octaves / 0.8) ** 2))
        weights = fit * (areas / cores.size) ** 0.5 * (areas > 2) + 1e-9
        width = USUAL_WIDTH * 2 ** np.average(octaves, weights=weights) / maps.zoom
        count = int(np.sum((fit > 0.5) & (areas > 4)))
        return cls(maps, float(weights.sum()) * (GROUP_WEIGHT if count >= PLENTY else 1), float(width), count)


def find_seeds(picture: Picture) -> Tray:
    """Decode the picture at `trays.WORKING_SIDE`."""
    glances = _glances(picture)
    for glance in _likeliest_first(glances)[:4]:
        maps = _closer_look(picture, glance)
        seeds = [Seed.outlined(outline, picture.size, holds) for outline, holds in outlines_in(maps)]
        if len(seeds) <= FEW:
            seeds = [seed for seed in seeds if _is_sharp(seed, glances) and not _is_dish(seed, glances)]
        if seeds:
            return Tray(picture.size).with_seeds([] if _is_scene(seeds, maps, glances) else seeds)
    return Tray(picture.size)


def _likeliest_first(glances: list[Glance]) -> list[Glance]:
    """A few large seeds among many small ones must not set the zoom, as the small ones would then be dust."""
    ranked = sorted((each for each in glances if each.count), key=lambda each: -each.weight)
    smaller = [each for each in ranked if each.width < ranked[0].width / 2 and each.weight > ranked[0].weight / 2]
    first = [each for each in smaller if each.count > max(PLENTY, 2 * ranked[0].count)]
    return first + [each for each in ranked if each not in first]


def _is_sharp(seed: Seed, glances: list[Glance]) -> bool:
    """Seen from afar, a pool of light looks like a seed too."""
    size = seed.area**0.5
    maps = next((each.maps for each in glances if size / each.maps.step.mean() > 40), glances[-1].maps)
    reach = max(1, round(0.1 * size / maps.step.mean()))
    cells = (seed.points / maps.step).astype(int)
    edges = [maps.edge[max(0, y - reach) : y + reach + 1, max(0, x - reach) : x + reach + 1].max() for x, y in cells]
    return bool(np.median(edges) > SHARP)


def _is_dish(seed: Seed, glances: list[Glance]) -> bool:
    """A circle on which something far smaller lies that is clearly a seed."""
    closer = (each.maps for each in glances if each.count and each.width < ON_A_DISH * seed.area**0.5)
    cores = (np.argwhere((maps.seed > SURE) & (maps.depth > 0.8))[:, ::-1] * maps.step for maps in closer)
    radius = (seed.area / np.pi) ** 0.5
    return is_circle(seed.points) and any((np.hypot(*(each - seed.centre).T) < 0.9 * radius).any() for each in cores)


def _is_scene(seeds: list[Seed], maps: Maps, glances: list[Glance]) -> bool:
    """Whether these are only the pebbles or grains that stand out of a mass, or else that mass itself."""
    share = sum(seed.area for seed in seeds if not seed.clump) / (maps.step.prod() * maps.seed.size)
    # A full tray looks like a heap from afar.
    closer = [maps, *(each.maps for each in glances if each.maps.zoom > maps.zoom / 3)]
    heap = max((each.heap > 0.5 for each in closer), key=np.mean)
    if len(seeds) <= FEW and heap.mean() > max(HEAPED, share / 3):
        return True
    heap = np.asarray(Image.fromarray(heap).resize(maps.seed.shape[::-1])) & (maps.seed < 0.5)
    hesitant = 2 * np.mean(maps.seed > SURE) < share < min(HEAPED, heap.mean() / 2)
    return bool(heap.mean() > max(HEAPED, share) and (hesitant or seed_coloured(maps, heap)))


def _glances(picture: Picture) -> list[Glance]:
    glances: list[Glance] = []
    small = replace(picture, image=picture.image.reduce(max(1, max(picture.image.size) // (2 * ALWAYS_SEARCHED))))
    for side in SEARCHED_SIDES:
        best = max(glances, key=lambda glance: glance.weight, default=None)
        settled = (
            best and best.count >= PLENTY and (best is not glances[-1] or best.width * best.maps.zoom > SMALLEST_CLEAR)
        )
        if side > 2 * max(picture.image.size) or (side > ALWAYS_SEARCHED and settled):
            break
        glances.append(Glance.at(picture if side > ALWAYS_SEARCHED else small, side / max(picture.size)))
    return glances


def _closer_look(picture: Picture, glance: Glance) -> Maps:
    """At the zoom that makes seeds as wide as the network likes them."""
    pixels = picture.size[0] * picture.size[1]
    largest = min(LARGEST_ZOOM * picture.image.width / picture.size[0], (MOST_PIXELS / pixels) ** 0.5)
    zoom = min(largest, USUAL_WIDTH / glance.width)
    maps = maps_of(picture, zoom)
    better = min(largest, USUAL_WIDTH / (usual_width(maps) or glance.width))
    if abs(np.log(better / zoom)) > 0.2:
        maps, zoom = maps_of(picture, better), better
    if pixels * zoom**2 < SECOND_LOOK_PIXELS:
        return blended(maps, maps_of(picture, SECOND_LOOK * zoom, turned=True))
    return maps
