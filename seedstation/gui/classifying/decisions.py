"""Overriding or excluding a sample, and taking that back."""

from enum import Enum, auto

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QComboBox, QWidget

from seedstation.common.errors import SeedStationError
from seedstation.common.progress import Progress
from seedstation.gui import words
from seedstation.gui.dialogs.dialog import form
from seedstation.gui.dialogs.signed import ApprovalWarning, SignedDialog
from seedstation.gui.work import Work
from seedstation.sessions.records import Lot, SampleRecord
from seedstation.sessions.session import Session


class Decision(Enum):
    OVERRIDE = auto()
    EXCLUDE = auto()
    WITHDRAW = auto()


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
                "Decisions", "The model said: {answer}. The sample stays on record, outside the lot's count."
            ),
            QCoreApplication.translate("Decisions", "Not a seed of this lot"),
            QCoreApplication.translate("Decisions", "Spoiled in preparation"),
        ),
        Decision.WITHDRAW: (
            QCoreApplication.translate("Decisions", "Withdraw"),
            QCoreApplication.translate("Decisions", "The sample counts again as the model said: {answer}."),
            QCoreApplication.translate("Decisions", "Entered by mistake"),
        ),
    }[decision]


class DecisionDialog(SignedDialog):
    def __init__(self, parent: QWidget, work: Work, lot: Lot, record: SampleRecord, decision: Decision) -> None:
        action, advice, *reasons = _wording(decision)
        answer = words.model_answer(record.summary)
        super().__init__(parent, work, f"{action}: {record.name}", advice.format(answer=answer), reasons)
        self._lot, self._record, self._decision = lot, record, decision
        self.class_name = QComboBox(placeholderText=self.tr("Choose…"))
        self.class_name.addItems(record.method.card.classes)
        fields = form(
            (self.tr("Class"), self.class_name), (self.tr("Reason"), self.reason), (self.tr("Your name"), self.name)
        )
        self.lay_out(fields, ApprovalWarning(self, lot), buttons=self.confirm_or_cancel(action, self._confirm))
        fields.setRowVisible(self.class_name, decision is Decision.OVERRIDE)

    def _confirm(self) -> None:
        lot_id, sample, decision, chosen = (
            self._lot.id,
            self._record.name,
            self._decision,
            self.class_name.currentText(),
        )

        def decide(session: Session, by: str, reason: str, _progress: Progress) -> None:
            if decision is Decision.OVERRIDE:
                session.override(lot_id, sample, chosen, by=by, reason=reason)
            elif decision is Decision.EXCLUDE:
                session.exclude(lot_id, sample, by=by, reason=reason)
            else:
                session.withdraw_decision(lot_id, sample, by=by, reason=reason)

        if decision is Decision.OVERRIDE and not chosen:
            self.refuse(SeedStationError(self.tr("Choose the class.")))
        else:
            self.sign(decide)
