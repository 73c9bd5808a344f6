"""The same few spectra before and after preprocessing, zooming together."""

from PySide6.QtWidgets import QWidget

from seedstation.common.arrays import Floats
from seedstation.gui.plots.drawing import Line, Stripe
from seedstation.gui.plots.graph import WavenumberGraph
from seedstation.gui.plots.legend import Key
from seedstation.gui.theme import class_style, colours, translucent
from seedstation.gui.widgets import column
from seedstation.methods.overview import Overview


class ExamplesPlot(WavenumberGraph):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.set_title(title)
        self.shown: tuple[Floats, Floats] | None = None
        self._examples: Overview | None = None
        self._marked: tuple[float, float] | None = None

    def show_spectra(self, examples: Overview, axis: Floats, spectra: Floats) -> None:
        self._examples, self.shown = examples, (axis, spectra)
        self.redraw()

    def mark(self, stretch: tuple[float, float] | None) -> None:
        if stretch != self._marked:
            self._marked = stretch
            self.redraw()

    def show_hint(self, hint: str) -> None:
        self.shown = None
        super().show_hint(hint)

    def redraw(self) -> None:
        super().redraw()
        if self._examples is None or self.shown is None:
            return
        axis, spectra = self.shown
        lines = [Line(axis, spectrum, class_style(row).colour) for row, spectrum in enumerate(spectra)]
        stripes = [Stripe(*self._marked, translucent(colours().highlight, 0.25))] if self._marked else []
        self.sheet.show_shapes([*stripes, *reversed(lines)])
        self.legend.show_keys(
            [Key(name, line.colour, line.style) for name, line in zip(self._examples.names, lines, strict=True)]
        )
        self.show_figure()
        self.fit_to([line.curve for line in lines], span=(self._examples.axis[0], self._examples.axis[-1]))


class BeforeAndAfter(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.before, self.after = ExamplesPlot(self.tr("Before")), ExamplesPlot(self.tr("After"))
        self.before.name_axes("", self.tr("Absorbance"))
        self.after.name_values(self.tr("Value"))
        self.after.legend.hide()
        self.before.box.sigXRangeChanged.connect(lambda _, span: self.after.box.setXRange(*span, padding=0))
        self.after.box.sigXRangeChanged.connect(lambda _, span: self.before.box.setXRange(*span, padding=0))
        self.setLayout(column((self.before, 1), (self.after, 1)))
