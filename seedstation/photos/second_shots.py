"""Knowing the same seeds in two pictures, by how they lie and how each looks.

Triangles of neighbouring seeds propose a placement, as stars do in matching sky images (Groth 1986). It is then fitted
outwards. Seeds laid on a grid would always fit, so their sizes, directions and shades must agree as well.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from seedstation.common.arrays import Floats, Integers, spaced_rows
from seedstation.photos.outlines import smallest_rectangle
from seedstation.photos.tray_photos import TrayPhoto

FEWEST = 6  # seeds. Fewer could agree by chance.
NEIGHBOURS = 4
MOST_TRIANGLES, TRIED = 600, 24
REACH = 0.5  # of a seed's size: how far it may have slid
NEARBY = 8  # seeds that a placement is first tried on
LEAST_SHARE = 0.6  # of the seeds that should be in both pictures
LEAST_CORRELATION = 0.5
# Fisher's z times the root of the number of pairs. Over many placements, other seeds in rows reach 2.8.
BEYOND_CHANCE = 4.0

_patterns: WeakKeyDictionary[TrayPhoto, "_Pattern | None"] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class _Pattern:
    indices: Integers  # in the tray's seeds; clumps are left out
    places: Any  # x + iy
    sizes: Floats  # the root of the area
    stretches: Any  # how oblong, at twice the angle of the long axis
    shades: Floats
    triangles: Integers  # (triangles, 3)
    shapes: Floats  # (triangles, figures), the same however the picture is turned or zoomed
    near_place: Any  # k-d trees
    near_shape: Any

    @classmethod
    def of(cls, photo: TrayPhoto) -> "_Pattern | None":
        from scipy.spatial import KDTree

        indices = np.flatnonzero([not seed.clump for seed in photo.seeds])
        if len(indices) < FEWEST:
            return None
        measures = [photo.survey.measures[at] for at in indices]
        places, sizes = np.array([complex(m.x, m.y) for m in measures]), np.sqrt([each.area for each in measures])
        rectangles = (smallest_rectangle(photo.seeds[at].points) for at in indices)
        stretches = np.array([np.log(length / width) * np.exp(2j * angle) for length, width, angle in rectangles])
        tree = KDTree(_plane(places))
        nearest = tree.query(tree.data, NEIGHBOURS + 1)[1]
        triangles = np.vstack([nearest[:, [0, far, near]] for near, far in combinations(range(1, NEIGHBOURS + 1), 2)])
        first, second, third = places[triangles.T]
        base = np.where(second == first, 1, second - first)[:, None]
        turned = stretches[triangles] * (np.abs(base) / base) ** 2
        corner = _plane((third - first) / base[:, 0])
        shapes = np.hstack([3 * corner, 2 * np.log(sizes[triangles] / np.abs(base)), turned.real, turned.imag])
        shades = np.array([sum(each.colour) for each in measures], float)
        return cls(indices, places, sizes, stretches, shades, triangles, shapes, tree, KDTree(shapes))


def same_seeds(new: TrayPhoto, old: TrayPhoto) -> dict[int, int]:
    """For each seed of the new picture that the old one shows too, its index there. Empty for other seeds."""
    ours, theirs = _pattern(new), _pattern(old)
    if ours is None or theirs is None:
        return {}
    rows = spaced_rows(len(ours.shapes), MOST_TRIANGLES)
    distances, partners = theirs.near_shape.query(ours.shapes[rows])
    for at in np.argsort(distances)[:TRIED]:
        start = ours.triangles[rows[at]], theirs.triangles[partners[at]]
        if (pairs := _grown(ours, theirs, *start, old.survey.tray.size)) and _look_alike(ours, theirs, *pairs):
            return dict(zip(ours.indices[pairs[0]].tolist(), theirs.indices[pairs[1]].tolist(), strict=True))
    return {}


def _pattern(photo: TrayPhoto) -> _Pattern | None:
    if photo not in _patterns:
        _patterns[photo] = _Pattern.of(photo)
    return _patterns[photo]


def _plane(places: Any) -> Floats:
    return np.column_stack([places.real, places.imag])


def _grown(
    ours: _Pattern, theirs: _Pattern, own: Integers, other: Integers, frame: tuple[int, int]
) -> tuple[Integers, Integers] | None:
    """From three pairs to all. The fit is a similarity at first, and quadratic in the end, for a tilted camera."""
    offsets = ours.places - ours.places[own[0]]
    z = offsets / np.abs(offsets).max()
    terms = np.column_stack([np.ones(len(z)), z, z.conj(), z * z, z * z.conj(), z.conj() ** 2])
    outwards, count = np.argsort(np.abs(z)), NEARBY
    while True:
        used = terms[:, : 2 if len(own) < 6 else 3 if len(own) < 20 else 6]
        tried = outwards[:count]
        landed = _plane(used[tried] @ np.linalg.lstsq(used[own], theirs.places[other])[0])
        misses, nearest = theirs.near_place.query(landed)
        close = np.argsort(misses)[: np.count_nonzero(misses < REACH * np.median(theirs.sizes))]
        other, firsts = np.unique(nearest[close], return_index=True)
        own, inside = tried[close[firsts]], ((landed >= 0) & (landed <= frame)).all(axis=1).sum()
        if len(own) < max(4, LEAST_SHARE * min(inside, len(theirs.places))):
            return None
        if count >= 2 * len(z):  # the last round is for the fit to them all
            return (own, other) if len(own) >= FEWEST else None
        count *= 2


def _look_alike(ours: _Pattern, theirs: _Pattern, own: Integers, other: Integers) -> bool:
    turn = np.vdot(_centred(ours.places[own]), _centred(theirs.places[other]))
    correlations = [
        _correlation(np.log(ours.sizes[own]), np.log(theirs.sizes[other])),
        _correlation(ours.stretches[own] * np.exp(2j * np.angle(turn)), theirs.stretches[other]),
        _correlation(ours.shades[own], theirs.shades[other]),
    ]
    return bool(np.mean(correlations) > max(LEAST_CORRELATION, np.tanh(BEYOND_CHANCE / len(own) ** 0.5)))


def _centred(values: Any) -> Any:
    return values - values.mean()


def _correlation(ours: Any, theirs: Any) -> float:
    ours, theirs = _centred(ours), _centred(theirs)
    return float(np.vdot(ours, theirs).real / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-9))
