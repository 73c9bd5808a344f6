"""A control chart: a figure over time, between its limits."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGraphicsItem

from seedstation.gui.plots.axes import Graph
from seedstation.gui.plots.chart import Key
from seedstation.gui.theme import colours
from seedstation.sessions.control_charts import Point, Signal

DATES = 3  # along the axis
LATEST = 60  # points in view at first


class ControlPlot(Graph):
    """Points stand evenly apart, in order, as on a paper chart."""

    def __init__(self, title: str, hint: str) -> None:
        super().__init__()
        self._empty = (title, hint)
        self.show_points("", ())

    def show_points(self, title: str, points: Sequence[Point]) -> None:
        self.points = points
        self.set_title(title or self._empty[0])
        self.redraw()

    def redraw(self) -> None:
        super().redraw()
        if not self.points:
            self.show_hint(self._empty[1])
            return
        at, dashed = np.arange(len(self.points)), Qt.PenStyle.DashLine
        items: list[QGraphicsItem] = []
        for name, colour, style in (
            ("centre", colours().faint, Qt.PenStyle.SolidLine),
            ("low", colours().bad, dashed),
            ("high", colours().bad, dashed),
        ):
            if np.isfinite(steps := self._values(name).repeat(2)).any():
                across = np.column_stack([at - 0.5, at + 0.5]).ravel()
                items.append(pg.PlotCurveItem(across, steps, pen=pg.mkPen(colour, style=style), connect="finite"))
        keys = [Key(self.tr("Control limit"), colours().bad, dashed)] if items else []
        for signal, word, colour, symbol in (
            (Signal.NO_LIMITS, self.tr("No limits yet"), colours().faint, "o"),
            (Signal.IN_CONTROL, self.tr("In control"), colours().accent, "o"),
            (Signal.DRIFTING, self.tr("Drifting"), colours().caution, "t1"),
            (Signal.OUTSIDE, self.tr("Outside"), colours().bad, "x"),
        ):
            if (own := at[[point.signal is signal for point in self.points]]).size:
                items.append(
                    pg.ScatterPlotItem(own, self._values("value")[own], symbol=symbol, size=9, pen=None, brush=colour)
                )
                keys.append(Key(word, colour, symbol=Symbols[symbol]))
        self.x_axis.setTickSpacing(levels=[(-(-min(len(at), LATEST) // DATES), 0)])
        self.x_axis.tickStrings = lambda places, *_: [self._day(place) for place in places]
        self.show_items(items)
        self.legend.show_keys(keys)
        self.show_figure()
        self.reset_zoom()

    def reset_zoom(self) -> None:
        if count := len(self.points):
            values = self._values("value")[-LATEST:]
            shown = np.concatenate([values, self._values("low")[-1:], self._values("high")[-1:]])
            low, high = np.nanmin(shown), np.nanmax(shown)
            self.box.setRange(xRange=(max(0, count - LATEST) - 0.5, count - 0.5), yRange=(low, high), padding=0.08)

    def read_out(self, x: float, y: float) -> str:
        point = self.points[int(np.clip(round(x), 0, len(self.points) - 1))]
        return f"{point.when:%Y-%m-%d} · {point.name} · {point.value:.3g}"

    def _values(self, name: str) -> np.ndarray:
        return np.array([getattr(point, name) for point in self.points], dtype=float)

    def _day(self, place: float) -> str:
        return f"{self.points[round(place)].when:%Y-%m-%d}" if 0 <= round(place) < len(self.points) else ""
