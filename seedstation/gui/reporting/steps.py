"""What stands between a draft and its certificate."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from seedstation.common.errors import Severity
from seedstation.common.progress import Progress
from seedstation.gui import words
from seedstation.gui.lot_commands import LotCommands
from seedstation.gui.notices import Notice
from seedstation.gui.reporting.signing_off import ApprovalDialog, IssueDialog
from seedstation.gui.theme import set_role
from seedstation.gui.widgets import STRETCH, Card, Label, button, column, page, row, scrolling
from seedstation.gui.work import Work
from seedstation.sessions.conformity import lot_result
from seedstation.sessions.records import Approval, Lot
from seedstation.sessions.review import concerns
from seedstation.sessions.trail import now


@dataclass(frozen=True)
class _Readiness:
    exceptions: int
    obstacles: list[str]
    unstated: list[str]

    @classmethod
    def of(cls, lot: Lot, _progress: Progress) -> "_Readiness":
        from seedstation.certificates.drafts import gaps

        # The approval has a step of its own.
        found = gaps(replace(lot, approval=Approval("", now()))) if lot.records else []
        exceptions = sum(bool(concerns(record)) for record in lot.records.values())
        return cls(
            exceptions, [gap.label for gap in found if gap.blocks], [gap.label for gap in found if not gap.blocks]
        )


class Steps(Card):
    def __init__(self, work: Work, commands: LotCommands, go_review: Callable[[], object]) -> None:
        super().__init__()
        self._work = work
        self.review, self.missing, self.approval, self.issue = (Label(role="muted", wrap=True) for _ in range(4))
        self.obstacle = Notice()
        self.review_button = button(self.tr("Review them"), go_review)
        self.laboratory_button = button(self.tr("Laboratory details…"), commands.edit_laboratory)
        self.approve_button = button(self.tr("Approve…"), self._approve, primary=True)
        self.issue_button = button("", self._issue)
        steps = (
            (self.tr("1  Review"), self.review, self.review_button),
            (self.tr("2  Details"), self.missing, self.laboratory_button),
            (self.tr("3  Approve"), self.approval, self.approve_button),
            (self.tr("4  Issue"), self.issue, self.issue_button),
        )
        parts = [column(Label(title, "heading"), text, row(act, STRETCH), gap=3) for title, text, act in steps]
        self.layout().addWidget(scrolling(page(column(self.obstacle, *parts, STRETCH, gap=14))))  # type: ignore[union-attr]

    def show_lot(self, lot: Lot) -> None:
        current, approval = lot.current_certificate, lot.approval
        if approval:
            text = self.tr("Approved by {name}, {when}.").format(name=approval.by, when=words.moment(approval.when))
        else:
            text = self.tr("A named person takes responsibility for the results.")
        self.approval.setText(text)
        if current:
            text = self.tr("Issued as {number}, {when}.").format(
                number=current.number, when=words.moment(current.issued)
            )
        elif lot.certificates:
            text = self.tr("The lot has changed since {number} was issued.").format(number=lot.certificates[-1].number)
        else:
            text = self.tr("Numbers and signs the certificate.")
        self.issue.setText(text)
        self.issue_button.setText(self.tr("Amend…") if lot.certificates else self.tr("Issue…"))
        self.approve_button.setVisible(approval is None)
        self.approve_button.setEnabled(bool(lot.records))
        self.issue_button.setEnabled(approval is not None)
        set_role(self.issue_button, "" if current else "primary")
        set_role(self.approval, "good" if approval else "muted")
        set_role(self.issue, "good" if current else "caution" if lot.certificates else "muted")
        self._work.jobs.latest(self, partial(_Readiness.of, lot), partial(self._show_readiness, bool(lot.records)))

    def _show_readiness(self, measured: bool, readiness: _Readiness) -> None:
        count = readiness.exceptions
        self.review.setText(
            self.tr("Samples to look at: {count}.").format(count=count)
            if count
            else self.tr("No exceptions.")
            if measured
            else self.tr("No samples yet.")
        )
        self.review_button.setVisible(bool(count))
        unstated = self.tr("Still missing, and printed as “not stated”: {names}.").format(
            names=", ".join(readiness.unstated).lower()
        )
        complete = self.tr("Nothing is missing.") if measured else self.tr("They can be filled in now or later.")
        self.missing.setText(unstated if readiness.unstated else complete)
        self.obstacle.say(Severity.FAILURE, " ".join(readiness.obstacles))

    def _approve(self) -> None:
        """Queued behind any field that is being saved, so that the lot shown for approval is the lot as typed."""
        assert self._work.lot
        lot_id = self._work.lot.id
        self._work.leaving.emit()
        self._work.change(
            lambda session, _: (lot := session.state.lot(lot_id), lot_result(lot)),
            lambda shown: ApprovalDialog(self, self._work, *shown).open(),
        )

    def _issue(self) -> None:
        assert self._work.lot
        IssueDialog(self, self._work, self._work.lot).open()
