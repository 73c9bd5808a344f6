"""Renaming a saved sample, on record."""

from PySide6.QtWidgets import QLineEdit, QWidget

from seedstation.common.progress import Progress
from seedstation.gui.dialogs.dialog import form
from seedstation.gui.dialogs.signed import ApprovalWarning, SignedDialog
from seedstation.gui.work import Work
from seedstation.sessions.records import Lot
from seedstation.sessions.session import Session


class RenameDialog(SignedDialog):
    def __init__(self, parent: QWidget, work: Work, lot: Lot, sample: str) -> None:
        reasons = [self.tr("The file was misnamed"), self.tr("The name cannot be printed")]
        super().__init__(parent, work, self.tr("Rename {sample}").format(sample=sample), "", reasons)
        self._lot_id, self._sample = lot.id, sample
        self.new_name = QLineEdit(sample)
        fields = form(
            (self.tr("New name"), self.new_name), (self.tr("Reason"), self.reason), (self.tr("Your name"), self.name)
        )
        self.lay_out(
            fields, ApprovalWarning(self, lot), buttons=self.confirm_or_cancel(self.tr("Rename"), self._rename)
        )
        self.accepted.connect(lambda: work.select([self.new_name.text().strip()]))

    def _rename(self) -> None:
        lot_id, old, new = self._lot_id, self._sample, self.new_name.text()

        def rename(session: Session, by: str, reason: str, _progress: Progress) -> None:
            session.rename_sample(lot_id, old, new, by=by, reason=reason)

        self.sign(rename)
