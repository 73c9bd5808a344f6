"""The lot so far: its result, each limit's outcome, how many of each class, and what qualifies the result."""

from collections.abc import Sequence

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtWidgets import QLabel, QWidget

from seedstation.common.errors import Severity
from seedstation.common.wording import SHOWN
from seedstation.gui.lot.lot_panel import outcome_words
from seedstation.gui.notices import Notice
from seedstation.gui.plots.diagrams import Bar, Bars
from seedstation.gui.theme import class_style, colours, on_theme_change, severity_mark, verdict_mark
from seedstation.gui.widgets import STRETCH, Card, Label, column, page, row, scrolling
from seedstation.gui.work import Work
from seedstation.methods.results import Verdict
from seedstation.sessions.conformity import LimitResult, LotResult, bounds_statement, seeds_advice
from seedstation.sessions.records import Lot
from seedstation.sessions.standing import Standing

Line = tuple[Severity | None, str]


def progress_words(result: LotResult) -> str:
    if result.planned_seeds:
        text = QCoreApplication.translate("Tally", "Samples counted: {count:,} of {planned:,} planned")
    else:
        text = QCoreApplication.translate("Tally", "Samples counted: {count:,}")
    return text.format(count=result.total, planned=result.planned_seeds)


def limit_lines(standing: Standing) -> list[Line]:
    def line(each: LimitResult) -> Line:
        severity, outcome = outcome_words(each.outcome)
        text = QCoreApplication.translate("Tally", "{outcome}: {limit}. Found {found:,}; the lot holds {bounds}.")
        return severity, text.format(
            outcome=outcome, limit=each.limit.statement, found=each.found, bounds=bounds_statement(each)
        )

    conformity = standing.result.conformity
    return [line(each) for each in conformity.limits] if conformity and not standing.result.obstacles else []


def remark_lines(standing: Standing) -> list[Line]:
    obstacles = standing.result.obstacles
    return [
        (Severity.FAILURE if each in obstacles else Severity.NOTE, SHOWN.in_full(each)) for each in standing.remarks
    ]


class Lines(QWidget):
    """Sentences, each with its mark, as tall as they need."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: Sequence[Line] = ()
        self._column = column(gap=4)
        self._shown: list[QWidget] = []
        self.setLayout(self._column)
        on_theme_change(self._fill)

    def show_lines(self, lines: Sequence[Line]) -> None:
        if lines != self.lines:
            self.lines = lines
            self._fill()
        self.setHidden(not lines)

    def _fill(self) -> None:
        while self._shown:
            (old := self._shown.pop()).hide()
            old.deleteLater()
        for severity, text in self.lines:
            mark, label, line = QLabel(), Label(text.replace(" %", "\N{NO-BREAK SPACE}%"), wrap=True), QWidget()
            mark.setPixmap(severity_mark(severity).icon.pixmap(16))
            mark.setAlignment(Qt.AlignmentFlag.AlignTop)
            label.setMinimumWidth(1)
            line.setLayout(row(mark, (label, 1), gap=6))
            self._column.addWidget(line)
            self._shown.append(line)


class SeedsAdvice(Label):
    """How many seeds the lot's specification needs, before any is measured."""

    def __init__(self, work: Work) -> None:
        super().__init__(role="muted", wrap=True)
        self._work = work

    def show_lot(self, lot: Lot) -> None:
        method, specification = self._work.method, lot.specification
        self._work.jobs.discard(self)
        if lot.planned_seeds:
            text = self.tr("The number is fixed at {seeds:,}. You may stop sooner if the lot has concluded.")
            self.setText(text.format(seeds=lot.planned_seeds))
        elif method and specification:
            self._work.jobs.latest(
                self, lambda _: SHOWN.in_full(seeds_advice(method.card, specification)), self.setText
            )
        else:
            self.setText(self.tr("Set the limit that the lot must meet, to see how many seeds it takes to show that."))


class LotOutcome(Notice):
    """The lot's result, and whether to go on measuring."""

    def show_standing(self, standing: Standing) -> None:
        result = standing.result
        if not result.fits:
            text = self.tr("The lot does not fit the method. It neither passes nor fails, and no seed has a class.")
            self.say(Severity.FAILURE, text)
        elif result.obstacles:
            self.say(Severity.FAILURE, self.tr("A check of the instrument failed. The lot neither passes nor fails."))
        elif result.conformity:
            severity, outcome = outcome_words(result.conformity.outcome)
            text = self.tr("{outcome}, grade {grade}. {outlook}") if result.grade else self.tr("{outcome}. {outlook}")
            self.say(severity, text.format(outcome=outcome, grade=result.grade, outlook=standing.outlook))
        elif standing.lot.specification:
            self.say(Severity.NOTE, self.tr("No sample is counted yet."))
        else:
            self.say(Severity.NOTE, self.tr("Set a specification to see whether the lot conforms."))


class ResultSummary(QWidget):
    """All that someone should know of the result before signing for it."""

    def __init__(self) -> None:
        super().__init__()
        self.outcome, self.progress, self.lines = LotOutcome(), Label(role="muted", wrap=True), Lines()
        self.setLayout(column(self.outcome, self.progress, self.lines, gap=6))

    def show_standing(self, standing: Standing) -> None:
        self.outcome.show_standing(standing)
        self.progress.setText(progress_words(standing.result))
        self.lines.show_lines([*limit_lines(standing), *remark_lines(standing)])


class Tally(Card):
    def __init__(self) -> None:
        self.heading, self.limits, self.bars, self.remarks = Label(role="heading"), Lines(), Bars(), Lines()
        super().__init__(
            self.heading, (scrolling(page(column(self.limits, self.bars, self.remarks, STRETCH))), 1), margin=8
        )
        self.layout().setSpacing(0)  # type: ignore[union-attr]
        self.bars.setAccessibleName(self.tr("Samples of each class"))
        self._result: LotResult | None = None
        on_theme_change(self._draw)

    def show_standing(self, standing: Standing) -> None:
        self._result = standing.result
        self.heading.setText(progress_words(standing.result))
        self.limits.show_lines(limit_lines(standing))
        self.remarks.show_lines(remark_lines(standing))
        self.bars.setVisible(standing.result.fits)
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
