"""The finder's network, a small U-Net that tools/train_finder.py makes, and how its maps divide into seeds."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from seedstation import RESOURCES
from seedstation.common.arrays import Floats, Integers
from seedstation.common.onnx_runtime import onnx_session
from seedstation.photos.decoding import Picture, Pixels
from seedstation.photos.masks import grown

USUAL_WIDTH = 16  # pixels: the network sees best when seeds are this wide
CELL = 2  # pixels to a cell of the maps
BLOCK = 16  # the network takes whole blocks
TILE, TILE_MARGIN = 1024, 64  # bounds the memory
CLOSE_UP = 80  # pixels: in less, one seed may fill the frame
LOWEST_PEAK = 0.3


@dataclass(frozen=True, eq=False)
class Maps:
    """Each is (rows, columns), and stretches over the whole picture."""

    seed: Floats  # probability
    depth: Floats  # 0 at a seed's edge to 1 in its middle
    coin: Floats  # probability
    heap: Floats  # probability of grain in layers, gravel or foliage
    width: Floats  # of whole seeds thereabouts, in the pixels that the network saw
    edge: Floats  # the picture's own change in colour across a cell, in grey levels
    colours: Floats  # (RGB, rows, columns)
    step: Floats  # the picture's pixels to a cell, across and down

    @property
    def zoom(self) -> float:
        return CELL / float(self.step.mean())


@cache
def _network() -> Any:
    return onnx_session((RESOURCES / "seed_finder.onnx").read_bytes())


def maps_of(picture: Picture, zoom: float, *, turned: bool = False) -> Maps:
    """With the full-resolution picture scaled by `zoom`. Shown to the network `turned`, it makes other mistakes."""
    columns, rows = (max(2, round(side * zoom / CELL)) for side in picture.size)
    image = picture.image.resize((columns * CELL, rows * CELL), Image.Resampling.BICUBIC, reducing_gap=1.5)
    way = -1 if turned else 1
    pixels, margin = np.asarray(image)[::way, ::way], 0
    if max(image.size) < CLOSE_UP:
        pixels, margin = _on_more_backdrop(pixels), BLOCK // CELL
    raw = _answer(pixels)[:, margin : margin + rows, margin : margin + columns][:, ::way, ::way]
    seed, depth, coin, heap = (1 + np.tanh(raw[:4] / 2)) / 2
    bands = np.stack([np.asarray(band, np.float32) for band in image.reduce(CELL).split()])
    edge = np.hypot(*np.gradient(bands, axis=(1, 2))).max(axis=0)
    step = np.divide(picture.size, (columns, rows))
    return Maps(seed, depth, coin, heap, USUAL_WIDTH * np.exp2(raw[4]), edge, bands, step)


def blended(maps: Maps, other: Maps) -> Maps:
    """The mean of two looks at one picture, on the first one's cells."""

    def mean(name: str) -> Floats:
        stretched = Image.fromarray(getattr(other, name)).resize(maps.seed.shape[::-1], Image.Resampling.BICUBIC)
        return (getattr(maps, name) + np.asarray(stretched).clip(0, 1)) / 2

    return replace(maps, seed=mean("seed"), depth=mean("depth"), coin=mean("coin"), heap=mean("heap"))


def _on_more_backdrop(pixels: Pixels) -> Pixels:
    corners = pixels[np.ix_([0, 1, -2, -1], [0, 1, -2, -1])]
    wider = np.empty(np.add(pixels.shape, (2 * BLOCK, 2 * BLOCK, 0)), np.uint8)
    wider[:] = np.median(corners, axis=(0, 1))
    wider[BLOCK:-BLOCK, BLOCK:-BLOCK] = pixels
    return wider


def _answer(pixels: Pixels) -> Floats:
    padded = np.pad(pixels, [(0, -side % BLOCK) for side in pixels.shape[:2]] + [(0, 0)], mode="edge")
    raw = np.empty((5, padded.shape[0] // CELL, padded.shape[1] // CELL), np.float32)
    for top in range(0, padded.shape[0], TILE):
        for left in range(0, padded.shape[1], TILE):
            y, x = max(0, top - TILE_MARGIN), max(0, left - TILE_MARGIN)
            tile = padded[y : top + TILE + TILE_MARGIN, x : left + TILE + TILE_MARGIN]
            answer = _network().run(None, {"input": tile.transpose(2, 0, 1)[None].astype(np.float32, order="C")})[0][0]
            kept = answer[:, (top - y) // CELL :, (left - x) // CELL :][:, : TILE // CELL, : TILE // CELL]
            raw[:, top // CELL : (top + TILE) // CELL, left // CELL : (left + TILE) // CELL] = kept
    return raw


def basins(height: Floats, least_dip: float) -> Integers:
    """Number the hills of a (rows, columns) map from 1, with 0 where it is 0.

    A watershed by steepest ascent. A hill joins its neighbour unless the pass between them lies `least_dip` below its
    top (merging by persistence, Chazal et al. 2013).
    """
    flat, columns = np.pad(height, 1).ravel(), height.shape[1] + 2
    cells = np.flatnonzero(flat)
    uphill = cells.copy()
    for offset in (-columns - 1, -columns, -columns + 1, -1, 1, columns - 1, columns, columns + 1):
        uphill = np.where(flat[cells + offset] > flat[uphill], cells + offset, uphill)
    pointer = np.zeros(len(flat), np.intp)
    pointer[cells] = uphill
    while not np.array_equal(further := pointer[uphill], uphill):
        pointer[cells] = uphill = further
    summits, hill_of_cell = np.unique(uphill, return_inverse=True)
    hills = np.zeros(len(flat), np.intp)
    hills[cells] = hill_of_cell + 1

    here, there = np.tile(cells, 2), np.concatenate([cells + 1, cells + columns])
    border = (hills[there] > 0) & (hills[there] != hills[here])
    here, there = here[border], there[border]
    passes = np.minimum(flat[here], flat[there])
    tops, joined = [0.0, *flat[summits].tolist()], list(range(len(summits) + 1))

    def root(hill: int) -> int:
        while joined[hill] != hill:
            joined[hill] = joined[joined[hill]]
            hill = joined[hill]
        return hill

    order = np.argsort(-passes)
    for one, other, level in zip(*(each[order].tolist() for each in (hills[here], hills[there], passes)), strict=True):
        lower, higher = sorted((root(one), root(other)), key=tops.__getitem__)
        if tops[lower] - level < least_dip or tops[lower] < LOWEST_PEAK:
            joined[lower] = higher
    numbers = np.unique([root(hill) for hill in range(len(joined))], return_inverse=True)[1]
    return numbers[hills].reshape(-1, columns)[1:-1, 1:-1]


def share_of(probability: Floats, numbers: Integers, number: int, box: tuple[slice, ...]) -> tuple[Floats, Floats]:
    """The probability around one numbered region, with its neighbours' set to 0; and that patch's corner (x, y)."""
    rows, columns = (slice(max(0, side.start - 1), side.stop + 1) for side in box)
    near = numbers[rows, columns]
    own = grown(near == number) & ((near == number) | (near == 0))
    return probability[rows, columns] * own, np.array([columns.start, rows.start], float)
