"""What validation found: the headline figures, and the details in tabs."""

from collections import Counter
from collections.abc import Iterator, Sequence

from PySide6.QtWidgets import QTabWidget, QWidget

from seedstation.common.errors import Severity
from seedstation.common.wording import percent
from seedstation.gui.findings_list import FindingsList
from seedstation.gui.jobs import Jobs
from seedstation.gui.making.mistakes import Mistakes
from seedstation.gui.making.text_table import TextTable, replace_tables
from seedstation.gui.notices import Notice
from seedstation.gui.widgets import Card, ElidedLabel, Label, column, named, page, row
from seedstation.instruments.samples import Sample
from seedstation.methods.card import MethodCard
from seedstation.methods.results import Verdict


class ValidationView(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.name, self.design = ElidedLabel(role="heading"), ElidedLabel(role="muted")
        self.caution = Notice()
        self.figures = [Label(role="figure") for _ in range(3)]
        self._captions = [Label(role="muted") for _ in self.figures]
        self.mistakes, self.findings = Mistakes(jobs), FindingsList()
        self.tabs = named(QTabWidget(), self.tr("Details"))
        self.tabs.addTab(page(column(self.mistakes)), self.tr("Mistakes"))
        self.tabs.addTab(page(column(self.findings)), "")
        pairs = [row(figure, caption) for figure, caption in zip(self.figures, self._captions, strict=True)]
        headline = Card(row((column(self.name, self.design, gap=0), 1), *pairs, gap=24), margin=8)
        self.setLayout(column(headline, self.caution, (self.tabs, 1), gap=4))

    def show_card(self, card: MethodCard, samples: Sequence[Sample]) -> None:
        validation, metrics = card.validation, card.validation.metrics
        self.name.setText(self.tr("{name} (simulated example)").format(name=card.name) if card.simulated else card.name)
        self.design.setText(self.tr("Tested on {count:,} held-out samples").format(count=metrics.sample_count))
        outcomes = Counter(
            each.best_class == each.label for each in validation.answers if each.verdict is Verdict.CLASSIFIED
        )
        low, high = map(percent, metrics.accuracy_interval)
        headline = [
            (metrics.accuracy, self.tr("best guess right\n({low} to {high})").format(low=low, high=high)),
            (outcomes[False] / metrics.sample_count, self.tr("given a\nwrong class")),
            (1 - outcomes.total() / metrics.sample_count, self.tr("left ambiguous\nor unknown")),
        ]
        for figure, caption, (share, words) in zip(self.figures, self._captions, headline, strict=True):
            figure.setText(percent(share))
            caption.setText(words)
        self.caution.say(Severity.WARNING, "" if card.rule.guaranteed else card.rule.guarantee)
        self.mistakes.show_card(card, samples)
        self.findings.show_findings(validation.findings, self.tr("Nothing was found wrong with the references."))
        self.tabs.setTabText(1, self.tr("Findings ({count})").format(count=len(validation.findings)))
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
                design=validation.design,
                kappa=metrics.kappa,
                mcc=metrics.mcc,
                calibration=validation.calibration_error,
                guarantee=card.rule.guarantee if card.rule.guaranteed else "",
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
                note.format(model=card.description.rstrip(".")),
                [self.tr("Model"), self.tr("Error while choosing"), self.tr("Share in the method")],
                [
                    [trial.model, percent(trial.error), percent(trial.weight)]
                    for trial in sorted(validation.trials, key=lambda trial: (-trial.weight, trial.error))
                ],
            )
        if validation.disturbances:
            yield TextTable(
                self.tr("Robustness"),
                self.tr("What happens to the held-out answers when a change in measuring is simulated."),
                [self.tr("Change"), self.tr("Given another class"), self.tr("No longer classified")],
                [[each.name, percent(each.changed), percent(each.undecided)] for each in validation.disturbances],
            )
