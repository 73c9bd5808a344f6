"""Drawing made-up seeds on a backdrop, apart or touching, with the truth about each."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from seedstation.common.arrays import Floats

Colour = tuple[float, float, float]  # sRGB, 0 to 1
NOISE_SIDE = 512
PLACING_TRIES = 12


@dataclass(frozen=True)
class Look:
    """One seed's shape and coat. Sizes are in pixels; the rest are shares, with 0 for none."""

    length: float
    width: float
    colour: Colour
    squareness: float = 2.0  # the superellipse's exponent: below 2 is pointed, above 2 blunt
    taper: float = 0.0  # towards an egg
    bend: float = 0.0  # towards a kidney
    lumps: float = 0.02
    lost: float = 0.0  # of the length, broken off
    notch: float = 0.0  # of the half width, missing at one shoulder, as where a germ was milled off
    relief: float = 0.5  # how much the light models it
    rim: float = 0.0  # lighter at the edge, as translucent grains are; darker if negative
    gloss: float = 0.0
    grain: float = 0.04
    streaks: float = 0.0
    crease: float = 0.0  # darker along the middle; lighter if negative
    crease_width: float = 0.12
    lips: float = 0.0  # the crease's lit side
    wrinkles: float = 0.0  # across a creased face
    blotches: float = 0.0
    germ: float = 0.0
    mark_colour: Colour = (0.2, 0.15, 0.1)  # of blotches and the germ


@dataclass(frozen=True)
class Light:
    across: float = -0.3  # towards the lamp, as parts of a unit vector
    down: float = -0.3
    shadow: float = 0.25
    reach: float = 0.2  # of a shadow, in seed widths
    softness: float = 0.15  # likewise


@dataclass(frozen=True, eq=False)
class Sprite:
    look: Look
    angle: float
    cover: Floats  # rows, columns: 0 to 1
    depth: Floats  # 0 at the edge to 1 in the middle
    colours: Floats  # rows, columns, RGB


@cache
def _noise_bank(grain: int) -> Floats:
    white = np.random.default_rng(grain).standard_normal((NOISE_SIDE, NOISE_SIDE), dtype=np.float32)
    smooth = ndimage.gaussian_filter(white, 0.6 * 2**grain, mode="wrap")
    return (smooth - smooth.mean()) / smooth.std()


def noise(rng: np.random.Generator, shape: tuple[int, ...], size: float) -> Floats:
    """Smooth noise of unit spread, whose specks are about `size` pixels across."""
    bank = _noise_bank(int(np.clip(np.round(np.log2(max(size, 1) / 1.5)), 0, 6)))
    top, left = rng.integers(NOISE_SIDE, size=2)
    if top + shape[0] <= NOISE_SIDE and left + shape[1] <= NOISE_SIDE:
        return bank[top : top + shape[0], left : left + shape[1]]
    return bank[np.ix_((top + np.arange(shape[0])) % NOISE_SIDE, (left + np.arange(shape[1])) % NOISE_SIDE)]


def draw_seed(rng: np.random.Generator, look: Look, angle: float, light: Light) -> Sprite:
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    a, b = float(look.length) / 2, float(look.width) / 2
    reach_x, reach_y = (int(1.2 * np.hypot(a * p, b * q) + 2) for p, q in ((cos, sin), (sin, cos)))
    x = np.arange(-reach_x, reach_x + 1, dtype=np.float32)[None]
    y = np.arange(-reach_y, reach_y + 1, dtype=np.float32)[:, None]
    along, across = (x * cos + y * sin) / a, (y * cos - x * sin) / b
    across = (across - look.bend * (along**2 - 0.4)) / np.maximum(1 + look.taper * along, 0.3)
    radius = (np.abs(along) ** look.squareness + np.abs(across) ** look.squareness) ** (1 / look.squareness)
    radius *= 1 + look.lumps * noise(rng, radius.shape, b)
    if look.notch:
        radius += 0.4 * look.notch * np.exp(-(((along + 0.85) * a / b) ** 2 + (across - 0.55) ** 2) * 5)
    depth = 1 - radius**2
    inside = (1 - radius) * b
    if look.lost:
        to_break = (1 - 2 * look.lost - along + rng.uniform(-0.6, 0.6) * across * b / a) * a
        inside, depth = np.minimum(inside, to_break), depth * np.clip(to_break / (a * (1 - look.lost)), 0, 1)
    cover = np.clip(inside + 0.5, 0, 1)
    depth = np.clip(depth / max(depth.max(), 1e-3), 0, 1)

    height = np.sqrt(np.clip(1 - radius**2, 0, 1))
    slope = along * np.abs(along)
    facing = (slope * cos - across * sin) * light.across + (slope * sin + across * cos) * light.down
    facing = np.clip(facing + height * np.sqrt(1 - light.across**2 - light.down**2).item(), 0, 1)
    shade = (1 - look.relief + look.relief * facing) * (1 + look.rim * (1 - depth) ** 2)
    shade *= 1 + look.grain * noise(rng, radius.shape, b * rng.uniform(0.1, 0.7))
    if look.streaks:
        shade *= 1 + look.streaks * np.sin(across * rng.uniform(5, 12) + rng.uniform(0, 6))
    if look.crease:
        off_line = across - rng.normal(0, 0.15) - rng.normal(0, 0.08) * np.sin(along * 4)
        shade *= 1 - look.crease * np.exp(-((off_line / look.crease_width) ** 2))
        shade *= 1 + look.lips * np.exp(-((off_line / look.crease_width - 2) ** 2))
        shade *= 1 + look.wrinkles * np.sin(along * rng.uniform(6, 14) + 1.5 * noise(rng, radius.shape, b / 2))
    colours = shade[..., None] * np.array(look.colour, np.float32)
    marks = np.zeros_like(shade)
    if look.blotches:
        marks += np.clip(noise(rng, radius.shape, b * rng.uniform(0.3, 1)) + 3 * look.blotches - 1.5, 0, 0.9)
    if look.germ:
        end, side = rng.choice([-0.75, 0.75]), rng.normal(0, 0.3)
        marks += look.germ * np.exp(-(((along - float(end)) ** 2 + (across - side) ** 2 / 3) ** 2) * 60)
    colours += np.minimum(marks, 1)[..., None] * (np.array(look.mark_colour, np.float32) - colours)
    if look.gloss:
        colours += (look.gloss * facing**30 * (1 + 0.5 * noise(rng, radius.shape, 2)))[..., None]
    return Sprite(look, angle, cover, depth, colours)


