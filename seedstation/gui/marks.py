"""Verdicts and findings as a word, a shape and a colour, so that colour is never the only signal."""

from dataclasses import dataclass
from functools import cache

from PySide6.QtCore import QByteArray, QCoreApplication, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from seedstation.common.errors import Severity
from seedstation.gui.theme import colours
from seedstation.methods.results import Verdict

# Drawn rather than typed, since fonts differ in which symbols they have: an outline and a sign, in 24 units.
_DISC = "M1 12a11 11 0 0 0 22 0a11 11 0 0 0-22 0Z"
_TICK = (_DISC, "M7 12.5l3.5 3.5 6.5-7.5")
_INFO = (_DISC, "M12 11v6.5M12 6.8v.1")
_ALERT = ("M12 1L24 22H0Z", "M12 9v5M12 18.2v.1")
_CROSS = ("M7.5 1h9L23 7.5v9L16.5 23h-9L1 16.5v-9Z", "M8 8l8 8M16 8l-8 8")
_QUERY = ("M12 0L24 12L12 24L0 12Z", "M9.2 9.6c0-3.6 5.6-3.6 5.6 0c0 2-2.8 1.8-2.8 3.8M12 17.2v.1")
_EITHER = ("M5 2h14l3 3v14l-3 3H5l-3-3V5Z", "M6.5 9.5q2.75-3 5.5 0t5.5 0M6.5 15q2.75-3 5.5 0t5.5 0")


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
