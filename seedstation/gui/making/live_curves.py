"""What there is to watch while models are trained."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from seedstation.common.progress import Update
from seedstation.gui.plots.curves import CurvesPlot
from seedstation.gui.widgets import Card, EmptyHint, row


class LiveCurves(QStackedWidget):
    """A hint, until a network reports its first epoch."""

    def __init__(self) -> None:
        super().__init__()
        self.hint = EmptyHint("", "")
        self.plots: tuple[CurvesPlot, ...] = ()  # built when first needed, so that the page opens at once
        self.addWidget(Card(self.hint))

    def start_over(self, title: str, advice: str) -> None:
        self.hint.say(title, advice)
        self.setCurrentIndex(0)
        for plot in self.plots:
            plot.show_points((), live=True)

    def follow(self, update: Update) -> None:
        if update.point:
            if not self.plots:
                self._add_plots()
            self.setCurrentIndex(1)
            for plot in self.plots:
                plot.add_point(update.point)

    def _add_plots(self) -> None:
        self.plots = CurvesPlot(self.tr("Loss"), "loss"), CurvesPlot(self.tr("Accuracy"), "accuracy")
        for plot in self.plots:
            plot.show_points((), live=True)
        curves = QWidget()
        curves.setLayout(row(*((plot, 1) for plot in self.plots)))
        self.addWidget(curves)
