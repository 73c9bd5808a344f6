"""A coin that lies in the picture for scale: found or clicked, then measured at its rim."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from seedstation.common.arrays import Floats
from seedstation.common.errors import SeedStationError
from seedstation.photos.decoding import Picture
from seedstation.photos.outlines import Point
from seedstation.photos.picture_scale import SHORTEST_LINE, Origin, Scale, positive
from seedstation.photos.seed_maps import maps_of
from seedstation.photos.trays import Tray

SEARCHED_SIDES = (256, 512, 1024)
RAYS = 72
ON_CIRCLE = 0.025  # of the radius: how far an edge may lie from the circle
LEAST_ON_CIRCLE = 0.7  # of the rays
SAME_SIZE = 0.04


@dataclass(frozen=True, slots=True)
class Coin:
    x: float
    y: float
    diameter: float  # pixels

    def scale(self, millimetres: float) -> Scale:
        return Scale(self.diameter / positive(millimetres), Origin.COIN)


def find_coin(picture: Picture, tray: Tray) -> Coin:
    """A circle smaller than the usual seed is more often a hole or a stud, so such a coin has to be clicked."""
    coins: list[Coin] = []
    for side in SEARCHED_SIDES:
        maps = maps_of(picture, min(2, side / max(picture.size)))
        numbers, count = ndimage.label(maps.coin > 0.3)
        for number in np.argsort(-np.bincount(numbers.ravel(), maps.coin.ravel())[1:])[:3] + 1 if count else ():
            cells = np.argwhere(numbers == number)[:, ::-1]
            centre, radius = (cells.mean(axis=0) + 0.5) * maps.step, (len(cells) * maps.step.prod() / np.pi) ** 0.5
            if len(cells) > 20 and all(math.dist(centre, (each.x, each.y)) > each.diameter / 2 for each in coins):
                coins += filter(None, [_circle_around(picture, centre, 1.8 * radius)])
    usual_area = np.median([seed.area / seed.holds for seed in tray.seeds] or [0])
    coins = [each for each in coins if np.pi * each.diameter**2 / 4 > usual_area]
    if not coins:
        raise SeedStationError("tray.no_coin")
    if max(each.diameter for each in coins) > (1 + SAME_SIZE) * min(each.diameter for each in coins):
        raise SeedStationError("tray.several_coins")
    return coins[0]


def coin_at(picture: Picture, click: Point) -> Coin:
    """The outermost circle around the click that is small enough to be no dish."""
    reaches = min(picture.size) / 2 / 1.5 ** np.arange(10)
    circles = [each for reach in reaches[::-1] if (each := _circle_around(picture, np.array(click), reach))]
    circles = [each for each in circles if math.dist(click, (each.x, each.y)) < each.diameter / 2]
    if not circles:
        raise SeedStationError("tray.no_coin_there")
    return max((each for each in circles if each.diameter < 2 * circles[0].diameter), key=lambda each: each.diameter)


def _circle_around(picture: Picture, centre: Floats, reach: float) -> Coin | None:
    """Fitted to the strongest edge along each ray, then again from the circle's own centre."""
    for _ in range(2):
        if reach < SHORTEST_LINE:
            return None
        centre, radius, share = _best_circle(_edges(picture, centre, reach), reach)
        if share < LEAST_ON_CIRCLE / 2:
            return None
        reach = 1.5 * radius
    return Coin(float(centre[0]), float(centre[1]), 2 * radius) if share >= LEAST_ON_CIRCLE else None


def _edges(picture: Picture, centre: Floats, reach: float, half: int = 120) -> Floats:
    """(rays, 2): where the colour changes fastest on the way out from the centre."""
    reduced = np.divide(picture.image.size, picture.size)
    box = np.rint(np.concatenate([(centre - reach) * reduced, (centre + reach) * reduced])).astype(int)
    box[2:] = np.maximum(box[2:], box[:2] + 1)
    patch = picture.image.crop(tuple(box.tolist())).resize((2 * half, 2 * half), Image.Resampling.BICUBIC)
    angles = np.linspace(0, 2 * np.pi, RAYS, endpoint=False)
    rays = half + np.stack([np.cos(angles), np.sin(angles)], axis=1)[:, None] * np.arange(half)[:, None]
    along = [rays[..., 1] - 0.5, rays[..., 0] - 0.5]
    colours = np.stack([ndimage.map_coordinates(np.asarray(band, float), along, order=1) for band in patch.split()])
    change = np.linalg.norm(ndimage.gaussian_filter1d(colours, 1.5, order=1), axis=0)
    strongest = rays[np.arange(RAYS), np.argmax(change * np.sqrt(np.arange(half)), axis=1)]  # the rim, not the stamp
    return (box[:2] + strongest * (box[2:] - box[:2]) / (2 * half)) / reduced


def _best_circle(points: Floats, reach: float) -> tuple[Floats, float, float]:
    """Centre, radius, and the share of points on it: Kåsa's fit, to the most points that any three agree with."""

    def fitted(chosen: Floats) -> tuple[Floats, float, np.ndarray]:
        middle = chosen.mean(axis=0)
        offsets = chosen - middle
        fit = np.linalg.lstsq(np.c_[2 * offsets, np.ones(len(chosen))], (offsets**2).sum(axis=1))[0]
        centre, radius = middle + fit[:2], float(np.sqrt(fit[2] + fit[:2] @ fit[:2]))
        on_it = np.abs(np.hypot(*(points - centre).T) - radius) < ON_CIRCLE * radius
        return centre, radius, on_it & (reach / 4 < radius < reach)

    trios = (np.roll(points, -start, axis=0)[[0, gap, 2 * gap]] for start in range(0, RAYS, 3) for gap in (15, 24))
    centre, radius, on_it = max(map(fitted, trios), key=lambda fit: fit[2].sum())
    if on_it.sum() > 3:
        centre, radius, on_it = fitted(points[on_it])
    return centre, radius, float(on_it.mean())
