import os
import shutil
from unittest.mock import ANY

import numpy as np
from PySide6.QtCore import Qt

from seedstation.gui import settings
from seedstation.sessions.records import CheckKind
from tests.support.methods import AXIS, lot_samples, sample_of, seed_sample, seed_scans, write_samples

BATCH = "Samples to accept"


def save_without_unit(folder, name, seed):
    folder.mkdir(exist_ok=True)
    for number, values in enumerate(seed_scans("dry healthy", [1, seed]), 1):
        np.savetxt(folder / f"{name}_{number}.csv", np.c_[AXIS, values], "%.4f", ",")
    return folder


def test_an_unstated_unit_is_confirmed_once_for_the_batch(empty_lot, tmp_path):
    desk = empty_lot
    save_without_unit(tmp_path / "plain", "a", 1)
    desk.drop(save_without_unit(tmp_path / "plain", "b", 2))
    assert not desk.find("Accept and classify").isEnabled()
    assert {row[1] for row in desk.rows(BATCH)} == {"Needs a unit"}
    assert desk.find("Unit").currentText() == "Transmittance (%)"
    desk.click("Confirm unit")
    desk.click("Accept and classify")
    assert [record.class_name for record in desk.work.lot.records.values()] == ["dry healthy"] * 2


def test_the_grouping_is_corrected_before_it_is_saved(empty_lot, scans):
    desk = empty_lot
    (scans / "seed002_3.sp").rename(scans / "stray.sp")
    (scans / "broken.sp").write_bytes(b"PEPE2D")
    desk.drop(scans)
    assert any("broken.sp" in str(finding) for finding in desk.panel.review.problems.findings)
    desk.select(BATCH, "stray")
    desk.select("Scans of the sample", "stray.sp")
    desk.click("Move scan to…")
    desk.type("Sample", "seed002")
    desk.click("OK")
    desk.select(BATCH, "seed003")
    desk.click("Leave sample out")
    desk.select(BATCH, "seed004")
    desk.click("Rename sample…")
    desk.type("Sample", "seed001")
    desk.click("OK")
    assert "There is already a sample named seed001" in desk.text()
    desk.type("Sample", "last")
    desk.click("OK")
    desk.click("Accept and classify")
    held = {name: len(record.stored_sample.scans) for name, record in desk.work.lot.records.items()}
    assert held == {"seed001": 3, "seed002": 3, "last": 3}
    assert [each.name for each in desk.work.lot.unread] == ["broken.sp", "seed003_1.sp", "seed003_2.sp", "seed003_3.sp"]


def test_an_unclear_grouping_waits_until_the_technician_says(empty_lot, tmp_path):
    desk, folder = empty_lot, tmp_path / "singles"
    folder.mkdir()
    for number in range(1, 7):
        (folder / f"Sample {number:03}.sp").write_bytes(seed_sample("", "dry healthy", number).scans[0].source.read())
    desk.drop(folder)
    assert not desk.find("Accept and classify").isEnabled()
    desk.click("Each scan is a seed")
    desk.click("Accept and classify")
    assert len(desk.work.lot.records) == 6


def test_the_number_of_scans_regroups_and_discarding_saves_nothing(empty_lot, scans):
    empty_lot.drop(scans)
    empty_lot.type("Scans for each seed", "1")
    assert len(empty_lot.rows(BATCH)) == 12
    empty_lot.click("Discard")
    assert "Drop this lot's scans or photos here" in empty_lot.text()
    assert not empty_lot.work.lot.records


def test_a_second_drop_joins_the_batch_that_is_waiting(empty_lot, scans):
    empty_lot.drop(*scans.glob("seed001*"))
    empty_lot.drop(*scans.glob("seed00[12]*"))
    assert [row[:2] for row in empty_lot.rows(BATCH)] == [["seed001", "Ready"], ["seed002", "Ready"]]


def test_a_folder_imported_twice_is_counted_once(measured_lot, scans):
    measured_lot.drop(scans)
    measured_lot.click("Accept and classify")
    measured_lot.tab("Import")
    assert "4 of 4 samples · duplicates refused: 4" in measured_lot.text()


def test_the_table_sorts_filters_and_shares_its_selection(measured_lot):
    desk = measured_lot
    desk.tab("Import")
    page = desk.panel.samples
    page.plot.picked.emit("seed002")
    page.table.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    assert [row[0] for row in desk.rows("Samples")] == ["seed004", "seed003", "seed002", "seed001"]
    assert [record.name for record in page.table.selected] == ["seed002"]
    desk.pick("Which samples", "Not classified")
    assert desk.rows("Samples") == [["seed003", "3/3", ANY, "Unknown", "", ""]]
    desk.pick("Which samples", "All")
    desk.type("Find a sample or class", "MOULDY")
    assert [row[0] for row in desk.rows("Samples")] == ["seed002"]
    desk.tab("Instrument and files")
    assert ["Scan averaged", "seed002_1.sp"] in desk.rows("Instrument and files")


