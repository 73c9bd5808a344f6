"""Samples' spectra: all of them or their class means, with the selected ones on top."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QObject, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QComboBox, QGraphicsItem, QToolButton

from seedstation.common.arrays import Floats
from seedstation.common.progress import Progress
from seedstation.gui.jobs import Jobs
from seedstation.gui.plots.axes import (
    LABEL_ROOM,
    REACH,
    Envelope,
    Line,
    PeakLabels,
    Stripe,
    WavenumberGraph,
)
from seedstation.gui.plots.chart import Key
from seedstation.gui.theme import ClassStyle, class_style, colours, translucent
from seedstation.gui.widgets import named
from seedstation.instruments.samples import Sample
from seedstation.methods.method import Method
from seedstation.methods.overview import NO_CLASS, Overview, gather_overview
from seedstation.methods.results import Result
from seedstation.spectra.spectrum import percent_transmittance
from seedstation.spectra.summaries import View, line_density, nearest_spectrum, tinted

REST_MS = 80
BACKDROP_SIZE = (900, 500)

MOST_LINES = 10  # more than these are drawn as a picture: 300 lines pan at 10 frames a second
EVERY_SAMPLE, CLASS_MEANS, SELECTED_SCANS = range(3)


class Picture(NamedTuple):
    pixels: np.ndarray  # (row from the top, column from the lowest wavenumber, RGB)
    view: View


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
        return Picture(tinted(density, np.array(inks), np.array(paper)), view)


class _Layer(pg.ImageItem):
    view: View | None = None

    def show_picture(self, picture: Picture) -> None:
        self.view = view = picture.view
        place = QRectF(QPointF(view.x_low, view.y_high), QPointF(view.x_high, view.y_low))
        self.setImage(picture.pixels, autoLevels=False, axisOrder="row-major", rect=place)

    def clear(self) -> None:
        self.view = None
        super().clear()


class Overlay(QObject):
    """Any number of spectra as one picture, which a worker paints afresh whenever the view comes to rest.

    Where the sharp picture does not reach during a pan, a coarse one of everything shows.
    """

    def __init__(self, graph: WavenumberGraph, jobs: Jobs) -> None:
        super().__init__(graph)
        self.layers = self._backdrop, self._sharp = _Layer(), _Layer()
        self._box, self._canvas, self._jobs = graph.box, graph.canvas, jobs
        self._inking: Inking | None = None
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._paint_sharp)
        self._box.sigRangeChanged.connect(self._await_rest)
        self._box.sigResized.connect(self._await_rest)
        self._painted: Inking | None = None

    @property
    def sharp(self) -> bool:
        """Whether the picture is that of the present spectra and view."""
        return self._painted == self._inking and self._sharp.view == self._view()

    def show(self, inking: Inking) -> None:
        if inking != self._inking:
            # A lot that has only grown keeps its picture for the moment, which saves a flicker at each sample.
            if self._inking is None or replace(self._inking, overview=inking.overview) != inking:
                self._sharp.clear()
            self._inking, self._painted = inking, None
            self._backdrop.clear()
        self._await_rest()

    def _view(self) -> View:
        (x_low, x_high), (y_low, y_high) = self._box.viewRange()
        size = (self._box.size() * self._canvas.devicePixelRatioF()).toSize()
        return View(x_low, x_high, y_low, y_high, max(size.width(), 1), max(size.height(), 1))

    def _await_rest(self) -> None:
        if not self.sharp:
            self._jobs.discard(self)
            self._rest.start(REST_MS if self._sharp.view else 0)

    def _paint_sharp(self) -> None:
        inking, view, ratio = self._inking, self._view(), self._canvas.devicePixelRatioF()
        if inking and self._sharp.scene() and not self.sharp:
            self._jobs.latest(self, lambda progress: inking.paint(view, ratio, progress), self._take_sharp)

    def _take_sharp(self, picture: Picture) -> None:
        self._sharp.show_picture(picture)
        inking = self._painted = self._inking
        assert inking
        if self._backdrop.view:
            return
        whole = inking.whole_view()
        if picture.view.x_high - picture.view.x_low >= 0.999 * (whole.x_high - whole.x_low):
            self._backdrop.show_picture(picture)
        else:
            self._jobs.latest(self, lambda progress: inking.paint(whole, 1, progress), self._backdrop.show_picture)


class SpectrumPlot(WavenumberGraph):
    picked = Signal(str)  # a sample's name

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.set_title(self.tr("Spectra"))
        self.overview: Overview | None = None
        self.overlay = Overlay(self, jobs)
        self._jobs = jobs
        self._request: tuple[Sequence[Sample], Sequence[Result | None], Method | None] | None = None
        self._samples: dict[str, tuple[Sample, Result | None]] = {}
        self._rows: dict[str, int] = {}
        self._selected: Sequence[str] = ()
        self._envelopes: dict[int, tuple[Floats, Floats, Floats]] | None = None

        self.mode = named(QComboBox(), self.tr("What to show"))
        self.mode.addItems([self.tr("Every sample"), self.tr("Class means"), self.tr("Selected scans")])
        self.mode.currentIndexChanged.connect(self.redraw)
        self.by_class = self.add_action(self.tr("Colour by class"), self.redraw)
        self.peak_labels = self.add_action(self.tr("Label peaks"), self.redraw)
        self.transmittance = self.add_action(self.tr("Show as transmittance"), self._change_unit, "T")
        self.transmittance.setIconText(self.tr("%T"))
        for action in (self.by_class, self.peak_labels, self.transmittance):
            action.setCheckable(True)
            action.setChecked(action is not self.transmittance)
        unit = QToolButton()
        unit.setDefaultAction(self.transmittance)
        self.add_tool(unit)
        self.add_tool(self.mode)
        self.redraw()

    def show_samples(
        self, samples: Sequence[Sample], results: Sequence[Result | None] = (), method: Method | None = None
    ) -> None:
        """Without results, references are coloured by their known class."""
        self._request = (tuple(samples), tuple(results) or (None,) * len(samples), method)
        if self.isVisible():
            self._gather()

    def select(self, names: Sequence[str]) -> None:
        self._selected = list(names)
        self.redraw()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._gather()

    def redraw(self) -> None:
        super().redraw()
        self.name_values(self.tr("Transmittance (%)") if self.transmittance.isChecked() else self.tr("Absorbance"))
        if not self._samples:
            self.show_hint(self.tr("Spectra appear here once there are scans."))
            return
        lines, keys = self._selection()
        items: list[QGraphicsItem] = []
        curves = list(lines)
        if self.overview and self.mode.currentIndex() != SELECTED_SCANS:
            means = self.mode.currentIndex() == CLASS_MEANS
            items, behind = self._class_means() if means else self._every_sample(faded=bool(lines))
            curves += behind
            keys = self._class_keys() + keys
        labels = self._peak_labels()
        self.show_items([*items, *lines, *labels])
        self.legend.show_keys(keys)
        self.show_figure()
        if curves:
            room = LABEL_ROOM if labels else 6
            self.fit_to(curves, *((room, 6) if self.transmittance.isChecked() else (6, room)))
        elif self.overview is None:
            self.show_hint(
                self.tr("No scan is usable yet. Once the unit is confirmed, select a sample to see its scans.")
            )
        else:
            self.legend.show_keys([Key(self.tr("Select a sample to see its scans."), "transparent")])

    def read_out(self, x: float, y: float) -> str:
        value = f"{y:.1f} %T" if self.transmittance.isChecked() else f"{y:.3f} A"
        return " · ".join(filter(None, [f"{x:.1f} cm⁻¹", value, self._sample_at(x, y)]))

    def pick(self, x: float, y: float) -> None:
        if name := self._sample_at(x, y):
            self.picked.emit(name)

    def _gather(self) -> None:
        """Only while it can be seen, so that a hidden plot costs a watched folder nothing."""
        if self._request is None:
            return
        (samples, results, method), self._request = self._request, None
        axis, classes = (method.axis, method.card.classes) if method else (None, ())

        def take(overview: Overview | None) -> None:
            self.overview, self._envelopes = overview, None
            self._jobs.discard((self, "envelopes"))
            self._samples = {sample.name: (sample, result) for sample, result in zip(samples, results, strict=True)}
            self._rows = {name: row for row, name in enumerate(overview.names if overview else ())}
            self.redraw()

        self._jobs.latest(self, lambda progress: gather_overview(samples, results, axis, classes, progress), take)

    def _change_unit(self) -> None:
        self.box.setMouseEnabled(y=False)
        self.redraw()

    def _shown(self, absorbance: Floats) -> Floats:
        return percent_transmittance(absorbance) if self.transmittance.isChecked() else absorbance

    def _bounds(self, overview: Overview) -> list[Line]:
        return [Line(overview.axis, self._shown(values), "transparent") for values in (overview.lows, overview.highs)]

    def _style(self, label: int) -> ClassStyle:
        if label == NO_CLASS or not (self.by_class.isChecked() or self.mode.currentIndex() == CLASS_MEANS):
            return ClassStyle(colours().faint, Qt.PenStyle.SolidLine, "o")
        return class_style(label)

    def _every_sample(self, *, faded: bool) -> tuple[list[QGraphicsItem], list[Line]]:
        overview = self.overview
        assert overview
        extent = self._bounds(overview)
        if len(overview.names) <= MOST_LINES:
            styles = map(self._style, overview.labels)
            rows = zip(self._shown(overview.spectra), styles, strict=True)
            return [Line(overview.axis, row, style.colour) for row, style in rows], extent
        inks = tuple(self._style(label).colour for label in [*range(len(overview.classes)), NO_CLASS])
        self.overlay.show(Inking(overview, inks, colours().surface, self.transmittance.isChecked()))
        veil = [Stripe(overview.axis[0], overview.axis[-1], translucent(colours().surface, 0.3))] if faded else []
        return [*self.overlay.layers, *veil], extent

    def _class_means(self) -> tuple[list[QGraphicsItem], list[Line]]:
        overview = self.overview
        assert overview
        if self._envelopes is None:
            self._jobs.latest((self, "envelopes"), lambda _: overview.envelopes(), self._take_envelopes)
            return [], self._bounds(overview)
        bands, lines = [], []
        opacity = min(0.2, 0.4 / len(self._envelopes))  # together they must not hide the means
        for label, (low, mean, high) in self._envelopes.items():
            style = self._style(label)
            bands.append(
                Envelope(overview.axis, self._shown(low), self._shown(high), translucent(style.colour, opacity))
            )
            lines.append(Line(overview.axis, self._shown(mean), style.colour, style.line, bold=True))
        return [*(bands if len(bands) <= MOST_LINES else []), *lines], [edge for band in bands for edge in band.edges]

    def _take_envelopes(self, envelopes: dict[int, tuple[Floats, Floats, Floats]]) -> None:
        self._envelopes = envelopes
        self.redraw()

    def _class_keys(self) -> list[Key]:
        assert self.overview
        means = self.mode.currentIndex() == CLASS_MEANS
        if not (means or self.by_class.isChecked()):
            return []
        names = [*self.overview.classes, self.tr("No class")]
        keys = [
            Key(f"{names[label]} ({count})", self._style(label).colour, self._style(label).line if means else None)
            for label, count in sorted(
                Counter(self.overview.labels.tolist()).items(), key=lambda each: each[0] % len(names)
            )
        ]
        return [*keys, Key(self.tr("9 in 10 samples"), translucent(colours().faint, 0.3))] if means else keys

    def _selection(self) -> tuple[list[Line], list[Key]]:
        """A sample that is not in the overview, such as a rejected one, shows as its scans."""
        lines: list[Line] = []
        keys = []
        for name in [name for name in self._selected if name in self._samples][:MOST_LINES]:
            if self.overview and name in self._rows and self.mode.currentIndex() != SELECTED_SCANS:
                values = self._shown(self.overview.spectra[self._rows[name]])
                lines.append(Line(self.overview.axis, values, colours().text, bold=len(self._selected) == 1))
                continue
            for scan in self._samples[name][0].scans:
                if scan.spectrum.unit.known and len(lines) < MOST_LINES:
                    (wavenumbers, absorbance), style = scan.spectrum.rising(), class_style(len(lines))
                    colour = style.colour if self.mode.currentIndex() == SELECTED_SCANS else colours().text
                    lines.append(Line(wavenumbers, self._shown(absorbance), colour, style.line))
                    keys.append(Key(scan.name, colour, style.line))
        if len(lines) > len(keys):
            several = self.tr("{shown} of {count} selected").format(shown=len(lines), count=len(self._selected))
            name = self._selected[0] if len(self._selected) == 1 else several
            keys.append(Key(name, colours().text, Qt.PenStyle.SolidLine))
        return lines, keys

    def _peak_labels(self) -> list[PeakLabels]:
        name = self._selected[0] if len(self._selected) == 1 else None
        if not (self.overview and name in self._rows and self.peak_labels.isChecked()):
            return []
        assert name
        result, values = self._samples[name][1], self._shown(self.overview.spectra[self._rows[name]])
        peaks = [peak.wavenumber for peak in result.peaks] if result else []
        return [PeakLabels(Line(self.overview.axis, values, "transparent"), peaks, self.transmittance.isChecked())]

    def _sample_at(self, x: float, y: float) -> str:
        if self.overview is None or self.mode.currentIndex() != EVERY_SAMPLE:
            return ""
        across, up = np.abs(self.box.viewPixelSize())
        absorbance = -np.log10(max(y, 1e-4) / 100) if self.transmittance.isChecked() else y
        row, value = nearest_spectrum(self.overview.axis, self.overview.spectra, x - across, x + across, absorbance)
        return self.overview.names[row] if abs(self._shown(np.array(value)) - y) <= REACH * up else ""
