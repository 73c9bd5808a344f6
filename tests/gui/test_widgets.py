import pytest
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QWidget

from seedstation.common.authority import Duty
from seedstation.common.staff import LONGEST_NAME, Person, Role, StaffList
from seedstation.gui import signing_in
from seedstation.gui.dialogs import Dialog, form
from seedstation.gui.widgets import DecimalBox


@pytest.mark.parametrize("locale", ["de_DE", "en_GB", "fr_FR"])
@pytest.mark.parametrize("typed", ["2,5", "2.5"])
def test_either_decimal_mark_is_taken_in_any_locale(qtbot, locale, typed):
    box = DecimalBox(suffix=" %")
    qtbot.addWidget(box)
    box.setLocale(QLocale(locale))
    box.selectAll()
    qtbot.keyClicks(box, typed)
    assert box.value() == 2.5


def test_the_longest_staff_name_neither_widens_a_dialog_nor_squeezes_its_pin(qtbot, monkeypatch):
    name = "W" * LONGEST_NAME
    monkeypatch.setattr(signing_in, "load_staff", lambda: StaffList(people=(Person(name, tuple(Role), ""),)))
    qtbot.addWidget(window := QWidget())
    dialog, field = Dialog(window, "Approve"), signing_in.NameField(Duty.APPROVE)
    dialog.lay_out(form(("Your name", field)), buttons=())
    dialog.open()
    assert field.currentText() == name
    assert dialog.width() < 1.2 * dialog.minimumWidth()
    assert field.pin.width() > 120
    assert dialog.rect().contains(field.pin.mapTo(dialog, field.pin.rect().bottomRight()))