def test_a_wet_blank_is_told_and_makes_its_batch_exceptions(measured_lot, tmp_path):
    desk = measured_lot
    water = 0.02 + 0.3 * np.exp(-0.5 * ((AXIS - 3450) / 150) ** 2)
    blank = write_samples(tmp_path, [sample_of("blank", [100 * 10**-water])]) / "blank_1.sp"
    desk.menu("Check a blank pellet…", blank)
    assert "The KBr is wet" in desk.text()
    assert "4 left to review" in desk.text()
    desk.menu("Check a polystyrene film…", blank)
    assert [(check.kind, check.failed) for check in desk.work.lot.checks] == [
        (kind, True) for kind in (CheckKind.BLANK, CheckKind.SCALE)
    ]


def test_measuring_again_with_the_old_files_changes_nothing(measured_lot, scans):
    measured_lot.select("Samples, exceptions first", "seed003")
    revision = measured_lot.work.lot.revision
    measured_lot.click("Measure again…", sorted(scans.glob("seed001*")))
    assert "already holds" in measured_lot.text()
    assert measured_lot.work.lot.revision == revision


def watch(desk, folder, *, take_old=False):
    folder.mkdir(exist_ok=True)
    desk.menu("Watch a folder…", folder)
    if take_old:
        desk.click("The files already in the folder belong to this lot too")
    desk.click("Start watching")


def wait_for_verdict(desk, name):
    desk.wait_until(lambda: name in desk.work.lot.records and desk.panel.verdicts.card.sample.text() == name)
    return desk.panel.verdicts.card.headline.text()


def test_a_watched_folder_needs_no_click_and_resumes_after_a_restart(empty_lot, sit_down, tmp_path):
    desk, folder = empty_lot, write_samples(tmp_path / "export", [seed_sample("yesterday", "dry mouldy", 9)])
    for file in folder.iterdir():
        os.utime(file, (1e9, 1e9))
    first, second = lot_samples(["dry mouldy", "dry healthy"])
    watch(desk, folder)
    assert "Waiting for the first seed" in desk.text()
    desk.wait_until(lambda: "Passed over 3 files" in desk.text())
    clicks = desk.clicks
    write_samples(folder, [first])
    assert wait_for_verdict(desk, "seed001") == "dry mouldy"
    assert desk.clicks == clicks
    desk.close()

    write_samples(folder, [second])
    desk = sit_down()
    assert wait_for_verdict(desk, "seed002") == "dry healthy"
    assert list(desk.work.lot.records) == ["seed001", "seed002"]
    desk.click("Stop")
    desk.close()
    assert sit_down().work.session is None


def test_a_bad_scan_is_told_before_its_sample_is_whole(empty_lot, tmp_path):
    watch(empty_lot, tmp_path / "export")
    write_samples(tmp_path / "export", [seed_sample("seed001", "dry healthy", count=1, thickness=12)])
    empty_lot.wait_until(lambda: "seed001: 1 of 3 scans" in empty_lot.text())
    assert "The bands are too strong" in empty_lot.text()
    empty_lot.click("Classify as it is")
    assert wait_for_verdict(empty_lot, "seed001") == "Rejected"


def test_a_watch_asks_for_a_unit_and_follows_a_renamed_lot(empty_lot, tmp_path):
    desk, folder = empty_lot, save_without_unit(tmp_path / "export", "a", 1)
    watch(desk, folder, take_old=True)
    desk.wait_until(lambda: "Confirm the unit" in desk.text())
    desk.click("Confirm unit")
    assert wait_for_verdict(desk, "a") == "dry healthy"
    desk.menu("Rename the lot…")
    desk.type("Lot ID", "L-2")
    desk.click("Rename")
    save_without_unit(folder, "b", 2)
    wait_for_verdict(desk, "b")
    assert list(desk.work.state.lots) == ["L-2"]


def test_watching_ends_with_approval_and_with_another_lot(measured_lot, tmp_path):
    desk = measured_lot
    watch(desk, tmp_path / "export")
    desk.menu("Add a lot to this session…")
    desk.click("Add scans later")
    assert "no longer watched, since you left lot L-1" in desk.text()
    desk.pick("Lot", "L-1")
    watch(desk, tmp_path / "export")
    desk.tab("Report")
    desk.approve()
    assert "no longer watched, since lot L-1 is approved" in desk.text()
    assert settings.watched_folder() is None


def test_a_batch_that_the_watch_took_meanwhile_is_not_counted_twice(empty_lot, scans, tmp_path):
    desk = empty_lot
    copies = tmp_path / "copies"
    copies.mkdir()
    for file in scans.iterdir():
        shutil.copy(file, copies / f"copy of {file.name}")
    desk.drop(copies)
    watch(desk, scans, take_old=True)
    desk.wait_until(lambda: len(desk.work.lot.records) == 4)
    desk.tab("Import")
    desk.click("Accept and classify")
    assert (len(desk.work.lot.records), len(desk.work.lot.refusals)) == (4, 4)
