"""The Classification panel."""

from collections.abc import Callable
from functools import cached_property

from seedstation.gui.classifying.verdicts import Verdicts
from seedstation.gui.lot_commands import LotCommands
from seedstation.gui.panel import LoadedSamples, LotPanel
from seedstation.gui.widgets import EmptyHint, button
from seedstation.gui.work import Work
from seedstation.sessions.records import Lot


class ClassificationPanel(LotPanel):
    def __init__(
        self,
        work: Work,
        samples: LoadedSamples,
        commands: LotCommands,
        go_import: Callable[[], object],
        go_report: Callable[[], object],
    ) -> None:
        super().__init__(work)
        self._samples, self._commands, self._go_report = samples, commands, go_report
        self._import_button = button(self.tr("Go to Import"), go_import, primary=True)
        self.empty = EmptyHint("", "", self._import_button)
        commands.watch.changed.connect(self.refresh)

    @cached_property
    def verdicts(self) -> Verdicts:
        return Verdicts(self.work, self._samples, self._commands, self._go_report)

    def show_lot(self, lot: Lot) -> None:
        if lot.records:
            self.turn_to(self.verdicts)
            self.verdicts.show_lot(lot)
            return
        if folder := self._commands.watch.folder:
            advice = self.tr("Save its scans or its photo in {folder}. The verdict appears here by itself.")
            self.empty.say(self.tr("Waiting for the first seed"), advice.format(folder=folder.folder))
        else:
            self.empty.say(self.tr("No verdicts yet"), self.tr("Import the lot's scans or photos, or watch a folder."))
        self._import_button.setVisible(folder is None)
        self.turn_to(self.empty)

    def show_selection(self) -> None:
        if isinstance(page := self.pages.currentWidget(), Verdicts):
            page.show_selection()
