"""What a graph draws. Each shape is cut down to the pixels in view at every frame, which keeps panning smooth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPaintEngine, QPainter, QPen

from seedstation.common.arrays import Floats
from seedstation.gui.theme import colours, translucent
from seedstation.spectra.preprocessing import segments
from seedstation.spectra.summaries import View, column_extremes, visible_part

LABEL_LEVELS = 4
LABEL_CLEARANCE = 7


@dataclass(frozen=True)
class Frame:
    """From data to pixels."""

    view: View
    falling: bool  # x runs from high to low, as wavenumbers do

    def x(self, x: Floats | float) -> Floats:
        share = (np.asarray(x) - self.view.x_low) / (self.view.x_high - self.view.x_low)
        return (1 - share if self.falling else share) * self.view.width

    def y(self, y: Floats | float) -> Floats:
        return (self.view.y_high - np.asarray(y)) / (self.view.y_high - self.view.y_low) * self.view.height


class Shape(Protocol):
    def draw(self, painter: QPainter, frame: Frame) -> None: ...


@dataclass(frozen=True, eq=False)
class Curve:
    """Anything that has a lowest and a highest value at each x, which must rise."""

    x: Floats
    lows: Floats
    highs: Floats

    @cached_property
    def _segments(self) -> list[slice]:
        return segments(self.x) if len(self.x) > 1 else []

    def extent(self, low: float, high: float) -> tuple[float, float] | None:
        part = visible_part(self.x, low, high)
        if high < self.x[0] or low > self.x[-1]:
            return None
        return float(self.lows[part].min()), float(self.highs[part].max())

    def in_pixels(self, frame: Frame, pixels_a_column: int) -> list[tuple[Floats, Floats, Floats]]:
        """Each unbroken stretch in view."""
        seen = visible_part(self.x, frame.view.x_low, frame.view.x_high)
        stretches = []
        for segment in self._segments:
            part = slice(max(segment.start, seen.start), min(segment.stop, seen.stop))
            if part.stop - part.start > 1:
                x = frame.x(self.x[part])
                columns = int(abs(x[-1] - x[0]) / pixels_a_column) + 2
                x, lows, highs = column_extremes(x, self.lows[part], self.highs[part], columns)
                stretches.append((x, frame.y(lows), frame.y(highs)))
        return stretches


class Line:
    def __init__(
        self, x: Floats, y: Floats, colour: str | QColor, style: Qt.PenStyle = Qt.PenStyle.SolidLine, bold: bool = False
    ) -> None:
        self.curve, self.colour, self.style, self.bold = Curve(x, y, y), QColor(colour), style, bold

    def draw(self, painter: QPainter, frame: Frame) -> None:
        ratio = painter.deviceTransform().m11()
        width = 1.7 if self.bold else 1.0
        if painter.paintEngine().type() is QPaintEngine.Type.SVG:
            pen, passes = QPen(self.colour, width, self.style, j=Qt.PenJoinStyle.RoundJoin), 1
        else:
            # Qt draws a hairline many times faster than any wider line, so a wide one is hairlines side by side.
            pen, passes = QPen(self.colour, 0, self.style), round(width * ratio)
            if self.style is not Qt.PenStyle.SolidLine:
                pen.setDashPattern([2 * ratio * length for length in pen.dashPattern()])
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for x, lows, highs in self.curve.in_pixels(frame, 1):
            y = lows
            if not np.array_equal(lows, highs):
                going_up = np.gradient(lows + highs) < 0
                x, y = x.repeat(2), np.where(going_up, [lows, highs], [highs, lows]).T.ravel()
            path = pg.arrayToQPath(x, y, finiteCheck=False)
            painter.drawPath(path)
            for step in range(1, passes):
                shift = (0.7 if step % 2 else -0.7) / ratio
                painter.drawPath(path.translated(shift, 0))
                painter.drawPath(path.translated(0, shift))


@dataclass(frozen=True)
class Envelope:
    curve: Curve
    colour: QColor

    def draw(self, painter: QPainter, frame: Frame) -> None:
        for x, lows, highs in self.curve.in_pixels(frame, 2):
            outline = pg.arrayToQPath(np.append(x, x[::-1]), np.append(lows, highs[::-1]), finiteCheck=False)
            painter.fillPath(outline, self.colour)


@dataclass(frozen=True)
class Stripe:
    low: float
    high: float
    colour: QColor

    def draw(self, painter: QPainter, frame: Frame) -> None:
        left, right = sorted(frame.x(np.array([self.low, self.high])).tolist())
        painter.fillRect(QRectF(left, 0, max(right - left, 2), frame.view.height), self.colour)


@dataclass(frozen=True)
class Picture:
    """An image of a view, with its highest wavenumber on the left. It is stretched to wherever that view now lies."""

    image: QImage
    view: View

    def place(self, frame: Frame) -> QRectF:
        left, right = frame.x(np.array([self.view.x_high, self.view.x_low])).tolist()
        top, bottom = frame.y(np.array([self.view.y_high, self.view.y_low])).tolist()
        return QRectF(QPointF(left, top), QPointF(right, bottom))

    def draw(self, painter: QPainter, frame: Frame) -> None:
        place = self.place(frame)
        seen = place & QRectF(0, 0, frame.view.width, frame.view.height)
        across, down = self.image.width() / place.width(), self.image.height() / place.height()
        corner = seen.topLeft() - place.topLeft()
        source = QRectF(corner.x() * across, corner.y() * down, seen.width() * across, seen.height() * down)
        if not seen.isEmpty():
            painter.drawImage(seen, self.image, source)


@dataclass(frozen=True)
class PeakLabels:
    """The earlier peaks get their places first. One that finds none gets it after zooming in."""

    curve: Curve
    wavenumbers: Sequence[float]
    downward: bool = False  # as in transmittance

    def layout(self, frame: Frame, metrics: QFontMetricsF) -> list[tuple[str, QPointF, QRectF]]:
        """Each label's text, the tip of its peak and its box."""
        view = frame.view
        page = QRectF(0, 0, view.width, view.height)
        placed: list[tuple[str, QPointF, QRectF]] = []
        for wavenumber in self.wavenumbers:
            text = f"{wavenumber:.0f}"
            size = QSizeF(metrics.horizontalAdvance(text) + 6, metrics.height() - 2)
            reach = size.width() / 2 * (view.x_high - view.x_low) / view.width
            extent = self.curve.extent(wavenumber - reach, wavenumber + reach)
            height = np.interp(wavenumber, self.curve.x, self.curve.lows)
            tip = QPointF(float(frame.x(wavenumber)), float(frame.y(height)))
            if extent is None or not page.contains(tip):
                continue
            bottom, top = frame.y(np.array(extent)).tolist()
            for level in range(LABEL_LEVELS):
                distance = LABEL_CLEARANCE + level * size.height()
                y = bottom + distance if self.downward else top - distance - size.height()
                box = QRectF(QPointF(tip.x() - size.width() / 2, y), size)
                if page.contains(box) and not any(_collide(tip, box, *other[1:]) for other in placed):
                    placed.append((text, tip, box))
                    break
        return placed

    def draw(self, painter: QPainter, frame: Frame) -> None:
        for text, tip, box in self.layout(frame, QFontMetricsF(painter.font())):
            painter.setPen(QPen(QColor(colours().faint), 1))
            painter.drawLine(tip, QPointF(tip.x(), box.top() if self.downward else box.bottom()))
            painter.fillRect(box, translucent(colours().surface, 0.75))
            painter.setPen(QColor(colours().text))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)


def _collide(tip: QPointF, box: QRectF, other_tip: QPointF, other_box: QRectF) -> bool:
    def leader(start: QPointF, end: QRectF) -> QRectF:
        return QRectF(start, QPointF(start.x() + 0.1, end.center().y())).normalized()

    return (
        box.intersects(other_box)
        or box.intersects(leader(other_tip, other_box))
        or other_box.intersects(leader(tip, box))
    )
