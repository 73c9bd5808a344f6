"""The Station menu's dialogs: the laboratory's details, signing keys, and verifying a certificate."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from seedstation.certificates import keys
from seedstation.certificates.keys import PublicKey
from seedstation.certificates.verification import (
    PICTURE_SUFFIXES,
    Status,
    Verification,
    verify_code,
    verify_file,
    verify_paper,
)
from seedstation.common.errors import SeedStationError, Severity
from seedstation.common.files import station_home
from seedstation.common.progress import Progress
from seedstation.common.staff import Role
from seedstation.gui import dialogs, settings
from seedstation.gui.dialogs import Dialog, Question, TextQuestion, form, suggestions
from seedstation.gui.messages import say_saved
from seedstation.gui.notices import Notice
from seedstation.gui.signing_in import staff_list
from seedstation.gui.table import Column, Table
from seedstation.gui.widgets import STRETCH, Card, Label, button, named, row
from seedstation.gui.work import Work
from seedstation.sessions.laboratory import (
    LOGO_PIXELS,
    MARK_PIXELS,
    Laboratory,
    Paper,
    load_laboratory,
    read_emblem,
    save_laboratory,
)

PICTURE_SIZE = (160, 48)

_HARMLESS = (Status.SUPERSEDED, Status.EXAMPLE, Status.DRAFT, Status.NOT_CHECKED, Status.NO_CODE)


class PictureField(QWidget):
    chosen = Signal(object)  # a PNG's bytes, or None

    def __init__(self, dialog: Dialog, work: Work, title: str, pixels: int, picture: bytes | None) -> None:
        super().__init__()
        self._dialog, self._jobs, self._title, self._pixels = dialog, work.jobs, title, pixels
        self.view = Label(role="muted")
        self.choose_button = button(self.tr("Choose…"), self._choose)
        self.remove_button = button(self.tr("Remove"), lambda: self._take(None))
        self.setLayout(row(self.view, STRETCH, self.choose_button, self.remove_button))
        self.show_picture(picture)

    def show_picture(self, picture: bytes | None) -> None:
        self.picture, pixmap = picture, QPixmap()
        self.remove_button.setEnabled(picture is not None)
        if picture and pixmap.loadFromData(picture):
            smooth = Qt.TransformationMode.SmoothTransformation
            self.view.setPixmap(pixmap.scaled(*PICTURE_SIZE, Qt.AspectRatioMode.KeepAspectRatio, smooth))
        else:
            self.view.setText(self.tr("None"))

    def _choose(self) -> None:
        if path := dialogs.open_file(self, self._title, "logo"):
            read = partial(read_emblem, path, self._pixels)
            self._dialog.wait_for(lambda failed: self._jobs.alongside(lambda _: read(), self._take, failed))

    def _take(self, picture: bytes | None) -> None:
        self.show_picture(picture)
        self.chosen.emit(picture)


class LaboratoryDialog(Dialog):
    def __init__(self, parent: QWidget, work: Work) -> None:
        advice = self.tr(
            "They go on every certificate that this station issues from now on. A signature is printed only where "
            "that person approves. Drafts and examples get no seal and no signature."
        )
        super().__init__(parent, self.tr("Laboratory details"), advice)
        self._work = work
        self._held = held = load_laboratory(station_home())
        self.name, self.contact = QLineEdit(held.name), QLineEdit(held.contact)
        self.contact.setPlaceholderText(self.tr("Telephone or email"))
        self.address = QPlainTextEdit(tabChangesFocus=True, plainText=held.address)
        self.address.setFixedHeight(4 * self.fontMetrics().height() + 8)
        self.paper = QComboBox()
        self.paper.addItems(list(Paper))
        self.paper.setCurrentText(held.paper)
        self.logo = PictureField(self, work, self.tr("Choose the logo"), LOGO_PIXELS, held.logo)
        self.seal = PictureField(self, work, self.tr("Choose the seal"), MARK_PIXELS, held.seal)
        self.signature = PictureField(self, work, self.tr("Choose the signature"), MARK_PIXELS, None)
        staff = staff_list()
        known = [
            *(each.name for each in held.signatures),
            *(staff.having(Role.APPROVER) if staff else settings.names()),
        ]
        self.signer = suggestions(list(dict.fromkeys(known)), known[0] if known else "")
        self.signer.currentTextChanged.connect(self._show_signature)
        self.signature.chosen.connect(self._take_signature)
        fields = form(
            (self.tr("Name"), self.name),
            (self.tr("Address"), self.address),
            (self.tr("Contact"), self.contact),
            (self.tr("Paper"), self.paper),
            (self.tr("Logo"), self.logo),
            (self.tr("Seal"), self.seal),
            (self.tr("Approver"), self.signer),
            (self.tr("Their signature"), self.signature),
        )
        self.lay_out(fields, buttons=self.confirm_or_cancel(self.tr("Save"), self._save))
        self._show_signature()

    def _show_signature(self) -> None:
        self.signature.setEnabled(bool(self.signer.currentText().strip()))
        self.signature.show_picture(self._held.signature_of(self.signer.currentText()))

    def _take_signature(self, picture: bytes | None) -> None:
        try:
            self._held = self._held.with_signature(self.signer.currentText(), picture)
        except SeedStationError as error:
            self.refuse(error)
        self._show_signature()

    def _save(self) -> None:
        texts = (self.name.text().strip(), self.address.toPlainText().strip(), self.contact.text().strip())
        pictures = (self.logo.picture, self.seal.picture, self._held.signatures)
        laboratory = Laboratory(*texts, Paper(self.paper.currentText()), *pictures)

        def saved(_: None) -> None:
            self.accept()
            self._work.changed.emit()

        jobs = self._work.jobs
        self.wait_for(
            lambda failed: jobs.in_order(lambda _: save_laboratory(station_home(), laboratory), saved, failed)
        )


class KeysDialog(Dialog):
    def __init__(self, parent: QWidget, work: Work) -> None:
        advice = self.tr("A key is known by its fingerprint. Give buyers yours by a route that they already trust.")
        super().__init__(parent, self.tr("Signing keys"), advice, width=860)
        self._jobs = work.jobs
        self.current = Label(wrap=True)
        self.current.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.export_button = button(self.tr("Export the public key…"), self._export)
        self.lab_button = button(self.tr("Use the laboratory's key…"), self._choose_lab_key)
        self.station_button = button(self.tr("Use the station's key"), lambda: self._change(keys.use_station_key))
        self.renew_button = button(self.tr("Make a new station key…"), self._renew)
        self.distrusted = Notice()
        columns: list[Column[PublicKey]] = [
            Column(self.tr("Name"), lambda key: key.name, 180),
            Column(self.tr("Fingerprint"), lambda key: key.fingerprint),
        ]
        self.trusted = Table(self.tr("Trusted keys"), columns)
        self.trusted.setFixedHeight(140)
        self.trust_button = button(self.tr("Trust a key from a file…"), self._choose_trusted)
        self.distrust_button = button(self.tr("Stop trusting…"), self._distrust)
        self.trusted.picked.connect(lambda: self.distrust_button.setEnabled(len(self.trusted.selected) == 1))
        signing = row(self.export_button, self.lab_button, self.station_button, self.renew_button, STRETCH)
        trusting = row(self.trust_button, self.distrust_button, STRETCH)
        self.lay_out(
            Card(Label(self.tr("Certificates are signed with"), "heading"), self.current, self.distrusted, signing),
            Card(Label(self.tr("Trusted when verifying"), "heading"), self.trusted, trusting),
            buttons=(STRETCH, self.close_button()),
        )
        self._change(lambda: None)

    def _change(self, change: Callable[[], object]) -> None:
        def work(_progress: Progress) -> tuple[PublicKey, bool, list[PublicKey]]:
            change()
            return keys.current_key(), keys.uses_lab_key(), keys.trusted_keys()

        self.wait_for(lambda failed: self._jobs.in_order(work, lambda found: self._show(*found), failed))

    def _show(self, current: PublicKey, of_lab: bool, trusted: list[PublicKey]) -> None:
        whose = self.tr("The laboratory's key: {name}") if of_lab else self.tr("The station's own key: {name}")
        self.current.setText(f"{whose.format(name=current.name)}\n{current.fingerprint}")
        self.station_button.setVisible(of_lab)
        warning = self.tr("This key is not trusted here, so nothing is issued with it. Make or choose another.")
        self.distrusted.say(Severity.FAILURE, "" if current in trusted else warning)
        self.trusted.show_rows(trusted)
        self.distrust_button.setEnabled(False)

    def _renew(self) -> None:
        advice = self.tr(
            "For a key that is stolen or lost. Buyers have to trust the new one. Earlier certificates read as genuine "
            "until you stop trusting the old one."
        )
        renew = partial(self._change, keys.renew_station_key)
        Question(self, self.tr("Make a new station key?"), advice, self.tr("Make it"), renew).open()

    def _export(self) -> None:
        def export() -> None:
            assert path
            keys.export_key(path)
            say_saved(path)

        if path := dialogs.save_file(self, self.tr("Export the public key"), "keys", "*.cer", "Signing key.cer"):
            self._change(export)

    def _choose_lab_key(self) -> None:
        if path := dialogs.open_file(self, self.tr("The laboratory's key"), "keys", "PKCS#12 (*.p12 *.pfx)"):
            self._ask_password(path)

    def _ask_password(self, path: Path) -> None:
        def done(_: PublicKey) -> None:
            question.accept()
            self._change(lambda: None)

        def use(password: str) -> None:
            question.wait_for(
                lambda failed: self._jobs.in_order(lambda _: keys.use_lab_key(path, password), done, failed)
            )

        advice = self.tr("The password is not kept: it is asked for at each issue.")
        question = TextQuestion(self, path.name, advice, self.tr("Password"), self.tr("Use this key"))
        question.field.setEchoMode(QLineEdit.EchoMode.Password)
        question.ask(use)

    def _choose_trusted(self) -> None:
        def confirm(key: PublicKey) -> None:
            advice = self.tr("Only if the laboratory itself has confirmed this fingerprint to you:\n\n{fingerprint}")
            title = self.tr("Trust {name}?").format(name=key.name)
            advice = advice.format(fingerprint=key.fingerprint)
            Question(self, title, advice, self.tr("Trust"), lambda: self._change(lambda: keys.trust(key))).open()

        if path := dialogs.open_file(self, self.tr("A laboratory's public key"), "keys", "*.cer *.pem *.crt"):
            self.wait_for(lambda failed: self._jobs.in_order(lambda _: keys.read_public_key(path), confirm, failed))

    def _distrust(self) -> None:
        (key,) = self.trusted.selected
        title = self.tr("Stop trusting {name}?").format(name=key.name)
        advice = self.tr("Certificates signed with this key will no longer read as genuine here.")
        distrust = partial(self._change, partial(keys.distrust, key.fingerprint))
        Question(self, title, advice, self.tr("Stop trusting"), distrust).open()


class VerificationDialog(Dialog):
    """Of a PDF, a photo or scan of page one, or the QR code as a hand scanner types it."""

    def __init__(self, parent: QWidget, work: Work, path: Path | None = None) -> None:
        super().__init__(parent, self.tr("Verify a certificate"), width=760)
        self._jobs = work.jobs
        self.code = named(QLineEdit(), self.tr("QR code"))
        self.code.setPlaceholderText(self.tr("Scan the QR code here, or paste its text and press Enter"))
        self.code.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled, False)  # it would turn keys into Chinese
        self.code.returnPressed.connect(self._check_code)
        self.file_button = button(self.tr("Choose a PDF or photo…"), self._choose)
        self.scan_button = button(self.tr("It is a scan: check its QR code"), self._check_scan)
        self.checked, self.verdict, self._lines = Label(role="muted", wrap=True), Notice(), form()
        given = row((self.code, 1), self.file_button)
        self.lay_out(
            given,
            self.checked,
            self.verdict,
            self._lines,
            STRETCH,
            buttons=(self.scan_button, STRETCH, self.close_button()),
        )
        self.scan_button.hide()
        self.verdict.label.setProperty("role", "heading")
        self.code.setFocus()
        if path:
            self._check_file(path)

    def _choose(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in (".pdf", *PICTURE_SUFFIXES))
        filters = f"{self.tr('Certificates and photos of them')} ({patterns})"
        if path := dialogs.open_file(self, self.tr("Verify a certificate"), "certificates", filters):
            self._check_file(path)

    def _check_file(self, path: Path) -> None:
        self._path = path
        self._check(path.name, partial(verify_file, path))

    def _check_scan(self) -> None:
        self._check(self._path.name, partial(verify_paper, self._path))

    def _check_code(self) -> None:
        if scanned := self.code.text().strip():
            self.code.clear()  # ready for the next sheet
            self._check(self.tr("The scanned code"), partial(verify_code, scanned))

    def _check(self, what: str, check: Callable[[], Verification]) -> None:
        """Only the newest is shown, so one sheet's answer can never stand for the next."""
        while self._lines.rowCount():
            self._lines.removeRow(0)
        self.problem.hide()
        self.scan_button.hide()
        self.checked.setText(what)
        self.verdict.say(Severity.NOTE, self.tr("Checking…"))
        self._jobs.latest(self, lambda _: check(), self._show, self.refuse)

    def done(self, result: int) -> None:
        self._jobs.discard(self)
        super().done(result)

    def refuse(self, error: Exception) -> None:
        self.verdict.hide()
        super().refuse(error)

    def _show(self, verification: Verification) -> None:
        trouble = Severity.WARNING if verification.doubts or verification.status in _HARMLESS else Severity.FAILURE
        self.verdict.say(None if verification.genuine and not verification.doubts else trouble, verification.headline)
        self.scan_button.setVisible(verification.may_be_a_scan)
        self.code.setFocus()  # a scanner types wherever the focus is
        for name, value in verification.lines:
            text = Label(value, wrap=True)
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._lines.addRow(label := Label(name, "muted"), text)
            label.show()
            text.show()
        # Qt makes room for one line of each new label, however many it takes.
        self.resize(self.width(), self.heightForWidth(self.width()))
