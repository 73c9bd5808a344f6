"""The method developer's pages in their order, what carries from one to the next, and what was left unfinished."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton, QTabWidget, QWidget

from seedstation.common.errors import Severity
from seedstation.gui import settings
from seedstation.gui.development.comparison_page import ComparisonPage
from seedstation.gui.development.health_page import HealthPage
from seedstation.gui.development.library_page import LibraryPage
from seedstation.gui.development.page_parts import ReadyReferences
from seedstation.gui.development.references_page import ReferencesPage
from seedstation.gui.development.training_page import TrainingPage
from seedstation.gui.development.validation_page import ValidationPage
from seedstation.gui.jobs import Jobs
from seedstation.gui.messages import inform
from seedstation.gui.notices import Notice
from seedstation.gui.preprocessing.preprocessing_panel import PreprocessingPanel
from seedstation.gui.widgets import GAP, Label, button, column, named, row
from seedstation.instruments.samples import Kind, Sample
from seedstation.methods import unfinished
from seedstation.methods.method import SUFFIX, MethodFile
from seedstation.methods.unfinished import ReferenceChoice, Training
from seedstation.spectra.preprocessing import Step


class Leftovers(Notice):
    """Offers what was left unfinished or unsaved, one at a time: a training, then a method, then a comparison."""

    training_wanted = Signal(object)  # an unfinished.Training
    method_wanted = Signal(object)  # a Path
    comparison_wanted = Signal()

    def __init__(self) -> None:
        self.take_button = button("", self._take, primary=True)
        self.discard_button = button(QCoreApplication.translate("Leftovers", "Discard"), self._discard)
        super().__init__(self.take_button, self.discard_button)
        self._choices: tuple[Callable[[], object], Callable[[], object]] | None = None
        # What this window makes is on its pages, so only what was there at the start is offered.
        method, comparison = unfinished.unsaved_method_path(), unfinished.unsaved_comparison_path()
        offers: dict[Path, tuple[str, Callable[[], object]]] = {
            method: (self.tr("The method trained last has not been saved."), partial(self.method_wanted.emit, method)),
            comparison: (self.tr("The last comparison of models has not been saved."), self.comparison_wanted.emit),
        }
        self._files = {path: offer for path, offer in offers.items() if path.exists()}
        self.offer()

    def offer(self) -> None:
        if training := unfinished.unfinished_training():
            text = self.tr("The training of “{name}” did not finish. A network carries on from where it stopped.")
            self._choices = partial(self.training_wanted.emit, training), unfinished.discard_unfinished_training
            self.take_button.setText(self.tr("Resume"))
            self.say(Severity.NOTE, text.format(name=training.options.name))
        elif self._files:
            path = next(iter(self._files))
            text, show = self._files.pop(path)
            is_method = path == unfinished.unsaved_method_path()
            self._choices = (
                show,
                unfinished.discard_unsaved_method if is_method else partial(path.unlink, missing_ok=True),
            )
            self.take_button.setText(self.tr("Show it"))
            self.say(Severity.NOTE, text)
        else:
            self.hide()

    def _take(self) -> None:
        assert self._choices
        self.hide()
        self._choices[0]()

    def _discard(self) -> None:
        assert self._choices
        self._choices[1]()
        self.offer()


class StepsPage(QWidget):
    """For trying preprocessing. Most methods are made without it, so its panel is built when it is first seen."""

    taken = Signal(object)  # the steps

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._references: ReadyReferences | None = None
        self.panel: PreprocessingPanel | None = None

    def use(self, references: ReadyReferences | None) -> None:
        self._references = references
        if references and self.panel:
            self.panel.show_samples(None, references.samples, ())

    def showEvent(self, _event: QShowEvent) -> None:
        if self.panel is None:
            self.panel = PreprocessingPanel(self._jobs)
            self.panel.draft_taken.connect(self.taken)
            self.setLayout(column(self.panel))
            self.use(self._references)


class _Tabs(QTabWidget):
    def hasHeightForWidth(self) -> bool:
        """Or any change in the window would have every page laid out again, the hidden ones too."""
        return False


class DeveloperPage(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._ready: ReadyReferences | None = None
        self._resuming: Training | None = None
        self._comparing_next = False
        self._jobs = jobs

    def build(self) -> Iterator[None]:
        """A step at a time. The page can be used once all are taken."""
        jobs = self._jobs
        self.references = ReferencesPage(jobs)
        yield
        self.health = HealthPage(jobs)
        yield
        self.training, self.validation, self.comparison = TrainingPage(jobs), ValidationPage(jobs), ComparisonPage(jobs)
        self.steps, self.library = StepsPage(jobs), LibraryPage(jobs)
        yield
        self.pages = named(_Tabs(usesScrollButtons=False), self.tr("Making a method"))
        self.pages.setElideMode(Qt.TextElideMode.ElideRight)  # in a narrow window, every page stays in reach
        self.pages.tabBar().setProperty("role", "steps")
        for page, title in (
            (self.references, self.tr("&1  References")),
            (self.health, self.tr("&2  Health")),
            (self.training, self.tr("&3  Train")),
            (self.validation, self.tr("&4  Validate and save")),
            (self.comparison, self.tr("Compare")),
            (self.steps, self.tr("Preprocessing")),
            (self.library, self.tr("All methods")),
        ):
            page.setContentsMargins(0, GAP, 0, 0)
            self.pages.addTab(page, title)
        self.back_button = QPushButton(self.tr("‹ Back"))
        self.start_button = QPushButton(self.tr("Start a lot with it"))
        self.start_button.setProperty("role", "primary")
        self._title = Label(self.tr("Make a method"), "muted")
        self._simulated = Label(self.tr("Simulated example"), "badge")
        corner = QWidget()
        corner.setLayout(row(self.back_button, self._title, self._simulated, gap=12))
        corner.setContentsMargins(0, 0, 12, 0)
        self.pages.setCornerWidget(corner, Qt.Corner.TopLeftCorner)
        self.pages.setCornerWidget(self.start_button, Qt.Corner.TopRightCorner)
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

    def show_library(self) -> None:
        self.pages.setCurrentWidget(self.library)

    def _connect_pages(self) -> None:
        self.library.table.picked.connect(self.start_button.hide)  # "it" would no longer be the method just saved
        self.references.changed.connect(self._use)
        self.references.went_on.connect(self._leave_references)
        self.health.went_on.connect(self._leave_health)
        self.health.corrected.connect(self.references.correct)
        self.library.validation_wanted.connect(self.open_references)
        self.library.revision_wanted.connect(self._revise)
        self.library.transferred.connect(self._show_transferred)
        self.training.started.connect(self.leftovers.hide)
        self.training.started.connect(self.start_button.hide)
        self.training.stopped.connect(self.leftovers.offer)
        self.leftovers.training_wanted.connect(self._resume)
        self.leftovers.method_wanted.connect(self.open_references)
        self.leftovers.comparison_wanted.connect(self._show_last_comparison)
        self.training.trained.connect(self._show_trained)
        self.steps.taken.connect(self.use_steps)
        self.validation.added.connect(self._offer_first)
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
        simulated = ready is not None and any(sample.simulated for sample in ready.samples)
        self._title.setVisible(not simulated)
        self._simulated.setVisible(simulated)
        self.start_button.hide()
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

    def _show_trained(self, method: MethodFile, samples: Sequence[Sample]) -> None:
        self.validation.show_method(method, samples)
        if self.training.isVisible():
            self.pages.setCurrentWidget(self.validation)
        else:
            inform(self.tr("“{name}” is trained. Look at its validation, and save it.").format(name=method.card.name))
            if not self.isVisible():
                self.pages.setCurrentWidget(self.validation)

    def _revise(self, choice: ReferenceChoice) -> None:
        self.references.open(choice)
        self.pages.setCurrentWidget(self.references)

    def _show_transferred(self, method: MethodFile) -> None:
        self.leftovers.hide()
        self.validation.show_method(method)
        self.pages.setCurrentWidget(self.validation)

    def _offer_first(self, method: Path) -> None:
        settings.remember("method", str(method))
        self.start_button.show()

    def _resume(self, training: Training) -> None:
        self._resuming, self.references.weights = training, training.options.weights
        self.references.open(training.references)
        self.pages.setCurrentWidget(self.references)

    def _show_last_comparison(self) -> None:
        self.comparison.show_unsaved()
        self.pages.setTabEnabled(self.pages.indexOf(self.comparison), True)
        self.pages.setCurrentWidget(self.comparison)
