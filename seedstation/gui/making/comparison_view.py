"""What a comparison found."""

from PySide6.QtWidgets import QComboBox, QTabWidget, QWidget

from seedstation.common.errors import Severity
from seedstation.common.wording import percent
from seedstation.gui.making.text_table import TextTable, replace_tables
from seedstation.gui.notices import Notice
from seedstation.gui.plots.bars import Bar, Bars
from seedstation.gui.plots.confusion import ConfusionMatrix
from seedstation.gui.plots.curves import CurvesPlot
from seedstation.gui.plots.radar import RadarChart
from seedstation.gui.theme import class_style, on_theme_change
from seedstation.gui.widgets import STRETCH, Card, Label, column, named, page, row
from seedstation.methods.comparison import figures
from seedstation.methods.comparison.contenders import HELD_OUT_ACCURACY, Comparison
from seedstation.methods.comparison.figures import tables, whole_models

CURVES_TAB = 2


class ComparisonView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._comparison: Comparison | None = None
        self.notice, self._design = Notice(), Label(role="muted", wrap=True)
        self.ranking, self.radar, self.matrix = Bars(), RadarChart(), ConfusionMatrix()
        self.curves = CurvesPlot(self.tr("Held-out accuracy of the networks"), HELD_OUT_ACCURACY)
        self.model = named(QComboBox(), self.tr("Model"))
        self.matrix.add_tool(self.model)
        self.ranking.setAccessibleName(self.tr("Held-out accuracy"))
        ranking = Card(
            Label(self.tr("Held-out accuracy"), "heading"),
            self.ranking,
            STRETCH,
            self._design,
            Label(self.tr("On the chart: {note}").format(note=figures.RADAR_NOTE), "muted", wrap=True),
        )
        self.tabs = named(QTabWidget(), self.tr("Results"))
        self.tabs.addTab(page(row((ranking, 1), (self.radar, 1))), self.tr("Overview"))
        self.tabs.addTab(page(column(self.matrix)), self.tr("Confusion"))
        self.tabs.addTab(page(column(self.curves)), self.tr("Curves"))
        self.setLayout(column(self.notice, (self.tabs, 1), gap=4))
        self.model.currentIndexChanged.connect(self._show_matrix)
        on_theme_change(self._rank)

    def show_comparison(self, comparison: Comparison) -> None:
        self._comparison, models = comparison, whole_models(comparison)
        remarks = [self.tr("Simulated example.")] if comparison.simulated else []
        failures = [str(finding) for finding in comparison.findings if finding.failed]
        if failures:
            remarks.append(
                self.tr("Models that could not be run: {count}. {first}").format(count=len(failures), first=failures[0])
            )
        self.notice.say(Severity.WARNING, " ".join(remarks))
        caution = self.tr("Where the 95 % intervals overlap widely, the order may be chance.")
        self._design.setText(f"{comparison.design} {caution}")
        self._rank()
        if models:
            axes, values = figures.radar(models)
            self.radar.show_values(
                axes, {each.contender.title: line for each, line in zip(models, values, strict=True)}
            )
        self.model.clear()
        self.model.addItems([entry.contender.title for entry in comparison.entries])
        self.curves.show_points([point for entry in comparison.entries for point in entry.curve])
        self.tabs.setTabVisible(CURVES_TAB, not self.curves.empty)
        replace_tables(
            self.tabs, [TextTable(each.title, each.note, each.header, each.rows) for each in tables(comparison)]
        )
        self.tabs.setCurrentIndex(0)

    def _rank(self) -> None:
        bars = []
        for position, entry in enumerate(whole_models(self._comparison) if self._comparison else ()):
            accuracy, (low, high) = entry.metrics.accuracy, entry.metrics.accuracy_interval
            text = f"{percent(accuracy)}  ({100 * low:.0f}–{100 * high:.0f})"
            bars.append(Bar(entry.contender.title, accuracy, text, class_style(position).colour))
        self.ranking.show_bars(bars)

    def _show_matrix(self, position: int) -> None:
        if self._comparison and position >= 0:
            self.matrix.show_matrix(self._comparison.classes, self._comparison.entries[position].metrics.confusion)
