"""Vector charts that read as well in black and white, photos and the logo."""

import io
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PIL import Image
from reportlab.graphics import renderPDF
from reportlab.graphics.charts.lineplots import LinePlot
from reportlab.graphics.charts.spider import SpiderChart
from reportlab.graphics.charts.textlabels import Label
from reportlab.graphics.shapes import Drawing, Group, Polygon, PolyLine
from reportlab.lib.colors import HexColor
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.platypus import Flowable

from seedstation.certificates.typesetting.text_and_tables import ACCENT, INK, MUTED, REGULAR, RULE, TINT
from seedstation.common.arrays import Floats
from seedstation.common.progress import CurvePoint

SHADE = HexColor("#c4d6cc")
MOST_POINTS = 1200  # finer than a printer resolves across a page
TYPE_SIZE, SMALL_TYPE_SIZE = 7, 6
PIXELS_PER_POINT = 3  # 216 dots an inch
LOGO_ROOM = (34 * mm, 18 * mm)

Scale = Callable[[Any], Any]  # from an axis's units to points on the page


class FullWidth(Flowable):
    """As wide as the place that it is given."""

    def __init__(self, height: float) -> None:
        super().__init__()
        self.height = height

    def wrap(self, available_width: float, _available_height: float) -> tuple[float, float]:
        self.width = available_width
        return self.width, self.height


class _Chart(FullWidth):
    def parts(self) -> list[object]:
        raise NotImplementedError

    def draw(self) -> None:
        # Without a font of its own a drawing brings in Times, which is not embedded. So does each label.
        renderPDF.draw(Drawing(self.width, self.height, *self.parts(), initialFontName=REGULAR), self.canv, 0, 0)


class ShareBar(FullWidth):
    """A share on a scale from none to all, with a whisker over its limits, which reportlab's bar charts lack."""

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


class SpectrumChart(_Chart):
    """Absorbance with high wavenumbers on the left, labelled peaks, and optionally a shaded range behind it."""

    def __init__(
        self, axis: Floats, values: Floats, peaks: Sequence[float], spread: tuple[Floats, Floats] | None = None
    ) -> None:
        super().__init__(66 * mm)
        order = np.argsort(axis)
        self.axis, self.values = axis[order], values[order]
        self.spread = [bound[order] for bound in spread or ()]
        self.peaks = sorted(peaks, reverse=True)

    def parts(self) -> list[object]:
        plot = _line_plot(TYPE_SIZE, x=36, y=25, width=self.width - 42, height=self.height - 57)
        low, high = np.nanmin([self.values, *self.spread]), np.nanmax([self.values, *self.spread])
        margin = 0.04 * (high - low) or 0.01
        _set(plot.xValueAxis, valueMin=self.axis[0], valueMax=self.axis[-1], maximumTicks=10, reverseDirection=True)
        _set(plot.yValueAxis, valueMin=low - margin, valueMax=high + margin)
        decimals = max(0, -math.floor(math.log10((high - low + 2 * margin) / plot.yValueAxis.maximumTicks * 2)))
        plot.yValueAxis.labelTextFormat = lambda value: f"{value:z.{decimals}f}"
        # LinePlot looks for a label and a symbol at every point, which triples the time. So it draws only the axes.
        plot.data, plot.joinedLines = [[(self.axis[0], low)]], False
        plot.annotations = [self._curves, self._peak_labels]
        return [
            plot,
            _label("Wavenumber (cm⁻¹)", x=plot.x + plot.width / 2, y=6),
            _label("Absorbance", x=3, y=plot.y + plot.height / 2, angle=90),
        ]

    def _curves(self, _plot: LinePlot, x_of: Scale, y_of: Scale) -> Group:
        def points(values: Floats, direction: int = 1) -> list[float]:
            shown = extremes(values, MOST_POINTS)[::direction]
            return list(np.column_stack([x_of(self.axis[shown]), y_of(values[shown])]).ravel().tolist())

        line = PolyLine(points(self.values), strokeColor=ACCENT, strokeWidth=0.7, strokeLineJoin=1)
        if not self.spread:
            return Group(line)
        lower, upper = self.spread
        return Group(Polygon(points(upper) + points(lower, -1), fillColor=SHADE, strokeColor=None), line)

    def _peak_labels(self, plot: LinePlot, x_of: Scale, y_of: Scale) -> Group:
        labels, top, places = Group(), plot.y + plot.height, [x_of(peak) for peak in self.peaks]
        for peak, x, moved in zip(
            self.peaks, places, spaced(places, TYPE_SIZE + 1.5, plot.x + plot.width), strict=True
        ):
            leader = [x, y_of(np.interp(peak, self.axis, self.values)) + 1.5, x, top, moved, top + 5]
            # A solid leader would look like a sharp peak.
            labels.add(PolyLine(leader, strokeColor=MUTED, strokeWidth=0.4, strokeDashArray=[0.8, 1.4]))
            labels.add(_label(f"{peak:.1f}", x=moved, y=top + 6.5, angle=90, boxAnchor="w", fillColor=INK))
        return labels


