import multiprocessing
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt

from seedstation.gui import dialogs
from seedstation.gui.development.developer_page import DeveloperPage
from seedstation.gui.table_step import TableStep
from seedstation.methods import unfinished
from seedstation.methods.library import library_methods, load_method, method_from_bytes
from seedstation.spectra.preprocessing import Crop, Snv
from tests.support import child_work
from tests.support.methods import AXIS, CLASSES, reference_samples, write_samples
from tests.support.pdfs import page_texts
from tests.support.photos import tiny_weights, write_photos
from tests.support.plots import keys_of, shown

MISLABELLED = "dry mouldy 03"

WITHOUT_TORCH = """
import sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from seedstation.methods import unfinished
from tests.support import child_work
from tests.support.window import Desk

scans, photos, weights = map(Path, sys.argv[1:])
unfinished.train_to_bytes = child_work.train_briefly
application, desk = QApplication([]), Desk()
desk.click("Make a method")
developer = desk.window.developer_page

desk.drop(scans)
desk.tab("3  Train")
developer.training.form.model.setCurrentIndex(developer.training.form.model.findData("eca-densenet"))
desk.click("Train")
print(developer.validation.method.card.model, "with curves:", not developer.training.curves.plots[0].empty)

desk.drop(photos)
desk.click("Pretrained weights from a folder…", weights)
desk.click("Next: check their health")
assert "could not be checked" not in desk.text()
desk.click("Next: train")
desk.click("Train")
print("photos:", *developer.validation.method.card.classes)
mistakes = developer.validation.view.mistakes
assert mistakes.viewer.gallery.model().rowCount() == len(mistakes.table.rows) > 0
print("imported:", *{"torch", "onnx", "onnxruntime"} & set(sys.modules))
desk.close()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    samples = [replace(each, label="dry healthy") if each.name == MISLABELLED else each for each in reference_samples()]
    return write_samples(tmp_path_factory.mktemp("references") / "Tea", samples)


@pytest.fixture
def open_page(qtbot, jobs):
    def make():
        page = DeveloperPage(jobs)
        list(page.build())
        return shown(qtbot, page, (1260, 600))

    return make


@pytest.fixture
def click(qtbot, settle):
    def click(button):
        assert button.isVisible() and button.isEnabled()
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        settle()

    return click


@pytest.fixture
def developer(open_page, folder, click, monkeypatch):
    """With the references chosen, and a quick model."""
    developer = open_page()
    monkeypatch.setattr(dialogs, "open_folder", lambda *_: folder)
    click(developer.references.folder_button)
    developer.training.form.model.setCurrentText("PLS-DA")
    return developer


def shown_method(developer):
    return developer.validation.method and method_from_bytes(developer.validation.method.content)


def train(developer, click):
    developer.pages.setCurrentWidget(developer.training)
    click(developer.training.train_button)
    return shown_method(developer)


def test_from_a_folder_to_a_saved_method_and_its_report(developer, click, settle, qtbot, monkeypatch, tmp_path):
    assert developer.references.summary.text().startswith("60 samples in 3 classes. Most have 3 scans.")
    click(developer.references.next_button)
    assert any(finding.subject == MISLABELLED for finding in developer.health.findings.findings)
    click(developer.health.next_button)
    click(developer.training.train_button)

    mistakes = developer.validation.view.mistakes
    developer.validation.view.tabs.setCurrentIndex(1)
    mistakes.matrix.choose((0, 1))
    settle()
    assert mistakes.table.selected[0].sample == keys_of(mistakes.viewer.plot)[-1] == MISLABELLED
    monkeypatch.setattr(dialogs, "save_file", lambda *asked: tmp_path / asked[-1])
    click(developer.validation.report_button)
    assert developer.validation.view.figures[0].text() in page_texts((tmp_path / "Tea validation.pdf").read_bytes())[0]
    with qtbot.waitSignal(developer.validation.added, timeout=30_000) as saved:
        click(developer.validation.save_button)
    assert [each.path for each in library_methods()] == saved.args
    assert load_method(saved.args[0]).card.classes == CLASSES
    assert not unfinished.unsaved_method_path().exists()


def test_a_reference_that_is_left_out_is_named_in_the_methods_validation(developer, click):
    click(developer.references.next_button)
    findings = developer.health.findings
    findings.setCurrentRow([finding.subject for finding in findings.findings].index(MISLABELLED))
    click(developer.health.leave_button)
    assert MISLABELLED not in [finding.subject for finding in findings.findings]
    card = train(developer, click).card
    assert card.reference_counts == (20, 19, 20)
    assert any(each.subject == MISLABELLED and "Left out" in each.cause for each in card.validation.findings)


def test_steps_tried_on_the_references_become_the_methods(developer, click, settle):
    developer.pages.setCurrentWidget(developer.steps)
    developer.steps.panel.draft.replace_steps([Crop(900, 1800), Snv()])
    settle()
    assert developer.steps.panel.plots.after.shown[0].max() <= 1800
    click(developer.steps.panel.take_button)
    assert train(developer, click).steps == (Crop(900, 1800), Snv())


def test_a_table_goes_no_further_until_its_unit_is_confirmed(open_page, click, settle, tmp_path):
    lines = [",".join(["sample", "class", *map(str, AXIS)])]
    lines += [
        ",".join([each.name, each.label, *map(str, each.scans[0].spectrum.values)]) for each in reference_samples()[::5]
    ]
    (tmp_path / "table.csv").write_text("\n".join(lines))
    developer = open_page()
    developer.open_references(tmp_path / "table.csv")
    settle()
    click(developer.window().findChild(TableStep).confirm_button)
    assert not developer.references.next_button.isEnabled()
    assert not developer.pages.isTabEnabled(developer.pages.indexOf(developer.training))
    assert developer.references.unit_question.choice.currentText() == "Transmittance (%)"
    click(developer.references.unit_question.confirm_button)
    assert developer.references.next_button.isEnabled()
    assert np.max(developer.references.viewer.plot.overview.spectra) < 2


def test_a_folder_without_references_is_explained(open_page, settle, tmp_path, messages):
    developer = open_page()
    developer.open_references(tmp_path)
    settle()
    assert "no references" in messages[0].cause
    assert developer.references.folder_button.isVisible()


def test_a_cancelled_training_is_resumed_in_a_new_window_as_it_was_set(developer, open_page, click, qtbot, monkeypatch):
    developer.use_steps([Snv()])
    developer.training.form.name.setText("Tea 2027")
    developer.references.leave_out([MISLABELLED])
    qtbot.waitUntil(developer.training.train_button.isEnabled, timeout=30_000)
    with monkeypatch.context() as patched:
        patched.setattr(unfinished, "train_to_bytes", child_work.hang)
        developer.training.train_button.click()
        qtbot.waitUntil(
            lambda: (
                developer.training.strip.isVisible() and any(not plot.empty for plot in developer.training.curves.plots)
            ),
            timeout=30_000,
        )
        assert developer.busy
        click(developer.training.strip.cancel_button)
    assert developer.validation.method is None
    assert not multiprocessing.active_children()
    assert "Tea 2027" in developer.leftovers.label.text()

    again = open_page()
    click(again.leftovers.take_button)
    method = shown_method(again)
    assert (method.card.name, method.card.model, method.steps) == ("Tea 2027", "pls-da", (Snv(),))
    assert sum(method.card.reference_counts) == 59
    assert unfinished.unfinished_training() is None


def test_a_crash_costs_only_that_training(developer, click, monkeypatch, messages):
    with monkeypatch.context() as patched:
        patched.setattr(unfinished, "train_to_bytes", child_work.crash)
        assert train(developer, click) is None
    assert "crashed" in messages[-1].cause and messages[-1].remedy
    click(developer.leftovers.take_button)
    assert developer.validation.method.card.classes == CLASSES


def test_a_training_that_is_refused_says_why(developer, click, qtbot, messages):
    developer.references.leave_out([each.name for each in reference_samples() if each.label != CLASSES[0]])
    qtbot.waitUntil(developer.training.train_button.isEnabled, timeout=30_000)
    assert train(developer, click) is None
    assert "these have 1" in messages[-1].cause and messages[-1].fault is None


def test_the_window_imports_no_torch_to_check_photos_or_train_networks(tmp_path):
    scans, photos = write_samples(tmp_path / "scans", reference_samples()[::3]), write_photos(tmp_path / "photos")
    command = [sys.executable, "-c", WITHOUT_TORCH, scans, photos, tiny_weights()]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[3])
    assert done.stdout.splitlines() == ["eca-densenet with curves: True", "photos: amber olive", "imported:"], (
        done.stderr
    )


def test_a_method_that_was_not_saved_is_offered_by_the_next_window(developer, open_page, click):
    trained = train(developer, click)
    again = open_page()
    click(again.leftovers.take_button)
    assert again.validation.method.sha256 == trained.sha256
    click(again.validation.save_button)
    assert not open_page().leftovers.isVisible()


def test_models_are_compared_kept_and_saved(developer, open_page, click, settle, monkeypatch, tmp_path):
    developer.show_comparison()
    for model, box in developer.comparison.form.models.items():
        box.setChecked(model in ("pls-da", "svm"))
    developer.comparison.form.split.setCurrentIndex(1)
    click(developer.comparison.run_button)
    assert sorted(keys_of(developer.comparison.view.radar)) == ["PLS-DA", "SVM"]
    developer.grab()
    assert not developer.comparison.outdated.isVisible() and not developer.comparison.run_button.isVisible()
    developer.references.leave_out([MISLABELLED])
    settle()
    assert developer.comparison.outdated.isVisible() and developer.comparison.run_button.isVisible()

    again = open_page()
    click(again.leftovers.take_button)
    assert again.comparison.comparison == developer.comparison.comparison
    monkeypatch.setattr(dialogs, "open_folder", lambda *_: tmp_path)
    click(again.comparison.save_button)
    assert "70/30" in page_texts(next(tmp_path.glob("*/comparison.pdf")).read_bytes())[0]
