"""The window's look: light and dark colours, a style for each class, and the marks of verdicts and findings.

A mark is a word, a shape and a colour, so that colour is never the only signal.
"""

import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from functools import cache, partial
from string import Template
from weakref import WeakMethod

from PySide6.QtCore import QByteArray, QCoreApplication, QObject, Qt, QTimer
from PySide6.QtGui import QColor, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from seedstation import RESOURCES
from seedstation.common.errors import Severity
from seedstation.methods.results import Result, Verdict

FONTS = ("Segoe UI", "Open Sans")
TURN_SECONDS = 0.015  # of restyling, before the window paints and takes input again

# Drawn rather than typed, since fonts differ in which symbols they have: an outline and a sign, in 24 units.
_DISC = "M1 12a11 11 0 0 0 22 0a11 11 0 0 0-22 0Z"
_TICK = (_DISC, "M7 12.5l3.5 3.5 6.5-7.5")
_DOT = ("M5 12a7 7 0 0 0 14 0a7 7 0 0 0-14 0Z", "")
_INFO = (_DISC, "M12 11v6.5M12 6.8v.1")
_ALERT = ("M12 1L24 22H0Z", "M12 9v5M12 18.2v.1")
_CROSS = ("M7.5 1h9L23 7.5v9L16.5 23h-9L1 16.5v-9Z", "M8 8l8 8M16 8l-8 8")
_QUERY = ("M12 0L24 12L12 24L0 12Z", "M9.2 9.6c0-3.6 5.6-3.6 5.6 0c0 2-2.8 1.8-2.8 3.8M12 17.2v.1")
_EITHER = ("M5 2h14l3 3v14l-3 3H5l-3-3V5Z", "M6.5 9.5q2.75-3 5.5 0t5.5 0M6.5 15q2.75-3 5.5 0t5.5 0")


class Theme(StrEnum):
    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


@dataclass(frozen=True)
class Colours:
    name: str
    window: str
    surface: str
    hover: str
    border: str
    outline: str  # of controls
    text: str
    muted: str
    faint: str
    accent: str
    on_accent: str
    selection: str
    good: str
    caution: str
    bad: str
    unknown: str
    highlight: str  # as of a marker pen
    good_wash: str
    caution_wash: str
    bad_wash: str
    # After Okabe and Ito's palette for colour-blind readers. Its green is left out, as it would call a class good.
    classes: tuple[str, ...]


LIGHT = Colours(
    name="light",
    window="#f3f5f6",
    surface="#ffffff",
    hover="#e9edef",
    border="#dde2e6",
    outline="#bcc4cb",
    text="#1b2329",
    muted="#58646e",
    faint="#8b959e",
    accent="#176b5b",
    on_accent="#ffffff",
    selection="#d8ebe6",
    good="#1a7340",
    caution="#8f5a00",
    bad="#b3261e",
    unknown="#6a4bb0",
    highlight="#f2c230",
    good_wash="#dff1e5",
    caution_wash="#fbeecd",
    bad_wash="#fbe3e0",
    classes=("#0072b2", "#d55e00", "#c2649a", "#c98a00", "#3f9fd8", "#7a4a21", "#5b5b5b"),
)
DARK = Colours(
    name="dark",
    window="#171b1f",
    surface="#21262b",
    hover="#2c333a",
    border="#333b42",
    outline="#4c565f",
    text="#e7ebee",
    muted="#a3aeb7",
    faint="#737e88",
    accent="#248470",
    on_accent="#ffffff",
    selection="#22433e",
    good="#6bd094",
    caution="#eeb94f",
    bad="#ff8f86",
    unknown="#b9a2f2",
    highlight="#b8963a",
    good_wash="#1d3628",
    caution_wash="#3d3217",
    bad_wash="#462321",
    classes=("#56b4e9", "#f58a3c", "#e394c0", "#f0e442", "#8f9bff", "#b5651d", "#c4c4c4"),
)

