"""Vector charts that read as well in black and white."""

import math
from collections.abc import Sequence

import numpy as np
from reportlab.lib.colors import HexColor
from reportlab.lib.units import mm
from reportlab.platypus import Flowable

from seedstation.certificates.typesetting.blocks import ACCENT, INK, MUTED, RULE, TINT
from seedstation.certificates.typesetting.fonts import REGULAR
from seedstation.common.arrays import Floats

SHADE = HexColor("#c4d6cc")
MOST_POINTS = 1200  # finer than a printer resolves across a page
_TYPE = 7

Points = Sequence[Sequence[float]]


class Chart(Flowable):
    """As wide as the place that it is given."""

    def __init__(self, height: float) -> None:
        super().__init__()
        self.height = height

    def wrap(self, available_width: float, _available_height: float) -> tuple[float, float]:
        self.width = available_width
        return self.width, self.height

    def trace(self, points: Points, *, closed: bool = False, stroke: bool = True, fill: bool = False) -> None:
        path = self.canv.beginPath()
        path.moveTo(*points[0])
        for point in points[1:]:
            path.lineTo(*point)
        if closed:
            path.close()
        self.canv.drawPath(path, stroke=int(stroke), fill=int(fill))


class ShareBar(Chart):
    """A share on a scale from none to all, with a whisker over its limits."""

    def __init__(self, share: float, limits: tuple[float, float] | None = None) -> None:
        super().__init__(11)
        self.share, self.limits = share, limits

    def draw(self) -> None:
        canvas, middle = self.canv, self.height / 2 - 0.5
        for colour, share in ((TINT, 1.0), (HexColor("#8fb3a1"), self.share)):
            canvas.setFillColor(colour)
            canvas.rect(0, middle - 3.5, share * self.width, 7, stroke=0, fill=1)
        if self.limits:
            ends = [limit * self.width for limit in self.limits]
            canvas.setStrokeColor(INK)
            canvas.setLineWidth(0.6)
            canvas.lines([(ends[0], middle, ends[1], middle), *[(x, middle - 2, x, middle + 2) for x in ends]])


class SpectrumChart(Chart):
    """Absorbance with high wavenumbers on the left, labelled peaks, and optionally a shaded range behind it."""

    LEFT, BOTTOM, HEADROOM = 36, 25, 32

    def __init__(
        self, axis: Floats, values: Floats, peaks: Sequence[float], spread: tuple[Floats, Floats] | None = None
    ) -> None:
        super().__init__(66 * mm)
        order = np.argsort(axis)
        self.axis, self.values = axis[order], values[order]
        self.spread = [bound[order] for bound in spread or ()]
        self.peaks = sorted(peaks, reverse=True)
        low, high = np.nanmin([values, *self.spread]), np.nanmax([values, *self.spread])
        margin = 0.04 * (high - low) or 0.01
        self.low, self.high = float(low - margin), float(high + margin)

    def draw(self) -> None:
        canvas = self.canv
        canvas.setLineJoin(1)
        if self.spread:
            lower, upper = map(self._points, self.spread)
            canvas.setFillColor(SHADE)
            self.trace(upper + lower[::-1], stroke=False, fill=True)
        canvas.setStrokeColor(ACCENT)
        canvas.setLineWidth(0.7)
        self.trace(self._points(self.values))
        canvas.setFont(REGULAR, _TYPE)
        self._draw_peaks()
        self._draw_axes()

    def _x(self, wavenumber: Floats | float) -> Floats:
        return np.asarray(np.interp(wavenumber, self.axis[[0, -1]], [self.width - 6, self.LEFT]))

    def _y(self, absorbance: Floats | float) -> Floats:
        return np.asarray(np.interp(absorbance, [self.low, self.high], [self.BOTTOM, self.height - self.HEADROOM]))

    def _points(self, values: Floats) -> list[list[float]]:
        shown = extremes(values, MOST_POINTS)
        return list(np.column_stack([self._x(self.axis[shown]), self._y(values[shown])]).tolist())

    def _draw_peaks(self) -> None:
        canvas, top = self.canv, self.height - self.HEADROOM
        places = [float(self._x(peak)) for peak in self.peaks]
        canvas.setStrokeColor(MUTED)
        canvas.setFillColor(INK)
        canvas.setLineWidth(0.4)
        canvas.setDash(0.8, 1.4)  # a solid leader would look like a sharp peak
        for peak, x, label_x in zip(self.peaks, places, spaced(places, _TYPE + 1.5, self.width - 6), strict=True):
            y = float(self._y(np.interp(peak, self.axis, self.values)))
            canvas.lines([(x, y + 1.5, x, top), (x, top, label_x, top + 5)])
            self._draw_upright(label_x + 2.5, top + 6.5, f"{peak:.1f}")
        canvas.setDash()

    def _draw_axes(self) -> None:
        canvas, right, top = self.canv, self.width - 6, self.height - self.HEADROOM
        canvas.setStrokeColor(RULE)
        canvas.setFillColor(MUTED)
        canvas.setLineWidth(0.6)
        canvas.lines([(self.LEFT, self.BOTTOM, right, self.BOTTOM), (self.LEFT, self.BOTTOM, self.LEFT, top)])
        for value, label in ticks(self.axis[0], self.axis[-1], 9):
            x = float(self._x(value))
            canvas.line(x, self.BOTTOM, x, self.BOTTOM - 3)
            canvas.drawCentredString(x, self.BOTTOM - 11, label)
        for value, label in ticks(self.low, self.high, 6):
            y = float(self._y(value))
            canvas.line(self.LEFT, y, self.LEFT - 3, y)
            canvas.drawRightString(self.LEFT - 5, y - 2.5, label)
        canvas.drawCentredString((self.LEFT + right) / 2, 4, "Wavenumber (cm⁻¹)")
        self._draw_upright(6, (self.BOTTOM + top) / 2 - 20, "Absorbance")

    def _draw_upright(self, x: float, y: float, label: str) -> None:
        self.canv.saveState()
        self.canv.rotate(90)
        self.canv.drawString(y, -x, label)
        self.canv.restoreState()


def extremes(values: Floats, most: int) -> np.ndarray:
    """Positions of the lowest and highest value in each short stretch, so that thinning flattens no peak."""
    positions = np.flatnonzero(np.isfinite(values))
    if len(positions) <= most:
        return positions
    size = math.ceil(2 * len(positions) / most)
    stretches = np.pad(positions, (0, -len(positions) % size), mode="edge").reshape(-1, size)
    rows = np.arange(len(stretches))
    chosen = [stretches[rows, pick(values[stretches], axis=1)] for pick in (np.argmin, np.argmax)]
    return np.unique(np.concatenate([*chosen, positions[[0, -1]]]))


def spaced(places: Sequence[float], gap: float, end: float) -> list[float]:
    """Rising places, moved so that they are a gap apart and none is past the end."""
    moved = list(places)
    for index in range(1, len(moved)):
        moved[index] = max(moved[index], moved[index - 1] + gap)
    for index in reversed(range(len(moved))):
        moved[index] = min(moved[index], end - gap * (len(moved) - 1 - index))
    return moved


def ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    """Round values within the range, with their labels."""
    power = math.floor(math.log10((high - low) / most))
    step = next(size for size in (factor * 10.0**power for factor in (1, 2, 5, 10)) if (high - low) / size <= most)
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    values = (index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [(value, f"{value:.{decimals}f}") for value in values]
