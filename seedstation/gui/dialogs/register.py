"""Finding any certificate that the station has issued."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from seedstation.common.files import station_home
from seedstation.common.progress import Progress
from seedstation.gui.dialogs.dialog import Dialog
from seedstation.gui.jobs import Jobs
from seedstation.gui.reporting.document import save_pdf
from seedstation.gui.table import Column, Table
from seedstation.gui.widgets import STRETCH, Label, button, column, row
from seedstation.sessions.register import Register, RegisterEntry
from seedstation.sessions.sample_sheet import parse_date


class RegisterDialog(Dialog):
    def __init__(self, parent: QWidget, jobs: Jobs, open_session: Callable[[Path, str], object]) -> None:
        super().__init__(parent, self.tr("Find a certificate"), self.tr("Any part of a name will do."), width=1000)
        self._jobs, self._open_session = jobs, open_session
        labels = {
            "lot": self.tr("Lot"),
            "customer": self.tr("Customer"),
            "method": self.tr("Method"),
            "blank": self.tr("Blank pellet"),
            "since": self.tr("Issued from"),
            "until": self.tr("Issued until"),
        }
        self.fields = {name: QLineEdit() for name in labels}
        for name, field in self.fields.items():
            field.setAccessibleName(labels[name])
            if name in ("since", "until"):
                field.setPlaceholderText(self.tr("year-month-day"))
                field.editingFinished.connect(self._search)
            else:
                field.textChanged.connect(self._search)
        self.entries = Table(self.tr("Certificates"), self._columns(), key=lambda entry: entry.number)
        self.entries.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.entries.setMinimumHeight(280)
        self.entries.picked.connect(self._enable)
        self.entries.opened.connect(self._open)
        self.count = Label(role="muted")
        self.save_button = button(self.tr("Save PDF…"), self._save)
        self.open_button = button(self.tr("Open its session"), self._open)
        search = row(*(column(Label(labels[name], "muted"), field, gap=2) for name, field in self.fields.items()))
        buttons = (self.count, STRETCH, self.save_button, self.open_button, self.close_button())
        self.lay_out(search, (self.entries, 1), buttons=buttons)
        self.destroyed.connect(lambda: jobs.discard(self))
        self._enable()
        self._search()

    def _columns(self) -> list[Column[RegisterEntry]]:
        def state(entry: RegisterEntry) -> str:
            return self.tr("Superseded by {number}").format(number=entry.superseded_by) if entry.superseded_by else ""

        return [
            Column(self.tr("Number"), lambda entry: entry.number, 160),
            Column(self.tr("Issued"), lambda entry: f"{entry.issued:%Y-%m-%d}", 90),
            Column(self.tr("Lot"), lambda entry: entry.lot),
            Column(self.tr("Customer"), lambda entry: entry.customer),
            Column(self.tr("Method"), lambda entry: entry.method),
            Column(self.tr("State"), lambda entry: state(entry) or self.tr("Current"), 250),
        ]

    def _search(self) -> None:
        typed = {name: field.text() for name, field in self.fields.items()}

        def search(_progress: Progress) -> list[RegisterEntry]:
            since, until = parse_date(typed.pop("since")), parse_date(typed.pop("until"))
            return Register(station_home()).search(since=since, until=until, **typed)

        self._jobs.latest(self, search, self._show, self.refuse)

    def _show(self, entries: list[RegisterEntry]) -> None:
        self.problem.hide()
        self.entries.show_rows(entries)
        none = self.tr("No certificate matches. Those of the simulated example are never registered.")
        self.count.setText(self.tr("Certificates: {count}").format(count=len(entries)) if entries else none)
        self._enable()

    def _enable(self) -> None:
        for each in (self.save_button, self.open_button):
            each.setEnabled(bool(self.entries.selected))

    def _save(self) -> None:
        (entry,) = self.entries.selected
        read = partial(Register(station_home()).pdf, entry.number)
        save_pdf(self, self._jobs, f"Certificate {entry.number}, lot {entry.lot}", read)

    def _open(self) -> None:
        for entry in self.entries.selected:
            self.accept()
            self._open_session(Path(entry.session), entry.lot)
