"""The Report panel: the lot's details, the real PDF, and the steps from draft to certificate."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from seedstation.certificates import certificate_languages
from seedstation.common.errors import SeedStationError
from seedstation.common.language import own_name, tr
from seedstation.common.progress import Progress
from seedstation.common.wording import clauses
from seedstation.gui import settings
from seedstation.gui.dialogs import form
from seedstation.gui.lot.lot_dialogs import minding_approval
from seedstation.gui.lot.lot_menu import LotCommands
from seedstation.gui.lot.lot_panel import LotPanel
from seedstation.gui.lot.signing_off import Steps
from seedstation.gui.messages import inform, report_error
from seedstation.gui.pdf_view import Document, PdfPages, print_document, save_pdf
from seedstation.gui.settings import splitter
from seedstation.gui.theme import set_role
from seedstation.gui.widgets import (
    STRETCH,
    Card,
    ElidedLabel,
    EmptyHint,
    Label,
    button,
    column,
    named,
    page,
    row,
    scrolling,
)
from seedstation.gui.work import Work
from seedstation.sessions.records import IssuedCertificate, Lot
from seedstation.sessions.sample_sheet import DATES, MASS, parse_detail
from seedstation.sessions.session import Session
from seedstation.sessions.standing import Standing


class DetailsForm(QWidget):
    """Each field saves itself on being left."""

    def __init__(self, work: Work) -> None:
        super().__init__()
        self._work = work
        self._lot_id = ""
        self._saving: set[str] = set()
        labels = {
            "customer": self.tr("Customer"),
            "customer_contact": self.tr("Contact"),
            "species": self.tr("Species"),
            "variety": self.tr("Variety"),
            "origin": self.tr("Origin"),
            "supplier": self.tr("Supplier"),
            MASS: self.tr("Lot mass"),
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
        self.fields[MASS].setPlaceholderText(self.tr("in kg, or as 25 t"))
        layout = form(*((labels[name], field) for name, field in self.fields.items()))
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        work.leaving.connect(self._save_all)
        work.moved.connect(self._forget)

    def show_lot(self, lot: Lot) -> None:
        self._lot_id = lot.id
        for name, field in self.fields.items():
            text = lot.details.text(name)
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
            value = parse_detail(name, text)
            session.describe_lots({lot_id: replace(session.state.lot(lot_id).details, **{name: value})})  # type: ignore[arg-type]

        def show_saved() -> None:
            """What was refused leaves the field, so that the form never shows what the certificate will not."""
            saving.discard(name)
            if self._work.lot and self._work.lot.id == lot_id:
                self.show_lot(self._work.lot)

        field.setModified(False)
        saving.add(name)
        self._work.change(save).finished.connect(show_saved)


class ReportPanel(LotPanel):
    def __init__(
        self, work: Work, commands: LotCommands, go_import: Callable[[], object], go_review: Callable[[], object]
    ) -> None:
        super().__init__(work)
        self.document: Document | None = None
        self._unlocked = ""  # the revision of an approved lot that the user has chosen to change
        self._shown = ""  # the lot whose pages are in view
        self.form = DetailsForm(work)
        self.specification = Label(wrap=True)
        self.specification_button = button(self.tr("Specification…"), commands.set_specification)
        self.sheet_button = button(self.tr("Sample sheet…"), commands.read_sheet)
        self.unlock_button = button(self.tr("Change…"), self._unlock)
        self.versions = named(QComboBox(), self.tr("Version"))
        self.versions.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.versions.activated.connect(self._show_version)
        self.language = named(QComboBox(), self.tr("Certificate's language"))
        self.language.setToolTip(self.tr("The language of the draft, and of the next certificate or amendment."))
        for each in certificate_languages():
            self.language.addItem(" + ".join(map(own_name, each.split("+"))), each)
        self.language.setCurrentIndex(self.language.findData(settings.certificate_language()))
        self.language.setMinimumWidth(80)  # a small screen has no room for the longest name
        self.language.activated.connect(self._choose_language)
        self.state = ElidedLabel(role="muted")
        self.save_button = button(self.tr("Save PDF…"), self._save)
        self.print_button = button(self.tr("Print…"), self._print)
        self.print_button.setShortcut("Ctrl+P")
        self.save_button.setShortcut("Ctrl+S")
        self.preview = PdfPages(work.jobs)
        self._import_button = button(self.tr("Go to Import"), go_import)
        self.hint = EmptyHint("", "", self._import_button)
        self.steps = Steps(work, commands, go_review)
        self.steps.correction_wanted.connect(self._correct)

        fields = column(self.form, self.specification, row(self.specification_button, STRETCH), STRETCH, gap=10)
        details = Card(
            row(Label(self.tr("Lot details"), "heading"), STRETCH, self.sheet_button, self.unlock_button),
            (scrolling(page(fields)), 1),
        )
        tools = row(self.versions, self.language, STRETCH, self.save_button, self.print_button)
        paper = Card(tools, (self.preview, 1), (self.hint, 1), self.state, margin=8)
        self.turn_to(splitter("report", {details: 310, paper: 590, self.steps: 350}))

    def show_lot(self, lot: Lot) -> None:
        locked = lot.approval is not None and lot.revision != self._unlocked
        self.form.show_lot(lot)
        self.form.lock(locked)
        set_role(self.save_button, "primary" if lot.current_certificate else "")
        self.unlock_button.setVisible(locked)
        self.sheet_button.setVisible(not locked)
        self.specification_button.setEnabled(not locked)
        claim = self.tr("Specification: {limit}.").format(limit=clauses(lot.specifications))
        none = self.tr("No specification: the certificate gives shares, without a pass or fail.")
        self.specification.setText(claim if lot.specification else none)
        self._list_versions(lot)
        self.steps.show_lot(lot)
        self._show_version()

    def show_standing(self, standing: Standing) -> None:
        self.steps.show_standing(standing)

    def _list_versions(self, lot: Lot) -> None:
        self.versions.clear()
        if lot.current_certificate is None:
            self.versions.addItem(self.tr("Draft"), None)
        for certificate in reversed(lot.certificates):
            replaced = certificate is not lot.certificates[-1]
            name = self.tr("{number} (superseded)") if replaced else self.tr("Certificate {number}")
            self.versions.addItem(name.format(number=certificate.number), certificate)

    def _choose_language(self) -> None:
        settings.remember("certificate language", self.language.currentData())
        if self.versions.currentData():
            inform(self.tr("An issued certificate keeps its language. To replace it in this one, amend it."))
        self.refresh()

    def _show_version(self) -> None:
        lot, certificate = self.work.lot, self.versions.currentData()
        assert lot
        self._take(None)
        if not lot.records:
            self.work.jobs.discard(self)
            self._say(self.tr("No samples yet"), self.tr("The draft certificate appears here once there are results."))
            return
        if lot.id != self._shown:
            self._say(self.tr("Setting the pages…"), "")
        self._shown = lot.id
        self.state.setText(self.tr("Updating…"))
        self.work.jobs.latest(
            self, partial(_document, lot, certificate, settings.certificate_language()), self._take, self._explain
        )

    def _take(self, document: Document | None) -> None:
        """Nothing can be saved or printed while the pages in view are out of date."""
        self.document = document
        self.steps.show_refusal("")
        self.save_button.setEnabled(document is not None)
        self.print_button.setEnabled(document is not None)
        self.state.setText(self.tr("Pages: {count}").format(count=document.page_count) if document else "")
        if document:
            self.hint.hide()
            self.preview.show()
            self.preview.show_pdf(document.pdf, document.page_count)

    def _say(self, title: str, advice: str) -> None:
        self._shown = ""
        self.hint.say(title, advice)
        self._import_button.setVisible(not (self.work.lot and self.work.lot.records))
        self.preview.hide()
        self.preview.clear()
        self.hint.show()

    def _explain(self, error: Exception) -> None:
        self._take(None)
        self._say(self.tr("The certificate cannot be made yet"), str(error))
        if isinstance(error, SeedStationError):
            self.steps.show_refusal(str(error))
        else:
            report_error(error)

    def _unlock(self) -> None:
        assert self.work.lot
        minding_approval(self, self.work.lot, self._correct)

    def _correct(self) -> None:
        assert self.work.lot
        self._unlocked = self.work.lot.revision
        self.refresh()
        self.form.fields["customer"].setFocus()

    def _save(self) -> None:
        if document := self.document:
            save_pdf(self, self.work.jobs, document.name, lambda: document.pdf)

    def _print(self) -> None:
        if self.document:
            print_document(self, self.work, self.document)


def _document(lot: Lot, certificate: IssuedCertificate | None, language: str, progress: Progress) -> Document:
    from seedstation.certificates.certificate import draft_pdf

    if certificate:
        return Document.of(
            tr("Certificate {number}, lot {lot}").format(number=certificate.number, lot=lot.id), certificate.pdf()
        )
    return Document.of(tr("Draft, lot {lot}").format(lot=lot.id), draft_pdf(lot, progress, language))
