"""What there is to watch while models are trained."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from seedstation.gui.plots.curves import CurvesPlot
from seedstation.gui.widgets import Card, EmptyHint, row
from seedstation.progress import Update


class LiveCurves(QStackedWidget):
    """A hint, until a network reports its first epoch."""

    def __init__(self) -> None:
        super().__init__()
        self.hint = EmptyHint("", "")
        self.loss, self.accuracy = CurvesPlot(self.tr("Loss"), "loss"), CurvesPlot(self.tr("Accuracy"), "accuracy")
        curves = QWidget()
        curves.setLayout(row((self.loss, 1), (self.accuracy, 1)))
        self.addWidget(Card(self.hint))
        self.addWidget(curves)

    def start_over(self, title: str, advice: str) -> None:
        self.hint.say(title, advice)
        self.setCurrentIndex(0)
        for plot in (self.loss, self.accuracy):
            plot.show_points((), live=True)

    def follow(self, update: Update) -> None:
        if update.point:
            self.setCurrentIndex(1)
            self.loss.add_point(update.point)
            self.accuracy.add_point(update.point)
