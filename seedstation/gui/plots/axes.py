"""Charts with axes, which pan and zoom by mouse or keyboard, and the pyqtgraph items that they show."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPaintEngine, QPainter, QPainterPath, QPen, QTransform
from PySide6.QtWidgets import QFrame, QGraphicsItem, QGraphicsPathItem, QSizePolicy, QToolButton

from seedstation.common.arrays import Floats
from seedstation.gui.plots.chart import Chart
from seedstation.gui.theme import colours, on_theme_change, translucent
from seedstation.spectra.preprocessing import segments
from seedstation.spectra.summaries import visible_part

LABEL_ROOM = 34  # pixels to leave free for peak labels
LABEL_LEVELS = 4
LABEL_CLEARANCE = 7

ZOOM_STEP = 1.4
PAN_STEP = 0.15
REACH = 8  # pixels within which the cursor means a line or point
SMALL_POINTS = 9


class Line(pg.PlotCurveItem):
    """`x` must rise. The line breaks where a range was excluded."""

    def __init__(
        self, x: Floats, y: Floats, colour: str | QColor, style: Qt.PenStyle = Qt.PenStyle.SolidLine, bold: bool = False
    ) -> None:
        joined = np.ones(len(x), dtype=bool)
        joined[[segment.stop - 1 for segment in segments(x)]] = False
        super().__init__(x, y, pen=pg.mkPen(colour, style=style), connect=joined, antialias=True)
        self.colour, self.style, self.thickness = QColor(colour), style, 1.7 if bold else 1.0

    def extent(self, low: float, high: float) -> tuple[float, float] | None:
        """The lowest and highest y between two values of x."""
        if high < self.xData[0] or low > self.xData[-1]:
            return None
        seen = self.yData[visible_part(self.xData, low, high)]
        return float(seen.min()), float(seen.max())

    def paint(self, painter: QPainter, *_: object) -> None:
        """With a wide pen, four spectra already pan at under 30 frames a second. So it is hairlines side by side."""
        path = _to_pixels(painter, self).map(self.getPath())
        ratio = painter.deviceTransform().m11()
        if painter.paintEngine().type() is QPaintEngine.Type.SVG:
            painter.strokePath(path, QPen(self.colour, self.thickness, self.style, j=Qt.PenJoinStyle.RoundJoin))
            return
        pen = QPen(self.colour, 0, self.style)
        if self.style is not Qt.PenStyle.SolidLine:
            pen.setDashPattern([2 * ratio * length for length in pen.dashPattern()])
        painter.strokePath(path, pen)
        for step in range(1, round(self.thickness * ratio)):
            shift = (0.7 if step % 2 else -0.7) / ratio
            painter.strokePath(path.translated(shift, 0), pen)
            painter.strokePath(path.translated(0, shift), pen)


class Envelope(QGraphicsPathItem):
    """Not pyqtgraph's FillBetweenItem, which takes 30 ms to make: a few would stall the window."""

    def __init__(self, x: Floats, lows: Floats, highs: Floats, colour: QColor) -> None:
        outline = QPainterPath()
        for part in segments(x):
            outline.addPath(
                pg.arrayToQPath(np.append(x[part], x[part][::-1]), np.append(lows[part], highs[part][::-1]))
            )
        super().__init__(outline)
        self.setPen(Qt.PenStyle.NoPen)
        self.setBrush(colour)
        self.edges = [Line(x, values, colour) for values in (lows, highs)]


class Stripe(pg.LinearRegionItem):
    def __init__(self, low: float, high: float, colour: QColor) -> None:
        super().__init__((low, high), brush=colour, pen=colour, movable=False)  # the pen keeps a narrow one in sight


class PeakLabels(pg.UIGraphicsItem):
    """The earlier peaks get their places first. One that finds none gets it after zooming in.

    pyqtgraph's TextItems would cover each other.
    """

    def __init__(self, line: Line, wavenumbers: Sequence[float], downward: bool = False) -> None:
        super().__init__()
        self.line, self.wavenumbers = line, wavenumbers
        self.downward = downward  # as in transmittance

    def layout(self, metrics: QFontMetricsF) -> list[tuple[str, QPointF, QRectF]]:
        """Each label's text, the tip of its peak and its box, in the view box's pixels."""
        page, pixels = self.getViewBox().rect(), self.getViewBox().childTransform()
        placed: list[tuple[str, QPointF, QRectF]] = []
        for wavenumber in self.wavenumbers:
            text = f"{wavenumber:.0f}"
            size = QSizeF(metrics.horizontalAdvance(text) + 6, metrics.height() - 2)
            reach = size.width() / 2 / abs(pixels.m11())
            extent = self.line.extent(wavenumber - reach, wavenumber + reach)
            tip = pixels.map(QPointF(wavenumber, np.interp(wavenumber, *self.line.getData())))
            if extent is None or not page.contains(tip):
                continue
            bottom, top = (pixels.map(QPointF(wavenumber, y)).y() for y in extent)
            for level in range(LABEL_LEVELS):
                distance = LABEL_CLEARANCE + level * size.height()
                y = bottom + distance if self.downward else top - distance - size.height()
                box = QRectF(QPointF(tip.x() - size.width() / 2, y), size)
                if page.contains(box) and not any(_collide(tip, box, *other[1:]) for other in placed):
                    placed.append((text, tip, box))
                    break
        return placed

    def paint(self, painter: QPainter, *_: object) -> None:
        _to_pixels(painter, self)
        painter.setFont(self.getViewBox().font())
        for text, tip, box in self.layout(QFontMetricsF(painter.font())):
            painter.setPen(QPen(QColor(colours().faint), 1))
            painter.drawLine(tip, QPointF(tip.x(), box.top() if self.downward else box.bottom()))
            painter.fillRect(box, translucent(colours().surface, 0.75))
            painter.setPen(QColor(colours().text))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)


