"""Training curves, epoch by epoch."""

from collections.abc import Iterator, Sequence

import numpy as np
from PySide6.QtCore import Qt, QTimer

from seedstation.common.arrays import Floats
from seedstation.common.progress import CurvePoint
from seedstation.gui.plots.drawing import Line
from seedstation.gui.plots.graph import CurveGraph
from seedstation.gui.plots.legend import Key
from seedstation.gui.theme import class_style, colours, translucent

MOST_EARLIER = 10


class CurvesPlot(CurveGraph):
    """Draws the values whose names end in `measure`. While live, earlier runs lie pale behind the latest."""

    def __init__(self, title: str, measure: str) -> None:
        super().__init__()
        self.set_title(title)
        self.name_axes(self.tr("Epoch"), "")
        self._measure = measure
        self._live = True
        self.runs: list[list[CurvePoint]] = []
        self._soon = QTimer(self, singleShot=True)  # a resumed training reports all its epochs at once
        self._soon.timeout.connect(self.redraw)
        self.redraw()

    def add_point(self, point: CurvePoint) -> None:
        last = self.runs[-1][-1] if self.runs else None
        if last is None or point.run != last.run or point.epoch <= last.epoch:
            self.runs.append([])
        self.runs[-1].append(point)
        self._soon.start()

    def show_points(self, points: Sequence[CurvePoint], *, live: bool = False) -> None:
        self.runs, self._live = [], live
        for point in points:
            self.add_point(point)
        self.redraw()

    def redraw(self) -> None:
        super().redraw()
        runs = [run for run in self.runs if len(run) > 1]
        earlier, latest = (runs[-MOST_EARLIER - 1 : -1], runs[-1:]) if self._live else ([], runs)
        pale = translucent(colours().faint, 0.45)
        lines = [Line(epochs, values, pale) for run in earlier for _, epochs, values in self._series(run)]
        keys: list[Key] = []
        for run in latest:
            for name, epochs, values in self._series(run):
                style = class_style(len(keys))
                lines.append(Line(epochs, values, style.colour, style.line, bold=True))
                source = self.tr("On the training samples") if name == self._measure else name.capitalize()
                keys.append(Key(source if self._live else run[0].run, style.colour, style.line))
        if not lines:
            self.show_hint(self.tr("Curves appear here when a network is trained."))
            return
        if earlier:
            keys.append(Key(self.tr("Earlier runs"), pale, Qt.PenStyle.SolidLine))
        self.sheet.show_shapes(lines)
        self.legend.show_keys(keys)
        self.show_figure()
        self.fit_to([line.curve for line in lines])

    def read_out(self, x: float, y: float) -> str:
        return self.tr("Epoch {epoch:.0f} · {value:.3g}").format(epoch=x, value=y)

    def _series(self, run: list[CurvePoint]) -> Iterator[tuple[str, Floats, Floats]]:
        for name in run[0].values:
            pairs = np.array([(point.epoch, point.values.get(name, np.nan)) for point in run])
            epochs, values = pairs[np.isfinite(pairs[:, 1])].T
            if name.endswith(self._measure) and len(epochs) > 1:
                yield name, epochs, values
