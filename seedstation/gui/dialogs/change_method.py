"""Choosing a lot's method. One that has results is classified again, on record."""

from PySide6.QtWidgets import QWidget

from seedstation.common.progress import Progress
from seedstation.gui.dialogs.dialog import form
from seedstation.gui.dialogs.method_choice import MethodChoice
from seedstation.gui.dialogs.signed import ApprovalWarning, SignedDialog
from seedstation.gui.work import Work
from seedstation.methods.library import load_method
from seedstation.sessions.session import Session


class ChangeMethodDialog(SignedDialog):
    def __init__(self, parent: QWidget, work: Work) -> None:
        assert work.lot
        self._lot_id, measured = work.lot.id, bool(work.lot.records)
        advice = self.tr("Every sample is classified again. The earlier answers stay on record, and overrides lapse.")
        reasons = [self.tr("The wrong method was chosen"), self.tr("The method has been replaced by a newer one")]
        super().__init__(parent, work, self.tr("The lot's method"), advice if measured else "", reasons)
        self.method = MethodChoice(work.jobs, self.refuse)
        self.finished.connect(self.method.close_down)
        fields = form(
            (self.tr("Method"), self.method), (self.tr("Reason"), self.reason), (self.tr("Your name"), self.name)
        )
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
