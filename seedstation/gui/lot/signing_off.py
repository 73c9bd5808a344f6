"""What stands between a draft and its certificate: review, details, approving and issuing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from seedstation.common.errors import SeedStationError, Severity
from seedstation.common.progress import Progress
from seedstation.common.wording import listed, sentences, word_for
from seedstation.gui import settings
from seedstation.gui.dialogs import Dialog, form, suggestions
from seedstation.gui.lot.approvers import approval_to_show, offer_approvers, offer_staff_list
from seedstation.gui.lot.lot_dialogs import SignedDialog
from seedstation.gui.lot.lot_menu import LotCommands
from seedstation.gui.lot.lot_panel import moment
from seedstation.gui.lot.tally import ResultSummary
from seedstation.gui.messages import inform
from seedstation.gui.notices import Notice
from seedstation.gui.table import Column, Table
from seedstation.gui.theme import set_role
from seedstation.gui.widgets import STRETCH, Card, Label, button, column, page, row, scrolling
from seedstation.gui.work import Work
from seedstation.sessions.records import IssuedCertificate, Lot
from seedstation.sessions.session import ApprovalNeeded, Session
from seedstation.sessions.standing import Standing

if TYPE_CHECKING:  # the window does not wait for the PDF libraries
    from seedstation.certificates.content import Difference

TALLEST_RESULT = 340  # pixels
MOST_CHANGES_IN_VIEW = 8


@dataclass(frozen=True)
class _Readiness:
    obstacles: list[str]
    unstated: list[str]

    @classmethod
    def of(cls, lot: Lot, _progress: Progress) -> "_Readiness":
        from seedstation.certificates.drafts import gaps

        found = gaps(lot, but_approval=True) if lot.records else []  # which has a step of its own
        return cls([gap.label for gap in found if gap.blocks], [gap.label for gap in found if not gap.blocks])


class Steps(Card):
    correction_wanted = Signal()

    def __init__(self, work: Work, commands: LotCommands, go_review: Callable[[], object]) -> None:
        super().__init__()
        self._work = work
        self._refusal, self._obstacles = "", list[str]()
        self.review, self.missing, self.approval, self.issue = (Label(role="muted", wrap=True) for _ in range(4))
        self.obstacle, self.result = Notice(), ResultSummary()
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
        # A long result scrolls by itself, so that it never pushes the buttons out of sight.
        result_area = scrolling(page(column(self.result, STRETCH)))
        steps_area = page(column(self.obstacle, *parts, gap=8))
        self.layout().addWidget(scrolling(page(column((result_area, 1), steps_area))))  # type: ignore[union-attr]

    def show_lot(self, lot: Lot) -> None:
        current, approval = lot.current_certificate, approval_to_show(lot)
        if approval:
            text = self.tr("Approved by {name}, {when}.").format(name=approval.by, when=moment(approval.when))
        else:
            text = self.tr("A named person takes responsibility for the results.")
        self.approval.setText(text)
        if current:
            text = self.tr("Issued as {number}, {when}.").format(number=current.number, when=moment(current.issued))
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

    def show_refusal(self, refusal: str) -> None:
        """Why the draft cannot be set, if it cannot."""
        self._refusal = refusal
        self.obstacle.say(Severity.FAILURE, sentences(refusal, *self._obstacles))

    def show_standing(self, standing: Standing) -> None:
        count, measured = len(standing.waiting), bool(standing.lot.records)
        none = self.tr("Nothing is left to review.") if measured else self.tr("No samples yet.")
        self.review.setText(self.tr("Left to review: {count:,}.").format(count=count) if count else none)
        self.review_button.setVisible(bool(count))
        self.result.show_standing(standing)

    def _show_readiness(self, measured: bool, readiness: _Readiness) -> None:
        unstated = self.tr("Still missing, and printed as “not stated”: {names}.").format(
            names=listed(readiness.unstated).lower()
        )
        complete = self.tr("Nothing is missing.") if measured else self.tr("They can be filled in now or later.")
        self.missing.setText(unstated if readiness.unstated else complete)
        self._obstacles = readiness.obstacles
        self.show_refusal(self._refusal)

    def _approve(self) -> None:
        """Queued behind any field that is being saved, so that the lot shown for approval is the lot as typed."""
        assert self._work.lot
        if offer_staff_list(self, self._work, self._work.lot, then=self._approve):
            return
        lot_id = self._work.lot.id
        self._work.leaving.emit()
        self._work.change(
            lambda session, _: Standing.of(session.state.lot(lot_id)),
            lambda shown: ApprovalDialog(self, self._work, shown).open(),
        )

    def _issue(self) -> None:
        assert self._work.lot
        lot_id, language = self._work.lot.id, settings.certificate_language()
        if self._work.lot.certificates:
            self._work.leaving.emit()
            self._work.change(
                lambda session, _: _with_changes(session.state.lot(lot_id), language), lambda found: self._amend(*found)
            )
        else:
            IssueDialog(self, self._work, self._work.lot).open()

    def _amend(self, lot: Lot, changes: Sequence["Difference"]) -> None:
        def reissue() -> None:
            IssueDialog(self, self._work, lot, changes).open()

        if changes:
            reissue()
        else:
            UnchangedQuestion(self, lot, self.correction_wanted.emit, reissue).open()


def _with_changes(lot: Lot, language: str) -> tuple[Lot, Sequence["Difference"]]:
    from seedstation.certificates.amendments import changes_since_issue

    return lot, changes_since_issue(lot, language)


class UnchangedQuestion(Dialog):
    """An amendment voids the buyer's certificate, so one that would say the same is seldom meant."""

    def __init__(self, parent: QWidget, lot: Lot, correct: Callable[[], object], reissue: Callable[[], object]) -> None:
        title = self.tr("Nothing has changed since {number}").format(number=lot.certificates[-1].number)
        advice = self.tr(
            "Correct the lot first, approve it again, and then amend. "
            "Reissuing it unchanged voids the buyer's certificate for one with the same details and results."
        )
        super().__init__(parent, title, advice, width=560)

        def answer(chosen: Callable[[], object]) -> None:
            self.accept()
            chosen()

        unchanged = button(self.tr("Reissue it unchanged…"), partial(answer, reissue))
        self.lay_out(buttons=(unchanged, *self.confirm_or_cancel(self.tr("Correct the lot"), partial(answer, correct))))
        self.confirm_button.setFocus()


