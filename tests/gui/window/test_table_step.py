import numpy as np
from PySide6.QtCore import Qt

from tests.support.instrument_files import as_text, workbook
from tests.support.methods import AXIS, CLASSES, seed_scans


def rows(first_seed=0):
    scans = [(seed, scan) for seed in range(first_seed, first_seed + 2) for scan in seed_scans(CLASSES[0], 9 + seed)]
    return [["Korn", "Öl", *AXIS], *([f"k{seed}", 30.5, *scan] for seed, scan in scans)]


def test_the_choice_is_used_and_proposed_for_the_next_table_like_it(empty_lot, tmp_path):
    desk = empty_lot
    for name, seed in (("first", 0), ("second", 2)):
        (tmp_path / f"{name}.csv").write_text(as_text(rows(seed)), encoding="utf-8")
    desk.drop(tmp_path / "first.csv")
    assert "does not say which column names the samples" in desk.text()
    desk.pick("Korn", "Sample")
    assert "Spectra: 6. Samples: 2." in desk.text()
    desk.click("Use the table")
    desk.click("Confirm unit")
    desk.click("Accept and classify")
    assert list(desk.work.lot.records) == ["k0", "k1"]

    desk.drop(tmp_path / "second.csv")
    assert desk.find("Korn").currentText() == "Sample"
    assert "does not say" not in desk.text()
    desk.find("The table").item(1, 0).setCheckState(Qt.CheckState.Unchecked)
    desk.settle()
    desk.click("Use the table")
    desk.click("Confirm unit")
    desk.click("Accept and classify")
    assert [len(desk.work.lot.records[name].stored_sample.scans) for name in ("k2", "k3")] == [2, 3]


def test_scans_pass_without_the_step_and_cancelling_imports_nothing(empty_lot, scans, tmp_path):
    (tmp_path / "table.csv").write_text(as_text(rows()), encoding="utf-8")
    empty_lot.drop(tmp_path / "table.csv")
    empty_lot.click("Cancel")
    empty_lot.drop(scans)
    assert "4 samples from 12 scans" in empty_lot.text()


def test_references_wait_for_a_class_and_get_the_likeliest_sheet_and_axis(desk, tmp_path):
    nm = np.linspace(1100, 2490, 140)
    spectra = np.random.default_rng(0).uniform(0.2, 0.9, (6, 140))
    raw = [["ID", "Zustand", *nm], *([f"s{at}", "ab"[at % 2], *values] for at, values in enumerate(spectra))]
    (tmp_path / "book.xlsx").write_bytes(workbook(SNV=raw, raw=raw))
    desk.click("Make a method")
    desk.drop(tmp_path / "book.xlsx")
    assert (desk.front.outline.choice.worksheets, desk.find("Axis").currentText()) == (("raw",), "nm")
    assert not desk.front.confirm_button.isEnabled()
    desk.pick("Zustand", "Class")
    desk.click("Use the table")
    assert "6 samples in 2 classes" in desk.text()
    (sample, *_) = desk.window.developer_page.references.table.rows
    np.testing.assert_allclose(sample.scans[0].spectrum.wavenumbers, 1e7 / nm)
