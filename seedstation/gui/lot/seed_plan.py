"""Planning a lot: one of the saved specifications, and the number of seeds that the method's own errors advise."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from seedstation.common.files import station_home
from seedstation.common.wording import SHOWN, listed
from seedstation.gui import settings
from seedstation.gui.dialogs import Dialog
from seedstation.gui.jobs import Jobs
from seedstation.gui.widgets import STRETCH, Choices, Label, column, named, row
from seedstation.methods.card import MethodCard
from seedstation.methods.lot_statistics import MOST_SEEDS
from seedstation.sessions.specifications import Specification, saved_specifications
from seedstation.sessions.standing import Plan, judgeable, suggested_plan

LINES_OF_ADVICE = 5


class SavedChoice(Choices):
    """Offers those that the method can judge, and starts with what its last lot had."""

    changed = Signal()

    def __init__(self, dialog: Dialog, jobs: Jobs) -> None:
        super().__init__(minimumContentsLength=20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._card: MethodCard | None = None
        self._saved: list[Specification] = []
        self._choices: list[tuple[Specification, ...]] = [()]
        self.activated.connect(self.changed)
        jobs.latest(self, lambda _: saved_specifications(station_home()), self._take, dialog.refuse)
        dialog.finished.connect(lambda: jobs.discard(self))

    @property
    def chosen(self) -> tuple[Specification, ...]:
        """One, none, or grades."""
        return self._choices[self.currentIndex()]

    def offer_for(self, card: MethodCard | None) -> None:
        self._card = card
        offered = {each.name: each for each in judgeable(self._saved, card)} if card else {}
        names = settings.usual_specifications(card.name) if card else []
        usual = tuple(offered[name] for name in names) if set(names) <= set(offered) else ()
        self._choices = list(dict.fromkeys([(), usual, *((each,) for each in offered.values())]))
        self.clear()
        self.addItems([self._in_words(each) for each in self._choices])
        self.setCurrentIndex(self._choices.index(usual))
        self.changed.emit()

    def _in_words(self, grades: tuple[Specification, ...]) -> str:
        if len(grades) > 1:
            return self.tr("Grades: {names}").format(names=listed(each.name for each in grades))
        return str(grades[0]) if grades else self.tr("None yet")

    def _take(self, saved: list[Specification]) -> None:
        self._saved = saved
        self.offer_for(self._card)


class SeedPlan(QWidget):
    """The number follows the advice until someone types one."""

    def __init__(self, dialog: Dialog, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self.typed = False
        self.number = named(QSpinBox(maximum=MOST_SEEDS), self.tr("Number of seeds"))
        self.number.setSpecialValueText(self.tr("Not fixed"))
        self.number.valueChanged.connect(self._keep)
        self.advice = Label(role="muted", wrap=True)
        self.advice.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.advice.setMinimumHeight(LINES_OF_ADVICE * self.fontMetrics().height())
        note = Label(self.tr("0 leaves it open. It cannot be changed after the first result."), "muted")
        self.setLayout(column(row(self.number, note, STRETCH), self.advice, gap=4))
        dialog.finished.connect(lambda: jobs.discard(self))

    @property
    def seeds(self) -> int | None:
        return self.number.value() or None

    def hold(self, seeds: int | None) -> None:
        """A number that was chosen before."""
        self.number.setValue(seeds or 0)
        self._keep()

    def advise(self, card: MethodCard, grades: tuple[Specification, ...]) -> None:
        self.withdraw("")
        self._jobs.latest(self, lambda _: suggested_plan(card, grades), self._show)

    def withdraw(self, note: str) -> None:
        """A number that was advised for other limits must not be saved with these."""
        self._jobs.discard(self)
        self.advice.setText(note)
        self._suggest(None)

    def _show(self, plan: Plan) -> None:
        self.advice.setText(SHOWN.in_full(plan.advice))
        self._suggest(plan.seeds)

    def _suggest(self, seeds: int | None) -> None:
        if not self.typed:
            self.number.setValue(seeds or 0)
            self.typed = False

    def _keep(self) -> None:
        self.typed = True
