"""The numbers that describe a photo. Each is pooled over a grid, so an answer can be traced back as a heat map."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
from PIL import Image

from seedstation.common.arrays import Arrays, Floats
from seedstation.common.errors import SeedStationError
from seedstation.common.files import remove_abandoned, station_home
from seedstation.common.progress import Progress, in_threads
from seedstation.methods.neural.checkpoints import SUFFIX, Checkpoint
from seedstation.methods.neural.runtime import Runner
from seedstation.photos.decoding import Pixels
from seedstation.photos.framing import SIDE, WHOLE, Box, Frames
from seedstation.photos.traits import traits_of

Item = TypeVar("Item")
Done = TypeVar("Done")

# A look is one pass over a photo. Its name, like a descriptor's, is stored in methods.
# Each look gives the descriptor of its own name, and some give those below it too.
DENSENET = "densenet"
CLASSIFIER = "classifier"
EARLY_TEXTURE, BY_COLOUR = "early texture", "densenet by colour"  # if its graph has a palette

TEXTURE = "texture"
WHOLE_TEXTURE = "whole texture"

PATCH_PAIRS = "patch pairs"
EARLY_SUMMARY, LATE_SUMMARY = "early summary", "late summary"

SURFACE = "surface"
FORM = "form"

COLOUR = "colour"

# Only methods of format 1 take these looks.
DENSENET_WHOLE, DINOV2, DINOV2_SUMMARY = "densenet whole", "dinov2", "dinov2 summary"

GRID = 7
COLOUR_SIDE = 112
COLOUR_BINS = (8, 32, 32)  # brightness, and the two chroma axes

Descriptors = dict[str, Floats]  # a row for each photo

MAX_BYTES = 500 * 1024**2

HEAT_MAP_SIDE = 28


def for_each(work: Callable[[Item], Done], samples: Sequence[Item], progress: Progress, message: str) -> Iterator[Done]:
    """A photo to a core is faster than all cores on each photo in turn."""
    for at, done in enumerate(in_threads(work, samples)):
        progress.report(at / len(samples), message)
        yield done


@dataclass(frozen=True, eq=False)
class Pool:
    cells: Floats  # rows × columns × the mean of each measure in that cell
    finish: Callable[[Floats], Floats]  # from the measures' means, along the last axis, to the descriptor
    box: Box
    shares: Floats | None = None  # of each cell, if they are not equal

    def descriptor(self) -> Floats:
        return self.finish(np.einsum("rc,rcm->m", self._shares(), self.cells))

    def influence(self, slope: Floats, usual: Floats) -> Floats:
        """What each cell adds to a score that has this slope in the descriptor, by not being as `usual` is there.

        A network marks a picture's corners and edges whatever it shows, so a cell is held against its own place.
        """
        halfway = np.einsum("rc,rcm->m", self._shares(), self.cells + usual) / 2
        step = (self.cells - usual) * (self._shares()[..., None] / 2)
        return (self.finish(halfway + step) - self.finish(halfway - step)) @ slope

    def _shares(self) -> Floats:
        rows, columns, _ = self.cells.shape
        return np.full((rows, columns), 1 / rows / columns, np.float32) if self.shares is None else self.shares


class Histogram(Pool):
    """Its `finish` takes each bin by itself, and most bins are empty."""

    def influence(self, slope: Floats, usual: Floats) -> Floats:
        used = np.flatnonzero(self.cells.max(axis=(0, 1)) + usual.max(axis=(0, 1)))
        fewer = Pool(self.cells.take(used, axis=2), self.finish, self.box, self.shares)
        return fewer.influence(slope[used], usual.take(used, axis=2))


class Describer:
    """Several threads may use it at once."""

    def __init__(self, graphs: Mapping[str, bytes], looks: Sequence[str], case: Pixels) -> None:
        self.graphs, self.looks = graphs, tuple(looks)
        self._runners = {name: Runner(graph, as_input(case), threads=1) for name, graph in graphs.items()}

    @property
    def device(self) -> str:
        return ", ".join(sorted({runner.device for runner in self._runners.values()}))

    def pools(self, frames: Frames) -> dict[str, Pool]:
        pools: dict[str, Pool] = {}
        for look in self.looks:
            if look == TEXTURE:
                pools |= _texture(self._runners, frames, pools.get(DENSENET))
            else:
                pools |= _LOOKS[look](self._runners, frames)
        return pools


def as_input(picture: Pixels) -> Floats:
    """From (height, width, RGB) to (1, RGB, height, width), still 0 to 255."""
    return picture.transpose(2, 0, 1)[None].astype(np.float32)


def descriptors_of(pools: Mapping[str, Pool]) -> dict[str, Floats]:
    return {name: pool.descriptor() for name, pool in pools.items()}


def stacked(rows: Sequence[Mapping[str, Floats]]) -> Descriptors:
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]}


def texture(moments: Floats) -> Floats:
    """Mean and deviation pooling with power normalisation, of (..., channels' means and then mean squares)."""
    means, squares = np.split(moments, 2, axis=-1)
    deviations = np.sqrt(np.maximum(squares - means**2, 0))
    return _signed_root(np.concatenate([means, deviations], axis=-1))


def first_channels(moments: Floats, count: int) -> Floats:
    """Of (..., channels' means and then mean squares), in that same form."""
    return np.concatenate([half[..., :count] for half in np.split(moments, 2, axis=-1)], axis=-1)


def colour_means(sums: Floats, colours: int) -> Floats:
    """Each colour's mean features with power normalisation, of (..., what a `Palette` gives for a cell, flat)."""
    sums = sums.reshape(*sums.shape[:-1], colours, -1)
    return _signed_root(sums[..., :-1] / sums[..., -1:]).reshape(*sums.shape[:-2], -1)


def _signed_root(values: Floats) -> Floats:
    return values / np.sqrt(np.abs(values) + 1e-4)  # smooth at zero, where rounding would otherwise be magnified


def _root(means: Floats) -> Floats:
    """The Hellinger map, so that what is common in a photo does not drown what is rare."""
    return np.sqrt(np.maximum(means, 0))


def _densenet(runners: Mapping[str, Runner], frames: Frames) -> dict[str, Pool]:
    outputs = [output[0] for output in runners[DENSENET](as_input(frames.subject))]
    moments, scores = (np.ascontiguousarray(output.transpose(1, 2, 0)) for output in outputs[:2])
    pools = {DENSENET: Pool(moments, texture, frames.box), CLASSIFIER: Pool(scores, np.asarray, frames.box)}
    if len(outputs) > 2:
        rows, columns, colours, sums = outputs[2].shape
        pools[EARLY_TEXTURE] = Pool(first_channels(moments, sums - 1), texture, frames.box)
        pools[BY_COLOUR] = Pool(
            outputs[2].reshape(rows, columns, -1), partial(colour_means, colours=colours), frames.box
        )
    return pools


def _texture(runners: Mapping[str, Runner], frames: Frames, densenet: Pool | None) -> dict[str, Pool]:
    """Its graph is the start of the pretrained DenseNet's, so a pass of that network saves one of its own."""

    def cells(picture: Pixels) -> Floats:
        return runners[TEXTURE](as_input(picture))[0][0].transpose(1, 2, 0)

    turned = _half_turn(cells(_half_turn(frames.subject)))
    upright = first_channels(densenet.cells, turned.shape[-1] // 2) if densenet else cells(frames.subject)
    # Flipped about the diagonal, so that it tells something new even where the subject fills the photo.
    whole = cells(frames.whole.swapaxes(0, 1)).swapaxes(0, 1)
    return {TEXTURE: Pool((upright + turned) / 2, texture, frames.box), WHOLE_TEXTURE: Pool(whole, texture, WHOLE)}


def _patch_pairs(runners: Mapping[str, Runner], frames: Frames) -> dict[str, Pool]:
    (early, late, pairs), turned = (
        [output[0] for output in runners[PATCH_PAIRS](as_input(picture))]
        for picture in (frames.subject, _half_turn(frames.subject))
    )
    return {
        PATCH_PAIRS: Pool((pairs + _half_turn(turned[2])) / 2, np.asarray, frames.box),
        EARLY_SUMMARY: _placeless((early + turned[0]) / 2),
        LATE_SUMMARY: _placeless((late + turned[1]) / 2),
    }


def _traits(_: Mapping[str, Runner], frames: Frames) -> dict[str, Pool]:
    form, surface = traits_of(frames)
    return {SURFACE: _placeless(surface), FORM: _placeless(form)}


def _half_turn(grid: np.ndarray) -> np.ndarray:
    """Which end of a seed points where is chance, so the networks' answers for both ways round are averaged."""
    return grid[::-1, ::-1]


def _placeless(descriptor: Floats) -> Pool:
    return Pool(descriptor[None, None], np.asarray, WHOLE)


def _densenet_whole(runners: Mapping[str, Runner], frames: Frames) -> dict[str, Pool]:
    moments, _ = runners[DENSENET](as_input(frames.whole.swapaxes(0, 1)))
    return {DENSENET_WHOLE: Pool(moments[0].transpose(2, 1, 0), texture, WHOLE)}


def _dinov2(runners: Mapping[str, Runner], frames: Frames) -> dict[str, Pool]:
    summary, patterns, shares = (output[0] for output in runners[DINOV2](as_input(frames.subject)))
    return {DINOV2: Pool(patterns, _root, frames.box, shares), DINOV2_SUMMARY: _placeless(summary)}


def _colour(_: Mapping[str, Runner], frames: Frames) -> dict[str, Pool]:
    """A YCbCr histogram for each cell of the grid."""
    small = Image.fromarray(frames.subject).reduce(SIDE // COLOUR_SIDE).convert("YCbCr")
    brightness, *chroma = np.asarray(small, dtype=np.int64).transpose(2, 0, 1)
    rows, columns = np.indices(brightness.shape) * GRID // COLOUR_SIDE
    shape = (GRID, GRID, *COLOUR_BINS)
    # Natural colours lie in the middle half of each chroma axis.
    bins = np.ravel_multi_index(
        (rows, columns, brightness // 32, *((axis - 64) // 4 for axis in chroma)), shape, "clip"
    )
    counts = np.zeros(np.prod(shape), np.float32)
    np.add.at(counts, bins.ravel(), np.float32((GRID / COLOUR_SIDE) ** 2))
    return {COLOUR: Histogram(counts.reshape(GRID, GRID, -1), _root, frames.box)}


_LOOKS = {
    DENSENET: _densenet,
    PATCH_PAIRS: _patch_pairs,
    SURFACE: _traits,
    COLOUR: _colour,
    DENSENET_WHOLE: _densenet_whole,
    DINOV2: _dinov2,
}


class FeatureCache:
    """Keyed by pixels and networks, never by name. Training goes on without it if the disk is full."""

    def __init__(self, describer: Describer) -> None:
        self._describer = describer
        self._folder = station_home() / "cache" / "photo features"
        self._identity = (describer.looks, [hashlib.sha256(graph).hexdigest() for graph in describer.graphs.values()])

    def descriptors(self, frames: Frames) -> Arrays:
        entry = Checkpoint.of(self._folder, self._identity, frames.subject, frames.whole, np.array(frames.box))
        assert entry
        with suppress(OSError):
            if found := entry.load():
                os.utime(entry.path)
                return found
        found = descriptors_of(self._describer.pools(frames))
        with suppress(SeedStationError):
            entry.save(found)
        return found

    def trim(self) -> None:
        """Keeps what was used last."""
        remove_abandoned(self._folder)
        with suppress(OSError):  # another training may be trimming too
            total = 0
            for path in sorted(self._folder.glob(f"*{SUFFIX}"), key=os.path.getmtime, reverse=True):
                total += path.stat().st_size
                if total > MAX_BYTES:
                    path.unlink()


def heat_map(
    pools: Mapping[str, Pool], slopes: Mapping[str, Floats], usual: Mapping[str, Floats], turn: Sequence[float]
) -> Floats:
    """Over the whole photo, from -1 (against the class) to 1 (for it). `usual` has the references' mean cells.

    `turn` is that of the photo's `Frames`.
    """
    heat = np.zeros((HEAT_MAP_SIDE, HEAT_MAP_SIDE), np.float32)
    for name, slope in slopes.items():
        if pools[name].cells.shape[:2] != (1, 1):  # a summary of the whole frame points nowhere
            heat += _spread(pools[name].influence(slope, usual[name]), pools[name], turn)
    return heat / (np.abs(heat).max() or np.float32(1))


def _spread(influence: Floats, pool: Pool, turn: Sequence[float]) -> Floats:
    """Each cell's influence, shared out over the part of the photo that the cell shows."""
    left, top, right, bottom = pool.box
    rows, columns = influence.shape
    across, down = columns / (right - left), rows / (bottom - top)
    density = Image.fromarray((influence * across * down).astype(np.float32))
    to_cells = np.array([[across], [down]]) * (np.eye(2) if pool.box == WHOLE else np.reshape(turn, (2, 2)))
    corner = (columns / 2, rows / 2) - to_cells @ ((left + right) / 2, (top + bottom) / 2)
    affine = np.column_stack([to_cells / HEAT_MAP_SIDE, corner]).ravel().tolist()
    return np.asarray(
        density.transform((HEAT_MAP_SIDE, HEAT_MAP_SIDE), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)
    )
