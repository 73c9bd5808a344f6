"""A method's life in the window. Nothing is typed."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QSlider, QTableView

from seedstation.methods.library import library_methods, load_method
from tests.support.methods import (
    CLASSES,
    known_samples,
    on_other_instrument,
    reference_samples,
    tiny_method,
    write_samples,
)
from tests.support.pdfs import all_text, squeezed

METHODS, MISLABELLED = "The station's methods", "dry mouldy 03"


def listed(desk):
    desk.tab("All methods")
    return [(name, version, state, test) for name, version, state, *_, test in desk.rows(METHODS)]


@pytest.fixture
def look():
    """Called at each screen."""
    return lambda desk, name: None


def test_training_a_failed_test_revision_and_transfer_by_mouse(sit_down, tmp_path, look):
    wrong = [replace(each, label=CLASSES[0]) if each.name == MISLABELLED else each for each in reference_samples()]
    harvest = on_other_instrument(known_samples(7, 1, prefix="harvest"), shift=0, ripple=0.03)
    standards = [replace(each, label=None) for each in known_samples(4, 2, prefix="standard")]
    desk = sit_down()

    desk.click("Make a method")
    desk.click("Choose a folder…", write_samples(tmp_path / "Tea", wrong))
    desk.click("Next: check their health")
    look(desk, "health")
    desk.tab("References")
    desk.tab("How the classes differ")
    desk.select("References and their groups", MISLABELLED)
    look(desk, "differences")
    desk.click("Change class…")
    desk.pick("Class", CLASSES[1])
    look(desk, "relabel")
    desk.click("Change")
    desk.click("These groups are right")
    desk.click("Next: train")
    desk.window.developer_page.training.form.model.setCurrentText("PLS-DA")
    desk.click("Train")
    assert "It can certify" in desk.text()
    slider = desk.find("Least confidence", QSlider)
    QTest.mouseClick(slider, Qt.MouseButton.LeftButton, pos=QPoint(slider.width() - 4, slider.height() // 2))
    desk.settle()
    look(desk, "fitness")
    desk.click("Save to the station's methods")
    (first,) = library_methods()
    assert first.card.reference_counts == (20, 20, 20) and first.card.rule.guaranteed
    assert first.card.rule.least_confidence > 0.8

    assert listed(desk) == [("Tea", "1", "In use", "None")]
    desk.click("Test…")
    desk.click("Samples: folder", write_samples(tmp_path / "Harvest", harvest))
    desk.click("Test")
    assert "Failed. Of 21 new samples" in desk.text()
    look(desk, "test")
    desk.click("Save the report…", tmp_path / "test.pdf")
    assert squeezed("Method test report") in squeezed(all_text(tmp_path / "test.pdf"))

    desk.click("Revise with these samples")
    assert "Making version 2 of “Tea”: 60 earlier references and 21 added." in desk.text()
    look(desk, "revising")
    desk.click("Next: check their health")
    desk.click("Next: train")
    desk.click("Train")
    assert "Better than the last version." in desk.text()
    look(desk, "revised")
    desk.click("Save to the station's methods")
    assert listed(desk) == [("Tea", "2", "In use", "None"), ("Tea", "1", "Superseded", "Failed")]
    assert library_methods()[0].card.rule.least_confidence == first.card.rule.least_confidence

    desk.click("Revise…")
    look(desk, "revise")
    desk.click("Cancel")
    desk.click("Transfer…")
    desk.click("Old instrument: folder", write_samples(tmp_path / "old", standards))
    desk.click("New instrument: folder", write_samples(tmp_path / "new", on_other_instrument(standards, ripple=0.2)))
    look(desk, "transfer")
    desk.click("Transfer")
    assert "Transferred with 12 samples" in desk.text()
    look(desk, "transferred")
    desk.click("Save to the station's methods")
    lot = on_other_instrument(known_samples(3, 3), ripple=0.2)
    results = load_method(library_methods()[0].path).classify(lot)
    assert [each.best_class for each in results] == [each.label for each in lot]

    assert [row[:3] for row in listed(desk)[:2]] == [("Tea on B2", "1", "In use"), ("Tea", "2", "In use")]
    desk.click("Retire")
    table = desk.find(METHODS, QTableView)
    QTest.mouseClick(
        table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualRect(table.model().index(1, 0)).center()
    )
    desk.settle()
    assert "Not fit for use. It failed its last test" in desk.text()
    look(desk, "methods")
    desk.click("‹ Back")
    desk.click("Start a lot")
    offered = desk.find("Method", QComboBox)
    assert (offered.count(), offered.currentText()[:14]) == (1, "Tea, version 2")
    assert "It can certify" in desk.text()
    look(desk, "new-lot")


def test_a_method_that_is_added_from_a_file_is_judged(sit_down, tmp_path):
    tiny_method().save(tmp_path / "tea.method")
    desk = sit_down()
    desk.drop(tmp_path / "tea.method")
    assert "tea.method is now among the station's methods. Fit for" in desk.text()
