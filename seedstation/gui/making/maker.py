"""The pages of method making in their order, and what carries from one to the next."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from seedstation.gui.jobs import Jobs
from seedstation.gui.making.comparison_page import ComparisonPage
from seedstation.gui.making.health_page import HealthPage
from seedstation.gui.making.leftovers import Leftovers
from seedstation.gui.making.parts import ReadyReferences
from seedstation.gui.making.references_page import ReferencesPage
from seedstation.gui.making.steps_page import StepsPage
from seedstation.gui.making.training_page import TrainingPage
from seedstation.gui.making.validation_page import ValidationPage
from seedstation.gui.messages import inform
from seedstation.gui.widgets import GAP, column, named
from seedstation.instruments.samples import Kind, Sample
from seedstation.methods.method import SUFFIX, Method
from seedstation.methods.unfinished import ReferenceChoice, Training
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
        self.steps = StepsPage(jobs)
        self.pages = named(QTabWidget(), self.tr("Making a method"))
        self.pages.tabBar().setProperty("role", "steps")
        for page, title in (
            (self.references, self.tr("&1  References")),
            (self.health, self.tr("&2  Health")),
            (self.training, self.tr("&3  Train")),
            (self.validation, self.tr("&4  Validate and save")),
            (self.comparison, self.tr("Compare models")),
            (self.steps, self.tr("Try preprocessing")),
        ):
            page.setContentsMargins(0, GAP, 0, 0)
            self.pages.addTab(page, title)
        self.leftovers = Leftovers()
        self.setLayout(column(self.leftovers, (self.pages, 1)))
        self._connect_pages()
        self._use(None)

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
        self.health.went_on.connect(self._leave_health)
        self.health.left_out.connect(self.references.leave_out)
        self.training.started.connect(self.leftovers.hide)
        self.training.stopped.connect(self.leftovers.offer)
        self.leftovers.training_wanted.connect(self._resume)
        self.leftovers.method_wanted.connect(self.open_references)
        self.leftovers.comparison_wanted.connect(self._show_last_comparison)
        self.training.trained.connect(self._show_trained)
        self.steps.taken.connect(self.use_steps)
        self.validation.shelved.connect(self.method_saved)
        for form in (self.training.form, self.comparison.form):
            form.steps.dropped.connect(lambda: self.use_steps(None))

    def _leave_references(self) -> None:
        self.pages.setCurrentWidget(self.comparison if self._comparing_next else self.health)

    def _leave_health(self) -> None:
        self.pages.setCurrentWidget(self.training)
        self.training.form.name.setFocus()
        self.training.form.name.selectAll()

    def _use(self, ready: ReadyReferences | None) -> None:
        self._ready, trainers = ready, (self.training, self.comparison)
        if ready:
            self.pages.setTabVisible(self.pages.indexOf(self.steps), ready.kind is Kind.SPECTRA)
        for page in (self.health, self.training, self.comparison, self.steps):
            page.use(ready)
            usable = ready is not None or page is self.pages.currentWidget() or (page in trainers and self.busy)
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

    def _resume(self, training: Training) -> None:
        self._resuming, self.references.weights = training, training.options.weights
        self.references.open(training.references)
        self.pages.setCurrentWidget(self.references)

    def _show_last_comparison(self) -> None:
        self.comparison.show_unsaved()
        self.pages.setTabEnabled(self.pages.indexOf(self.comparison), True)
        self.pages.setCurrentWidget(self.comparison)
