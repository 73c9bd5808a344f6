"""What would make a method better: its learning curve, the trade of undecided for wrong, and how classes differ."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from seedstation.common.arrays import Floats
from seedstation.gui.plots.axes import CurveGraph, Line, WavenumberGraph
from seedstation.gui.plots.chart import Key
from seedstation.gui.theme import class_style, colours
from seedstation.methods.card import CurveStep, Tally

MOST_CLASSES = 24


def _line(x: Sequence[float], shares: Sequence[float], position: int) -> Line:
    """In percent, on even steps: a Line would take an uneven one for a gap."""
    even, style = np.linspace(x[0], x[-1], 200), class_style(position)
    return Line(even, 100 * np.interp(even, x, shares), style.colour, style.line, bold=True)


def _floor(line: Line) -> Line:
    """Keeps 0 % in view, so that a small change looks small."""
    return Line(line.xData, 0 * line.xData, colours().outline)


class LearningCurvePlot(CurveGraph):
    def __init__(self) -> None:
        super().__init__()
        self.set_title(self.tr("Learning curve"))
        self.name_axes(self.tr("References learned from"), self.tr("Error (%)"))
        self._steps: Sequence[CurveStep] = ()

    def show_steps(self, steps: Sequence[CurveStep]) -> None:
        self._steps = steps
        self.redraw()

    def redraw(self) -> None:
        super().redraw()
        if len(self._steps) < 2:
            self.show_hint(self.tr("This method has no learning curve."))
            return
        line = _line([step.references for step in self._steps], [step.error for step in self._steps], 0)
        self.show_items([floor := _floor(line), line])
        self.legend.show_keys([Key(self.tr("A quick linear model"), line.colour, line.style)])
        self.show_figure()
        self.fit_to([floor, line])

    def read_out(self, x: float, y: float) -> str:
        return f"{x:.0f} · {y:.1f} %"


class TradePlot(CurveGraph):
    def __init__(self) -> None:
        super().__init__()
        self.set_title(self.tr("Undecided against wrong"))
        self.name_axes(self.tr("A class is given from this confidence (%)"), self.tr("Samples (%)"))
        self._tallies: Mapping[float, Tally] = {}
        self._cut = 0.0

    def show_trade(self, tallies: Mapping[float, Tally], cut: float) -> None:
        self._tallies, self._cut = tallies, cut
        self.redraw()

    def redraw(self) -> None:
        super().redraw()
        if not self._tallies:
            self.show_hint(self.tr("A method from SeedStation 0.1.0 cannot be adjusted. Revise it first."))
            return
        cuts, tallies = [100 * cut for cut in self._tallies], self._tallies.values()
        lines = {
            self.tr("Undecided"): _line(cuts, [each.undecided / each.total for each in tallies], 0),
            self.tr("Wrong"): _line(cuts, [each.wrong / each.total for each in tallies], 1),
        }
        floor = _floor(next(iter(lines.values())))
        chosen = pg.InfiniteLine(100 * self._cut, pen=pg.mkPen(colours().muted, style=Qt.PenStyle.DashLine))
        self.show_items([floor, chosen, *lines.values()])
        self.legend.show_keys([Key(name, line.colour, line.style) for name, line in lines.items()])
        self.show_figure()
        self.fit_to([floor, *lines.values()], span=(cuts[0], 100.0))

    def read_out(self, x: float, y: float) -> str:
        return f"{x:.0f} % · {y:.1f} %"


class DifferencesPlot(WavenumberGraph):
    def __init__(self) -> None:
        super().__init__()
        self.set_title(self.tr("Each class against the mean of all"))
        self.name_values(self.tr("Standard deviations"))
        self._axis: Floats = np.zeros(0)
        self._rows: dict[str, Floats] = {}

    def show_differences(self, axis: Floats, rows: dict[str, Floats]) -> None:
        self._axis, self._rows = axis, rows
        self.redraw()

    def redraw(self) -> None:
        super().redraw()
        if not self._rows:
            return
        shown = [(name, row, class_style(at)) for at, (name, row) in enumerate(self._rows.items())][:MOST_CLASSES]
        lines = [Line(self._axis, row, style.colour, style.line) for _, row, style in shown]
        self.show_items(lines)
        self.legend.show_keys([Key(name, style.colour, style.line) for name, _, style in shown])
        self.show_figure()
        self.fit_to(lines)