class Canvas:
    """Seeds are laid one by one, and painted together so that no shadow falls on top of a neighbour."""

    def __init__(self, rng: np.random.Generator, backdrop: Floats, light: Light) -> None:
        self.rng, self.backdrop, self.light = rng, backdrop, light
        self.shape = backdrop.shape[:2]
        self.taken = np.zeros(self.shape, bool)  # by seeds, and by whatever else they must keep off
        self.laid: list[tuple[Sprite, int, int]] = []

    def lay(self, look: Look, *, touching: bool = False, overlap: float = 0.0, margin: float = 0.0) -> bool:
        """Anywhere at least `margin` pixels from the frame, or against an earlier seed. False if there is no room."""
        rng, (height, width) = self.rng, self.shape
        anchor = self.laid[-rng.integers(1, min(len(self.laid), 6) + 1)] if touching and self.laid else None
        alongside = anchor is not None and rng.random() < 0.5
        angle = anchor[0].angle + rng.normal(0, 0.15) if anchor and alongside else rng.uniform(0, 2 * np.pi)
        sprite = draw_seed(rng, look, angle, self.light)
        body = sprite.cover > 0.5
        allowed = overlap * body.sum()
        for attempt in range(2 * PLACING_TRIES):
            if anchor and attempt < PLACING_TRIES:
                way = rng.uniform(0, 2 * np.pi)
                if alongside and attempt < 3:
                    way = angle + rng.choice([-0.5, 0.5]) * np.pi + rng.normal(0, 0.4)
                steps = np.arange(0.6 * look.width, 1.2 * look.length, max(0.7, look.width / 25))
                spots = np.array(anchor[1:]) + steps[:, None] * (np.cos(way), np.sin(way))
            else:
                spots = rng.uniform((margin, margin), (width - margin, height - margin), (1, 2))
            for x, y in spots.astype(int).tolist():
                if not (margin <= x < width - margin and margin <= y < height - margin):
                    break
                there, part = self.window(sprite, x, y)
                if np.count_nonzero(self.taken[there] & body[part]) <= allowed:
                    self.put(sprite, x, y)
                    return True
        return False

    def put(self, sprite: Sprite, x: int, y: int) -> None:
        there, part = self.window(sprite, x, y)
        self.taken[there] |= sprite.cover[part] > 0.5
        self.laid.append((sprite, x, y))

    def window(self, sprite: Sprite, x: int, y: int) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
        """Where a sprite centred on a point of the canvas lies, and which part of it that is."""
        rows, columns = sprite.cover.shape
        top, left = y - rows // 2, x - columns // 2
        y0, y1 = max(top, 0), min(top + rows, self.shape[0])
        x0, x1 = max(left, 0), min(left + columns, self.shape[1])
        return (slice(y0, y1), slice(x0, x1)), (slice(y0 - top, y1 - top), slice(x0 - left, x1 - left))

    def paint(self) -> tuple[Floats, NDArray[np.int32]]:
        """The picture, and at each pixel the number of the seed that shows there, from 1."""
        numbers = np.zeros(self.shape, np.int32)
        for number, (sprite, x, y) in enumerate(self.laid, 1):
            there, part = self.window(sprite, x, y)
            numbers[there][sprite.cover[part] > 0.5] = number
        picture = self.backdrop * self._shadows(numbers > 0)[..., None]
        for sprite, x, y in self.laid:
            there, part = self.window(sprite, x, y)
            picture[there] += sprite.cover[part][..., None] * (sprite.colours[part] - picture[there])
        return picture, numbers

    def _shadows(self, covered: NDArray[np.bool_]) -> Floats:
        light, width = self.light, self.laid[0][0].look.width if self.laid else 1.0
        way = np.array([light.down, light.across]) / max(np.hypot(light.down, light.across), 1e-3)
        cast = ndimage.shift(covered.astype(np.float32), np.round(-way * light.reach * width), order=0)
        for _ in range(2):
            cast = ndimage.uniform_filter(cast, 2 * round(light.softness * width) + 1)
        return 1 - light.shadow * cast
