"""Whether a PDF is a genuine certificate."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from seedstation.certificates.verification import Status, Verification, verify
from seedstation.common.errors import Severity
from seedstation.gui.dialogs.dialog import Dialog, form
from seedstation.gui.jobs import Jobs
from seedstation.gui.notices import Notice
from seedstation.gui.widgets import STRETCH, Label

_HARMLESS = (Status.SUPERSEDED, Status.EXAMPLE, Status.DRAFT)


class VerificationDialog(Dialog):
    def __init__(self, parent: QWidget, jobs: Jobs, path: Path) -> None:
        super().__init__(parent, self.tr("Verify a certificate"), path.name, width=760)
        self.verdict, self._lines = Notice(), form()
        self.lay_out(self.verdict, self._lines, STRETCH, buttons=(STRETCH, self.close_button()))
        self.verdict.label.setProperty("role", "heading")
        self.verdict.say(Severity.NOTE, self.tr("Checking…"))
        self.wait_for(lambda failed: jobs.alongside(lambda _: verify(path), self._show, failed))

    def refuse(self, error: Exception) -> None:
        self.verdict.hide()
        super().refuse(error)

    def _show(self, verification: Verification) -> None:
        doubt = Severity.WARNING if verification.status in _HARMLESS else Severity.FAILURE
        self.verdict.say(None if verification.genuine else doubt, verification.headline)
        for name, value in verification.lines:
            text = Label(value, wrap=True)
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._lines.addRow(Label(name, "muted"), text)
