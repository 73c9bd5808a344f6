from typing import get_args

import numpy as np
import pytest
from PySide6.QtCore import Qt

from seedstation.gui.preprocessing.preprocessing_panel import PreprocessingPanel
from seedstation.spectra.preprocessing import Crop, Derivative, Smooth, Snv, Step, preprocess
from tests.support.methods import CLASSES, lot_samples, tiny_method
from tests.support.plots import keys_of, press, shown

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def panel(qtbot, jobs, settle):
    panel = shown(qtbot, PreprocessingPanel(jobs), (1200, 600))
    panel.show_samples(tiny_method(), lot_samples(CLASSES * 3), ["seed005"])
    settle()
    return panel


@pytest.fixture
def draft(panel):
    panel.tabs.setCurrentIndex(1)
    return panel.draft


def add(draft, *kinds):
    for kind in kinds:
        next(action for action in draft.add_button.menu().actions() if action.text() == kind.title).trigger()


def test_it_opens_on_the_methods_own_steps_and_shows_what_they_do(panel):
    assert "The method “Tea seeds”" in panel.notice.label.text()
    assert keys_of(panel.plots.before)[0] == "seed005"
    axis, spectra = preprocess(tiny_method().steps, *panel.plots.before.shown)
    assert np.array_equal(panel.plots.after.shown[0], axis)
    assert np.allclose(panel.plots.after.shown[1], spectra)


def test_a_draft_is_marked_changes_no_result_and_can_be_taken_to_method_making(panel, qtbot, settle):
    method, samples = tiny_method(), lot_samples(CLASSES)
    steps, before = method.steps, [result.probabilities for result in method.classify(samples)]
    panel.copy_button.click()
    add(panel.draft, Snv)
    panel.draft.list.setCurrentRow(0)
    panel.draft.editor.editors["low"].setValue(1900)
    settle()
    assert "draft" in panel.notice.label.text()
    assert panel.plots.after.shown[1].std(axis=1) == pytest.approx(1)
    assert method.steps == steps
    assert [result.probabilities for result in method.classify(samples)] == before
    with qtbot.waitSignal(panel.draft_taken) as taken:
        panel.take_button.click()
    assert (taken.args[0][0].low, taken.args[0][-1]) == (1900, Snv())


@pytest.mark.parametrize("kind", get_args(Step))
def test_every_kind_of_step_can_be_added_and_each_of_its_settings_tuned(panel, draft, kind, qtbot, settle):
    add(draft, kind)
    for name, editor in draft.editor.editors.items():
        press(qtbot, editor, Qt.Key.Key_Down if hasattr(editor, "currentText") else Qt.Key.Key_Up)
        assert getattr(draft.steps[0], name) != getattr(kind(), name)
    settle()
    assert np.isfinite(panel.plots.after.shown[1]).all()
    assert draft.list.item(0).text().endswith(draft.steps[0].describe())


def test_moving_removing_and_tuning_are_undone_and_redone_by_keyboard(draft, qtbot):
    add(draft, Crop, Smooth)
    press(qtbot, draft.editor.editors["window"], Qt.Key.Key_Up, Qt.Key.Key_Up)
    press(qtbot, draft.list, Qt.Key.Key_Up, modifier=CONTROL)
    press(qtbot, draft.list, Qt.Key.Key_Delete)
    history = [(Crop(),), (Smooth(7), Crop()), (Crop(), Smooth(7)), (Crop(), Smooth(3)), (Crop(),), ()]
    for expected in history:
        assert draft.steps == expected
        press(qtbot, draft.list, Qt.Key.Key_Z, modifier=CONTROL)
    for expected in reversed(history[:-1]):
        draft.redo.trigger()
        assert draft.steps == expected


def test_an_even_window_becomes_odd(draft):
    add(draft, Smooth)
    draft.editor.editors["window"].setValue(10)
    assert draft.steps[0].window == draft.editor.editors["window"].value() == 11


def test_impossible_settings_are_explained_in_place_and_cannot_be_taken(panel, draft, settle, messages):
    add(draft, Derivative)
    draft.editor.editors["window"].setValue(3)
    draft.editor.editors["order"].setValue(5)
    settle()
    assert "not possible" in panel.plots.after.hint.text()
    assert not panel.take_button.isEnabled()
    assert not messages
    draft.undo.trigger()
    settle()
    assert not panel.plots.after.empty
    assert panel.take_button.isEnabled()


def test_without_samples_the_methods_class_means_stand_in(panel, settle):
    panel.show_samples(tiny_method(), [], [])
    settle()
    assert keys_of(panel.plots.before) == [f"Mean of {name}" for name in CLASSES]
    panel.show_samples(None, [], [])
    settle()
    assert panel.drafting
    assert panel.plots.after.empty
