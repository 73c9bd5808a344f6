"""The latest blank and polystyrene checks of a lot. Each is also the button that adds a new one."""

from functools import partial

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QWidget

from seedstation.gui import words
from seedstation.gui.importing.importer import Importer
from seedstation.gui.marks import severity_mark
from seedstation.gui.widgets import button, plain_tooltip, row
from seedstation.sessions.records import CheckKind, Lot


class CheckButtons(QWidget):
    def __init__(self, importer: Importer) -> None:
        super().__init__()
        self._buttons = {kind: button("", partial(importer.add_check, kind)) for kind in CheckKind}
        self.setLayout(row(*self._buttons.values()))

    def show_lot(self, lot: Lot) -> None:
        for kind, unchecked, checked in (
            (CheckKind.BLANK, self.tr("Check a blank…"), self.tr("Blank: {state} ({day})")),
            (CheckKind.SCALE, self.tr("Check polystyrene…"), self.tr("Polystyrene: {state} ({day})")),
        ):
            shown = self._buttons[kind]
            latest = next((check for check in reversed(lot.checks) if check.kind is kind), None)
            mark = severity_mark(words.gravest(latest.findings if latest else ()))
            shown.setText(checked.format(state=mark.word.lower(), day=latest.when.date()) if latest else unchecked)
            shown.setIcon(mark.icon if latest else QIcon())
            shown.setToolTip(plain_tooltip("\n".join(map(str, latest.findings if latest else ()))))
