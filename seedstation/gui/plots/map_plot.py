"""New samples among the references, on the references' first two principal components."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from seedstation.common.arrays import Floats
from seedstation.gui.plots.drawing import Frame
from seedstation.gui.plots.graph import REACH, Graph
from seedstation.gui.plots.legend import Key
from seedstation.gui.theme import class_style, colours, translucent
from seedstation.methods.method import Method
from seedstation.methods.results import Result
from seedstation.methods.spectral.spectral_method import SpectralMethod

NO_CLASS_SYMBOL = "x"
MOST_RINGED = 50


@dataclass(frozen=True, eq=False)
class _Rings:
    positions: Floats

    def draw(self, painter: QPainter, frame: Frame) -> None:
        painter.setPen(QPen(QColor(colours().text), 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for x, y in zip(frame.x(self.positions[:, 0]), frame.y(self.positions[:, 1]), strict=True):
            painter.drawEllipse(QPointF(x, y), 9, 9)


class MapPlot(Graph):
    picked = Signal(str)  # a sample's name

    def __init__(self) -> None:
        super().__init__()
        self.set_title(self.tr("Among the references"))
        self.name_axes(self.tr("Principal component 1"), self.tr("Component 2"))
        self.sheet.setZValue(0.5)  # the rings lie over the points
        self._method: Method | None = None
        self._results: list[Result] = []
        self._positions = np.empty((0, 2))
        self._selected: Sequence[str] = ()
        self._zoomed = False
        self.box.sigRangeChangedManually.connect(self._keep_zoom)
        self.redraw()

    def show_results(self, method: Method | None, results: Sequence[Result | None]) -> None:
        self._zoomed &= method is self._method
        self._method = method
        self._results = [result for result in results if result and result.map_position]
        self._positions = np.reshape([result.map_position or () for result in self._results], (-1, 2))
        self.redraw()

    def select(self, names: Sequence[str]) -> None:
        self._selected = chosen = list(names)[:MOST_RINGED]
        self.sheet.show_shapes([_Rings(self._positions[[result.sample in chosen for result in self._results]])])

    def redraw(self) -> None:
        super().redraw()
        self.box.clear()
        if not isinstance(self._method, SpectralMethod):
            self.show_hint(self.tr("Classified spectra appear here among the method's references."))
            return
        atlas, classes = self._method.atlas, self._method.card.classes
        given = np.array([each.class_name or "" for each in self._results])
        keys = []
        for label, name in enumerate(classes):
            style = class_style(label)
            self._add_points(atlas.positions[atlas.labels == label], style.symbol, style.colour, new=False)
            self._add_points(self._positions[given == name], style.symbol, style.colour, new=True)
            keys.append(Key(name, style.colour, symbol=Symbols[style.symbol]))
        if "" in given.tolist():
            self._add_points(self._positions[given == ""], NO_CLASS_SYMBOL, colours().text, new=True)
            keys.append(Key(self.tr("No class"), colours().text, symbol=Symbols[NO_CLASS_SYMBOL]))
        keys.append(Key(self.tr("Faint: references"), translucent(colours().faint, 0.4), symbol=Symbols["o"]))
        self.legend.show_keys(keys)
        self.select(self._selected)
        self.show_figure()
        if not self._zoomed:
            self.reset_zoom()

    def reset_zoom(self) -> None:
        self._zoomed = False
        if isinstance(self._method, SpectralMethod):
            x, y = np.vstack([self._method.atlas.positions, self._positions]).T
            self.box.setRange(xRange=(x.min(), x.max()), yRange=(y.min(), y.max()), padding=0.08)

    def read_out(self, x: float, y: float) -> str:
        return self._sample_at(x, y) or super().read_out(x, y)

    def pick(self, x: float, y: float) -> None:
        if name := self._sample_at(x, y):
            self.picked.emit(name)

    def _keep_zoom(self) -> None:
        self._zoomed = True

    def _add_points(self, positions: Floats, symbol: str, colour: str, *, new: bool) -> None:
        if len(positions):
            pen = pg.mkPen(colours().surface if new else None)
            brush = pg.mkBrush(translucent(colour, 1 if new else 0.3))
            points = pg.ScatterPlotItem(*positions.T, symbol=symbol, size=10 if new else 6, pen=pen, brush=brush)
            points.setZValue(new)
            self.box.addItem(points)

    def _sample_at(self, x: float, y: float) -> str:
        pixels = np.hypot(*((self._positions - (x, y)) / self.box.viewPixelSize()).T)
        return self._results[pixels.argmin()].sample if len(pixels) and pixels.min() <= REACH else ""

    def _export_to(self, painter: QPainter) -> None:
        for points in self.box.addedItems:
            points.setExportMode(True, {"antialias": True})  # symbols as shapes, not as cached pixels
        super()._export_to(painter)
        for points in self.box.addedItems:
            points.setExportMode(False)