class RadarChart(_Chart):
    """One model's values, from 0 at the centre to 1 at the rim. With a chart each, models need no colours."""

    def __init__(self, axes: Sequence[str], values: Sequence[float]) -> None:
        super().__init__(30 * mm + 18)
        self.axes, self.values = axes, values

    def parts(self) -> list[object]:
        chart = SpiderChart()
        # The chart scales itself to its largest value, so the outer ring also fixes the scale.
        rings = [[ring] * len(self.axes) for ring in (0.5, 1.0)]
        names = [name.replace(" ", "\n") for name in self.axes]
        _set(chart, x=0, y=7, width=self.width, height=30 * mm, data=[self.values, *rings], labels=names)
        for lines in (chart.strands, chart.spokes):
            _set(lines, strokeColor=MUTED, strokeWidth=0.2)
        _set(chart.strands[0], strokeColor=ACCENT, strokeWidth=0.9, fillColor=SHADE)
        _set(chart.spokeLabels, fontName=REGULAR, fontSize=SMALL_TYPE_SIZE, fillColor=INK, boxAnchor="autox")
        return [chart]


class CurveChart(_Chart):
    """Two of a training curve's shares, by epoch."""

    def __init__(self, curve: Sequence[CurvePoint], *, solid: str, dashed: str) -> None:
        super().__init__(36 * mm)
        self.curve, self.dashes = curve, {solid: None, dashed: [2, 2]}

    def parts(self) -> list[object]:
        plot = _line_plot(SMALL_TYPE_SIZE, x=24, y=20, width=self.width - 32, height=self.height - 28)
        epochs, names = self.curve[-1].epoch, [name for name in self.dashes if name in self.curve[0].values]
        _set(plot.xValueAxis, valueMin=0, valueMax=epochs, valueStep=1 if epochs <= 6 else None)
        _set(plot.yValueAxis, valueMin=0, valueMax=100, valueStep=25, labelTextFormat="%d %%", visibleGrid=True)
        plot.data = [[(point.epoch, 100 * point.values[name]) for point in self.curve] for name in names]
        for row, name in enumerate(names):
            _set(plot.lines[row], strokeColor=ACCENT, strokeWidth=0.8, strokeDashArray=self.dashes[name])
        return [plot, _label("Epoch", x=plot.x + plot.width / 2, y=5, fontSize=SMALL_TYPE_SIZE)]


def _line_plot(type_size: float, **place: float) -> LinePlot:
    plot = LinePlot()
    _set(plot, **place)
    _set(plot.xValueAxis, tickDown=3, joinAxisMode="bottom")
    _set(plot.yValueAxis, tickLeft=3)
    for axis in (plot.xValueAxis, plot.yValueAxis):
        _set(axis, strokeColor=RULE, strokeWidth=0.6, gridStrokeColor=RULE)
        _set(axis.labels, fontName=REGULAR, fontSize=type_size, fillColor=MUTED)
    return plot


def _label(words: str, **properties: object) -> Label:
    label = Label()
    label.setText(words)
    _set(label, **{"fontName": REGULAR, "fontSize": TYPE_SIZE, "fillColor": MUTED, **properties})
    return label


def _set(part: object, **properties: object) -> None:
    """reportlab's charts take their properties only by assignment."""
    for name, value in properties.items():
        setattr(part, name, value)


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


class Logo(Flowable):
    """Decoded and encoded afresh, as photos are, so that nothing but its pixels reaches the PDF."""

    def __init__(self, content: bytes) -> None:
        super().__init__()
        self.picture = Image.open(io.BytesIO(content)).convert("RGB")
        scale = min(room / side for room, side in zip(LOGO_ROOM, self.picture.size, strict=True))
        self.width, self.height = (scale * side for side in self.picture.size)

    def draw(self) -> None:
        self.canv.drawImage(ImageReader(self.picture), 0, 0, self.width, self.height)


class Photo(FullWidth):
    """Centred in its place. It is fetched only when drawn."""

    def __init__(self, fetch: Callable[[], bytes], height: float) -> None:
        super().__init__(height)
        self.fetch = fetch

    def picture(self) -> Image.Image:
        return Image.open(io.BytesIO(self.fetch())).convert("RGB")

    def draw(self) -> None:
        picture = self.picture()
        picture.thumbnail((PIXELS_PER_POINT * self.width, PIXELS_PER_POINT * self.height))
        picture.info.clear()  # Pillow would carry a comment over
        encoded = io.BytesIO()
        picture.save(encoded, "JPEG", quality=82)
        self.canv.drawImage(ImageReader(encoded), 0, 0, self.width, self.height, preserveAspectRatio=True)
