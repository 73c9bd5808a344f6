"""Training curves, epoch by epoch."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt, QTimer

from seedstation.gui.plots.drawing import Line
from seedstation.gui.plots.graph import CurveGraph
from seedstation.gui.plots.legend import Key
from seedstation.gui.theme import class_style, colours, translucent
from seedstation.progress import CurvePoint

MOST_EARLIER = 10


class CurvesPlot(CurveGraph):
    """Draws the values whose names end in `measure`. While live, earlier runs lie pale behind the latest."""

    def __init__(self, title: str, measure: str) -> None:
        super().__init__()
        self.set_title(title)
        self.name_axes(self.tr("Epoch"), "")
        self._measure = measure
        self._live = True
        self.series: dict[tuple[str, str], dict[int, float]] = {}  # by run and value's name
        self._soon = QTimer(self, singleShot=True)  # a resumed training reports all its epochs at once
        self._soon.timeout.connect(self.redraw)
        self.redraw()

    def add_point(self, point: CurvePoint) -> None:
        for name, value in point.values.items():
            if name.endswith(self._measure) and np.isfinite(value):
                self.series.setdefault((point.run, name), {})[point.epoch] = value
        self._soon.start()

    def show_points(self, points: Sequence[CurvePoint], *, live: bool = False) -> None:
        self.series, self._live = {}, live
        for point in points:
            self.add_point(point)
        self.redraw()

    def redraw(self) -> None:
        super().redraw()
        drawn = {key: np.array(sorted(values.items())).T for key, values in self.series.items() if len(values) > 1}
        if not drawn:
            self.show_hint(self.tr("Curves appear here when a network is trained."))
            return
        latest_run = next(reversed(drawn))[0]
        earlier = [key for key in drawn if self._live and key[0] != latest_run]
        lines = [
            Line(drawn[key][0], drawn[key][1], translucent(colours().faint, 0.4)) for key in earlier[-MOST_EARLIER:]
        ]
        keys = []
        for position, (run, name) in enumerate(key for key in drawn if key not in earlier):
            style, (epochs, values) = class_style(position), drawn[run, name]
            lines.append(Line(epochs, values, style.colour, style.line, bold=True))
            keys.append(Key(f"{run}: {name}" if self._live else run, style.colour, style.line))
        if earlier:
            keys.append(Key(self.tr("Earlier runs"), colours().faint, Qt.PenStyle.SolidLine))
        self.sheet.show_shapes(lines)
        self.legend.show_keys(keys)
        self.show_figure()
        self.fit_to([line.curve for line in lines])

    def read_out(self, x: float, y: float) -> str:
        return self.tr("Epoch {epoch:.0f} · {value:.3g}").format(epoch=x, value=y)
