"""Labelled bars: a sample's probabilities, a lot's tally, the references of each class."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from seedstation.common.wording import percent
from seedstation.gui.theme import class_style, colours, on_theme_change
from seedstation.gui.widgets import plain_tooltip
from seedstation.methods.results import Result

THICKNESS = 10
MOST_PROBABILITIES = 5


@dataclass(frozen=True)
class Bar:
    label: str
    share: float
    text: str
    colour: str
    bold: bool = False


class Bars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bars: Sequence[Bar] = ()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def show_bars(self, bars: Sequence[Bar]) -> None:
        self.bars = bars
        in_words = "\n".join(f"{bar.label}: {bar.text}" for bar in bars)
        self.setAccessibleDescription(in_words)
        self.setToolTip(plain_tooltip(in_words))
        self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(260, len(self.bars) * self._pitch())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.bars:
            return
        pitch, metrics = self._pitch(), self.fontMetrics()
        widths = [1.1 * metrics.horizontalAdvance(text) + 10 for bar in self.bars for text in (bar.label, bar.text)]
        left, right = min(max(widths[::2]), 0.45 * self.width()), max(widths[1::2])
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for position, bar in enumerate(self.bars):
                line = QRectF(0, position * pitch, self.width(), pitch)
                if line.intersects(event.rect()):
                    self._draw(painter, bar, line, left, right)

    def _draw(self, painter: QPainter, bar: Bar, line: QRectF, left: float, right: float) -> None:
        font = self.font()
        font.setWeight(font.Weight.DemiBold if bar.bold else font.Weight.Normal)
        painter.setFont(font)
        painter.setPen(QColor(colours().text))
        label = painter.fontMetrics().elidedText(bar.label, Qt.TextElideMode.ElideMiddle, int(left - 6))
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, label)
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, bar.text)
        painter.setPen(Qt.PenStyle.NoPen)
        for colour, share in ((colours().hover, 1.0), (bar.colour, bar.share)):
            painter.setBrush(QColor(colour))
            length = max(line.width() - left - right, 0) * share
            painter.drawRoundedRect(QRectF(left, line.center().y() - THICKNESS / 2, length, THICKNESS), 3, 3)

    def _pitch(self) -> int:
        return self.fontMetrics().height() + 4


class ProbabilityBars(Bars):
    """Empty for a sample without candidates: a number for something unlike the references would mislead."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(self.tr("Probability of each class"))
        self._result: Result | None = None
        on_theme_change(self._fill)

    def show_result(self, result: Result | None) -> None:
        self._result = result
        self._fill()

    def _fill(self) -> None:
        result, bars = self._result, []
        if result and result.candidates:
            for label, (name, probability) in enumerate(result.probabilities.items()):
                candidate = name in result.candidates
                colour = class_style(label).colour if candidate else colours().faint
                bars.append(Bar(name, probability, percent(probability), colour, candidate))
        self.show_bars(sorted(bars, key=lambda bar: (not bar.bold, -bar.share))[:MOST_PROBABILITIES])
