"""The confusion matrix, and the held-out samples behind each of its cells."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from seedstation.common.wording import percent
from seedstation.gui.jobs import Jobs
from seedstation.gui.making.parts import ReferenceViewer
from seedstation.gui.marks import verdict_mark
from seedstation.gui.plots.confusion import ConfusionMatrix
from seedstation.gui.table import Column, Table
from seedstation.gui.widgets import Card, ElidedLabel, row
from seedstation.instruments.samples import Kind, Sample
from seedstation.methods.card import HeldOutAnswer, MethodCard


class Mistakes(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._card: MethodCard | None = None
        self._photos: dict[str, Sample] = {}
        self.matrix, self.heading = ConfusionMatrix(), ElidedLabel(role="heading")
        self.table = Table(
            self.tr("Held-out samples"),
            [
                Column(self.tr("Sample"), lambda answer: answer.sample),
                Column(
                    self.tr("Verdict"),
                    lambda each: verdict_mark(each.verdict).word,
                    110,
                    lambda each: verdict_mark(each.verdict),
                ),
                Column(
                    self.tr("Confidence"), lambda each: percent(each.confidence), 90, order=lambda each: each.confidence
                ),
            ],
            key=lambda answer: answer.sample,
        )
        self.viewer = ReferenceViewer(jobs, as_means=True)
        self.setLayout(row((self.matrix, 9), (Card(self.heading, self.table, margin=8), 7), (self.viewer, 10)))
        self.matrix.picked.connect(self._list_cell)
        self.table.picked.connect(self._show_selected)
        self.viewer.picked.connect(lambda name: self.table.select([name]))

    def show_card(self, card: MethodCard, samples: Sequence[Sample]) -> None:
        """`samples` are the references, where they are at hand."""
        self._card = card
        self._photos = {sample.name: sample for sample in samples if sample.kind is Kind.PHOTOS}
        self.viewer.show_samples(samples)
        self.viewer.setVisible(bool(samples))
        counts = card.validation.metrics.confusion
        self.matrix.show_matrix(card.classes, counts)
        cells = [(known, answer) for known, line in enumerate(counts) for answer, count in enumerate(line) if count]
        self.matrix.choose(max(cells, key=lambda cell: (cell[0] != cell[1], counts[cell[0]][cell[1]])))

    def _list_cell(self, known: int, given: int) -> None:
        assert self._card
        label, best = self._card.classes[known], self._card.classes[given]
        answers: list[HeldOutAnswer] = [
            each for each in self._card.validation.answers if (each.label, each.best_class) == (label, best)
        ]
        answers.sort(key=lambda answer: answer.confidence, reverse=known != given)  # the most worrying first
        self.heading.setText(self.matrix.in_words(known, given))
        self.table.show_rows(answers)
        self.table.select([answer.sample for answer in answers[:1]])
        if self._photos:
            self.viewer.show_samples([self._photos[answer.sample] for answer in answers] or [])
        self._show_selected()

    def _show_selected(self) -> None:
        self.viewer.select([answer.sample for answer in self.table.selected])
