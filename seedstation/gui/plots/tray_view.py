"""A tray's picture with its numbered outlines. It pans and zooms, and tells where it was clicked or drawn on."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from PIL import Image
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPen, QPolygonF, QTransform, QWheelEvent
from PySide6.QtWidgets import QToolButton

from seedstation.gui.jobs import Jobs
from seedstation.gui.plots.chart import Canvas, Chart, Key
from seedstation.gui.theme import DARK, translucent
from seedstation.photos.outlines import Point
from seedstation.photos.tray_photos import TrayPhoto, picture_of

# The picture is the same in both themes, and so are these.
FOUND, CUT, CLUMP, UNDECIDED, LEFT_OUT, CHOSEN = "#2fe08f", "#ff6ef2", "#ff4d4d", "#ffffff", "#8b959e", "#ffe14d"
ZOOM_STEP, PAN_STEP = 1.4, 0.15
MOST_ZOOM = 12  # screen pixels to one of the picture's
SMALL_SIDE = 1400  # of the copy that is painted until one zooms in
LEAST_NUMBERED = 11  # screen pixels across a seed
LEAST_DRAG = 4


class Drag(Enum):
    """What dragging with the left button does."""

    PAN = auto()
    LINE = auto()
    BOX = auto()
    FREEHAND = auto()


def class_colour(position: int) -> str:
    return DARK.classes[position % len(DARK.classes)]


@dataclass(frozen=True, eq=False)
class _Drawing:
    photo: TrayPhoto
    images: Sequence[QImage]  # the smaller first
    outlines: Sequence[QPolygonF]
    usual_size: float

    @classmethod
    def of(cls, photo: TrayPhoto, before: "_Drawing | None") -> "_Drawing":
        if before and before.photo.source.sha256 == photo.source.sha256:
            images = before.images
        else:
            whole = picture_of(photo.source).image
            images = [_image(whole.reduce(max(1, round(max(whole.size) / SMALL_SIDE)))), _image(whole)]
        outlines = [QPolygonF([QPointF(x, y) for x, y in seed.outline]) for seed in photo.seeds]
        areas = sorted(each.area for each in photo.survey.measures) or [1.0]
        return cls(photo, images, outlines, areas[len(areas) // 2] ** 0.5)


def _image(picture: Image.Image) -> QImage:
    image = QImage(*picture.size, QImage.Format.Format_RGB32)
    pixels, strip = memoryview(image.bits()), 128  # short copies leave the interpreter to the window in between
    for top in range(0, picture.height, strip):
        rows = picture.crop((0, top, picture.width, min(top + strip, picture.height))).convert("RGBA")
        pixels[4 * top * picture.width : 4 * (top + rows.height) * picture.width] = rows.tobytes("raw", "BGRA")
    return image


class _Surface(Canvas):
    """Knows where the picture lies, and turns the mouse's doings into the picture's own pixels."""

    clicked = Signal(object, bool)  # a Point, and whether Ctrl or Shift was held
    drawn = Signal(object)  # Points

    def __init__(self, paint: Callable[[QPainter], None]) -> None:
        super().__init__(paint)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(160, 120)
        self.drag = Drag.PAN
        self.stroke: list[QPointF] = []
        self.extent, self._middle, self._zoom = QSizeF(1, 1), QPointF(), 1.0
        self._pressed, self._last, self._moved = QPointF(), QPointF(), False

    @property
    def scale(self) -> float:
        return self._zoom * min(self.width() / self.extent.width(), self.height() / self.extent.height())

    @property
    def placing(self) -> QTransform:
        corner = QRectF(self.rect()).center() - self._middle * self.scale
        return QTransform(self.scale, 0, 0, self.scale, corner.x(), corner.y())

    def look_at(self, middle: QPointF | None = None, scale: float = 0.0) -> None:
        """At the whole picture, without arguments. The picture never leaves the view."""
        self._zoom = max(1.0, min(scale, MOST_ZOOM) * self._zoom / self.scale)
        middle, whole = middle or QPointF(), QRectF(QPointF(), self.extent).center()
        across, down = (max(0, half - side / 2 / self.scale) for half, side in self._halves())
        offset = middle - whole
        self._middle = whole + QPointF(min(max(offset.x(), -across), across), min(max(offset.y(), -down), down))
        self.update()

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        fixed = self._middle if around is None else self._in_picture(around)
        scale = min(self.scale * factor, max(MOST_ZOOM, self.scale))
        self.look_at(fixed + (self._middle - fixed) * (self.scale / scale), scale)

    def pan_by(self, across: float, down: float) -> None:
        self.look_at(self._middle + QPointF(across / self.scale, down / self.scale), self.scale)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed, self._last, self._moved = event.position(), event.position(), False
        drawing = self.drag is not Drag.PAN and event.button() is Qt.MouseButton.LeftButton
        self.stroke = [self._in_picture(event.position())] if drawing else []

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._moved |= (event.position() - self._pressed).manhattanLength() > LEAST_DRAG
        if not self._moved:
            return
        if self.stroke:
            self.stroke = [
                *self.stroke[: None if self.drag is Drag.FREEHAND else 1],
                self._in_picture(event.position()),
            ]
            self.update()
        else:
            step, self._last = self._last - event.position(), event.position()
            self.pan_by(step.x(), step.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        stroke, self.stroke = self.stroke, []
        self.update()
        if len(stroke) > 1:
            self.drawn.emit([(point.x(), point.y()) for point in stroke])
        elif not self._moved and event.button() is Qt.MouseButton.LeftButton:
            adding = event.modifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier)
            self.clicked.emit(self._in_picture(event.position()).toTuple(), bool(adding))

    def _halves(self) -> list[tuple[float, int]]:
        return [(self.extent.width() / 2, self.width()), (self.extent.height() / 2, self.height())]

    def _in_picture(self, position: QPointF) -> QPointF:
        return self.placing.inverted()[0].map(position)


class TrayView(Chart):
    shown = Signal()  # a picture has been loaded

    def __init__(self, jobs: Jobs) -> None:
        self.surface = surface = _Surface(self._paint)
        self._drawing: _Drawing | None = None
        super().__init__(surface)
        self._jobs = jobs
        self._colours: Mapping[int, str] = {}
        self.selected: frozenset[int] = frozenset()
        fit = self.add_action(self.tr("Fit"), surface.look_at, "Home")
        fit.setToolTip(self.tr("Show the whole picture (Home). The wheel zooms, and dragging pans."))
        tool = QToolButton()
        tool.setDefaultAction(fit)
        self.add_tool(tool)
        self.add_action(self.tr("Zoom in"), lambda: surface.zoom_by(ZOOM_STEP), "+", "=")
        self.add_action(self.tr("Zoom out"), lambda: surface.zoom_by(1 / ZOOM_STEP), "-")
        self.add_action(self.tr("Pan left"), lambda: surface.pan_by(-PAN_STEP * surface.width(), 0), "Left")
        self.add_action(self.tr("Pan right"), lambda: surface.pan_by(PAN_STEP * surface.width(), 0), "Right")
        self.add_action(self.tr("Pan up"), lambda: surface.pan_by(0, -PAN_STEP * surface.height()), "Up")
        self.add_action(self.tr("Pan down"), lambda: surface.pan_by(0, PAN_STEP * surface.height()), "Down")

    @property
    def photo(self) -> TrayPhoto | None:
        """The one on show, which may not yet be the one asked for."""
        return self._drawing.photo if self._drawing else None

    def show_tray(self, photo: TrayPhoto | None, hint: str = "") -> None:
        """The zoom stays for the same picture with other outlines."""
        before = self._drawing
        self._jobs.discard(self)
        if photo is None:
            self._drawing = None
            self.show_hint(hint)
        elif photo is self.photo:
            self.shown.emit()
        else:
            self._jobs.latest(self, lambda _: _Drawing.of(photo, before), self._take)

    def colour_outlines(self, colours: Mapping[int, str], keys: Sequence[Key]) -> None:
        """By index. The other outlines show whether they are whole, cut or a clump."""
        self._colours = colours
        self.legend.show_keys(keys)
        self.surface.update()

    def select(self, indices: Collection[int]) -> None:
        self.selected = frozenset(indices)
        self.surface.update()

    def zoom_to(self, index: int) -> None:
        assert self._drawing
        box = self._drawing.outlines[index].boundingRect()
        self.surface.look_at(box.center(), self.surface.height() / 4 / max(box.width(), box.height()))

    def seed_at(self, point: Point) -> int | None:
        outlines = enumerate(self._drawing.outlines if self._drawing else ())
        return next((at for at, line in outlines if line.containsPoint(QPointF(*point), Qt.FillRule.OddEvenFill)), None)

    def _take(self, drawing: _Drawing) -> None:
        before, self._drawing = self._drawing, drawing
        self._colours, self.selected = {}, frozenset()
        if before is None or before.images is not drawing.images:
            self.surface.extent = QSizeF(*drawing.photo.survey.tray.size)
            self.surface.look_at()
        self.set_title(drawing.photo.source.name)
        self.show_figure()
        self.shown.emit()

    def _paint(self, painter: QPainter) -> None:
        if (drawing := self._drawing) is None:
            return
        surface, placing = self.surface, self.surface.placing
        whole = placing.mapRect(QRectF(QPointF(), surface.extent))
        needed = whole.width() * surface.devicePixelRatioF()
        painter.drawImage(whole, next((each for each in drawing.images if each.width() >= needed), drawing.images[-1]))
        seen, size = QRectF(surface.rect()), drawing.usual_size * surface.scale
        font = painter.font()
        font.setPixelSize(int(min(max(0.5 * size, 9), 15)))
        painter.setFont(font)
        for index, (seed, outline) in enumerate(zip(drawing.photo.seeds, drawing.outlines, strict=True)):
            line = placing.map(outline)
            if not (box := line.boundingRect()).intersects(seen):
                continue
            colour = self._colours.get(index) or (CLUMP if seed.clump else CUT if seed.cut else FOUND)
            filled = index in self._colours or seed.clump or seed.cut
            painter.setBrush(translucent(colour, 0.35 * filled * min(1, 25 / size)))
            painter.setPen(QPen(QColor(colour), 1 if size < 30 else 2))  # hundreds of wide lines would be felt
            if index in self.selected:
                painter.setPen(QPen(QColor(CHOSEN), 4))
            painter.drawPolygon(line)
            if size >= LEAST_NUMBERED or index in self.selected:
                _write(painter, box, f"{index + 1} (×{seed.holds})" if seed.clump else str(index + 1))
        self._paint_stroke(painter, placing.map(QPolygonF(surface.stroke)))

    def _paint_stroke(self, painter: QPainter, stroke: QPolygonF) -> None:
        painter.setPen(QPen(QColor(CHOSEN), 2, Qt.PenStyle.DashLine))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if self.surface.drag is Drag.BOX and not stroke.isEmpty():
            painter.drawRect(stroke.boundingRect())
        else:
            painter.drawPolyline(stroke)


def _write(painter: QPainter, box: QRectF, text: str) -> None:
    """White on a dark edge, to be read on any seed."""
    flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextDontClip.value
    for colour, shift in ((Qt.GlobalColor.black, 1), (Qt.GlobalColor.white, 0)):
        painter.setPen(colour)
        painter.drawText(box.translated(shift, shift), flags, text)
