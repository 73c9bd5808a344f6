"""Training a method, with its curves, the time left, cancelling and resuming."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal

from seedstation.gui.jobs import Jobs
from seedstation.gui.making.long_job_page import LongJobPage
from seedstation.gui.making.options_form import OptionsForm
from seedstation.gui.making.parts import ReadyReferences, footer, side_card
from seedstation.gui.widgets import button, column, row
from seedstation.methods.method import Method
from seedstation.methods.unfinished import Training, train_resumably


class TrainingPage(LongJobPage):
    started = Signal()
    trained = Signal(object, object)  # the Method and its samples
    stopped = Signal()  # without a method

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._succeeded = False
        self._named_after: Path | None = None
        self.form = OptionsForm()
        self.train_button = button(self.tr("&Train"), self.start, primary=True)
        middle = row(side_card(self.form), (self.curves, 1))
        self.setLayout(column((middle, 1), footer(self.strip, self.train_button)))
        self.form.name.textChanged.connect(self._allow_training)
        self.form.name.returnPressed.connect(self.train_button.click)
        self._invite()

    def use(self, references: ReadyReferences | None) -> None:
        self._references = references
        if references and not self.busy:
            self.form.offer(references.kind)
            if references.choice.path != self._named_after and not self.form.name.isModified():
                self._named_after = references.choice.path
                self.form.name.setText(references.choice.path.name.split(".")[0])
        self._allow_training()

    def start(self) -> None:
        if (references := self._references) is None or self.busy:
            return
        training = Training(references.choice, replace(self.form.options(), weights=references.weights))
        samples = (*references.samples, *references.left_out)

        def done(method: Method) -> None:
            self._succeeded = True
            self.trained.emit(method, references.samples)

        self._succeeded = False
        self._begin(self.tr("Training"), partial(train_resumably, training, samples), done).finished.connect(self._end)
        self._allow_training()
        self.started.emit()

    def _invite(self) -> None:
        advice = self.tr(
            "Give the method a name and press Train; the other choices can stay as they are. "
            "It is tested on references that it has not seen, and you see the figures before you save it."
        )
        self.curves.start_over(self.tr("Ready to train"), advice)

    def _end(self) -> None:
        if self.curves.currentIndex() == 0:
            self._invite()
        self.use(self._references)
        if not self._succeeded:
            self.stopped.emit()

    def _allow_training(self) -> None:
        self.form.setEnabled(not self.busy)
        self.train_button.setEnabled(bool(self._references and self.form.name.text().strip()) and not self.busy)
