"""A lot's details. Each field saves itself on being left."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from seedstation.common.progress import Progress
from seedstation.gui.dialogs.dialog import form
from seedstation.gui.theme import set_role
from seedstation.gui.work import Work
from seedstation.sessions.records import Lot
from seedstation.sessions.sample_sheet import parse_date
from seedstation.sessions.session import Session

DATES = ("sampled_on", "received_on")


class DetailsForm(QWidget):
    def __init__(self, work: Work) -> None:
        super().__init__()
        self._work = work
        self._lot_id = ""
        self._saving: set[str] = set()
        labels = {
            "customer": self.tr("Customer"),
            "customer_contact": self.tr("Contact"),
            "species": self.tr("Species"),
            "origin": self.tr("Origin"),
            "sampler": self.tr("Sampled by"),
            "sampled_on": self.tr("Sampled on"),
            "received_on": self.tr("Received on"),
            "condition": self.tr("Condition"),
            "notes": self.tr("Notes"),
        }
        self.fields = {name: QLineEdit() for name in labels}
        for name, field in self.fields.items():
            field.setPlaceholderText(self.tr("year-month-day") if name in DATES else self.tr("not stated"))
            field.editingFinished.connect(partial(self._save, name))
            field.returnPressed.connect(field.focusNextChild)  # a barcode scanner ends with Enter
        layout = form(*((labels[name], field) for name, field in self.fields.items()))
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        work.leaving.connect(self._save_all)
        work.moved.connect(self._forget)

    def show_lot(self, lot: Lot) -> None:
        self._lot_id = lot.id
        for name, field in self.fields.items():
            text = str(getattr(lot.details, name) or "")
            if not (field.isModified() or name in self._saving or field.text() == text):
                field.setText(text)
                field.setCursorPosition(0)

    def lock(self, locked: bool) -> None:
        for field in self.fields.values():
            field.setReadOnly(locked)
            set_role(field, "locked" if locked else "")

    def _forget(self) -> None:
        self._saving = set()
        for field in self.fields.values():
            field.setModified(False)

    def _save_all(self) -> None:
        for name in self.fields:
            self._save(name)

    def _save(self, name: str) -> None:
        field, lot_id, saving = self.fields[name], self._lot_id, self._saving
        if not field.isModified():
            return
        text = field.text().strip()

        def save(session: Session, _progress: Progress) -> None:
            value = parse_date(text) if name in DATES else text
            session.describe_lots({lot_id: replace(session.state.lot(lot_id).details, **{name: value})})  # type: ignore[arg-type]

        def show_saved() -> None:
            """What was refused leaves the field, so that the form never shows what the certificate will not."""
            saving.discard(name)
            if self._work.lot and self._work.lot.id == lot_id:
                self.show_lot(self._work.lot)

        field.setModified(False)
        saving.add(name)
        self._work.change(save).finished.connect(show_saved)
