"""A dialog for a change that goes on record under someone's name."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QWidget

from seedstation.common.errors import Severity
from seedstation.common.progress import Progress
from seedstation.gui import memory
from seedstation.gui.dialogs.dialog import Dialog, Question, suggestions
from seedstation.gui.notices import Notice
from seedstation.gui.work import Work
from seedstation.sessions.records import Lot
from seedstation.sessions.session import Session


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
        text += " " + QCoreApplication.translate("Approval", "The certificate then needs amending.")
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
        # Nobody's name is filled in: on a shared PC, it would be signed by whoever came next.
        self.name, self.reason = suggestions(memory.names() or [work.session.operator]), suggestions(reasons)

    def sign(self, change: Callable[[Session, str, str, Progress], object], title: str = "") -> None:
        """`change` is given the name and the reason."""
        by, reason = self.name.currentText(), self.reason.currentText()

        def done(_: object) -> None:
            if by.strip():
                memory.note_name(by)
            self.accept()

        def make(session: Session, progress: Progress) -> object:
            return change(session, by, reason, progress)

        self.wait_for(lambda failed: self._work.change(make, done, failed, title))