# Lengths that share no factor with the colours', so that every class of a method differs in something.
_LINES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine, Qt.PenStyle.DashDotLine)
_SYMBOLS = ("o", "s", "t1", "d", "t", "star", "p", "+", "x")


@dataclass(frozen=True)
class ClassStyle:
    colour: str
    line: Qt.PenStyle
    symbol: str  # in pyqtgraph's names


class _Current(QObject):
    def __init__(self) -> None:
        super().__init__()
        self.colours = LIGHT
        self.followers: list[WeakMethod] = []
        self._steps: Iterator[object] = iter(())
        self._turn = QTimer(self, singleShot=True, interval=1)
        self._turn.timeout.connect(self._go_on)

    def spread(self) -> None:
        self._steps = self._restyle()
        self._go_on()

    def _go_on(self) -> None:
        end = time.perf_counter() + TURN_SECONDS
        if any(time.perf_counter() > end for _ in self._steps):
            self._turn.start()

    def _restyle(self) -> Iterator[None]:
        """All that can be seen takes its colours at once. Its charts follow one by one, and then what is hidden."""
        widgets = QApplication.allWidgets()
        later = [(widget, partial(_repolish, widget)) for widget in widgets if not widget.isVisible()]
        for widget in filter(QWidget.isVisible, widgets):
            _repolish(widget)
        later += [(restyle.__self__, restyle) for each in self.followers if (restyle := each())]
        for widget, step in sorted(later, key=lambda pair: not (isValid(pair[0]) and pair[0].isVisible())):
            yield
            if isValid(widget):
                step()


@cache
def _current() -> _Current:
    return _Current()


def colours() -> Colours:
    return _current().colours


def translucent(colour: str, opacity: float) -> QColor:
    made = QColor(colour)
    made.setAlphaF(opacity)
    return made


def class_style(position: int) -> ClassStyle:
    """For the class at this position among the method's classes."""
    palette = colours().classes
    return ClassStyle(
        palette[position % len(palette)], _LINES[position % len(_LINES)], _SYMBOLS[position % len(_SYMBOLS)]
    )


def on_theme_change(restyle: Callable[[], object]) -> None:
    """`restyle` must be a method of a widget, and is forgotten with the widget."""
    followers = _current().followers
    followers.append(WeakMethod(restyle, followers.remove))


def application_icon() -> QIcon:
    return QIcon(str(RESOURCES / "icons" / "seedstation.svg"))


