"""What every chart has: a title, tools, a legend, a hint while it is empty, and copying or saving."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QBuffer, QEvent, QObject, QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QAction,
    QColor,
    QGuiApplication,
    QImage,
    QKeySequence,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QRegion,
    QShowEvent,
    QTransform,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QMenu, QSizePolicy, QStackedLayout, QToolButton, QWidget

from seedstation.common.files import write_atomically
from seedstation.gui import dialogs
from seedstation.gui.messages import inform
from seedstation.gui.theme import colours, on_theme_change, set_role
from seedstation.gui.widgets import Card, ElidedLabel, Label, chain, column, row

SWATCH = 24
SPACE = 14
WIDEST_NAME = 220
MOST_LINES = 3

PICTURE_SCALE = 2


@dataclass(frozen=True)
class Key:
    """A line, a symbol of size 1 around the origin, or with neither a patch."""

    name: str
    colour: str | QColor
    line: Qt.PenStyle | None = None
    symbol: QPainterPath | None = None


class Legend(QWidget):
    """Sits above its chart. pyqtgraph's LegendItem neither wraps nor shortens names, so they run off the edge."""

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


class Canvas(QWidget):
    """For a chart that paints itself."""

    def __init__(self, paint: Callable[[QPainter], None]) -> None:
        super().__init__()
        self._paint = paint
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            self._paint(painter)


class Chart(Card):
    def __init__(self, canvas: QWidget) -> None:
        self.canvas, self.legend, self.figure = canvas, Legend(), QWidget()
        self.figure.setLayout(column(self.legend, (canvas, 1), gap=2))
        self.title, self.hint = ElidedLabel(role="heading"), Label(role="muted", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedLayout()
        self._pages.addWidget(self.hint)
        self._pages.addWidget(self.figure)
        self._export = QToolButton()
        self._tools = row((self.title, 1), self._export, gap=4)
        super().__init__(self._tools, (self._pages, 1), margin=8)
        self._export.setText(self.tr("Export"))
        self._export.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._export.setMenu(QMenu(self))
        canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._export.menu().addActions(
            [
                self.add_action(self.tr("Copy picture"), self.copy, QKeySequence.StandardKey.Copy),
                self.add_action(self.tr("Save as PNG…"), lambda: self._ask_and_save("png")),
                self.add_action(self.tr("Save as SVG…"), lambda: self._ask_and_save("svg")),
            ]
        )
        self.show_hint("")
        canvas.installEventFilter(self)
        on_theme_change(self.redraw)

    @property
    def empty(self) -> bool:
        return self._pages.currentWidget() is self.hint

    def set_title(self, title: str) -> None:
        self.title.setText(title)
        self.canvas.setAccessibleName(title)

    def add_tool(self, tool: QWidget) -> None:
        self._tools.insertWidget(self._tools.count() - 1, tool)
        tool.setEnabled(not self.empty)

    def add_action(self, text: str, act: Callable[[], object], *keys: str | QKeySequence.StandardKey) -> QAction:
        """In the canvas's context menu, and on its keys while it has the keyboard."""
        action = QAction(text, self)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: act())
        self.canvas.addAction(action)
        return action

    def show_hint(self, hint: str) -> None:
        self.hint.setText(hint)
        self._turn_to(self.hint)

    def show_figure(self) -> None:
        self._turn_to(self.figure)
        self.canvas.update()

    def redraw(self) -> None:
        """Draw what is held again, in the current theme."""
        self.canvas.update()

    def showEvent(self, _event: QShowEvent) -> None:
        chain(*self._tool_widgets(), self.canvas)  # Qt takes an order only once they are in their window

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            set_role(self, "focused card" if event.type() is QEvent.Type.FocusIn else "card")
        return False

    def picture(self) -> QImage:
        image = QImage(self.figure.size() * PICTURE_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(PICTURE_SCALE)
        with QPainter(image) as painter:
            self._export_to(painter)
        return image

    def copy(self) -> None:
        QGuiApplication.clipboard().setImage(self.picture())
        inform(self.tr("The picture is on the clipboard."))

    def save(self, path: Path) -> None:
        """As SVG if that is the suffix, else as PNG."""
        buffer = QBuffer()
        if path.suffix.lower() == ".svg":
            drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
            drawing.setOutputDevice(buffer)
            drawing.setSize(self.figure.size())
            drawing.setViewBox(self.figure.rect())
            drawing.setResolution(self.logicalDpiX())
            drawing.setTitle(self.title.text())
            with QPainter(drawing) as painter:
                self._export_to(painter)
        else:
            self.picture().save(buffer, "PNG")  # type: ignore[call-overload]
        write_atomically(path, bytes(buffer.data().data()))

    def _export_to(self, painter: QPainter) -> None:
        painter.fillRect(self.figure.rect(), QColor(colours().surface))
        self.figure.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)

    def _ask_and_save(self, suffix: str) -> None:
        name = f"{self.title.text()}.{suffix}"
        if path := dialogs.save_file(self, self.tr("Save picture"), "pictures", f"*.{suffix}", name):
            self.save(path)
            inform(self.tr("Saved {path}.").format(path=path))

    def _turn_to(self, page: QWidget) -> None:
        self._pages.setCurrentWidget(page)
        for tool in self._tool_widgets():
            tool.setEnabled(page is self.figure)

    def _tool_widgets(self) -> list[QWidget]:
        return [self._tools.itemAt(position).widget() for position in range(1, self._tools.count())]
