"""The key that the station signs with, and the keys that it trusts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from seedstation.certificates import keys
from seedstation.certificates.keys import PublicKey
from seedstation.common.progress import Progress
from seedstation.gui import choosing
from seedstation.gui.dialogs.dialog import Dialog, Question, TextQuestion
from seedstation.gui.jobs import Jobs
from seedstation.gui.messages import inform
from seedstation.gui.table import Column, Table
from seedstation.gui.widgets import STRETCH, Card, Label, button, row


class KeysDialog(Dialog):
    def __init__(self, parent: QWidget, jobs: Jobs) -> None:
        advice = self.tr("A key is known by its fingerprint. Give buyers yours by a route that they already trust.")
        super().__init__(parent, self.tr("Signing keys"), advice, width=860)
        self._jobs = jobs
        self.current = Label(wrap=True)
        self.current.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.export_button = button(self.tr("Export the public key…"), self._export)
        self.lab_button = button(self.tr("Use the laboratory's key…"), self._choose_lab_key)
        self.station_button = button(self.tr("Use the station's key"), lambda: self._change(keys.use_station_key))
        columns: list[Column[PublicKey]] = [
            Column(self.tr("Name"), lambda key: key.name, 180),
            Column(self.tr("Fingerprint"), lambda key: key.fingerprint),
        ]
        self.trusted = Table(self.tr("Trusted keys"), columns)
        self.trusted.setFixedHeight(140)
        self.trust_button = button(self.tr("Trust a key from a file…"), self._choose_trusted)
        self.distrust_button = button(self.tr("Stop trusting…"), self._distrust)
        self.trusted.picked.connect(lambda: self.distrust_button.setEnabled(len(self.trusted.selected) == 1))
        signing = row(self.export_button, self.lab_button, self.station_button, STRETCH)
        trusting = row(self.trust_button, self.distrust_button, STRETCH)
        self.lay_out(
            Card(Label(self.tr("Certificates are signed with"), "heading"), self.current, signing),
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
        self.trusted.show_rows(trusted)
        self.distrust_button.setEnabled(False)

    def _export(self) -> None:
        def export() -> None:
            assert path
            keys.export_key(path)
            inform(saved.format(path=path))

        saved = self.tr("Saved {path}.")
        if path := choosing.save_file(self, self.tr("Export the public key"), "keys", "*.cer", "Signing key.cer"):
            self._change(export)

    def _choose_lab_key(self) -> None:
        if path := choosing.open_file(self, self.tr("The laboratory's key"), "keys", "PKCS#12 (*.p12 *.pfx)"):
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

        if path := choosing.open_file(self, self.tr("A laboratory's public key"), "keys", "*.cer *.pem *.crt"):
            self.wait_for(lambda failed: self._jobs.in_order(lambda _: keys.read_public_key(path), confirm, failed))

    def _distrust(self) -> None:
        (key,) = self.trusted.selected
        title = self.tr("Stop trusting {name}?").format(name=key.name)
        advice = self.tr("Certificates signed with this key will no longer read as genuine here.")
        distrust = partial(self._change, partial(keys.distrust, key.fingerprint))
        Question(self, title, advice, self.tr("Stop trusting"), distrust).open()
