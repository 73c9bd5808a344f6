"""Photos: a gallery of thumbnails with their verdicts, and one photo with a heat map of what decided its class."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPixmap, QPixmapCache, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QToolButton

from seedstation.gui.jobs import Jobs
from seedstation.gui.plots.chart import Canvas, Chart, Key
from seedstation.gui.theme import answer_mark, colours, translucent, verdict_mark
from seedstation.instruments.samples import Sample
from seedstation.methods.results import Result
from seedstation.photos.decoding import Photo
from seedstation.photos.framing import COLD, HOT, heat_layer

THUMBNAIL = QSize(128, 96)
MARGIN = 6
MARK = 16
Index = QModelIndex | QPersistentModelIndex


def _caption(sample: Sample, result: Result | None) -> str:
    if result is None:
        return sample.label or ""
    return result.class_name or verdict_mark(result.verdict).word


def _thumbnail(photo: Photo, ratio: float) -> QPixmap:
    key, pixmap = f"{photo.fingerprint} {ratio}", QPixmap()
    if not QPixmapCache.find(key, pixmap) and pixmap.loadFromData(photo.thumbnail):
        pixmap = pixmap.scaled(
            THUMBNAIL * ratio, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        )
        pixmap.setDevicePixelRatio(ratio)
        QPixmapCache.insert(key, pixmap)
    return pixmap


class _Tiles(QStyledItemDelegate):
    entries: Sequence[tuple[Sample, Result | None]] = ()
    adverse: Collection[str] = ()
    width = THUMBNAIL.width() + 2 * MARGIN

    def sizeHint(self, option: Any, _index: Index) -> QSize:
        return QSize(self.width, THUMBNAIL.height() + 2 * MARGIN + 2 * option.fontMetrics.height() + 4)

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        sample, result = self.entries[index.row()]
        painter.save()
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_HasFocus):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colours().accent), 2))
            painter.setBrush(translucent(colours().selection, bool(option.state & QStyle.StateFlag.State_Selected)))
            painter.drawRoundedRect(option.rect.adjusted(1, 1, -1, -1), 6, 6)
        frame = option.rect.adjusted(MARGIN, MARGIN, -MARGIN, 0)
        frame.setHeight(THUMBNAIL.height())
        painter.fillRect(frame, QColor(colours().hover))
        if sample.photo:
            pixmap = _thumbnail(sample.photo, painter.device().devicePixelRatioF())
            place = QRect(frame.topLeft(), pixmap.deviceIndependentSize().toSize())
            place.moveCenter(frame.center())
            painter.drawPixmap(place.topLeft(), pixmap)
        line = QRect(frame.left(), frame.bottom() + 4, frame.width(), option.fontMetrics.height())
        _write(painter, line, sample.name, colours().muted)
        line.translate(0, line.height())
        if result:
            answer_mark(result, self.adverse).icon.paint(painter, QRect(line.left(), line.top(), MARK, line.height()))
            line.setLeft(line.left() + MARK + 4)
        _write(painter, line, _caption(sample, result), colours().text)
        painter.restore()


def _write(painter: QPainter, line: QRect, text: str, colour: str) -> None:
    painter.setPen(QColor(colour))
    text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, line.width())
    painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, text)


class Gallery(QListView):
    """Only the thumbnails in view are decoded, so the number of photos does not matter."""

    picked = Signal(str)  # a sample's name

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(self.tr("Photos"))
        # A model written in Python would be called for every row at each layout.
        self._names, self._tiles = QStringListModel(self), _Tiles(self)
        self._rows: dict[str, int] = {}
        self._selected: Sequence[str] = ()
        self._following = False
        self.setModel(self._names)
        self.setItemDelegate(self._tiles)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(30)
        self.selectionModel().selectionChanged.connect(self._announce)

    def show_samples(
        self, samples: Sequence[Sample], results: Sequence[Result | None] = (), adverse: Collection[str] = ()
    ) -> None:
        """Without results, references show their known class. `adverse` are the classes against the lot."""
        self._tiles.adverse = adverse
        place = self.verticalScrollBar().value()
        self._tiles.entries = list(zip(samples, results or [None] * len(samples), strict=True))
        self._rows = {sample.name: row for row, sample in enumerate(samples)}
        self._names.setStringList(
            [f"{sample.name} {_caption(sample, result)}" for sample, result in self._tiles.entries]
        )
        self._mark_selected()
        self.doItemsLayout()
        self.verticalScrollBar().setValue(place)

    def select(self, names: Sequence[str]) -> None:
        self._selected = list(names)
        if (first := self._mark_selected()).isValid():
            self.scrollTo(first)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The tiles share out the width, with room kept for the scroll bar."""
        room = self.width() - self.verticalScrollBar().sizeHint().width() - 2 * self.frameWidth() - 6
        self._tiles.width = room // max(room // (THUMBNAIL.width() + 2 * MARGIN), 1)
        self.scheduleDelayedItemsLayout()
        super().resizeEvent(event)

    def _mark_selected(self) -> QModelIndex:
        rows = sorted(self._rows[name] for name in self._selected if name in self._rows)
        selection, start = QItemSelection(), 0
        for end, row in enumerate(rows):
            if rows[end + 1 : end + 2] != [row + 1]:
                selection.select(self._names.index(rows[start]), self._names.index(row))
                start = end + 1
        first = self._names.index(rows[0]) if rows else QModelIndex()
        self._following = True
        self.selectionModel().setCurrentIndex(first, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._following = False
        return first

    def _announce(self) -> None:
        if not self._following and (chosen := self.selectedIndexes()):
            self._selected = [self._tiles.entries[chosen[0].row()][0].name]
            self.picked.emit(self._selected[0])


def _image(pixels: np.ndarray, form: QImage.Format) -> QImage:
    pixels = np.ascontiguousarray(pixels)
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], form).copy()


