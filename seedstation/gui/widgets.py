"""Small parts that every screen is built from."""

import html
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any, TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QVBoxLayout,
    QWidget,
)

from seedstation.gui.theme import allow_tints

GAP = 8
LEAST_LETTERS, USUAL_LETTERS = 16, 36  # the width of a box of users' names
STRETCH = None  # in a row or column: the free space goes here
Part = QWidget | QLayout | None | tuple[QWidget | QLayout, int]
Widget = TypeVar("Widget", bound=QWidget)


def plain_tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so users' text goes through this."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


class DecimalBox(QDoubleSpinBox):
    """Takes a comma or a point in any locale. Qt drops the other one, so that 2,5 would become 25."""

    def validate(self, text: str, position: int) -> object:
        return super().validate(re.sub("[.,，。]", self.locale().decimalPoint(), text), position)


class Label(QLabel):
    """Shows its text as typed. Roles: title, heading, figure, muted, good, caution, bad."""

    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        self.setProperty("role", role)
        allow_tints(self)


class ElidedLabel(Label):
    """One line that gives way instead of widening the window, for names and paths."""

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(plain_tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
            painter.drawText(self.rect(), self.alignment(), text)


class Choices(QComboBox):
    """For users' own names. Qt would make the box as wide as the longest, and squeeze whatever stands beside it."""

    def minimumSizeHint(self) -> QSize:
        return self._at_most(super().minimumSizeHint(), LEAST_LETTERS)

    def sizeHint(self) -> QSize:
        return self._at_most(super().sizeHint(), USUAL_LETTERS)

    def _at_most(self, size: QSize, letters: int) -> QSize:
        return QSize(min(size.width(), letters * self.fontMetrics().averageCharWidth()), size.height())

    def showPopup(self) -> None:
        """The list is wide enough to tell its names apart."""
        wanted = self.view().sizeHintForColumn(0) + 3 * GAP
        self.view().setMinimumWidth(min(wanted, self.screen().availableSize().width() - 2 * GAP))
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Shortens a name with an ellipsis, where Qt would cut it off unmarked."""
        option: Any = QStyleOptionComboBox()
        self.initStyleOption(option)
        box, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, field, self).width() - 2
        if self.isEditable() or self.fontMetrics().horizontalAdvance(option.currentText) <= room:
            super().paintEvent(event)
            return
        option.currentText = self.fontMetrics().elidedText(option.currentText, Qt.TextElideMode.ElideMiddle, room)
        with QPainter(self) as painter:
            self.style().drawComplexControl(box, option, painter, self)
            self.style().drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)


def named(widget: Widget, name: str) -> Widget:
    """For screen readers, where no label says what the widget is."""
    widget.setAccessibleName(name)
    return widget


def check_box(text: str, checked: bool) -> QCheckBox:
    made = QCheckBox(text)
    made.setChecked(checked)
    return made


def button(text: str, clicked: Callable[[], object], *, primary: bool = False) -> QPushButton:
    made = QPushButton(text)
    made.setProperty("role", "primary" if primary else "")
    made.clicked.connect(lambda: clicked())
    return made


def add_action(menu: QMenu, text: str, act: Callable[[], object], keys: str = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    return action


def row(*parts: Part, margin: int = 0, gap: int = GAP) -> QBoxLayout:
    """Each part is a widget, a layout, STRETCH, or a pair of widget or layout and its stretch."""
    return _fill(QHBoxLayout(), parts, margin, gap)


def column(*parts: Part, margin: int = 0, gap: int = GAP) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, margin, gap)


def _fill(layout: QBoxLayout, parts: tuple[Part, ...], margin: int, gap: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    for each in parts:
        part, stretch = each if isinstance(each, tuple) else (each, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch)
        else:
            layout.addWidget(part, stretch)
    return layout


def chain(*widgets: QWidget) -> None:
    """The Tab key goes through these in this order."""
    for first, second in pairwise(widgets):
        QWidget.setTabOrder(first, second)


def page(layout: QLayout) -> QWidget:
    """A tab's page, set a little below its tab."""
    made = QWidget()
    layout.setContentsMargins(0, GAP, 0, 0)
    made.setLayout(layout)
    return made


def scrolling(content: QWidget) -> QScrollArea:
    """For a column that may be taller than a small screen."""
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    content.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


class Card(QFrame):
    """A raised surface with its parts in a column."""

    def __init__(self, *parts: Part, margin: int = 12) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setLayout(column(*parts, margin=margin))


class EmptyHint(QWidget):
    """What an empty view says: why it is empty, what to do next, and the buttons that do it."""

    def __init__(self, title: str, advice: str, *buttons: QWidget) -> None:
        super().__init__()
        self.title, self.advice = Label(title, "heading", wrap=True), Label(advice, "muted", wrap=True)
        for label in (self.title, self.advice):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = column(STRETCH, self.title, self.advice, row(STRETCH, *buttons, STRETCH, margin=4), STRETCH)
        self.setLayout(row(STRETCH, (middle, 3), STRETCH, margin=GAP))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def say(self, title: str, advice: str) -> None:
        self.title.setText(title)
        self.advice.setText(advice)
