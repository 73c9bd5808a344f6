"""The limit that a lot must meet, with the number of seeds that it takes to show."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from seedstation.common.errors import SeedStationError, Severity
from seedstation.gui.dialogs.dialog import Dialog, form
from seedstation.gui.dialogs.signed import ApprovalWarning
from seedstation.gui.notices import Notice
from seedstation.gui.widgets import DecimalBox, button
from seedstation.gui.work import Work
from seedstation.methods.card import MethodCard
from seedstation.sessions.conformity import seeds_advice
from seedstation.sessions.lot_details import Specification

USUAL_LIMIT = 5.0


class SpecificationDialog(Dialog):
    def __init__(self, parent: QWidget, work: Work, card: MethodCard) -> None:
        advice = self.tr("Tick the classes that count against the lot, and set the largest share of them allowed.")
        super().__init__(parent, self.tr("Specification"), advice)
        assert work.lot
        self._work, self._card, self._lot_id, held = work, card, work.lot.id, work.lot.specification
        self.classes = QListWidget()
        self.classes.setFixedHeight(min(len(card.classes), 8) * (self.fontMetrics().height() + 8) + 12)
        self.classes.setSpacing(2)
        for name in card.classes:
            ticked = held is not None and name in held.classes
            QListWidgetItem(name, self.classes).setCheckState(
                Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked
            )
        self.limit = DecimalBox(minimum=0.01, maximum=99.99, suffix=" %")
        self.limit.setValue(100 * held.limit if held else USUAL_LIMIT)
        self.seeds = Notice()
        self.seeds.setMinimumHeight(3 * self.fontMetrics().height() + 14)
        self.remove_button = button(self.tr("Remove"), lambda: self._save(None))
        self.lay_out(
            form((self.tr("Classes"), self.classes), (self.tr("At most"), self.limit)),
            self.seeds,
            ApprovalWarning(self, work.lot),
            buttons=(self.remove_button, *self.confirm_or_cancel(self.tr("Save"), lambda: self._save(self._chosen()))),
        )
        self.remove_button.setVisible(held is not None)
        self.classes.itemChanged.connect(self._advise)
        self.limit.valueChanged.connect(self._advise)
        self.finished.connect(lambda: work.jobs.discard(self))
        self._advise()

    def _chosen(self) -> Specification:
        items = map(self.classes.item, range(self.classes.count()))
        ticked = tuple(item.text() for item in items if item.checkState() is Qt.CheckState.Checked)
        return Specification(ticked, round(self.limit.value() / 100, 6)).within(self._card)

    def _advise(self) -> None:
        self._work.jobs.discard(self)
        try:
            specification, card = self._chosen(), self._card
        except SeedStationError as error:
            self.seeds.say(Severity.NOTE, str(error))
            self.confirm_button.setEnabled(False)
        else:
            self.confirm_button.setEnabled(True)
            self._work.jobs.latest(
                self, lambda _: seeds_advice(card, specification), lambda text: self.seeds.say(Severity.NOTE, text)
            )

    def _save(self, specification: Specification | None) -> None:
        lot_id = self._lot_id
        self.wait_for(
            lambda failed: self._work.change(
                lambda session, _: session.set_specification(lot_id, specification), lambda _: self.accept(), failed
            )
        )
