import pytest
from PySide6.QtCore import QLocale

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
