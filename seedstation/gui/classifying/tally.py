"""The lot so far: how many of each class, and what that says about its specification."""

from collections.abc import Callable

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QToolButton

from seedstation.gui import words
from seedstation.gui.marks import verdict_mark
from seedstation.gui.notices import Notice
from seedstation.gui.plots.bars import Bar, Bars
from seedstation.gui.theme import class_style, colours, on_theme_change
from seedstation.gui.widgets import STRETCH, Card, Label, column, page, row, scrolling
from seedstation.gui.work import Work
from seedstation.methods.results import Verdict
from seedstation.sessions.records import Lot
from seedstation.sessions.statistics import Conformity, LotResult, Outcome, seeds_advice, seeds_needed
from seedstation.wording import percent


def outcome_sentence(conformity: Conformity) -> str:
    text = QCoreApplication.translate("Tally", "{outcome}: {specification}. The lot's share is {low} to {high}.")
    return text.format(
        outcome=words.outcome_words(conformity.outcome)[1],
        specification=conformity.specification,
        low=percent(conformity.low),
        high=percent(conformity.high),
    )


class SeedsAdvice(Label):
    """How many seeds the lot's specification needs, before any is measured."""

    def __init__(self, work: Work) -> None:
        super().__init__(role="muted", wrap=True)
        self._work = work

    def show_lot(self, lot: Lot) -> None:
        method, specification = self._work.method, lot.specification
        self._work.jobs.discard(self)
        if method and specification:
            self._work.jobs.latest(self, lambda _: seeds_advice(method.card, specification), self.setText)
        else:
            self.setText(self.tr("Set the limit that the lot must meet, to see how many seeds it takes to show that."))


class Tally(Card):
    def __init__(self, work: Work, set_specification: Callable[[], object]) -> None:
        self.heading, self.bars, self.outcome = Label(role="heading"), Bars(), Notice()
        self.advice = Label(role="muted", wrap=True)
        self.specification_button = QToolButton()
        top = row(self.heading, STRETCH, self.specification_button)
        super().__init__(top, (scrolling(page(column(self.bars, STRETCH))), 1), self.outcome, self.advice, margin=10)
        self.layout().setSpacing(4)  # type: ignore[union-attr]
        self.bars.setAccessibleName(self.tr("Samples of each class"))
        self.specification_button.setText(self.tr("Specification…"))
        self.specification_button.clicked.connect(lambda: set_specification())
        self._work = work
        self._result: LotResult | None = None
        on_theme_change(self._draw)

    def show_result(self, lot: Lot, result: LotResult) -> None:
        self._result = result
        self.heading.setText(self.tr("Seeds counted: {count}").format(count=result.total))
        self._draw()
        conformity, method = result.conformity, lot.method
        self._work.jobs.discard(self)
        if conformity is None or method is None:
            self.outcome.hide()
            self._advise(self.tr("Set a specification to see whether the lot conforms."))
            return
        self.outcome.say(words.outcome_words(conformity.outcome)[0], outcome_sentence(conformity))
        against = conformity.found + conformity.undecided

        def advise(needed: int | None) -> None:
            text = self.tr("With {against} found or undecided, conforming takes {needed} seeds.")
            never = self.tr("No practical number of seeds shows this with this method.")
            self._advise(text.format(against=against, needed=needed) if needed else never)

        if conformity.outcome is Outcome.INCONCLUSIVE:
            self._work.jobs.latest(self, lambda _: seeds_needed(method.card, conformity.specification, against), advise)
        else:
            self._advise("")

    def _advise(self, text: str) -> None:
        self.advice.setText(text)
        self.advice.setVisible(bool(text))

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
