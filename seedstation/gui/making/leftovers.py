"""Offering what was left unfinished or unsaved, when the window closed or a training was cancelled."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication, Signal

from seedstation.common.errors import Severity
from seedstation.gui.notices import Notice
from seedstation.gui.widgets import button
from seedstation.methods import unfinished


class Leftovers(Notice):
    """One at a time: a training, then a method, then a comparison."""

    training_wanted = Signal(object)  # an unfinished.Training
    method_wanted = Signal(object)  # a Path
    comparison_wanted = Signal()

    def __init__(self) -> None:
        self.take_button = button("", self._take, primary=True)
        self.discard_button = button(QCoreApplication.translate("Leftovers", "Discard"), self._discard)
        super().__init__(self.take_button, self.discard_button)
        self._choices: tuple[Callable[[], object], Callable[[], object]] | None = None
        # What this window makes is on its pages, so only what was there at the start is offered.
        method, comparison = unfinished.unsaved_method_path(), unfinished.unsaved_comparison_path()
        offers: dict[Path, tuple[str, Callable[[], object]]] = {
            method: (self.tr("The method trained last has not been saved."), partial(self.method_wanted.emit, method)),
            comparison: (self.tr("The last comparison of models has not been saved."), self.comparison_wanted.emit),
        }
        self._files = {path: offer for path, offer in offers.items() if path.exists()}
        self.offer()

    def offer(self) -> None:
        if training := unfinished.unfinished_training():
            text = self.tr("The training of “{name}” did not finish. A network carries on from where it stopped.")
            self._choices = partial(self.training_wanted.emit, training), unfinished.discard_unfinished_training
            self.take_button.setText(self.tr("Resume"))
            self.say(Severity.NOTE, text.format(name=training.options.name))
        elif self._files:
            path = next(iter(self._files))
            text, show = self._files.pop(path)
            self._choices = show, partial(path.unlink, missing_ok=True)
            self.take_button.setText(self.tr("Show it"))
            self.say(Severity.NOTE, text)
        else:
            self.hide()

    def _take(self) -> None:
        assert self._choices
        self.hide()
        self._choices[0]()

    def _discard(self) -> None:
        assert self._choices
        self._choices[1]()
        self.offer()
