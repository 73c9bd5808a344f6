import numpy as np
from PySide6.QtWidgets import QPushButton

from seedstation.sessions.records import CheckKind
from tests.support.methods import AXIS, sample_of, write_samples


def test_the_mornings_blank_reaches_a_lot_and_can_be_withdrawn(desk, scans, tmp_path):
    water = 0.02 + 0.3 * np.exp(-0.5 * ((AXIS - 3450) / 150) ** 2)
    blank = write_samples(tmp_path, [sample_of("blank", [100 * 10**-water])]) / "blank_1.sp"
    desk.menu("Controls…")
    desk.click("Record a blank…", blank)
    assert "The KBr is wet" in desk.text()
    assert not desk.front.plots[CheckKind.BLANK].empty
    desk.click("Close")

    desk.click("Start a lot")
    desk.type("Lot ID", "L-1")
    desk.click("Add scans later")
    assert any(each.text().startswith("Blank: failed") for each in desk.panel.findChildren(QPushButton))
    desk.drop(scans)
    desk.click("Accept and classify")
    assert all(record.checks[CheckKind.BLANK].failed for record in desk.work.lot.records.values())

    desk.menu("Controls…")
    desk.front.checks.selectRow(0)
    desk.click("Withdraw…")
    desk.type("Reason", "The wrong file")
    desk.click("Withdraw")
    assert "A name is needed" in desk.text()
    desk.type("Your name", "Mei")
    desk.click("Withdraw")
    assert "Lot L-1 has been brought up to date" in desk.text()
    assert not any(record.checks for record in desk.work.lot.records.values())
