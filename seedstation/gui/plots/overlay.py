"""Any number of spectra as one picture, which a worker paints afresh whenever the view comes to rest."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QObject, QRectF, QTimer
from PySide6.QtGui import QColor, QImage, QPainter

from seedstation.common.progress import Progress
from seedstation.gui.jobs import Jobs
from seedstation.gui.plots.drawing import Frame, Picture
from seedstation.gui.theme import colours, translucent
from seedstation.methods.overview import Overview
from seedstation.spectra.spectrum import percent_transmittance
from seedstation.spectra.summaries import View, line_density, tinted

REST_MS = 80
BACKDROP_SIZE = (900, 500)


@dataclass(frozen=True)
class Inking:
    overview: Overview
    inks: tuple[str, ...]  # for each class, and last for samples without one
    paper: str
    as_percent: bool

    def whole_view(self) -> View:
        extremes = np.array([self.overview.lows.min(), self.overview.highs.max()], dtype=float)
        low, high = sorted(percent_transmittance(extremes) if self.as_percent else extremes)
        room = (high - low or 1) / 100
        return View(self.overview.axis[0], self.overview.axis[-1], low - room, high + room, *BACKDROP_SIZE)

    def paint(self, view: View, pen: float, progress: Progress) -> Picture:
        used, layers = np.unique(np.array(self.inks)[self.overview.labels], return_inverse=True)
        density = line_density(
            self.overview.axis,
            self.overview.spectra,
            layers,
            view,
            as_percent=self.as_percent,
            pen=pen,
            progress=progress,
        )
        *inks, paper = (QColor(name).toTuple()[:3] for name in [*used.tolist(), self.paper])  # type: ignore[index]
        pixels = tinted(density[:, :, ::-1], np.array(inks), np.array(paper))
        image = QImage(pixels.data, view.width, view.height, 3 * view.width, QImage.Format.Format_RGB888)
        return Picture(image.convertToFormat(QImage.Format.Format_RGB32), view)


class Overlay(QObject):
    """A shape. Where the sharp picture does not reach during a pan, a coarse one of everything shows."""

    def __init__(self, parent: QObject, jobs: Jobs, repaint: Callable[[], None]) -> None:
        super().__init__(parent)
        self.faded = False  # behind a selection
        self._jobs, self._repaint = jobs, repaint
        self._inking: Inking | None = None
        self._sharp: Picture | None = None
        self._backdrop: Picture | None = None
        self._wanted: tuple[Inking, View, float] | None = None
        self._rest = QTimer(self, singleShot=True, interval=REST_MS)
        self._rest.timeout.connect(self._paint_sharp)

    @property
    def sharp(self) -> bool:
        """Whether the picture is that of the view last drawn."""
        return self._sharp is not None and self._wanted is not None and self._sharp.view == self._wanted[1]

    def show(self, inking: Inking) -> None:
        if inking == self._inking:
            return
        # A lot that has only grown keeps its picture for the moment, which saves a flicker at each sample.
        if self._inking is None or replace(self._inking, overview=inking.overview) != inking:
            self._sharp = None
        self._inking, self._backdrop = inking, None
        self._jobs.discard(self)

    def draw(self, painter: QPainter, frame: Frame) -> None:
        if self._inking is None:
            return
        view, ratio = frame.view, painter.device().devicePixelRatioF()
        page = QRectF(0, 0, view.width, view.height)
        if self._backdrop and not (self._sharp and self._sharp.place(frame).adjusted(-1, -1, 1, 1).contains(page)):
            self._backdrop.draw(painter, frame)
        if self._sharp:
            self._sharp.draw(painter, frame)
        if self.faded:
            painter.fillRect(page, translucent(colours().surface, 0.3))
        wanted = (
            self._inking,
            replace(view, width=round(view.width * ratio), height=round(view.height * ratio)),
            ratio,
        )
        if wanted != self._wanted:
            self._wanted = wanted
            self._jobs.discard(self)
            self._rest.start(REST_MS if self._sharp else 0)

    def _paint_sharp(self) -> None:
        assert self._wanted
        inking, view, ratio = self._wanted
        if inking == self._inking:
            self._jobs.latest(self, lambda progress: inking.paint(view, ratio, progress), self._take_sharp)

    def _take_sharp(self, picture: Picture) -> None:
        self._sharp = picture
        self._repaint()
        inking = self._inking
        assert inking
        whole = inking.whole_view()
        if self._backdrop is None and picture.view.x_high - picture.view.x_low >= 0.999 * (whole.x_high - whole.x_low):
            self._backdrop = picture
        elif self._backdrop is None:
            self._jobs.latest(self, lambda progress: inking.paint(whole, 1, progress), self._take_backdrop)

    def _take_backdrop(self, picture: Picture) -> None:
        self._backdrop = picture
