import pytest
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLineEdit, QPushButton, QStackedWidget

from seedstation.certificates.tray_pages import COLOURS
from seedstation.common.errors import Severity
from seedstation.gui.notices import Notice
from seedstation.gui.theme import DARK, LIGHT, Theme, apply_theme, class_style, severity_mark, verdict_mark
from seedstation.gui.widgets import Card, Label, button
from seedstation.methods.references import MAX_CLASSES
from seedstation.methods.results import Verdict


def contrast(one, other):
    """As WCAG 2 defines it."""

    def luminance(colour):
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in QColor(colour).getRgbF()[:3]]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    return max(luminance(one), luminance(other)) / min(luminance(one), luminance(other))


@pytest.mark.parametrize("colours", [LIGHT, DARK])
def test_text_is_readable_on_every_background(colours):
    for paper in (colours.window, colours.surface):
        for ink in (colours.text, colours.muted, colours.good, colours.caution, colours.bad, colours.unknown):
            assert contrast(ink, paper) >= 4.5
    for wash in (colours.selection, colours.good_wash, colours.caution_wash, colours.bad_wash):
        assert contrast(colours.text, wash) >= 4.5
    assert contrast(colours.on_accent, colours.accent) >= 4.5


def test_colour_is_never_the_only_signal():
    assert len({verdict_mark(verdict).shape for verdict in Verdict}) == len(Verdict)
    assert len({severity_mark(severity).shape for severity in (None, *Severity)}) == len(Severity) + 1
    assert len({class_style(label) for label in range(MAX_CLASSES)}) == MAX_CLASSES


def test_no_class_is_green_and_a_tray_has_the_same_colours_on_paper():
    assert not [each for each in (*LIGHT.classes, *DARK.classes) if 70 < QColor(each).hue() < 185]
    assert DARK.classes == COLOURS


def test_a_changed_theme_looks_as_if_the_window_had_been_made_in_it(qtbot):
    def make():
        window, notice, hidden = QStackedWidget(), Notice(), Card(QLineEdit("a"), Label("b", "bad"), QPushButton("c"))
        notice.say(Severity.WARNING, "d")
        window.addWidget(Card(notice, Label("e", "muted"), button("f", print, primary=True)))
        window.addWidget(hidden)
        window.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        window.setFocus()
        qtbot.addWidget(window)
        window.show()
        return window

    def pictures(window):
        return [window.widget(at).grab(QRect(0, 0, 80, 120)).toImage() for at in range(2)]

    changed = make()
    light = pictures(changed)
    try:
        apply_theme(Theme.DARK)
        dark = pictures(make())
        assert dark[0] != light[0] and dark[1] != light[1]
        qtbot.waitUntil(lambda: pictures(changed) == dark)
    finally:
        apply_theme(Theme.LIGHT)
    qtbot.waitUntil(lambda: pictures(changed) == light)