class PhotoView(Chart):
    """The thumbnail shows at once, and a sharper picture when it has been decoded."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(Canvas(self._paint))
        self.canvas.setMinimumSize(160, 120)
        self._jobs = jobs
        self._photo, self._heat = QImage(), QImage()
        self.heat_map = self.add_action(self.tr("Heat map"), self.redraw, "H")
        self.heat_map.setCheckable(True)
        self.heat_map.setChecked(True)
        tool = QToolButton()
        tool.setDefaultAction(self.heat_map)
        self.add_tool(tool)
        self.show_photo(None, None)

    def show_photo(self, photo: Photo | None, result: Result | None) -> None:
        self.set_title(self.tr("Photo"))
        if photo is None:
            self._jobs.discard(self)
            self.show_hint(self.tr("Select a photo to see it, and what decided its class."))
            return
        self._photo, self._heat = QImage.fromData(photo.thumbnail), QImage()
        if result and result.candidates and result.evidence is not None:
            self._heat = _image(heat_layer(result.evidence), QImage.Format.Format_RGBA8888)
            self.set_title(self.tr("What spoke for {name}").format(name=result.candidates[0]))
        # If the original is gone, the thumbnail is all there is to look at; whoever needs the original says so.
        self._jobs.latest(self, lambda _: photo.pixels(), self._sharpen, failed=lambda _: None)
        self.show_figure()
        self.heat_map.setEnabled(not self._heat.isNull())
        self.redraw()

    def redraw(self) -> None:
        keys = [Key(self.tr("Mattered most"), HOT), Key(self.tr("Mattered least"), COLD)]
        self.legend.show_keys(keys if self._heat_shown else [])
        super().redraw()

    @property
    def _heat_shown(self) -> bool:
        return self.heat_map.isChecked() and not self._heat.isNull()

    def _sharpen(self, pixels: np.ndarray) -> None:
        self._photo = _image(pixels, QImage.Format.Format_RGB888)
        self.canvas.update()

    def _paint(self, painter: QPainter) -> None:
        place = QRectF()
        place.setSize(self._photo.size().scaled(self.canvas.size(), Qt.AspectRatioMode.KeepAspectRatio))
        place.moveCenter(QRectF(self.canvas.rect()).center())
        painter.drawImage(place, self._photo)
        if self._heat_shown:
            painter.drawImage(place, self._heat)
