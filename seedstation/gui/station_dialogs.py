"""The Station menu's dialogs: the laboratory's details, signing keys, and verifying a certificate."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from seedstation.certificates import keys
from seedstation.certificates.keys import PublicKey
from seedstation.certificates.verification import Status, Verification, verify
from seedstation.common.errors import Severity
from seedstation.common.files import station_home
from seedstation.common.progress import Progress
from seedstation.gui import dialogs
from seedstation.gui.dialogs import Dialog, Question, TextQuestion, form
from seedstation.gui.messages import say_saved
from seedstation.gui.notices import Notice
from seedstation.gui.table import Column, Table
from seedstation.gui.widgets import STRETCH, Card, Label, button, row
from seedstation.gui.work import Work
from seedstation.sessions.laboratory import Laboratory, Paper, load_laboratory, read_logo, save_laboratory

LOGO_SIZE = (160, 48)

_HARMLESS = (Status.SUPERSEDED, Status.EXAMPLE, Status.DRAFT, Status.NOT_CHECKED)


class LaboratoryDialog(Dialog):
    def __init__(self, parent: QWidget, work: Work) -> None:
        advice = self.tr("They head every certificate that this station issues from now on.")
        super().__init__(parent, self.tr("Laboratory details"), advice)
        self._work = work
        held = load_laboratory(station_home())
        self.name, self.contact = QLineEdit(held.name), QLineEdit(held.contact)
        self.contact.setPlaceholderText(self.tr("Telephone or email"))
        self.address = QPlainTextEdit(tabChangesFocus=True, plainText=held.address)
        self.address.setFixedHeight(4 * self.fontMetrics().height() + 8)
        self.paper = QComboBox()
        self.paper.addItems(list(Paper))
        self.paper.setCurrentText(held.paper)
        self.logo = Label(role="muted")
        self.logo_button = button(self.tr("Choose…"), self._choose_logo)
        self.remove_button = button(self.tr("Remove"), lambda: self._show_logo(None))
        fields = form(
            (self.tr("Name"), self.name),
            (self.tr("Address"), self.address),
            (self.tr("Contact"), self.contact),
            (self.tr("Paper"), self.paper),
            (self.tr("Logo"), row(self.logo, STRETCH, self.logo_button, self.remove_button)),
        )
        self.lay_out(fields, buttons=self.confirm_or_cancel(self.tr("Save"), self._save))
        self._show_logo(held.logo)

    def _choose_logo(self) -> None:
        if path := dialogs.open_file(self, self.tr("Choose the logo"), "logo"):
            self.wait_for(lambda failed: self._work.jobs.alongside(lambda _: read_logo(path), self._show_logo, failed))

    def _show_logo(self, logo: bytes | None) -> None:
        self._logo, picture = logo, QPixmap()
        self.remove_button.setEnabled(logo is not None)
        if logo and picture.loadFromData(logo):
            smooth = Qt.TransformationMode.SmoothTransformation
            self.logo.setPixmap(picture.scaled(*LOGO_SIZE, Qt.AspectRatioMode.KeepAspectRatio, smooth))
        else:
            self.logo.setText(self.tr("None"))

    def _save(self) -> None:
        texts = (self.name.text().strip(), self.address.toPlainText().strip(), self.contact.text().strip())
        laboratory = Laboratory(*texts, Paper(self.paper.currentText()), self._logo)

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
    def __init__(self, parent: QWidget, work: Work, path: Path) -> None:
        super().__init__(parent, self.tr("Verify a certificate"), path.name, width=760)
        self.verdict, self._lines = Notice(), form()
        self.lay_out(self.verdict, self._lines, STRETCH, buttons=(STRETCH, self.close_button()))
        self.verdict.label.setProperty("role", "heading")
        self.verdict.say(Severity.NOTE, self.tr("Checking…"))
        self.wait_for(lambda failed: work.jobs.alongside(lambda _: verify(path), self._show, failed))

    def refuse(self, error: Exception) -> None:
        self.verdict.hide()
        super().refuse(error)

    def _show(self, verification: Verification) -> None:
        doubt = Severity.WARNING if verification.status in _HARMLESS else Severity.FAILURE
        self.verdict.say(None if verification.genuine else doubt, verification.headline)
        for name, value in verification.lines:
            text = Label(value, wrap=True)
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._lines.addRow(label := Label(name, "muted"), text)
            label.show()
            text.show()
        # Qt makes room for one line of each new label, however many it takes.
        self.resize(self.width(), self.heightForWidth(self.width()))
