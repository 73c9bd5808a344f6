"""The laboratory's name, address and logo, set once for all certificates."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from seedstation.common.files import station_home
from seedstation.gui import choosing
from seedstation.gui.dialogs.dialog import Dialog, form
from seedstation.gui.widgets import STRETCH, Label, button, row
from seedstation.gui.work import Work
from seedstation.sessions.laboratory import Laboratory, Paper, load_laboratory, read_logo, save_laboratory

LOGO_SIZE = (160, 48)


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
        if path := choosing.open_file(self, self.tr("Choose the logo"), "logo"):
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
