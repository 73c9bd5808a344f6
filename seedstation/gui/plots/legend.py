"""A legend that sits above its chart and wraps, so that it never covers the data."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from seedstation.gui.theme import colours

SWATCH = 24
SPACE = 14
WIDEST_NAME = 220
MOST_LINES = 3


@dataclass(frozen=True)
class Key:
    """A line, a symbol of size 1 around the origin, or with neither a patch."""

    name: str
    colour: str | QColor
    line: Qt.PenStyle | None = None
    symbol: QPainterPath | None = None


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.keys: Sequence[Key] = ()
        self._heights: dict[int, int] = {}  # a layout asks for the same widths many times
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_keys(self, keys: Sequence[Key]) -> None:
        if keys == self.keys:
            return
        self.keys, self._heights = keys, {}
        self.setAccessibleName(", ".join(key.name for key in keys))
        self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        if width not in self._heights:
            self._heights[width] = self._places(width)[-1].bottom() + 1 if self.keys else 0
        return self._heights[width]

    def sizeHint(self) -> QSize:
        return QSize(0, self.heightForWidth(self.width()))

    def paintEvent(self, _event: QPaintEvent) -> None:
        places = self._places(self.width())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for key, place in zip(self.keys, places, strict=False):
                if place is places[-1] and len(places) < len(self.keys):
                    name = self.tr("+{count} more").format(count=len(self.keys) - len(places) + 1)
                else:
                    name = self.fontMetrics().elidedText(key.name, Qt.TextElideMode.ElideMiddle, WIDEST_NAME)
                    _draw_swatch(painter, key, QRectF(place.left(), place.center().y() - 4, SWATCH - 4, 10))
                    place.setLeft(place.left() + SWATCH)
                painter.setPen(QColor(colours().muted))
                painter.drawText(place, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, name)

    def _places(self, width: int) -> list[QRect]:
        metrics = self.fontMetrics()
        places, left, line = [], 0, 0
        for key in self.keys:
            needed = SWATCH + min(metrics.horizontalAdvance(key.name), WIDEST_NAME)
            if left and left + needed > width:
                left, line = 0, line + 1
            if line == MOST_LINES:
                break
            places.append(QRect(left, line * metrics.height(), needed, metrics.height()))
            left += needed + SPACE
        return places


def _draw_swatch(painter: QPainter, key: Key, box: QRectF) -> None:
    middle = box.center()
    if key.symbol is not None:
        painter.fillPath(QTransform(11, 0, 0, 11, middle.x(), middle.y()).map(key.symbol), QColor(key.colour))
    elif key.line is not None:
        painter.setPen(QPen(QColor(key.colour), 2, key.line, Qt.PenCapStyle.FlatCap))
        painter.drawLine(QPointF(box.left(), middle.y()), QPointF(box.right(), middle.y()))
    else:
        painter.fillRect(box, QColor(key.colour))
        painter.setPen(QColor(colours().outline))  # a patch may be as dark or as light as its ground
        painter.drawRect(box)
