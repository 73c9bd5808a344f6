"""Why a sample got its class: its spectrum over the references' envelope, with the bands that decided."""

from PySide6.QtCore import Qt

from seedstation.gui.plots.drawing import Curve, Envelope, Line, PeakLabels, Shape, Stripe
from seedstation.gui.plots.graph import REACH, WavenumberGraph
from seedstation.gui.plots.legend import Key
from seedstation.gui.theme import class_style, colours, translucent
from seedstation.methods.method import Method
from seedstation.methods.results import Result
from seedstation.methods.spectral.spectral_method import SpectralMethod
from seedstation.spectra.summaries import DecidingBand, deciding_bands

MOST_CANDIDATES = 3
MOST_BANDS = 8
LABEL_ROOM = 34


class EvidencePlot(WavenumberGraph):
    def __init__(self) -> None:
        super().__init__()
        self.bands: list[DecidingBand] = []
        self.show_result(None, None)

    def show_result(self, result: Result | None, method: Method | None) -> None:
        self._result, self._method = result, method
        self.redraw()

    def redraw(self) -> None:
        super().redraw()
        result, method = self._result, self._method
        self.set_title(self.tr("What decided") if result is None or result.candidates else self.tr("Spectrum"))
        if result is None or not isinstance(method, SpectralMethod):
            self.show_hint(self.tr("Select a classified sample to see the bands that decided its class."))
            return
        if result.spectrum is None:
            self.show_hint(self.tr("None of this sample's scans could be used."))
            return
        sample = Line(method.axis, result.spectrum, colours().text)
        keys = [Key(result.sample, colours().text, Qt.PenStyle.SolidLine)]
        self.bands = [] if result.evidence is None else deciding_bands(method.axis, result.evidence)[:MOST_BANDS]
        shapes: list[Shape] = [
            Stripe(band.low, band.high, translucent(colours().highlight, 0.15 + 0.35 * band.strength))
            for band in self.bands
        ]
        curves = [sample.curve]
        for name in result.candidates[:MOST_CANDIDATES]:
            label = method.card.classes.index(name)
            style = class_style(label)
            low, mean, high = method.atlas.envelope_for(result.spectrum, label)
            curves.append(Curve(method.axis, low, high))
            shapes.append(Envelope(curves[-1], translucent(style.colour, 0.35)))
            shapes.append(Line(method.axis, mean, style.colour, style.line))
            keys.append(Key(self.tr("References: {name}").format(name=name), style.colour, style.line))
        if self.bands:
            name = self.tr("Bands for {name}").format(name=result.candidates[0])
            keys.append(
                Key(name if result.candidates[1:] else self.tr("Deciding bands"), translucent(colours().highlight, 0.5))
            )
        self.sheet.show_shapes([*shapes, sample, PeakLabels(sample.curve, [peak.wavenumber for peak in result.peaks])])
        self.legend.show_keys(keys)
        self.canvas.setAccessibleDescription(", ".join(f"{band.high:.0f}-{band.low:.0f} cm⁻¹" for band in self.bands))
        self.show_figure()
        self.fit_to(curves, above=LABEL_ROOM)

    def read_out(self, x: float, y: float) -> str:
        reach = REACH * abs(self.box.viewPixelSize()[0])
        near = [peak for peak in self._result.peaks if abs(peak.wavenumber - x) <= reach] if self._result else []
        if not near:
            return f"{x:.1f} cm⁻¹ · {y:.3f} A"
        peak = min(near, key=lambda peak: abs(peak.wavenumber - x))
        return f"{peak.wavenumber:.1f} cm⁻¹ · {peak.absorbance:.3f} A · {peak.assignment}"
