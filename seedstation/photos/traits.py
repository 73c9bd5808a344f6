"""What a grader would measure on a subject: its size and shape, its shades, and how coarse its surface is.

Pretrained networks are made to overlook much of this. Methods store models of these numbers, so they never change.
"""

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.photos.framing import WHOLE, Frames
from seedstation.photos.masks import contrast, filled, opened

OUTLINE_CONTRAST = 35  # grey levels from the backdrop, which a shadow seldom reaches
FEWEST_PIXELS = 50  # of a subject, in the frame at half its size
EDGE = 2  # pixels at half size, where subject and backdrop mix
BLACK = 10  # grey levels added before the logarithm, so that noise in the dark stays small
SHADES = (0.005, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.995)  # quantiles; the outer ones see a small blemish
CONTRASTS = (0.5, 0.9, 0.99)
OCTAVES = 5


def traits_of(frames: Frames) -> tuple[Floats, Floats]:
    """The subject's form, and its surface. A photo that is used whole has a form of zeros."""
    from scipy.ndimage import distance_transform_edt

    outline, inside = _outline(frames), np.ones(frames.subject.shape[:2], bool)
    form: Floats = np.zeros(6)
    if outline is not None:
        depth = np.asarray(distance_transform_edt(np.pad(outline, 1)))[1:-1, 1:-1]
        left, top, right, bottom = frames.box
        form = _form(depth, (right - left) * (bottom - top))
        inside = (depth > min(EDGE, depth.max() - 1)).repeat(2, axis=0).repeat(2, axis=1)
    red, green, blue = np.log(frames.subject.transpose(2, 0, 1).astype(np.float32) + BLACK)
    channels = np.stack([(red + green + blue) / 3, red - green, green - blue])
    shades = np.quantile(channels[:, inside][:, ::3], SHADES, axis=1)
    return form.astype(np.float32), np.append(shades, _coarseness(channels, inside)).astype(np.float32)


def _outline(frames: Frames) -> np.ndarray | None:
    """Which pixels of the subject's frame, at half its size, stand out from the backdrop."""
    if frames.box == WHOLE:
        return None
    backdrop = np.median(np.vstack([*frames.whole[[0, -1]], frames.whole[:, 0], frames.whole[:, -1]]), axis=0)
    outline = filled(opened(contrast(frames.subject[::2, ::2], backdrop) > OUTLINE_CONTRAST))
    return outline if outline.sum() >= FEWEST_PIXELS else None


def _form(depth: Floats, frame_area: float) -> Floats:
    """Logarithms of area, width, length and slenderness; then how well it fills its ellipse, and how thick it is.

    `depth` is each pixel's distance from the backdrop. Sizes are shares of the photo, as `frame_area` is.
    """
    points = np.argwhere(depth)
    short, long = np.linalg.eigvalsh(np.cov(points.T)) + 1 / 12  # a pixel's own variance
    sizes = np.log(np.array([len(points), short, long]) * frame_area / depth.size)
    fullness, thickness = len(points) / np.sqrt(short * long), depth[depth > 0].mean() / np.sqrt(short)
    return np.append(sizes, [np.log(short / long), fullness, thickness])


def _coarseness(channels: Floats, inside: np.ndarray) -> Floats:
    """Contrast and skewness in each octave of a Laplacian pyramid (Burt and Adelson 1983) of (channels, rows, columns).

    The skewness tells dark pits from bright specks.
    """
    from scipy.ndimage import gaussian_filter

    found = []
    for _ in range(OCTAVES):
        smooth = gaussian_filter(channels, (0, 1, 1), truncate=3)
        detail = (channels - smooth)[:, inside if inside.any() else ~inside]
        found.append(np.log(np.quantile(np.abs(detail), CONTRASTS, axis=1) + 1e-4).ravel())
        found.append((detail * detail * detail).mean(axis=1) / (detail.std(axis=1) ** 3 + 1e-9))
        channels, inside = smooth[:, ::2, ::2], inside[::2, ::2]
    return np.concatenate(found)
