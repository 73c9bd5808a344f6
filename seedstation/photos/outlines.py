"""Plane geometry on outlines. An outline is (points, 2), x then y; the first pixel's centre is at (0.5, 0.5)."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from seedstation.common.arrays import Floats, Integers, Mask, thinned

Point = tuple[float, float]

MOST_POINTS = 48  # of a seed's outline; a circle then loses 0.3 % of its area
TRUE_CIRCLE = 0.035  # the radius's relative spread
STENCIL_SIDE = 200
FITTING_STARTS, FITTING_ROUNDS = 8, 8


def _crossings(outline: Floats) -> tuple[Floats, Floats]:
    following = np.concatenate([outline[1:], outline[:1]])
    return outline[:, 0] * following[:, 1] - following[:, 0] * outline[:, 1], following


def area_of(outline: Floats) -> float:
    """The shoelace formula."""
    return abs(float(_crossings(outline)[0].sum())) / 2


def centre_of(outline: Floats) -> Point:
    cross, following = _crossings(outline)
    x, y = cross @ (outline + following) / (3 * cross.sum())
    return float(x), float(y)


def hull_of(outline: Floats) -> Floats:
    from scipy.spatial import ConvexHull

    return outline[ConvexHull(outline).vertices]


def solidity_of(outline: Floats) -> float:
    return area_of(outline) / area_of(hull_of(outline))


def is_circle(outline: Floats) -> bool:
    radii = np.hypot(*(outline - centre_of(outline)).T)
    return bool(radii.std() < TRUE_CIRCLE * radii.mean())


def notch_of(outline: Floats) -> float:
    """The depth of the deepest dent in the convex hull."""
    from scipy.spatial import ConvexHull

    sides = ConvexHull(outline).equations
    return float(-(outline @ sides[:, :2].T + sides[:, 2]).max(axis=1).min())


def smallest_rectangle(outline: Floats) -> tuple[float, float, float]:
    """Length, width, and the length's angle in radians. One side lies along the hull (Freeman and Shapira 1975)."""
    hull = hull_of(outline)
    edges = np.roll(hull, -1, axis=0) - hull
    edges /= np.hypot(*edges.T)[:, None]
    along, across = np.ptp(hull @ edges.T, axis=0), np.ptp(hull @ (edges[:, ::-1] * (-1, 1)).T, axis=0)
    best = np.argmin(along * across)
    angle = np.arctan2(edges[best, 1], edges[best, 0]) + (np.pi / 2 if across[best] > along[best] else 0)
    return float(max(along[best], across[best])), float(min(along[best], across[best])), float(angle % np.pi)


def encloses(outline: Floats, point: Point) -> bool:
    """The even-odd rule."""
    start = outline - point
    cross, end = _crossings(start)
    straddles = (start[:, 1] > 0) != (end[:, 1] > 0)
    return bool(np.count_nonzero(straddles & ((cross > 0) == (end[:, 1] > start[:, 1]))) % 2)


def traced(field: Floats | Mask, most_points: int = MOST_POINTS) -> Floats | None:
    """The largest outline within which a (rows, columns) field is above a half, by marching squares."""
    from contourpy import contour_generator

    padded = np.zeros(np.add(field.shape, 2))
    padded[1:-1, 1:-1] = field
    lines = [np.asarray(line) for line in contour_generator(z=padded, line_type="Separate").lines(0.5)]
    if not lines:
        return None
    line = (max(lines, key=area_of) if len(lines) > 1 else lines[0])[:-1] - 0.5
    if len(line) > most_points:
        line = line[np.linspace(0, len(line), most_points, endpoint=False).astype(int)]
    return line if area_of(line) > 0.25 else None


def as_ellipses(body: Mask, parts: int) -> list[Mask]:
    """Divide a mask so that the parts' ellipses of inertia are smallest: k-means by each part's Mahalanobis distance.

    It starts from slices in several directions, and from random centres.
    """
    cells = np.argwhere(body).astype(float)
    few, rng = thinned(cells, 150 * parts), np.random.default_rng(0)

    def moments(owners: Integers) -> tuple[Floats, Floats]:
        shares = (owners == np.arange(parts)[:, None]) + 1e-9
        shares /= shares.sum(axis=1, keepdims=True)
        offsets = few - (centres := shares @ few)[:, None]
        return centres, (offsets * shares[..., None]).transpose(0, 2, 1) @ offsets + np.eye(2)

    def nearest(points: Floats, centres: Floats, spreads: Floats) -> Integers:
        offsets = points - centres[:, None]
        return (offsets @ np.linalg.inv(spreads) * offsets).sum(axis=-1).argmin(axis=0)

    fits = []
    for angle in np.linspace(0, np.pi, FITTING_STARTS, endpoint=False):
        slices = (few @ (np.cos(angle), np.sin(angle))).argsort().argsort() * parts // len(few)
        for owners in (slices, nearest(few, rng.choice(few, parts), np.eye(2))):
            for _ in range(FITTING_ROUNDS):
                owners = nearest(few, *moments(owners))
            fits.append(moments(owners))
    numbers = np.full(body.shape, -1)
    numbers[body] = nearest(cells, *min(fits, key=lambda fit: np.sqrt(np.linalg.det(fit[1])).sum()))
    return [numbers == part for part in range(parts)]


def filled(outline: Floats, size: tuple[int, int]) -> Image.Image:
    """White inside the outline, on a black picture of that width and height."""
    mask = Image.new("L", size)
    ImageDraw.Draw(mask).polygon(outline.ravel().tolist(), fill=255)
    return mask


@dataclass(frozen=True, eq=False)
class Stencil:
    """A fine grid around some outlines, on which they can be cut and merged as masks."""

    corner: Floats
    step: float
    side: int

    @classmethod
    def around(cls, points: Floats, margin: float = 0.0, side: int = STENCIL_SIDE) -> "Stencil":
        span = 1.04 * float(np.ptp(points, axis=0).max()) + 2 * margin
        return cls((points.min(axis=0) + points.max(axis=0) - span) / 2, span / side, side)

    def mask(self, outline: Floats) -> Mask:
        return np.asarray(filled((outline - self.corner) / self.step, (self.side, self.side))) > 0

    def points(self) -> Floats:
        """(rows, columns, 2): each cell's centre in the picture."""
        return (np.indices((self.side, self.side))[::-1].transpose(1, 2, 0) + 0.5) * self.step + self.corner

    def outline(self, mask: Mask) -> Floats | None:
        line = traced(mask)
        return None if line is None else line * self.step + self.corner
