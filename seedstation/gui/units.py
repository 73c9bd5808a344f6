"""Asking once, for a whole batch, which unit its files are in."""

from PySide6.QtCore import QCoreApplication, Signal
from PySide6.QtWidgets import QComboBox

from seedstation.common.errors import Severity
from seedstation.gui.notices import Notice
from seedstation.gui.widgets import button
from seedstation.spectra.spectrum import Unit

_CHOICES = [unit for unit in Unit if unit.known]


def unit_name(unit: Unit) -> str:
    return {
        Unit.ABSORBANCE: QCoreApplication.translate("Units", "Absorbance"),
        Unit.PERCENT_TRANSMITTANCE: QCoreApplication.translate("Units", "Transmittance (%)"),
        Unit.TRANSMITTANCE: QCoreApplication.translate("Units", "Transmittance (0 to 1)"),
        Unit.REFLECTANCE: QCoreApplication.translate("Units", "Reflectance"),
    }.get(unit, QCoreApplication.translate("Units", "Not stated"))


class UnitQuestion(Notice):
    confirmed = Signal(object)  # a Unit

    def __init__(self) -> None:
        self.choice = QComboBox()
        self.confirm_button = button(QCoreApplication.translate("Units", "Confirm unit"), self._confirm, primary=True)
        super().__init__(self.choice, self.confirm_button)
        self.choice.addItems([unit_name(unit) for unit in _CHOICES])
        self.choice.setAccessibleName(self.tr("Unit"))
        self.choice.setPlaceholderText(self.tr("Choose…"))
        self.choice.currentIndexChanged.connect(self._allow_confirming)

    def ask(self, count: int, suggested: Unit | None) -> None:
        """Hides itself if no scan lacks a unit."""
        self.choice.setCurrentIndex(_CHOICES.index(suggested) if suggested else -1)
        self._allow_confirming()
        question = self.tr("Scans that do not state their unit: {count}.").format(count=count)
        advice = self.tr("Their values look like the unit shown.") if suggested else self.tr("Choose it here.")
        self.say(Severity.WARNING, f"{question} {advice}" if count else "")

    def _allow_confirming(self) -> None:
        self.confirm_button.setEnabled(self.choice.currentIndex() >= 0)

    def _confirm(self) -> None:
        self.hide()
        self.confirmed.emit(_CHOICES[self.choice.currentIndex()])
