"""The dialogs that change a lot, most of them under someone's name, and the audit trail that records them."""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import Enum, auto

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from seedstation.common.errors import SeedStationError, Severity
from seedstation.common.language import tr
from seedstation.common.progress import Progress
from seedstation.common.wording import FEW, Message, first_few, labelled, sentences
from seedstation.gui import settings
from seedstation.gui.dialogs import Dialog, Question, form, suggestions
from seedstation.gui.lot.lot_panel import model_answer
from seedstation.gui.lot.new_lot import MethodChoice
from seedstation.gui.notices import Notice
from seedstation.gui.signing_in import NameField
from seedstation.gui.table import Column, Table
from seedstation.gui.widgets import STRETCH, Choices, Label
from seedstation.gui.work import Work
from seedstation.methods.library import load_method
from seedstation.sessions.records import AuditEntry, Lot
from seedstation.sessions.session import Session
from seedstation.sessions.standing import Standing, first_result_stays


def minding_approval(parent: QWidget, lot: Lot, change: Callable[[], object]) -> None:
    """Make a change at once or, if that would void an approval, after asking."""
    if lot.approval:
        title = QCoreApplication.translate("Approval", "Change an approved lot?")
        Question(parent, title, _at_stake(lot), QCoreApplication.translate("Approval", "Change it"), change).open()
    else:
        change()


def _at_stake(lot: Lot) -> str:
    text = QCoreApplication.translate("Approval", "A change voids the approval by {name}.")
    if lot.current_certificate:
        text = sentences(text, tr("The certificate then needs amending."))
    return text.format(name=lot.approval.by) if lot.approval else ""


class ApprovalWarning(Notice):
    """Shows only for a lot that has an approval to lose."""

    def __init__(self, parent: QWidget, lot: Lot | None = None) -> None:
        super().__init__()
        self.setParent(parent)
        self.show_lot(lot)

    def show_lot(self, lot: Lot | None) -> None:
        self.say(Severity.WARNING, _at_stake(lot) if lot else "")


class SignedDialog(Dialog):
    def __init__(self, parent: QWidget, work: Work, title: str, advice: str, reasons: Sequence[str] = ()) -> None:
        super().__init__(parent, title, advice)
        assert work.session
        self._work = work
        self.name, self.reason = NameField(), suggestions(reasons)

    def signed_form(self, label: str, field: QWidget) -> QFormLayout:
        return form((label, field), (self.tr("Reason"), self.reason), (self.tr("Your name"), self.name))

    def sign(self, change: Callable[[Session, str, str, Progress], object], title: str = "") -> None:
        """`change` is given the name and the reason."""
        by, reason = self.name.currentText(), self.reason.currentText()
        signature = self.name.signature()

        def done(_: object) -> None:
            if by.strip():
                settings.note_name(by)
            self.accept()

        def make(session: Session, progress: Progress) -> object:
            with signature():
                return change(session, by, reason, progress)

        self.wait_for(lambda failed: self._work.change(make, done, failed, title))


class Decision(Enum):
    OVERRIDE = auto()
    EXCLUDE = auto()
    WITHDRAW = auto()
    LEAVE = auto()


def _wording(decision: Decision) -> tuple[str, ...]:
    """The action, what it does, and its commonest reasons."""
    return {
        Decision.OVERRIDE: (
            QCoreApplication.translate("Decisions", "Override"),
            QCoreApplication.translate(
                "Decisions", "The model said: {answer}. The certificate shows your class beside that."
            ),
            QCoreApplication.translate("Decisions", "Judged by eye before grinding"),
            QCoreApplication.translate("Decisions", "Confirmed by another test"),
        ),
        Decision.EXCLUDE: (
            QCoreApplication.translate("Decisions", "Exclude"),
            QCoreApplication.translate(
                "Decisions", "The model said: {answer}. What is excluded stays on record, outside the lot's count."
            ),
            QCoreApplication.translate("Decisions", "Not a seed of this lot"),
            QCoreApplication.translate("Decisions", "Spoiled in preparation"),
        ),
        Decision.WITHDRAW: (
            QCoreApplication.translate("Decisions", "Withdraw"),
            QCoreApplication.translate("Decisions", "The lot counts again what the model said: {answer}."),
            QCoreApplication.translate("Decisions", "Entered by mistake"),
        ),
        Decision.LEAVE: (
            QCoreApplication.translate("Decisions", "Mark as reviewed"),
            QCoreApplication.translate("Decisions", "The model's answer stays as it is: {answer}."),
        ),
    }[decision]


def first_result_warning() -> str:
    return QCoreApplication.translate(
        "Decisions", "The first result stays on the certificate, and no change to it can make the lot pass."
    )


