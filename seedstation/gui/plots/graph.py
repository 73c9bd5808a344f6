"""A chart with axes, which pans and zooms by mouse or keyboard and reads out what is under the cursor."""

from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import QFrame, QSizePolicy, QToolButton

from seedstation.gui.plots.chart import Chart
from seedstation.gui.plots.drawing import Curve, Frame, Shape
from seedstation.gui.theme import colours, on_theme_change, translucent
from seedstation.spectra.summaries import View

ZOOM_STEP = 1.4
PAN_STEP = 0.15
REACH = 8  # pixels within which the cursor means a line or point
SMALL_POINTS = 9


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


class _Sheet(pg.GraphicsWidget):
    """Covers the view box, and draws shapes in its pixels."""

    def __init__(self, box: pg.ViewBox, level: int) -> None:
        super().__init__(box)
        self.setZValue(level)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.shapes: Sequence[Shape] = ()
        box.sigResized.connect(self._cover)

    def frame(self) -> Frame:
        box = self.parentItem()
        (x_low, x_high), (y_low, y_high) = box.viewRange()
        size = max(round(box.width()), 1), max(round(box.height()), 1)
        return Frame(View(x_low, x_high, y_low, y_high, *size), box.xInverted())

    def show_shapes(self, shapes: Sequence[Shape]) -> None:
        self.shapes = shapes
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        frame = self.frame()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self.font())
        for shape in self.shapes:
            shape.draw(painter, frame)

    def _cover(self) -> None:
        self.resize(self.parentItem().size())


class _Readout:
    def __init__(self, text: str, cursor: QPointF) -> None:
        self.text, self.cursor = text, cursor

    def draw(self, painter: QPainter, frame: Frame) -> None:
        painter.fillRect(QRectF(self.cursor.x(), 0, 1, frame.view.height), translucent(colours().faint, 0.5))
        metrics = QFontMetrics(painter.font())
        text = metrics.elidedText(self.text, Qt.TextElideMode.ElideRight, frame.view.width - 16)
        box = QRectF(0, 0, metrics.horizontalAdvance(text) + 10, metrics.height() + 2)
        box.moveLeft(min(0.35 * frame.view.width, frame.view.width - box.width()))  # over a spectrum's empty stretch
        painter.fillRect(box, QColor(colours().hover))
        painter.setPen(QColor(colours().text))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


class Graph(Chart):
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
        self.sheet, self._cursor = _Sheet(self.box, -1), _Sheet(self.box, 1)
        self.readout = ""
        self._axis_names = ("", "")
        self._add_zooming()
        self._colour_axes()
        on_theme_change(self._colour_axes)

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
            self._cursor.show_shapes(())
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
        self.sheet.setFont(font)
        self._cursor.setFont(font)
        for axis, name in zip((self.x_axis, self.y_axis), self._axis_names, strict=True):
            axis.setStyle(tickFont=font, maxTickLevel=1, maxTextLevel=0, tickLength=4)
            axis.setPen(colours().outline)
            axis.setTextPen(colours().muted)
            axis.label.setFont(font)
            axis.setLabel(name, color=colours().muted)

    def _hover(self, position: QPointF) -> None:
        inside = self.box.sceneBoundingRect().contains(position) and not self.empty
        point = self.box.mapSceneToView(position)
        self.readout = self.read_out(point.x(), point.y()) if inside else ""
        self._cursor.show_shapes([_Readout(self.readout, self.box.mapFromScene(position))] if inside else [])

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
        self._curves: Sequence[Curve] = ()
        self._room = (0.0, 0.0)
        self._span: tuple[float, float] | None = None
        self.box.setMouseEnabled(y=False)
        self.box.sigXRangeChanged.connect(self._fit_height)
        self.box.sigResized.connect(self._fit_height)

    def fit_to(
        self, curves: Sequence[Curve], below: float = 6, above: float = 6, span: tuple[float, float] | None = None
    ) -> None:
        """What must stay in view, and the pixels to leave free beside it. The zoom stays if the span of x does."""
        self._curves, self._room = curves, (below, above)
        span = span or (float(min(curve.x[0] for curve in curves)), float(max(curve.x[-1] for curve in curves)))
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
