"""Models side by side on several measures, each from 0 at the centre to 1 at the rim."""

import cmath
from collections.abc import Mapping, Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from seedstation.gui.plots.chart import Canvas, Chart
from seedstation.gui.plots.legend import Key
from seedstation.gui.theme import class_style, colours, translucent

RINGS = (0.25, 0.5, 0.75, 1.0)


class RadarChart(Chart):
    def __init__(self) -> None:
        super().__init__(Canvas(self._paint))
        self.set_title(self.tr("Models side by side"))
        self.canvas.setMinimumSize(260, 180)
        self.axes: Sequence[str] = ()
        self.values: Mapping[str, Sequence[float]] = {}

    def show_values(self, axes: Sequence[str], values: Mapping[str, Sequence[float]]) -> None:
        self.axes, self.values = axes, values
        self.redraw()
        self.show_figure()

    def redraw(self) -> None:
        styles = map(class_style, range(len(self.values)))
        self.legend.show_keys(
            [Key(name, each.colour, each.line) for name, each in zip(self.values, styles, strict=True)]
        )
        super().redraw()

    def _paint(self, painter: QPainter) -> None:
        metrics, centre = self.fontMetrics(), QRectF(self.canvas.rect()).center()
        widest = max(map(metrics.horizontalAdvance, self.axes))
        radius = max(min(centre.x() - widest - 8, centre.y() - metrics.height() - 8), 20)
        turns = [cmath.rect(1, cmath.tau * (at / len(self.axes) - 0.25)) for at in range(len(self.axes))]
        spokes = [QPointF(turn.real, turn.imag) for turn in turns]

        def outline(values: Sequence[float]) -> QPolygonF:
            return QPolygonF([centre + spoke * (radius * value) for spoke, value in zip(spokes, values, strict=True)])

        painter.setPen(QColor(colours().border))
        for ring in RINGS:
            painter.drawPolygon(outline([ring] * len(spokes)))
        for spoke, name in zip(spokes, self.axes, strict=True):
            painter.setPen(QColor(colours().border))
            painter.drawLine(centre, centre + spoke * radius)
            box = QRectF(0, 0, metrics.horizontalAdvance(name) + 8, metrics.height() + 6)
            box.moveCenter(centre + spoke * radius + QPointF(spoke.x() * box.width(), spoke.y() * box.height()) * 0.55)
            painter.setPen(QColor(colours().text))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, name)
        for position, values in enumerate(self.values.values()):
            style = class_style(position)
            painter.setPen(QPen(QColor(style.colour), 2, style.line, j=Qt.PenJoinStyle.RoundJoin))
            painter.setBrush(translucent(style.colour, 0.04))
            painter.drawPolygon(outline(values))
