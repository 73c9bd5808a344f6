"""The session's audit trail."""

from PySide6.QtWidgets import QWidget

from seedstation.gui.dialogs.dialog import Dialog
from seedstation.gui.table import Column, Table
from seedstation.gui.widgets import STRETCH, Label
from seedstation.gui.work import Work
from seedstation.sessions.records import AuditEntry


class AuditDialog(Dialog):
    def __init__(self, parent: QWidget, work: Work) -> None:
        advice = self.tr("Every change, the latest first. Each entry's hash covers all those before it.")
        super().__init__(parent, self.tr("Audit trail"), advice, width=980)
        columns: list[Column[AuditEntry]] = [
            Column(self.tr("No."), lambda entry: str(entry.number), 50),
            Column(self.tr("When"), lambda entry: f"{entry.when:%Y-%m-%d %H:%M:%S}", 150),
            Column(self.tr("Who"), lambda entry: entry.by, 110),
            Column(self.tr("Lot"), lambda entry: entry.lot_id, 110),
            Column(self.tr("What"), lambda entry: entry.description),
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
            self.in_full.setText(f"{entry.description[:600]}\nSHA-256 {entry.sha256}")