class ApprovalDialog(SignedDialog):
    """Approves the lot as it is shown here: one that changes meanwhile is refused."""

    def __init__(self, parent: QWidget, work: Work, standing: Standing) -> None:
        lot, result = standing.lot, standing.result
        advice = self.tr("You state that you have reviewed these results. Any later change voids the approval.")
        super().__init__(parent, work, self.tr("Approve lot {lot}").format(lot=lot.id), advice)
        figures = self.tr("Undecided: {undecided}. Overridden: {over}. Excluded: {out}. Left to review: {left}.")
        undecided, left = sum(share.count for share in result.undecided), len(standing.waiting)
        counts = figures.format(undecided=undecided, over=result.overridden, out=result.excluded, left=left)
        summary = ResultSummary()
        summary.show_standing(standing)
        outcome = scrolling(page(column(summary, STRETCH)))
        outcome.setMinimumHeight(min(summary.heightForWidth(self.minimumWidth() - 50) + 10, TALLEST_RESULT))

        def approve(session: Session, by: str, _reason: str, _progress: Progress) -> None:
            from seedstation.certificates.certificate import check_printable

            check_printable("approver", by)  # the draft has no approver, and at issuing it is too late to retype
            session.approve(lot.id, by=by, revision=lot.revision)

        unchecked = offer_approvers(self.name, lot)
        buttons = self.confirm_or_cancel(self.tr("Approve"), lambda: self.sign(approve))
        name = form((self.tr("Your name"), self.name))
        self.lay_out((outcome, 1), Label(counts, wrap=True), name, unchecked, buttons=buttons)


