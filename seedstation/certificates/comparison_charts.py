"""The comparison report's charts. Each model has a small chart of its own, so none needs a colour to be told apart."""

import math
from collections.abc import Sequence

from reportlab.lib.units import mm

from seedstation.certificates.typesetting.blocks import ACCENT, INK, MUTED, RULE
from seedstation.certificates.typesetting.charts import SHADE, Chart, Points, ticks
from seedstation.certificates.typesetting.fonts import REGULAR
from seedstation.common.progress import CurvePoint
from seedstation.methods.comparison.contenders import HELD_OUT_ACCURACY

TYPE_SIZE = 6


class RadarChart(Chart):
    RADIUS = 15 * mm

    def __init__(self, axes: Sequence[str], values: Sequence[float]) -> None:
        super().__init__(2 * self.RADIUS + 18)
        self.axes, self.values = axes, values

    def draw(self) -> None:
        canvas, count = self.canv, len(self.axes)
        canvas.setFillColor(SHADE)
        canvas.setStrokeColor(ACCENT)
        canvas.setLineWidth(0.9)
        self.trace(self._corners(self.values), closed=True, fill=True)
        canvas.setStrokeColor(MUTED)
        canvas.setLineWidth(0.2)
        for ring in (0.5, 1.0):
            self.trace(self._corners([ring] * count), closed=True)
        canvas.setFillColor(INK)
        canvas.setFont(REGULAR, TYPE_SIZE)
        centre = self._corners([0])[0]
        for name, (x, y) in zip(self.axes, self._corners([1] * count), strict=True):
            canvas.line(*centre, x, y)
            if y < centre[1]:
                canvas.drawCentredString(x, y - 8, name)
            elif abs(x - centre[0]) < 1:
                canvas.drawCentredString(x, y + 3, name)
            else:
                write, gap = (canvas.drawString, 2) if x > centre[0] else (canvas.drawRightString, -2)
                for line, word in enumerate(name.split()):
                    write(x + gap, y - 7 * line, word)

    def _corners(self, values: Sequence[float]) -> Points:
        turn = math.tau / len(self.axes)
        return [
            (
                self.width / 2 + self.RADIUS * value * math.sin(at * turn),
                self.height / 2 - 2 + self.RADIUS * value * math.cos(at * turn),
            )
            for at, value in enumerate(values)
        ]


class CurveChart(Chart):
    """Accuracy by epoch: solid for the held-out samples, dashed for the training batches."""

    LEFT, BOTTOM, MARGIN = 24, 20, 8

    def __init__(self, curve: Sequence[CurvePoint]) -> None:
        super().__init__(36 * mm)
        self.curve, self.epochs = curve, curve[-1].epoch

    def draw(self) -> None:
        canvas = self.canv
        canvas.setFont(REGULAR, TYPE_SIZE)
        canvas.setFillColor(MUTED)
        canvas.setStrokeColor(RULE)
        canvas.setLineWidth(0.3)
        for share in (0, 0.25, 0.5, 0.75, 1):
            x, y = self._at(0, share)
            canvas.line(x, y, *self._at(self.epochs, share))
            canvas.drawRightString(x - 3, y - 2, f"{100 * share:g} %")
        for epoch, label in ticks(0, max(self.epochs, 5), 5):
            if epoch <= self.epochs:
                canvas.drawCentredString(self._at(epoch, 0)[0], self.BOTTOM - 8, label)
        canvas.drawCentredString(self._at(self.epochs / 2, 0)[0], 3, "Epoch")
        canvas.setStrokeColor(ACCENT)
        canvas.setLineWidth(0.8)
        for name, dashes in ((HELD_OUT_ACCURACY, []), ("accuracy", [2, 2])):
            if name in self.curve[0].values:
                canvas.setDash(dashes)
                self.trace([self._at(point.epoch, point.values[name]) for point in self.curve])

    def _at(self, epoch: float, share: float) -> tuple[float, float]:
        return (
            self.LEFT + epoch / self.epochs * (self.width - self.LEFT - self.MARGIN),
            self.BOTTOM + share * (self.height - self.BOTTOM - self.MARGIN),
        )