def set_role(widget: QWidget, role: str) -> None:
    """Give a widget one of the looks in resources/window.qss or tints.qss."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        _repolish(widget)


def allow_tints(widget: QWidget) -> None:
    """For the roles in resources/tints.qss."""
    widget.setProperty("theme", colours().name)


def _repolish(widget: QWidget) -> None:
    if widget.property("theme"):
        allow_tints(widget)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


def apply_theme(theme: Theme) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    # On Windows this also sets the title bar and the file dialogs.
    hints = application.styleHints()
    schemes = {Theme.LIGHT: Qt.ColorScheme.Light, Theme.DARK: Qt.ColorScheme.Dark}
    hints.setColorScheme(schemes.get(theme, Qt.ColorScheme.Unknown))
    chosen = DARK if schemes.get(theme, hints.colorScheme()) is Qt.ColorScheme.Dark else LIGHT
    before, _current().colours = colours(), chosen
    if not application.styleSheet():
        application.setStyle("Fusion")
        font = application.font()
        font.setFamily(next(filter(QFontDatabase.hasFamily, FONTS), font.family()))
        font.setPointSize(10)
        application.setFont(font)
        application.setPalette(_palette(chosen))
        application.setStyleSheet(_style_sheet())
    elif chosen is not before:
        application.setPalette(_palette(chosen))
        _current().spread()


def _style_sheet() -> str:
    """One for both themes, since Qt answers a new sheet by restyling and laying out every widget in one go."""
    sheet = Template((RESOURCES / "window.qss").read_text(encoding="utf-8"))
    tints = Template((RESOURCES / "tints.qss").read_text(encoding="utf-8"))
    both = (tints.substitute(asdict(each)) for each in (LIGHT, DARK))
    return "".join([sheet.substitute(icons=(RESOURCES / "icons").as_posix()), *both])


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.surface), QColor(chosen.window))
    texts = (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText)
    for colour, roles in (
        (chosen.text, texts),
        (chosen.surface, (role.Base, role.ToolTipBase)),
        (chosen.window, (role.AlternateBase,)),
        (chosen.faint, (role.PlaceholderText,)),
        (chosen.selection, (role.Highlight,)),
        (chosen.accent, (role.Accent,)),
        (chosen.on_accent, (role.BrightText,)),
        (chosen.hover, (role.Midlight,)),
        (chosen.border, (role.Mid,)),
        (chosen.outline, (role.Dark,)),
        (chosen.muted, (role.Shadow,)),
        (chosen.classes[0], (role.Link, role.LinkVisited)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.faint))
    return palette


@dataclass(frozen=True)
class Mark:
    word: str
    colour: str
    shape: tuple[str, str]

    @property
    def icon(self) -> QIcon:
        return _icon(self.shape, self.colour, colours().surface)


def verdict_mark(verdict: Verdict) -> Mark:
    """Classified is a neutral blue, since a seed classified as mouldy is no good news."""
    match verdict:
        case Verdict.CLASSIFIED:
            return Mark(QCoreApplication.translate("Marks", "Classified"), colours().classes[0], _TICK)
        case Verdict.AMBIGUOUS:
            return Mark(QCoreApplication.translate("Marks", "Ambiguous"), colours().caution, _EITHER)
        case Verdict.UNKNOWN:
            return Mark(QCoreApplication.translate("Marks", "Unknown"), colours().unknown, _QUERY)
        case Verdict.REJECTED:
            return Mark(QCoreApplication.translate("Marks", "Rejected"), colours().bad, _CROSS)


def answer_mark(result: Result, adverse: Collection[str]) -> Mark:
    """A tick reads as a pass, so only a class that the specification wants gets one. Without one, each has a dot."""
    mark = verdict_mark(result.verdict)
    if result.class_name in adverse:
        return replace(against_mark(), word=mark.word)
    if result.class_name and not adverse:
        positions = {name: position for position, name in enumerate(result.probabilities)}
        return Mark(mark.word, class_style(positions.get(result.class_name, 0)).colour, _DOT)
    return mark


def against_mark() -> Mark:
    return Mark(QCoreApplication.translate("Marks", "Counts against the specification."), colours().bad, _ALERT)


def severity_mark(severity: Severity | None) -> Mark:
    """None stands for a check that found nothing."""
    match severity:
        case None:
            return Mark(QCoreApplication.translate("Marks", "Good"), colours().good, _TICK)
        case Severity.NOTE:
            return Mark(QCoreApplication.translate("Marks", "Note"), colours().muted, _INFO)
        case Severity.WARNING:
            return Mark(QCoreApplication.translate("Marks", "Warning"), colours().caution, _ALERT)
        case Severity.FAILURE:
            return Mark(QCoreApplication.translate("Marks", "Failed"), colours().bad, _CROSS)


@cache
def _icon(shape: tuple[str, str], fill: str, ink: str) -> QIcon:
    drawing = (
        f'<svg viewBox="0 0 24 24"><path d="{shape[0]}" fill="{fill}"/><path d="{shape[1]}" fill="none" '
        f'stroke="{ink}" stroke-width="2.4" stroke-linecap="round" stroke-linejoin="round"/></svg>'
    )
    renderer = QSvgRenderer(QByteArray(drawing.encode()))
    icon = QIcon()
    for size in (16, 24, 32, 48, 144):
        pixmap = QPixmap(size, size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            renderer.render(painter)
        icon.addPixmap(pixmap)
        icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
