"""What every chart has: a title, tools, a legend, a hint while it is empty, and copying or saving."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QBuffer, QEvent, QObject, QPoint, Qt
from PySide6.QtGui import (
    QAction,
    QColor,
    QGuiApplication,
    QImage,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QRegion,
    QShowEvent,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QMenu, QStackedLayout, QToolButton, QWidget

from seedstation.common.files import write_atomically
from seedstation.gui import dialogs
from seedstation.gui.messages import inform
from seedstation.gui.plots.legend import Legend
from seedstation.gui.theme import colours, on_theme_change, set_role
from seedstation.gui.widgets import Card, ElidedLabel, Label, chain, column, row

PICTURE_SCALE = 2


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
