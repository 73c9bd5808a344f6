"""A confusion matrix whose cells can be chosen, by mouse or with the arrow keys."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QToolTip

from seedstation.gui.plots.chart import Canvas, Chart
from seedstation.gui.theme import colours, translucent
from seedstation.gui.widgets import plain_tooltip

LARGEST_CELL = QSizeF(130, 72)
NAMED_WIDTH = 64  # narrower columns are headed by their class's number
_MOVES = {Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0), Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1)}
_CENTRE = Qt.AlignmentFlag.AlignCenter


class ConfusionMatrix(Chart):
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
