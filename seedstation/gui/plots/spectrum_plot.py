"""Samples' spectra: all of them or their class means, with the selected ones on top."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QToolButton

from seedstation.common.arrays import Floats
from seedstation.gui.jobs import Jobs
from seedstation.gui.plots.drawing import Curve, Envelope, Line, PeakLabels, Shape
from seedstation.gui.plots.graph import REACH, WavenumberGraph
from seedstation.gui.plots.legend import Key
from seedstation.gui.plots.overlay import Inking, Overlay
from seedstation.gui.theme import ClassStyle, class_style, colours, translucent
from seedstation.gui.widgets import named
from seedstation.instruments.samples import Sample
from seedstation.methods.method import Method
from seedstation.methods.overview import NO_CLASS, Overview, gather_overview
from seedstation.methods.results import Result
from seedstation.spectra.spectrum import percent_transmittance
from seedstation.spectra.summaries import nearest_spectrum

MOST_LINES = 10  # more than these are drawn as a picture
LABEL_ROOM = 34
EVERY_SAMPLE, CLASS_MEANS, SELECTED_SCANS = range(3)


class SpectrumPlot(WavenumberGraph):
    picked = Signal(str)  # a sample's name

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.set_title(self.tr("Spectra"))
        self.overview: Overview | None = None
        self.overlay = Overlay(self, jobs, self.sheet.update)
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
        shapes: list[Shape] = []
        curves = [line.curve for line in lines]
        if self.overview and self.mode.currentIndex() != SELECTED_SCANS:
            shapes, behind = self._class_means() if self.mode.currentIndex() == CLASS_MEANS else self._every_sample()
            curves += behind
            keys = self._class_keys() + keys
        self.overlay.faded = bool(lines)
        labels = self._peak_labels()
        self.sheet.show_shapes([*shapes, *lines, *labels])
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

    def _between(self, axis: Floats, lows: Floats, highs: Floats) -> Curve:
        one, other = self._shown(lows), self._shown(highs)
        return Curve(axis, np.minimum(one, other), np.maximum(one, other))

    def _style(self, label: int) -> ClassStyle:
        if label == NO_CLASS or not (self.by_class.isChecked() or self.mode.currentIndex() == CLASS_MEANS):
            return ClassStyle(colours().faint, Qt.PenStyle.SolidLine, "o")
        return class_style(label)

    def _every_sample(self) -> tuple[list[Shape], list[Curve]]:
        overview = self.overview
        assert overview
        extent = [self._between(overview.axis, overview.lows, overview.highs)]
        if len(overview.names) <= MOST_LINES:
            styles = map(self._style, overview.labels)
            rows = zip(self._shown(overview.spectra), styles, strict=True)
            return [Line(overview.axis, row, style.colour) for row, style in rows], extent
        inks = tuple(self._style(label).colour for label in [*range(len(overview.classes)), NO_CLASS])
        self.overlay.show(Inking(overview, inks, colours().surface, self.transmittance.isChecked()))
        return [self.overlay], extent

    def _class_means(self) -> tuple[list[Shape], list[Curve]]:
        overview = self.overview
        assert overview
        if self._envelopes is None:
            self._jobs.latest((self, "envelopes"), lambda _: overview.envelopes(), self._take_envelopes)
            return [], [self._between(overview.axis, overview.lows, overview.highs)]
        bands, lines = [], []
        opacity = min(0.2, 0.4 / len(self._envelopes))  # together they must not hide the means
        for label, (low, mean, high) in self._envelopes.items():
            style = self._style(label)
            bands.append(Envelope(self._between(overview.axis, low, high), translucent(style.colour, opacity)))
            lines.append(Line(overview.axis, self._shown(mean), style.colour, style.line, bold=True))
        return [*(bands if len(bands) <= MOST_LINES else []), *lines], [band.curve for band in bands]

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
        return [PeakLabels(Curve(self.overview.axis, values, values), peaks, self.transmittance.isChecked())]

    def _sample_at(self, x: float, y: float) -> str:
        if self.overview is None or self.mode.currentIndex() != EVERY_SAMPLE:
            return ""
        across, up = np.abs(self.box.viewPixelSize())
        absorbance = -np.log10(max(y, 1e-4) / 100) if self.transmittance.isChecked() else y
        row, value = nearest_spectrum(self.overview.axis, self.overview.spectra, x - across, x + across, absorbance)
        return self.overview.names[row] if abs(self._shown(np.array(value)) - y) <= REACH * up else ""
