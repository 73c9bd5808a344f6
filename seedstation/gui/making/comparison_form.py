"""The choices for a comparison of models."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QGridLayout, QSpinBox, QWidget

from seedstation.gui.making.options_form import StepsChoice, seed_box
from seedstation.gui.making.parts import ReadyReferences
from seedstation.gui.widgets import Label, chain, check_box
from seedstation.instruments.samples import Kind
from seedstation.methods.comparison.contenders import CONTENDERS, MOST_REPEATS, ComparisonOptions, Family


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
            self.models[contender.model] = box = check_box(contender.title, not stock)
            grid.addWidget(box, *divmod(grid.count(), 2))
        chain(self.ablation, *self.models.values())  # Qt can only put a widget after another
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
