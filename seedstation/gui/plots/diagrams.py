"""Charts without axes, which paint themselves: labelled bars, the confusion matrix and the radar chart."""

import cmath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from seedstation.common.wording import percent
from seedstation.gui.plots.chart import Canvas, Chart, Key
from seedstation.gui.theme import class_style, colours, on_theme_change, translucent
from seedstation.gui.widgets import plain_tooltip
from seedstation.methods.results import Result

THICKNESS = 10
MOST_PROBABILITIES = 5

LARGEST_CELL = QSizeF(130, 72)
NAMED_WIDTH = 64  # narrower columns are headed by their class's number
_MOVES = {Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0), Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1)}
_CENTRE = Qt.AlignmentFlag.AlignCenter

RINGS = (0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Bar:
    label: str
    share: float
    text: str
    colour: str
    bold: bool = False


class Bars(QWidget):
    """Not pyqtgraph's BarGraphItem, whose axis leaves out the names that do not fit."""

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


class ConfusionMatrix(Chart):
    """Its cells can be chosen, by mouse or with the arrow keys."""

    picked = Signal(int, int)  # the known class and the answer, as positions among the classes

    def __init__(self) -> None:
        super().__init__(Canvas(self._paint))
        self.set_title(self.tr("Confusion matrix"))
        self.classes: Sequence[str] = ()
        self.counts = np.zeros((0, 0), dtype=int)
        self.chosen: tuple[int, int] | None = None
        self.canvas.setMinimumSize(240, 160)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_matrix(self, classes: Sequence[str], counts: Sequence[Sequence[int]]) -> None:
        self.classes, self.counts, self.chosen = classes, np.array(counts), None
        self.show_figure()

    def choose(self, cell: tuple[int, int] | None) -> None:
        self.chosen = cell
        self.canvas.setAccessibleDescription(self.in_words(*cell) if cell else "")
        self.canvas.update()
        if cell:
            self.picked.emit(*cell)

    def cell_box(self, known: int, answer: int) -> QRectF:
        first = self._first_cell()
        return first.translated(answer * first.width(), known * first.height())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and event.type() is QEvent.Type.MouseButtonPress:
            self.choose(self._cell_at(event.position()) or self.chosen)
        elif isinstance(event, QHelpEvent):
            cell = self._cell_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), plain_tooltip(self.in_words(*cell) if cell else ""))
            return True
        elif isinstance(event, QKeyEvent) and event.type() is QEvent.Type.KeyPress and event.key() in _MOVES:
            moved = np.add(self.chosen, _MOVES[Qt.Key(event.key())]) if self.chosen else np.zeros(2, dtype=int)
            self.choose(tuple(moved.clip(0, len(self.classes) - 1).tolist()))
            return True
        return super().eventFilter(watched, event)

    def in_words(self, known: int, answer: int) -> str:
        words = (
            self.tr("{known}, guessed right: {count}")
            if known == answer
            else self.tr("{known} taken for {answer}: {count}")
        )
        return words.format(known=self.classes[known], answer=self.classes[answer], count=self.counts[known, answer])

    def _label_width(self) -> float:
        widest = max(self.fontMetrics().horizontalAdvance(f"000  {name}") for name in [*self.classes, self.tr("Known")])
        return min(widest, 0.36 * self.canvas.width())

    def _first_cell(self) -> QRectF:
        count, line = len(self.classes), self.fontMetrics().height()
        left, top = self._label_width(), 3 * line
        room = QSizeF(self.canvas.width() - left - 2, self.canvas.height() - top - 2)
        size = (room * (1 / count)).boundedTo(LARGEST_CELL)
        spare = (room - size * count) * 0.5
        return QRectF(QPointF(left + spare.width(), top + spare.height() / 2), size)

    def _cell_at(self, point: QPointF) -> tuple[int, int] | None:
        first = self._first_cell()
        cell = int((point.y() - first.top()) // first.height()), int((point.x() - first.left()) // first.width())
        return cell if all(0 <= each < len(self.classes) for each in cell) else None

    def _paint(self, painter: QPainter) -> None:
        first, count, metrics = self._first_cell(), len(self.classes), self.fontMetrics()
        readable = first.height() >= 0.75 * metrics.height()
        painter.fillRect(first | self.cell_box(count - 1, count - 1), QColor(colours().window))
        shares = self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1)
        for known, answer in np.argwhere(np.ones_like(shares) if readable else shares).tolist():
            box = first.translated(answer * first.width(), known * first.height())
            share = shares[known, answer]
            if share:
                colour = colours().classes[0] if known == answer else colours().bad
                painter.fillRect(box, translucent(colour, 0.16 + 0.34 * share**0.5))
            if readable:
                painter.setPen(QPen(QColor(colours().surface), 2))
                painter.drawRect(box)
                painter.setPen(QColor(colours().text if share else colours().faint))
                painter.drawText(box, _CENTRE, str(self.counts[known, answer]))
        self._paint_names(painter, first, readable)
        if self.chosen or self.canvas.hasFocus():
            painter.setPen(
                QPen(QColor(colours().text), 2, Qt.PenStyle.SolidLine if self.chosen else Qt.PenStyle.DotLine)
            )
            painter.drawRect(self.cell_box(*(self.chosen or (0, 0))).adjusted(1, 1, -1, -1))

    def _paint_names(self, painter: QPainter, first: QRectF, readable: bool) -> None:
        metrics, width = self.fontMetrics(), self._label_width()
        line, right = metrics.height(), Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        longest_word = max(metrics.horizontalAdvance(word) for name in self.classes for word in name.split() or [""])
        named = first.width() >= max(NAMED_WIDTH, min(longest_word + 8, LARGEST_CELL.width()))
        top = first.top() - (3 if named else 2.3) * line
        painter.setPen(QColor(colours().muted))
        painter.drawText(
            QRectF(first.left(), top, first.width() * len(self.classes), line), _CENTRE, self.tr("Most probable class")
        )
        painter.drawText(QRectF(0, first.top() - line, first.left() - 8, line), right, self.tr("Known"))
        painter.setPen(QColor(colours().text))
        for position, name in enumerate(self.classes if readable else ()):
            beside = QRectF(first.left() - width, first.top() + position * first.height(), width - 8, first.height())
            label = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, int(width - (8 if named else 28)))
            painter.drawText(beside, right | Qt.TextFlag.TextDontClip, label if named else f"{label}  {position + 1}")
            above = QRectF(
                first.left() + position * first.width(), top + line - 2, first.width(), first.top() - top - line + 2
            )
            heading = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, int(1.6 * first.width()))
            flags = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap
            painter.drawText(above.adjusted(4, 0, -4, -2), flags, heading if named else str(position + 1))


class RadarChart(Chart):
    """Models on several measures, each from 0 at the centre to 1 at the rim. pyqtgraph has no polar axes."""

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