def _to_pixels(painter: QPainter, item: pg.GraphicsObject) -> QTransform:
    """Have the painter draw in the view box's pixels, and give the mapping from the data's units to those."""
    pixels: QTransform = item.getViewBox().childTransform()
    painter.setTransform(pixels.inverted()[0], combine=True)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    return pixels


def _collide(tip: QPointF, box: QRectF, other_tip: QPointF, other_box: QRectF) -> bool:
    def leader(start: QPointF, end: QRectF) -> QRectF:
        return QRectF(start, QPointF(start.x() + 0.1, end.center().y())).normalized()

    return (
        box.intersects(other_box)
        or box.intersects(leader(other_tip, other_box))
        or other_box.intersects(leader(tip, box))
    )


class _Box(pg.ViewBox):
    """Dragging with Shift draws a box to zoom to."""

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.isStart():
            boxing = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self.setMouseMode(self.RectMode if boxing else self.PanMode)
        super().mouseDragEvent(event, axis)

    def showAxRect(self, box: QRectF) -> None:
        self.setMouseEnabled(y=True)  # the height is now the user's
        super().showAxRect(box, padding=0)


class Graph(Chart):
    """Reads out what is under the cursor."""

    def __init__(self) -> None:
        self.box = _Box(enableMenu=False, defaultPadding=0)
        # pyqtgraph's PlotWidget would also build a form of settings, which takes longer than all the rest.
        self._view = view = pg.GraphicsLayoutWidget()
        super().__init__(view)
        self.x_axis, self.y_axis = pg.AxisItem("bottom", linkView=self.box), pg.AxisItem("left", linkView=self.box)
        for axis in (self.x_axis, self.y_axis):
            axis.enableAutoSIPrefix(False)  # once only: each later call rescales the ticks
        view.ci.setSpacing(0)
        view.ci.setContentsMargins(1, 6, 14, 1)
        view.addItem(self.y_axis, 0, 0)
        view.addItem(self.box, 0, 1)
        view.addItem(self.x_axis, 1, 1)
        self.box.disableAutoRange()
        view.setCacheMode(view.CacheModeFlag.CacheNone)  # a cached background would be a bitmap in the SVG
        view.setFrameShape(QFrame.Shape.NoFrame)
        view.setMinimumSize(200, 110)
        view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        view.setAcceptDrops(False)  # dropped files are the window's
        view.viewport().installEventFilter(self)
        view.scene().sigMouseMoved.connect(self._hover)
        view.scene().sigMouseClicked.connect(self._click)
        self.items: Sequence[Any] = ()
        self._cursor, self.readout = pg.InfiniteLine(), pg.TextItem()
        for item in (self._cursor, self.readout):
            item.setParentItem(self.box)  # so it is placed in pixels
            item.hide()
        self._axis_names = ("", "")
        self._add_zooming()
        self._colour_axes()
        on_theme_change(self._colour_axes)

    def show_items(self, items: Sequence[QGraphicsItem]) -> None:
        """In place of those shown before, the last on top."""
        for item in self.items:
            self.box.removeItem(item)
        self.items = items
        for level, item in enumerate(items):
            item.setZValue(level)
            self.box.addItem(item)

    def name_axes(self, across: str, up: str) -> None:
        if (across, up) != self._axis_names:
            self._axis_names = (across, up)
            self._colour_axes()

    def reset_zoom(self) -> None:
        raise NotImplementedError

    def read_out(self, x: float, y: float) -> str:
        return f"{x:.3g}, {y:.3g}"

    def pick(self, x: float, y: float) -> None:
        """A click, in the data's units."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Leave:
            self._show_cursor(False)
        return super().eventFilter(watched, event)

    def _add_zooming(self) -> None:
        reset = self.add_action(self.tr("Reset zoom"), self.reset_zoom, "Home")
        reset.setIconText(self.tr("Fit"))
        reset.setToolTip(
            self.tr("Show everything (Home). The wheel zooms, dragging pans, and Shift with a drag zooms to a box.")
        )
        tool = QToolButton()
        tool.setDefaultAction(reset)
        self.add_tool(tool)
        self.add_action(self.tr("Zoom in"), lambda: self._zoom(1 / ZOOM_STEP), "+", "=")
        self.add_action(self.tr("Zoom out"), lambda: self._zoom(ZOOM_STEP), "-")
        self.add_action(self.tr("Pan left"), lambda: self._pan(-PAN_STEP), "Left")
        self.add_action(self.tr("Pan right"), lambda: self._pan(PAN_STEP), "Right")

    def _zoom(self, factor: float) -> None:
        self.box.scaleBy(x=factor, y=factor if self.box.mouseEnabled()[1] else None)
        self.box.sigRangeChangedManually.emit(self.box.mouseEnabled())

    def _pan(self, share: float) -> None:
        self.box.translateBy(x=share * self.box.viewRect().width() * (-1 if self.box.xInverted() else 1))
        self.box.sigRangeChangedManually.emit(self.box.mouseEnabled())

    def _colour_axes(self) -> None:
        font = self.font()
        font.setPointSize(SMALL_POINTS)
        self._view.setBackground(colours().surface)
        self.box.setFont(font)
        self._cursor.setPen(translucent(colours().faint, 0.5))
        self.readout.setFont(font)
        self.readout.setColor(colours().text)
        self.readout.fill = pg.mkBrush(colours().hover)
        for axis, name in zip((self.x_axis, self.y_axis), self._axis_names, strict=True):
            axis.setStyle(tickFont=font, maxTickLevel=1, maxTextLevel=0, tickLength=4)
            axis.setPen(colours().outline)
            axis.setTextPen(colours().muted)
            axis.label.setFont(font)
            axis.setLabel(name, color=colours().muted)

    def _hover(self, position: QPointF) -> None:
        self._show_cursor(self.box.sceneBoundingRect().contains(position) and not self.empty)
        if self.readout.isVisible():
            point, width = self.box.mapSceneToView(position), self.box.width()
            words, metrics = self.read_out(point.x(), point.y()), QFontMetricsF(self.box.font())
            self.readout.setText(metrics.elidedText(words, Qt.TextElideMode.ElideRight, width - 16))
            # Over a spectrum's empty stretch.
            self.readout.setPos(min(0.35 * width, width - self.readout.boundingRect().width()), 0)
            self._cursor.setPos(self.box.mapFromScene(position).x())

    def _show_cursor(self, shown: bool) -> None:
        self._cursor.setVisible(shown)
        self.readout.setVisible(shown)

    def _click(self, event: Any) -> None:
        if event.double():
            self.reset_zoom()
        elif event.button() is Qt.MouseButton.LeftButton:
            point = self.box.mapSceneToView(event.scenePos())
            self.pick(point.x(), point.y())


class CurveGraph(Graph):
    """The wheel zooms along x only, and y follows what is in view until the user zooms to a box."""

    def __init__(self) -> None:
        super().__init__()
        self._curves: Sequence[Line] = ()
        self._room = (0.0, 0.0)
        self._span: tuple[float, float] | None = None
        self.box.setMouseEnabled(y=False)
        self.box.sigXRangeChanged.connect(self._fit_height)
        self.box.sigResized.connect(self._fit_height)

    def fit_to(
        self, curves: Sequence[Line], below: float = 6, above: float = 6, span: tuple[float, float] | None = None
    ) -> None:
        """What must stay in view, and the pixels to leave free beside it. The zoom stays if the span of x does."""
        self._curves, self._room = curves, (below, above)
        span = span or (float(min(curve.xData[0] for curve in curves)), float(max(curve.xData[-1] for curve in curves)))
        if span != self._span:
            self._span = span
            self.box.setLimits(xMin=span[0], xMax=span[1], minXRange=(span[1] - span[0]) / 500)
            self.reset_zoom()
        self._fit_height()

    def reset_zoom(self) -> None:
        self.box.setMouseEnabled(y=False)
        if self._span:
            self.box.setXRange(*self._span, padding=0)
        self._fit_height()

    def _fit_height(self) -> None:
        extents = [extent for curve in self._curves if (extent := curve.extent(*self.box.viewRange()[0]))]
        if extents and not self.box.mouseEnabled()[1]:
            low, high = min(each[0] for each in extents), max(each[1] for each in extents)
            pixel = (high - low or 1) / max(self.box.height() - sum(self._room), 40)
            self.box.setYRange(low - self._room[0] * pixel, high + self._room[1] * pixel, padding=0)


class WavenumberGraph(CurveGraph):
    def __init__(self) -> None:
        super().__init__()
        self.box.invertX()
        self.x_axis.setTickDensity(1.7)
        self.x_axis.setStyle(hideOverlappingLabels=False)  # 4000 lies on the very edge
        self.y_axis.setWidth(58)  # so that graphs above each other line up
        self.name_values(self.tr("Absorbance"))

    def name_values(self, name: str) -> None:
        self.name_axes(self.tr("Wavenumber (cm<sup>−1</sup>)"), name)

    def read_out(self, x: float, y: float) -> str:
        return f"{x:.1f} cm⁻¹ · {y:.4g}"
