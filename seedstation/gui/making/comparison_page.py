"""Measuring models side by side on the lab's own references."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QGridLayout, QSpinBox, QStackedLayout, QWidget

from seedstation.gui import choosing
from seedstation.gui.jobs import Job, Jobs
from seedstation.gui.making.comparison_view import ComparisonView
from seedstation.gui.making.live_curves import LiveCurves
from seedstation.gui.making.options_form import StepsChoice, seed_box
from seedstation.gui.making.parts import ReadyReferences, footer, side_card
from seedstation.gui.messages import inform, warn
from seedstation.gui.notices import ProgressStrip
from seedstation.gui.widgets import Label, button, chain, column, row
from seedstation.methods.comparison.options import CONTENDERS, MOST_REPEATS, ComparisonOptions, Family
from seedstation.methods.comparison.results import Comparison
from seedstation.progress import Progress
from seedstation.samples import Kind


class ComparisonForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._kind: Kind | None = None
        self.models: dict[str, QCheckBox] = {}
        self._usual, self._stock = QGridLayout(), QGridLayout()
        self.ablation = QCheckBox(self.tr("The network with parts left out (slow)"))
        self.paper_recipe = QCheckBox(self.tr("The paper's size and recipe (for a GPU)"))
        self.split = QComboBox()
        self.split.addItems([self.tr("Cross-validation"), self.tr("The paper's single split")])
        self.repeats, self.seed, self.steps = QSpinBox(minimum=1, maximum=MOST_REPEATS), seed_box(), StepsChoice()
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow(Label(self.tr("Models"), "heading"))
        self._form.addRow(self._usual)
        self._form.addRow(Label(self.tr("Stock networks (slow without a GPU)"), "muted"))
        self._form.addRow(self._stock)
        self._form.addRow(Label(self.tr("Experiment"), "heading"))
        self._form.addRow(self.ablation)
        self._form.addRow(self.paper_recipe)
        self._form.addRow(self.tr("Held out by"), self.split)
        self._form.addRow(self.tr("Repeats"), self.repeats)
        self._form.addRow(self.tr("Random seed"), self.seed)
        self._form.addRow(self.tr("Preprocessing"), self.steps)

    def offer(self, kind: Kind) -> None:
        if kind is self._kind:
            return
        self._kind = kind
        for box in self.models.values():
            box.setParent(None)
        self.models = {}
        for contender in CONTENDERS[kind]:
            stock = contender.family is Family.STOCK
            grid = self._stock if stock else self._usual
            self.models[contender.model] = box = QCheckBox(contender.title, checked=not stock)
            grid.addWidget(box, *divmod(grid.count(), 2))
        chain(*self.models.values(), self.ablation, self.paper_recipe, self.split, self.repeats, self.seed)
        self._form.setRowVisible(self.steps, kind is Kind.SPECTRA)

    def options(self, references: ReadyReferences) -> ComparisonOptions:
        return ComparisonOptions(
            models=tuple(model for model, box in self.models.items() if box.isChecked()),
            ablation=self.ablation.isChecked(),
            paper_split=self.split.currentIndex() == 1,
            paper_recipe=self.paper_recipe.isChecked(),
            repeats=self.repeats.value(),
            seed=self.seed.value(),
            steps=self.steps.steps if references.kind is Kind.SPECTRA else None,
            weights=references.weights,
        )


class ComparisonPage(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._references: ReadyReferences | None = None
        self._job: Job | None = None
        self.comparison: Comparison | None = None
        self.form, self.curves, self.view = ComparisonForm(), LiveCurves(), ComparisonView()
        self.strip, self._side = ProgressStrip(), side_card(self.form)
        self.change_button = button(self.tr("C&hange the experiment"), lambda: self._show_form(True))
        self.save_button = button(self.tr("&Save report and tables…"), self._save)
        self.run_button = button(self.tr("C&ompare"), self._run, primary=True)
        self._views = QStackedLayout()
        self._views.addWidget(self.curves)
        self._views.addWidget(self.view)
        buttons = footer(self.strip, self.change_button, self.save_button, self.run_button)
        self.setLayout(column((row(self._side, (self._views, 1)), 1), buttons))
        self._show_form(True)
        self._end()

    @property
    def busy(self) -> bool:
        return self._job is not None and not self._job.ended

    def use(self, references: ReadyReferences | None) -> None:
        self._references = references
        if references and not self.busy:
            self.form.offer(references.kind)
        self.form.setEnabled(not self.busy)
        self.run_button.setEnabled(references is not None and not self.busy)

    def _show_form(self, shown: bool) -> None:
        """The results get the whole width."""
        self._side.setVisible(shown)
        self.run_button.setVisible(shown)
        self.change_button.setVisible(not shown)

    def _run(self) -> None:
        references = self._references
        assert references
        options = self.form.options(references)
        if not options.models:
            warn(self.tr("No model is ticked."), self.tr("Tick the models to compare."))
            return

        def work(progress: Progress) -> Comparison:
            from seedstation.methods.comparison.running import compare

            return compare(references.samples, options, progress)

        self._job = self._jobs.alongside(work, self._show)
        self._job.progressed.connect(self.curves.follow)
        self._job.finished.connect(self._end)
        self.strip.follow(self._job, self.tr("Comparing"))
        self.curves.start_over(self.tr("Comparing…"), self.tr("You can go back to your lots meanwhile."))
        self._views.setCurrentWidget(self.curves)
        self.use(references)

    def _show(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.view.show_comparison(comparison)
        self._show_form(False)
        if not self.isVisible():
            inform(self.tr("The comparison of models is ready."))

    def _end(self) -> None:
        advice = self.tr(
            "Every model is trained and tested on the same splits of your references. This makes no method."
        )
        self.curves.start_over(self.tr("Which model suits your references?"), advice)
        self._views.setCurrentWidget(self.view if self.comparison else self.curves)
        self.save_button.setVisible(self.comparison is not None)
        self.use(self._references)

    def _save(self) -> None:
        comparison = self.comparison
        assert comparison
        if not (parent := choosing.open_folder(self, self.tr("Where to save the comparison"), "comparisons")):
            return
        folder = parent / f"comparison {comparison.created.astimezone():%Y-%m-%d %H%M%S}"

        def work(_progress: Progress) -> None:
            from seedstation.certificates.comparison_report import save_comparison

            save_comparison(comparison, folder)

        job = self._jobs.in_order(work, lambda _: inform(self.tr("Saved {path}.").format(path=folder)))
        self.strip.follow(job, self.tr("Saving"))