class DecisionDialog(SignedDialog):
    def __init__(
        self, parent: QWidget, work: Work, standing: Standing, names: Sequence[str], decision: Decision
    ) -> None:
        action, advice, *reasons = _wording(decision)
        records = [standing.shown.record(name) for name in names]
        answers = Counter(model_answer(record.summary) for record in records)
        told = [
            str(Message("disclosure.answers", count=count, answer=answer)) if records[1:] else answer
            for answer, count in answers.most_common()
        ]
        which = self.tr("{count:,} samples").format(count=len(names)) if names[1:] else names[0]
        super().__init__(parent, work, labelled(action, which), advice.format(answer=first_few(told, FEW)), reasons)
        self._lot_id, self._names, self._decision = standing.lot.id, names, decision
        self.class_name = Choices(placeholderText=self.tr("Choose…"))
        self.class_name.addItems(records[0].method.card.classes)
        fields, stays = self.signed_form(self.tr("Class"), self.class_name), Notice()
        approval = ApprovalWarning(self, None if decision is Decision.LEAVE else standing.lot)
        self.lay_out(fields, stays, approval, buttons=self.confirm_or_cancel(action, self._confirm))
        fields.setRowVisible(self.class_name, decision is Decision.OVERRIDE)
        fields.setRowVisible(self.reason, decision is not Decision.LEAVE)
        if decision in (Decision.OVERRIDE, Decision.EXCLUDE) and any(
            first_result_stays(standing.lot, name) for name in names
        ):
            stays.say(Severity.WARNING, first_result_warning())

    def _confirm(self) -> None:
        lot_id, samples, decision = self._lot_id, self._names, self._decision
        chosen = self.class_name.currentText()

        def decide(session: Session, by: str, reason: str, _progress: Progress) -> None:
            if decision is Decision.OVERRIDE:
                session.override(lot_id, samples, chosen, by=by, reason=reason)
            elif decision is Decision.EXCLUDE:
                session.exclude(lot_id, samples, by=by, reason=reason)
            elif decision is Decision.WITHDRAW:
                session.withdraw_decision(lot_id, samples, by=by, reason=reason)
            else:
                session.mark_reviewed(lot_id, samples, by=by)

        if decision is Decision.OVERRIDE and not chosen:
            self.refuse(SeedStationError("needed.class"))
        else:
            self.sign(decide)


class RenameDialog(SignedDialog):
    def __init__(self, parent: QWidget, work: Work, lot: Lot, sample: str) -> None:
        reasons = [self.tr("The file was misnamed"), self.tr("The name cannot be printed")]
        super().__init__(parent, work, self.tr("Rename {sample}").format(sample=sample), "", reasons)
        self._lot_id, self._sample = lot.id, sample
        self.new_name = QLineEdit(sample)
        fields = self.signed_form(self.tr("New name"), self.new_name)
        buttons = self.confirm_or_cancel(self.tr("Rename"), self._rename)
        self.lay_out(fields, ApprovalWarning(self, lot), buttons=buttons)
        self.accepted.connect(lambda: work.select([self.new_name.text().strip()]))

    def _rename(self) -> None:
        lot_id, old, new = self._lot_id, self._sample, self.new_name.text()

        def rename(session: Session, by: str, reason: str, _progress: Progress) -> None:
            session.rename_sample(lot_id, old, new, by=by, reason=reason)

        self.sign(rename)


class ChangeMethodDialog(SignedDialog):
    def __init__(self, parent: QWidget, work: Work) -> None:
        assert work.lot
        self._lot_id, measured = work.lot.id, bool(work.lot.records)
        advice = self.tr("Every sample is classified again. The earlier answers stay on record, and so do decisions.")
        reasons = [self.tr("The wrong method was chosen"), self.tr("The method has been replaced by a newer one")]
        super().__init__(parent, work, self.tr("The lot's method"), advice if measured else "", reasons)
        self.method = MethodChoice(self, work.jobs)
        fields = self.signed_form(self.tr("Method"), self.method)
        if measured:
            buttons = self.confirm_or_cancel(self.tr("Classify again"), self._reclassify)
        else:
            buttons = self.confirm_or_cancel(self.tr("Use it"), self._use)
        self.lay_out(fields, ApprovalWarning(self, work.lot), buttons=buttons)
        fields.setRowVisible(self.reason, measured)
        fields.setRowVisible(self.name, measured)
        self.confirm_button.setEnabled(False)
        self.method.changed.connect(lambda: self.confirm_button.setEnabled(self.method.chosen is not None))

    def _use(self) -> None:
        assert self.method.chosen
        self._work.use_method(self.method.chosen)
        self.accept()

    def _reclassify(self) -> None:
        file, lot_id = self.method.chosen, self._lot_id
        assert file

        def reclassify(session: Session, by: str, reason: str, progress: Progress) -> None:
            session.reclassify(lot_id, load_method(file), by=by, reason=reason, progress=progress)

        self.sign(reclassify, self.tr("Classifying again"))


class AuditDialog(Dialog):
    def __init__(self, parent: QWidget, work: Work) -> None:
        advice = self.tr("Every change, the latest first. Each entry's hash covers all those before it.")
        super().__init__(parent, self.tr("Audit trail"), advice, width=980)
        columns: list[Column[AuditEntry]] = [
            Column(self.tr("No."), lambda entry: str(entry.number), 50),
            Column(self.tr("When"), lambda entry: f"{entry.when:%Y-%m-%d %H:%M:%S}", 150),
            Column(self.tr("Who"), lambda entry: entry.by, 110),
            Column(self.tr("Lot"), lambda entry: entry.lot_id, 110),
            Column(self.tr("What"), lambda entry: str(entry.description)),
        ]
        self.entries = Table(self.tr("Audit trail"), columns)
        self.entries.setMinimumHeight(320)
        self.entries.show_rows(work.state.trail[::-1] if work.state else ())
        self.in_full = Label(role="muted", wrap=True)
        self.entries.picked.connect(self._show_in_full)
        self.lay_out((self.entries, 1), self.in_full, buttons=(STRETCH, self.close_button()))
        self.entries.selectRow(0)

    def _show_in_full(self) -> None:
        for entry in self.entries.selected[:1]:
            self.in_full.setText(f"{str(entry.description)[:600]}\nSHA-256 {entry.sha256}")
