"""The pages of method making in their order, and what carries from one to the next."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from seedstation.findings import Severity
from seedstation.gui.jobs import Jobs
from seedstation.gui.making.comparison_page import ComparisonPage
from seedstation.gui.making.health_page import HealthPage
from seedstation.gui.making.parts import ReadyReferences
from seedstation.gui.making.references_page import ReferencesPage
from seedstation.gui.making.training_page import TrainingPage
from seedstation.gui.making.validation_page import ValidationPage
from seedstation.gui.messages import inform
from seedstation.gui.notices import Notice
from seedstation.gui.widgets import GAP, button, column
from seedstation.methods import unfinished
from seedstation.methods.method import Method
from seedstation.methods.method_file import SUFFIX
from seedstation.methods.unfinished import ReferenceChoice, Training
from seedstation.samples import Sample
from seedstation.spectra.preprocessing import Step


class MethodMaker(QWidget):
    method_saved = Signal(object)  # its Path among the station's methods

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._ready: ReadyReferences | None = None
        self._resuming: Training | None = None
        self._comparing_next = False
        self.references, self.health = ReferencesPage(jobs), HealthPage(jobs)
        self.training, self.validation, self.comparison = TrainingPage(jobs), ValidationPage(jobs), ComparisonPage(jobs)
        self.pages = QTabWidget(accessibleName=self.tr("Making a method"))
        self.pages.tabBar().setProperty("role", "steps")
        for page, title in (
            (self.references, self.tr("&1  References")),
            (self.health, self.tr("&2  Health")),
            (self.training, self.tr("&3  Train")),
            (self.validation, self.tr("&4  Validate and save")),
            (self.comparison, self.tr("Compare models")),
        ):
            page.setContentsMargins(0, GAP, 0, 0)
            self.pages.addTab(page, title)
        self.resume_button = button(self.tr("Resume"), self._resume, primary=True)
        self.discard_button = button(self.tr("Discard"), self._discard)
        self.leftover = Notice(self.resume_button, self.discard_button)
        self.setLayout(column(self.leftover, (self.pages, 1)))
        self._connect_pages()
        self._use(None)
        self._offer_leftover()

    @property
    def busy(self) -> bool:
        return self.training.busy or self.comparison.busy

    def open_references(self, path: Path) -> None:
        """Whatever was dropped: a method file is shown with its validation."""
        if path.suffix.lower() == SUFFIX:
            self.validation.open_method(path)
            self.pages.setCurrentWidget(self.validation)
        else:
            self.references.open(ReferenceChoice(path))
            self.pages.setCurrentWidget(self.references)

    def use_steps(self, steps: Sequence[Step] | None) -> None:
        for form in (self.training.form, self.comparison.form):
            form.steps.show_steps(None if steps is None else tuple(steps))
        if steps is not None:
            self.pages.setCurrentWidget(self.training if self._ready else self.references)
            inform(self.tr("The next method for spectra will be trained with the draft's steps."))

    def show_comparison(self) -> None:
        """Once there are references to compare on."""
        self._comparing_next = self._ready is None
        self.references.next_button.setText(
            self.tr("&Next: compare models") if self._comparing_next else self.tr("&Next: check their health")
        )
        self.pages.setCurrentWidget(self.comparison if self._ready else self.references)

    def _connect_pages(self) -> None:
        self.references.changed.connect(self._use)
        self.references.went_on.connect(self._leave_references)
        self.health.went_on.connect(lambda: self.pages.setCurrentWidget(self.training))
        self.health.left_out.connect(self.references.leave_out)
        self.training.started.connect(self.leftover.hide)
        self.training.stopped.connect(self._offer_leftover)
        self.training.trained.connect(self._show_trained)
        self.validation.shelved.connect(self.method_saved)
        for form in (self.training.form, self.comparison.form):
            form.steps.dropped.connect(lambda: self.use_steps(None))

    def _leave_references(self) -> None:
        self.pages.setCurrentWidget(self.comparison if self._comparing_next else self.health)

    def _use(self, ready: ReadyReferences | None) -> None:
        self._ready = ready
        for page in (self.health, self.training, self.comparison):
            page.use(ready)
            usable = ready is not None or page is self.pages.currentWidget() or (page is not self.health and self.busy)
            self.pages.setTabEnabled(self.pages.indexOf(page), usable)
        resuming, self._resuming = self._resuming, None
        if resuming and ready and ready.choice == resuming.references:
            self.training.form.show_options(resuming.options)
            self.pages.setCurrentWidget(self.training)
            self.training.start()

    def _show_trained(self, method: Method, samples: Sequence[Sample]) -> None:
        self.validation.show_method(method, samples)
        if self.training.isVisible():
            self.pages.setCurrentWidget(self.validation)
        else:
            inform(self.tr("“{name}” is trained. Look at its validation, and save it.").format(name=method.card.name))
            if not self.isVisible():
                self.pages.setCurrentWidget(self.validation)

    def _offer_leftover(self) -> None:
        if training := unfinished.unfinished_training():
            self.resume_button.setText(self.tr("Resume"))
            text = self.tr("The training of “{name}” did not finish. A network carries on from where it stopped.")
            self.leftover.say(Severity.NOTE, text.format(name=training.options.name))
        elif unfinished.unsaved_method_path().exists() and self.validation.method is None:
            self.resume_button.setText(self.tr("Show it"))
            self.leftover.say(Severity.NOTE, self.tr("The method that was trained last has not been saved."))
        else:
            self.leftover.hide()

    def _resume(self) -> None:
        if training := unfinished.unfinished_training():
            self._resuming, self.references.weights = training, training.options.weights
            self.references.open(training.references)
            self.pages.setCurrentWidget(self.references)
        else:
            self.leftover.hide()
            self.open_references(unfinished.unsaved_method_path())

    def _discard(self) -> None:
        if unfinished.unfinished_training():
            unfinished.discard_unfinished_training()
        else:
            unfinished.unsaved_method_path().unlink(missing_ok=True)
        self._offer_leftover()
