"""Whether a method is fit for use, what would help it, and the slider that trades undecided for wrong."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from seedstation.common.errors import Finding, Severity
from seedstation.gui.notices import FindingsList
from seedstation.gui.plots.fitness_plots import LearningCurvePlot, TradePlot
from seedstation.gui.table import Column, Table
from seedstation.gui.widgets import Card, Label, column, named, row
from seedstation.methods.card import MethodCard, Tally
from seedstation.sessions.fitness import Capability, Judgement


class FitnessView(QWidget):
    cut_chosen = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self._cuts: list[float] = []
        self.advice = named(FindingsList(), self.tr("What would help most"))
        columns: list[Column[Capability]] = [
            Column(self.tr("Class"), lambda each: each.class_name),
            Column(self.tr("At most"), lambda each: f"{100 * each.limit:g} %" if each.limit else self.tr("none"), 75),
            Column(self.tr("Seeds"), lambda each: str(each.seeds or ""), 60),
        ]
        self.capabilities = Table(self.tr("What it can certify"), columns)
        self.capabilities.setToolTip(
            self.tr("The tightest limit on each class that a lot free of it is likely to be shown to meet.")
        )
        self.trade, self.curve = TradePlot(), LearningCurvePlot()
        self.slider = named(QSlider(Qt.Orientation.Horizontal), self.tr("Least confidence"))
        self.slider.setPageStep(1)
        self.slider.setToolTip(self.tr("Higher gives fewer wrong classes, and leaves more seeds undecided."))
        self._cut = Label()
        self.slider.valueChanged.connect(lambda at: self.cut_chosen.emit(self._cuts[at]))
        helps = Card(Label(self.tr("What would help most"), "heading"), self.advice, margin=8)
        certifies = Card(Label(self.tr("What it can certify"), "heading"), self.capabilities, margin=8)
        trading = column((self.trade, 1), row(self._cut, (self.slider, 1)))
        self.setLayout(row((helps, 6), (column((certifies, 1), (self.curve, 1)), 5), (trading, 6)))

    def show_judgement(self, card: MethodCard, judgement: Judgement, tallies: Mapping[float, Tally]) -> None:
        cut, self._cuts = card.rule.least_confidence, list(tallies)
        self.advice.show_findings(
            [Finding("advice", Severity.NOTE, each) for each in judgement.advice], self.tr("Nothing is lacking.")
        )
        self.capabilities.show_rows(judgement.capabilities)
        self.curve.show_steps(card.validation.learning_curve)
        self.trade.show_trade(tallies, cut)
        self._cut.setText(self.tr("Give a class from {cut:g} %").format(cut=100 * cut))
        self.slider.setEnabled(bool(tallies))
        if tallies and not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setRange(0, len(tallies) - 1)
                self.slider.setValue(self._cuts.index(cut))
