"""The lot so far: how many of each class, and what that says about its specification."""

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QWidget

from seedstation.common.errors import Severity
from seedstation.gui.lot.lot_panel import outcome_words
from seedstation.gui.notices import Notice
from seedstation.gui.plots.diagrams import Bar, Bars
from seedstation.gui.theme import class_style, colours, on_theme_change, verdict_mark
from seedstation.gui.widgets import STRETCH, Card, Label, column, scrolling
from seedstation.gui.work import Work
from seedstation.methods.results import Verdict
from seedstation.sessions.conformity import Conformity, LotResult, seeds_advice, stated_bounds
from seedstation.sessions.records import Lot


def outcome_sentence(conformity: Conformity) -> str:
    text = QCoreApplication.translate("Tally", "{outcome}. Limit: {specification}; the lot could have {low} to {high}.")
    low, high = stated_bounds(conformity.deciding)
    return text.format(
        outcome=outcome_words(conformity.outcome)[1],
        specification=conformity.specification,
        low=low,
        high=high,
    ).replace(" %", "\N{NO-BREAK SPACE}%")


class SeedsAdvice(Label):
    """How many seeds the lot's specification needs, before any is measured."""

    def __init__(self, work: Work) -> None:
        super().__init__(role="muted", wrap=True)
        self._work = work

    def show_lot(self, lot: Lot) -> None:
        method, specification = self._work.method, lot.specification
        self._work.jobs.discard(self)
        if method and specification:
            self._work.jobs.latest(self, lambda _: str(seeds_advice(method.card, specification)), self.setText)
        else:
            self.setText(self.tr("Set the limit that the lot must meet, to see how many seeds it takes to show that."))


class LotOutcome(Notice):
    """Where the lot stands against its specification, and how many more seeds could settle it."""

    def __init__(self, work: Work, *buttons: QWidget) -> None:
        super().__init__(*buttons)
        self._work = work

    def show_result(self, lot: Lot, result: LotResult) -> None:
        conformity, method = result.conformity, lot.method
        self._work.jobs.discard(self)
        if conformity is None or method is None:
            self.say(Severity.NOTE, self.tr("Set a specification to see whether the lot conforms."))
            return
        self.say(outcome_words(conformity.outcome)[0], outcome_sentence(conformity))


class Tally(Card):
    def __init__(self) -> None:
        self.heading, self.bars = Label(role="heading"), Bars()
        inside = QWidget()
        inside.setLayout(column(self.bars, STRETCH, gap=0))
        super().__init__(self.heading, (scrolling(inside), 1), margin=8)
        self.layout().setSpacing(4)  # type: ignore[union-attr]
        self.bars.setAccessibleName(self.tr("Samples of each class"))
        self._result: LotResult | None = None
        on_theme_change(self._draw)

    def show_result(self, result: LotResult) -> None:
        self._result = result
        self.heading.setText(self.tr("Samples counted: {count}").format(count=result.total))
        self._draw()

    def _draw(self) -> None:
        if (result := self._result) is None:
            return
        bars = [
            Bar(share.name, share.share, str(share.count), class_style(position).colour)
            for position, share in enumerate(result.classes)
        ]
        bars += [
            Bar(verdict_mark(Verdict(share.name)).word, share.share, str(share.count), colours().faint)
            for share in result.undecided
            if share.count
        ]
        if result.excluded:
            bars.append(Bar(self.tr("Excluded"), 0, str(result.excluded), colours().faint))
        self.bars.show_bars(bars)