class IssueDialog(Dialog):
    """Asks for a reason where a certificate is replaced, and for a password where the key turns out to be locked."""

    def __init__(self, parent: QWidget, work: Work, lot: Lot, changes: Sequence["Difference"] = ()) -> None:
        if lot.certificates:
            title = self.tr("Amend certificate {number}").format(number=lot.certificates[-1].number)
            advice = self.tr("A new certificate replaces it, and names it and your reason. Both stay on record.")
        else:
            title = self.tr("Issue the certificate for lot {lot}").format(lot=lot.id)
            advice = self.tr("It takes a number and is signed. After that, only an amendment can change it.")
        super().__init__(parent, title, advice, width=760 if changes else 520)
        self._work, self._lot = work, lot
        self.reason = suggestions([self.tr("The lot's details were corrected"), self.tr("More seeds were tested")])
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self._fields = form((self.tr("Reason"), self.reason), (self.tr("The key's password"), self.password))
        self._language = settings.certificate_language()
        self._fields.insertRow(0, Label(self.tr("Language")), Label(word_for("certificate_language", self._language)))
        shown = [(self._list(changes), 1)] if changes else []
        self.lay_out(*shown, self._fields, buttons=self.confirm_or_cancel(self.tr("Issue"), self._issue))
        self._fields.setRowVisible(self.reason, bool(lot.certificates))
        self._fields.setRowVisible(self.password, False)

    def _list(self, changes: Sequence["Difference"]) -> Table:
        unstated = self.tr("not stated")
        columns: list[Column[Difference]] = [
            Column(self.tr("What"), lambda each: str(each.what), 240),
            Column(self.tr("Was"), lambda each: str(each.before) or unstated),
            Column(self.tr("Is now"), lambda each: str(each.after) or unstated),
        ]
        table = Table(self.tr("Changes"), columns)
        table.show_rows(changes)
        lines = min(len(changes), MOST_CHANGES_IN_VIEW) + 2
        table.setFixedHeight(lines * table.verticalHeader().defaultSectionSize())
        return table

    def refuse(self, error: Exception) -> None:
        from seedstation.certificates.issuing import ReasonNeeded
        from seedstation.certificates.keys import PasswordNeeded

        super().refuse(error)
        if isinstance(error, ReasonNeeded):  # another session has certified the lot
            self._fields.setRowVisible(self.reason, True)
            self.reason.setFocus()
        if isinstance(error, PasswordNeeded):
            self._fields.setRowVisible(self.password, True)
            self.password.selectAll()
            self.password.setFocus()
        if isinstance(error, ApprovalNeeded) and self._work.standing:  # such as one from before the staff list
            approval = ApprovalDialog(self, self._work, self._work.standing)
            approval.accepted.connect(self.problem.hide)
            approval.open()

    def _issue(self) -> None:
        lot_id, reason, password = self._lot.id, self.reason.currentText(), self.password.text()

        def issue(session: Session, progress: Progress) -> IssuedCertificate:
            from seedstation.certificates.issuing import issue

            return issue(session, lot_id, language=self._language, reason=reason, password=password, progress=progress)

        def issued(certificate: IssuedCertificate) -> None:
            news = self.tr("Certificate {number} is issued. Save or print it.")
            if certificate in self._lot.certificates:
                news = self.tr("Neither the lot nor the reason has changed, so certificate {number} stands.")
            inform(news.format(number=certificate.number))
            self.accept()

        if self._lot.certificates and not reason.strip():
            self.refuse(SeedStationError("needed.reason"))
        else:
            self.wait_for(lambda failed: self._work.change(issue, issued, failed, self.tr("Issuing")))
