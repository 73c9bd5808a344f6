"""A list of steps to add to, reorder, tune and remove from, with undo."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import get_args

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QListWidget, QMenu, QPushButton, QToolButton, QWidget

from seedstation.gui.preprocessing.step_editor import StepEditor, purpose
from seedstation.gui.widgets import STRETCH, chain, column, row
from seedstation.spectra.preprocessing import PAPER_STEPS, Step


@dataclass(frozen=True)
class _State:
    steps: tuple[Step, ...]
    current: int
    tuned: tuple[int, str] | None = None  # the step and field; a run of changes to one is undone as one


class StepList(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setWordWrap(True)
        self.setSpacing(3)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(60)

    def show_steps(self, descriptions: Sequence[str], when_none: str) -> None:
        self.clear()
        self.addItems([f"{number}.  {text}" for number, text in enumerate(descriptions, 1)] or [when_none])
        if not descriptions:
            self.item(0).setFlags(Qt.ItemFlag.NoItemFlags)


class Draft(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._history, self._now = [_State((), -1)], 0
        self.list, self.editor = StepList(self.tr("Steps of the draft")), StepEditor()
        self.add_button = QPushButton(self.tr("&Add step"))
        self.add_button.setMenu(self._steps_menu())
        self.undo = self._action(self.tr("Undo"), lambda: self._go_to(self._now - 1), QKeySequence.StandardKey.Undo)
        self.redo = self._action(self.tr("Redo"), lambda: self._go_to(self._now + 1), QKeySequence.StandardKey.Redo)
        self.up = self._action(self.tr("Move up"), lambda: self._move(-1), "Ctrl+Up")
        self.down = self._action(self.tr("Move down"), lambda: self._move(1), "Ctrl+Down")
        self.remove = self._action(self.tr("Remove"), self._remove, QKeySequence.StandardKey.Delete)
        self._tools = [QToolButton() for _ in self.actions()]
        for tool, action in zip(self._tools, self.actions(), strict=True):
            tool.setDefaultAction(action)
        above, below = row(self.add_button, STRETCH, *self._tools[:2], gap=2), row(*self._tools[2:], STRETCH, gap=2)
        self.setLayout(column(above, (self.list, 1), below, self.editor, gap=6))
        self.list.currentRowChanged.connect(self._show_current)
        self.editor.edited.connect(self._tune)
        self._go_to(0)

    @property
    def steps(self) -> tuple[Step, ...]:
        return self._history[self._now].steps

    @property
    def current_step(self) -> Step | None:
        return self.steps[self.list.currentRow()] if 0 <= self.list.currentRow() < len(self.steps) else None

    def replace_steps(self, steps: Sequence[Step]) -> None:
        if tuple(steps) != self.steps:
            self._record(_State(tuple(steps), len(steps) - 1))

    def _steps_menu(self) -> QMenu:
        menu = QMenu(self, toolTipsVisible=True)
        for kind in get_args(Step):
            action = menu.addAction(kind.title, lambda kind=kind: self.replace_steps([*self.steps, kind()]))
            action.setToolTip(purpose(kind))
        menu.addSeparator()
        paper = self.tr("The tea-seed paper's smoothing and denoising")
        menu.addAction(paper, lambda: self.replace_steps([*self.steps, *PAPER_STEPS]))
        return menu

    def _action(self, text: str, act: Callable[[], object], keys: str | QKeySequence.StandardKey) -> QAction:
        action = QAction(text, self)
        action.setShortcut(QKeySequence(keys))
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        action.setToolTip(f"{text} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
        action.triggered.connect(lambda: act())
        self.addAction(action)
        return action

    def _move(self, by: int) -> None:
        steps, position = list(self.steps), self.list.currentRow()
        steps.insert(position + by, steps.pop(position))
        self._record(_State(tuple(steps), position + by))

    def _remove(self) -> None:
        position = self.list.currentRow()
        self._record(_State(self.steps[:position] + self.steps[position + 1 :], min(position, len(self.steps) - 2)))

    def _tune(self, step: Step, field: str) -> None:
        position = self.list.currentRow()
        self._record(_State((*self.steps[:position], step, *self.steps[position + 1 :]), position, (position, field)))

    def _record(self, state: _State) -> None:
        carries_on = state.tuned is not None and state.tuned == self._history[self._now].tuned
        self._history[self._now + (not carries_on) :] = [state]
        self._go_to(len(self._history) - 1)

    def _go_to(self, position: int) -> None:
        self._now = position
        with QSignalBlocker(self.list):
            self.list.show_steps([step.describe() for step in self.steps], self.tr("No steps yet. Add one above."))
            self.list.setCurrentRow(self._history[position].current)
        self.undo.setEnabled(position > 0)
        self.redo.setEnabled(position < len(self._history) - 1)
        self._show_current()

    def _show_current(self) -> None:
        position, step = self.list.currentRow(), self.current_step
        self.editor.show_step(step)
        self.up.setEnabled(step is not None and position > 0)
        self.down.setEnabled(step is not None and position < len(self.steps) - 1)
        self.remove.setEnabled(step is not None)
        chain(self._tools[-1], *self.editor.editors.values())
        self.changed.emit()
