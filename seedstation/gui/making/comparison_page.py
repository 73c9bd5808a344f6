"""Measuring models side by side on the lab's own references."""

from functools import cached_property, partial

from PySide6.QtWidgets import QStackedLayout

from seedstation.common.errors import Severity
from seedstation.common.progress import Progress
from seedstation.gui import choosing
from seedstation.gui.jobs import Jobs
from seedstation.gui.making.comparison_form import ComparisonForm
from seedstation.gui.making.comparison_view import ComparisonView
from seedstation.gui.making.long_job_page import LongJobPage
from seedstation.gui.making.parts import ReadyReferences, footer, side_card
from seedstation.gui.messages import inform, warn
from seedstation.gui.notices import Notice
from seedstation.gui.widgets import button, column, row
from seedstation.methods.comparison.contenders import Comparison
from seedstation.methods.unfinished import compare_and_keep, unsaved_comparison, unsaved_comparison_path


class ComparisonPage(LongJobPage):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.comparison: Comparison | None = None
        self._compared: ReadyReferences | None = None
        self.form, self.outdated = ComparisonForm(), Notice()
        self._side = side_card(self.form)
        self.change_button = button(self.tr("&Change the experiment"), lambda: self._show_form(True))
        self.save_button = button(self.tr("S&ave report and tables…"), self._save)
        self.run_button = button(self.tr("C&ompare"), self._run, primary=True)
        self._views = QStackedLayout()
        self._views.addWidget(self.curves)
        buttons = footer(self.strip, self.change_button, self.save_button, self.run_button)
        self.setLayout(column((row(self._side, (column(self.outdated, (self._views, 1)), 1)), 1), buttons))
        self._show_form(True)
        self._end()

    @cached_property
    def view(self) -> ComparisonView:
        self._views.addWidget(view := ComparisonView())
        return view

    def use(self, references: ReadyReferences | None) -> None:
        self._references = references
        if references and not self.busy:
            self.form.offer(references.kind)
        self.form.setEnabled(not self.busy)
        self.run_button.setEnabled(references is not None and not self.busy)
        self.outdated.hide()
        if self.comparison and references and references is not self._compared and not self.busy:
            self.outdated.say(Severity.WARNING, self.tr("These results are from an earlier choice of references."))
            self._show_form(True)

    def show_unsaved(self) -> None:
        self._jobs.latest(self, lambda _: unsaved_comparison(), partial(self._show, None)).finished.connect(self._end)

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

        work = partial(compare_and_keep, references.samples, options)
        self._begin(self.tr("Comparing"), work, partial(self._show, references)).finished.connect(self._end)
        self._views.setCurrentWidget(self.curves)
        self.save_button.hide()  # saving would take the progress strip, and with it Cancel
        self.use(references)

    def _show(self, references: ReadyReferences | None, comparison: Comparison) -> None:
        self._compared, self.comparison = references, comparison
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
            unsaved_comparison_path().unlink(missing_ok=True)

        job = self._jobs.in_order(work, lambda _: inform(self.tr("Saved {path}.").format(path=folder)))
        self.strip.follow(job, self.tr("Saving"))
