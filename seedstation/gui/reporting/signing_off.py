"""Approving a lot and issuing its certificate."""

from PySide6.QtWidgets import QLineEdit, QWidget

from seedstation.common.errors import SeedStationError
from seedstation.common.progress import Progress
from seedstation.gui import words
from seedstation.gui.classifying.tally import outcome_sentence
from seedstation.gui.dialogs.dialog import Dialog, form, suggestions
from seedstation.gui.dialogs.signed import SignedDialog
from seedstation.gui.messages import inform
from seedstation.gui.notices import Notice
from seedstation.gui.widgets import Label
from seedstation.gui.work import Work
from seedstation.sessions.conformity import LotResult
from seedstation.sessions.records import IssuedCertificate, Lot
from seedstation.sessions.session import Session


class ApprovalDialog(SignedDialog):
    """Approves the lot as it is shown here: one that changes meanwhile is refused."""

    def __init__(self, parent: QWidget, work: Work, lot: Lot, result: LotResult) -> None:
        advice = self.tr("You state that you have reviewed these results. Any later change voids the approval.")
        super().__init__(parent, work, self.tr("Approve lot {lot}").format(lot=lot.id), advice)
        figures = self.tr("Samples counted: {total}. Undecided: {undecided}. Overridden: {over}. Excluded: {out}.")
        undecided = sum(share.count for share in result.undecided)
        counts = figures.format(total=result.total, undecided=undecided, over=result.overridden, out=result.excluded)
        outcome = Notice()

        def approve(session: Session, by: str, _reason: str, _progress: Progress) -> None:
            session.approve(lot.id, by=by, revision=lot.revision)

        buttons = self.confirm_or_cancel(self.tr("Approve"), lambda: self.sign(approve))
        self.lay_out(Label(counts, wrap=True), outcome, form((self.tr("Your name"), self.name)), buttons=buttons)
        if result.conformity:
            outcome.say(words.outcome_words(result.conformity.outcome)[0], outcome_sentence(result.conformity))


class IssueDialog(Dialog):
    """Asks for a reason where a certificate is replaced, and for a password where the key turns out to be locked."""

    def __init__(self, parent: QWidget, work: Work, lot: Lot) -> None:
        if lot.certificates:
            title = self.tr("Amend certificate {number}").format(number=lot.certificates[-1].number)
            advice = self.tr("A new certificate replaces it, and names it and your reason. Both stay on record.")
        else:
            title = self.tr("Issue the certificate for lot {lot}").format(lot=lot.id)
            advice = self.tr("It takes a number and is signed. After that, only an amendment can change it.")
        super().__init__(parent, title, advice)
        self._work, self._lot = work, lot
        self.reason = suggestions([self.tr("The lot's details were corrected"), self.tr("More seeds were tested")])
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self._fields = form((self.tr("Reason"), self.reason), (self.tr("The key's password"), self.password))
        self.lay_out(self._fields, buttons=self.confirm_or_cancel(self.tr("Issue"), self._issue))
        self._fields.setRowVisible(self.reason, bool(lot.certificates))
        self._fields.setRowVisible(self.password, False)

    def refuse(self, error: Exception) -> None:
        from seedstation.certificates.keys import PasswordNeeded

        super().refuse(error)
        if isinstance(error, PasswordNeeded):
            self._fields.setRowVisible(self.password, True)
            self.password.selectAll()
            self.password.setFocus()

    def _issue(self) -> None:
        lot_id, reason, password = self._lot.id, self.reason.currentText(), self.password.text()

        def issue(session: Session, progress: Progress) -> IssuedCertificate:
            from seedstation.certificates.issuing import issue

            return issue(session, lot_id, reason=reason, password=password, progress=progress)

        def issued(certificate: IssuedCertificate) -> None:
            news = self.tr("Certificate {number} is issued. Save or print it.")
            if certificate in self._lot.certificates:
                news = self.tr("Neither the lot nor the reason has changed, so certificate {number} stands.")
            inform(news.format(number=certificate.number))
            self.accept()

        if self._lot.certificates and not reason.strip():
            self.refuse(SeedStationError(self.tr("A reason is needed.")))
        else:
            self.wait_for(lambda failed: self._work.change(issue, issued, failed, self.tr("Issuing")))
