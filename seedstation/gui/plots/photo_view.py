"""One photo, with a heat map of what decided its class."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QToolButton

from seedstation.gui.jobs import Jobs
from seedstation.gui.plots.chart import Canvas, Chart
from seedstation.gui.plots.legend import Key
from seedstation.methods.results import Result
from seedstation.photos.decoding import Photo, pixels_of
from seedstation.photos.framing import COLD, HOT, heat_layer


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
        self._jobs.latest(self, lambda _: pixels_of(photo), self._sharpen, failed=lambda _: None)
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
