"""What validation found, down to the held-out samples behind each mistake, and saving the method."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedLayout, QTabWidget, QWidget

from seedstation.common.errors import Severity
from seedstation.common.stored_prose import reworded
from seedstation.common.wording import percent
from seedstation.gui import dialogs
from seedstation.gui.development.fitness_view import FitnessView
from seedstation.gui.development.page_parts import ReferenceViewer, footer
from seedstation.gui.jobs import Jobs
from seedstation.gui.messages import inform, say_saved
from seedstation.gui.notices import FindingsList, Notice, ProgressStrip
from seedstation.gui.plots.diagrams import ConfusionMatrix
from seedstation.gui.table import Column, Table, TextTable, replace_tables
from seedstation.gui.theme import Mark, verdict_mark
from seedstation.gui.widgets import Card, ElidedLabel, EmptyHint, Label, button, column, named, page, row
from seedstation.instruments.samples import Kind, Sample
from seedstation.methods.card import HeldOutAnswer, MethodCard, Tally
from seedstation.methods.library import add_to_library, is_in_library, library_methods, load_method, recorded_tests
from seedstation.methods.method import SUFFIX, MethodFile
from seedstation.methods.unfinished import save_at_confidence
from seedstation.methods.upkeep.adjusting import at_confidence, trade
from seedstation.methods.upkeep.testing import MethodTest
from seedstation.sessions.fitness import Judgement, judge


class Mistakes(QWidget):
    """The confusion matrix, and the held-out samples behind each of its cells."""

    def __init__(self, jobs: Jobs) -> None:
        def mark(answer: HeldOutAnswer) -> Mark:
            return verdict_mark(answer.verdict)

        super().__init__()
        self._card: MethodCard | None = None
        self._photos: dict[str, Sample] = {}
        self.matrix, self.heading = ConfusionMatrix(), ElidedLabel(role="heading")
        columns: list[Column[HeldOutAnswer]] = [
            Column(self.tr("Sample"), lambda each: each.sample),
            Column(self.tr("Verdict"), lambda each: mark(each).word, 110, mark),
            Column(self.tr("Confidence"), lambda each: percent(each.confidence), 90, order=attrgetter("confidence")),
        ]
        self.table = Table(self.tr("Held-out samples"), columns, key=lambda each: each.sample)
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
        answers = [each for each in self._card.validation.answers if (each.label, each.best_class) == (label, best)]
        answers.sort(key=lambda answer: answer.confidence, reverse=known != given)  # the most worrying first
        self.heading.setText(self.matrix.in_words(known, given))
        self.table.show_rows(answers)
        self.table.select([answer.sample for answer in answers[:1]])
        if self._photos:
            self.viewer.show_samples([self._photos[answer.sample] for answer in answers])
        self._show_selected()

    def _show_selected(self) -> None:
        self.viewer.select([answer.sample for answer in self.table.selected])


class ValidationView(QWidget):
    def __init__(self, jobs: Jobs, fitness: FitnessView) -> None:
        super().__init__()
        self.name, self.design = ElidedLabel(role="heading"), ElidedLabel(role="muted")
        self.judgement, self.history, self.fitness = Notice(), Notice(), fitness
        self.figures = [Label(role="figure") for _ in range(3)]
        self._captions = [Label(role="muted") for _ in self.figures]
        self.mistakes, self.findings = Mistakes(jobs), FindingsList()
        self.tabs = named(QTabWidget(), self.tr("Details"))
        self.tabs.addTab(page(column(self.fitness)), self.tr("Fitness"))
        self.tabs.addTab(page(column(self.mistakes)), self.tr("Mistakes"))
        self.tabs.addTab(page(column(self.findings)), "")
        pairs = [row(figure, caption) for figure, caption in zip(self.figures, self._captions, strict=True)]
        headline = Card(row((column(self.name, self.design, gap=0), 1), *pairs, gap=24), margin=8)
        self.setLayout(column(headline, self.judgement, self.history, (self.tabs, 1), gap=4))

    def show_judgement(self, card: MethodCard, judgement: Judgement, tallies: dict[float, Tally]) -> None:
        """All that moves with the confidence cut."""
        metrics, tally = card.validation.metrics, card.validation.tally
        low, high = map(percent, metrics.accuracy_interval)
        headline = [
            (metrics.accuracy, self.tr("best guess right\n({low} to {high})").format(low=low, high=high)),
            (tally.wrong / tally.total, self.tr("given a\nwrong class")),
            (tally.undecided / tally.total, self.tr("left ambiguous\nor unknown")),
        ]
        for figure, caption, (share, words) in zip(self.figures, self._captions, headline, strict=True):
            figure.setText(percent(share))
            caption.setText(words)
        self.judgement.say(judgement.severity, str(judgement.statement))
        self.fitness.show_judgement(card, judgement, tallies)

    def show_card(self, card: MethodCard, samples: Sequence[Sample]) -> None:
        validation = card.validation
        name = self.tr("{name}, version {version}").format(name=card.name, version=card.version)
        self.name.setText(self.tr("{name} (simulated example)").format(name=name) if card.simulated else name)
        self.design.setText(self.tr("Tested on {count:,} held-out samples").format(count=len(validation.answers)))
        history = card.revision or card.transfer
        self.history.say(Severity.NOTE, str(history.statement) if history else "")
        self.mistakes.show_card(card, samples)
        self.findings.show_findings(validation.findings, self.tr("Nothing was found wrong with the references."))
        self.tabs.setTabText(2, self.tr("Findings ({count})").format(count=len(validation.findings)))
        replace_tables(self.tabs, list(self._tables(card)))
        self.tabs.setCurrentIndex(0)

    def _tables(self, card: MethodCard) -> Iterator[TextTable]:
        validation, metrics = card.validation, card.validation.metrics
        names = [*card.classes, self.tr("Mean of the classes"), self.tr("Mean weighted by size")]
        counts = [*map(sum, metrics.confusion), "", ""]
        rates = [*metrics.per_class, metrics.macro, metrics.weighted]
        note = self.tr("{design} Kappa {kappa:.3f}, MCC {mcc:.3f}, calibration error {calibration:.3f}. {guarantee}")
        yield TextTable(
            self.tr("Figures"),
            note.format(
                design=reworded(validation.design),
                kappa=metrics.kappa,
                mcc=metrics.mcc,
                calibration=validation.calibration_error,
                guarantee=card.rule.guarantee,
            ),
            [self.tr("Class"), self.tr("Held out"), self.tr("Precision"), self.tr("Recall"), self.tr("F1")],
            [
                [name, str(count), *map(percent, (each.precision, each.recall, each.f1))]
                for name, count, each in zip(names, counts, rates, strict=True)
            ],
        )
        if validation.trials:
            note = self.tr("{model}. These errors guided the choice, so they are not the method's error.")
            yield TextTable(
                self.tr("Models tried"),
                note.format(model=reworded(card.description.rstrip("."))),
                [self.tr("Model"), self.tr("Error while choosing"), self.tr("Share in the method")],
                [
                    [reworded(trial.model), percent(trial.error), percent(trial.weight)]
                    for trial in sorted(validation.trials, key=lambda trial: (-trial.weight, trial.error))
                ],
            )
        if validation.disturbances:
            yield TextTable(
                self.tr("Robustness"),
                self.tr("What happens to the held-out answers when a change in measuring is simulated."),
                [self.tr("Change", "disturbance"), self.tr("Given another class"), self.tr("No longer classified")],
                [
                    [reworded(each.name), percent(each.changed), percent(each.undecided)]
                    for each in validation.disturbances
                ],
            )


@dataclass(frozen=True)
class _Assessment:
    card: MethodCard  # at the chosen cut
    tests: tuple[MethodTest, ...]
    judgement: Judgement
    trade: dict[float, Tally]
    saved: bool

    @classmethod
    def of(cls, method: MethodFile, cut: float, known: "_Assessment | None") -> "_Assessment":
        card = at_confidence(method.card, cut)
        tests = recorded_tests(method.sha256)
        saved = card is method.card and is_in_library(method.sha256)
        return cls(card, tests, judge(card, tests), known.trade if known else trade(card), saved)


def _write_report(shown: _Assessment, path: Path) -> None:
    from seedstation.certificates.method_report import save_method_report

    save_method_report(shown.card, path, shown.tests)


class ValidationPage(QWidget):
    added = Signal(object)  # the method's path among the station's

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.method: MethodFile | None = None
        self._shown: _Assessment | None = None
        self._cut, self._given = 0.0, False
        self.strip = ProgressStrip()
        self.open_button = button(self.tr("&Open a method file…"), self._choose_method)
        self.report_button = button(self.tr("&Report as PDF…"), self._save_report)
        self.export_button = button(self.tr("&Export the method…"), self._export)
        self.export_button.setToolTip(self.tr("As one file, for another PC."))
        self.save_button = button("", self._add_to_library, primary=True)
        advice = self.tr("Train one, or open a method file to see its validation and add it to this station.")
        self._views = QStackedLayout()
        self._views.addWidget(Card(EmptyHint(self.tr("No method yet"), advice)))
        self._buttons = (self.report_button, self.export_button, self.save_button)
        self.setLayout(column((self._views, 1), footer(self.strip, self.open_button, *self._buttons)))
        for each in self._buttons:
            each.hide()

    def _build_view(self) -> Iterator[None]:
        fitness = FitnessView()
        fitness.cut_chosen.connect(self._move_cut)
        yield
        self.view = ValidationView(self._jobs, fitness)
        self._views.addWidget(self.view)
        yield

    def show_method(self, method: MethodFile, samples: Sequence[Sample] = ()) -> None:
        def show(assessment: _Assessment) -> Iterator[None]:
            if self._views.count() == 1:
                yield from self._build_view()
            self._jobs.discard(self._views)
            self.method = method
            self.view.show_card(method.card, samples)
            self._show_assessment(assessment)
            yield
            self._views.setCurrentWidget(self.view)
            for each in self._buttons:
                each.show()

        self._given = True
        self._jobs.latest(
            self,
            lambda _: _Assessment.of(method, method.card.rule.least_confidence, None),
            lambda assessment: self._jobs.in_turns(self, show(assessment)),
        )

    def _move_cut(self, cut: float) -> None:
        method, known = self.method, self._shown
        assert method
        self._cut = cut
        self._jobs.latest(self._views, lambda _: _Assessment.of(method, cut, known), self._show_assessment)

    def _show_assessment(self, shown: _Assessment) -> None:
        self._shown, self._cut = shown, shown.card.rule.least_confidence
        self.view.show_judgement(shown.card, shown.judgement, shown.trade)
        self._offer_saving(not shown.saved)

    def _offer_saving(self, unsaved: bool) -> None:
        self.save_button.setText(self.tr("S&ave to the station's methods") if unsaved else self.tr("Saved"))
        self.save_button.setEnabled(unsaved)

    def showEvent(self, _event: QShowEvent) -> None:
        """With nothing trained or opened since the start, the station's newest method is shown."""

        def show(newest: list[MethodFile]) -> None:
            if newest and not self._given:
                self.show_method(newest[0])

        if not self._given:
            self._jobs.latest(self, lambda _: [load_method(each.path).file for each in library_methods()[:1]], show)

    def open_method(self, path: Path) -> None:
        self._given = True
        job = self._jobs.latest(self, lambda _: load_method(path).file, self.show_method)
        self.strip.follow(job, self.tr("Opening"))

    def _choose_method(self) -> None:
        if path := dialogs.open_file(self, self.tr("Open a method"), "methods", f"*{SUFFIX}"):
            self.open_method(path)

    def _add_to_library(self) -> None:
        def done(method: MethodFile, path: Path) -> None:
            if method is self.method:
                self._offer_saving(False)
            inform(self.tr("“{name}” is now among the station's methods.").format(name=method.card.name))
            self.added.emit(path)

        self._keep(add_to_library, done)

    def _export(self) -> None:
        def save(path: Path, method: MethodFile) -> Path:
            method.save(path)
            return path

        assert self.method
        name = f"{self.method.card.name}{SUFFIX}"
        if path := dialogs.save_file(self, self.tr("Export the method"), "methods", f"*{SUFFIX}", name):
            self._keep(partial(save, path), lambda _, saved: say_saved(saved))

    def _keep(self, save: Callable[[MethodFile], Path], done: Callable[[MethodFile, Path], None]) -> None:
        method, cut = self.method, self._cut
        assert method

        def kept(outcome: tuple[MethodFile, Path]) -> None:
            made, path = outcome
            if method is self.method and made is not method and self._shown:
                self.method, self._shown = made, replace(self._shown, card=made.card)
                self.view.show_card(made.card, ())
            done(made, path)

        job = self._jobs.in_order(lambda _: save_at_confidence(method, cut, save), kept)  # closing waits for these
        self.strip.follow(job, self.tr("Saving"))

    def _save_report(self) -> None:
        shown = self._shown
        assert shown
        name = self.tr("{name} validation.pdf").format(name=shown.card.name)
        if path := dialogs.save_file(self, self.tr("Save the validation report"), "methods", "*.pdf", name):
            job = self._jobs.in_order(lambda _: _write_report(shown, path), lambda _: say_saved(path))
            self.strip.follow(job, self.tr("Writing the report"))
