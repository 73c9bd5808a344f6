"""What the pages of method making share."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QBoxLayout, QStackedWidget, QWidget

from seedstation.gui.jobs import Jobs
from seedstation.gui.plots.gallery import Gallery
from seedstation.gui.plots.spectrum_plot import CLASS_MEANS, SpectrumPlot
from seedstation.gui.widgets import STRETCH, Card, column, row, scrolling
from seedstation.instruments.samples import Kind, Sample
from seedstation.methods.unfinished import ReferenceChoice

SIDE_WIDTH = 380


@dataclass(frozen=True, eq=False)
class ReadyReferences:
    choice: ReferenceChoice
    samples: tuple[Sample, ...]
    left_out: tuple[Sample, ...]
    weights: Path | None  # photos: a folder of pretrained weights, on an offline PC

    @property
    def kind(self) -> Kind:
        return self.samples[0].kind


def footer(status: QWidget, *buttons: QWidget) -> QBoxLayout:
    """`status` takes the free room while it shows."""
    return row((status, 100), STRETCH, *buttons)


def side_card(content: QWidget) -> Card:
    holder = QWidget()
    holder.setLayout(column(content, STRETCH, margin=10))
    card = Card(scrolling(holder), margin=2)
    card.setFixedWidth(SIDE_WIDTH)
    return card


class ReferenceViewer(QStackedWidget):
    """A plot for spectra, a gallery for photos."""

    picked = Signal(str)

    def __init__(self, jobs: Jobs, *, as_means: bool = False) -> None:
        super().__init__()
        self.plot, self.gallery = SpectrumPlot(jobs), Gallery()
        self.plot.set_title(self.tr("References"))
        if as_means:
            self.plot.mode.setCurrentIndex(CLASS_MEANS)
        for view in (self.plot, self.gallery):
            self.addWidget(view)
            view.picked.connect(self.picked)

    def show_samples(self, samples: Sequence[Sample]) -> None:
        photos = bool(samples) and samples[0].kind is Kind.PHOTOS
        self.gallery.show_samples(samples if photos else ())
        self.plot.show_samples(() if photos else samples)
        self.setCurrentWidget(self.gallery if photos else self.plot)

    def select(self, names: Sequence[str]) -> None:
        self.plot.select(names)
        self.gallery.select(names)
