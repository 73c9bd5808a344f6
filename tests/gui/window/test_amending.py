import pytest
from PySide6.QtWidgets import QLabel

from seedstation.certificates.verification import verify


@pytest.fixture
def issued(measured_lot, tmp_path):
    measured_lot.tab("Report")
    measured_lot.approve_and_issue(tmp_path / "first.pdf")
    return measured_lot


def test_amend_leads_to_the_correction_and_shows_old_and_new_values(issued):
    desk = issued
    desk.click("Amend…")
    assert "Nothing has changed" in desk.text()
    desk.click("Correct the lot")
    assert len(desk.work.lot.certificates) == 1 and desk.work.lot.approval
    desk.type("Origin", "Hunan")
    desk.approve()
    desk.click("Amend…")
    assert desk.rows("Changes") == [["Origin", "not stated", "Hunan"]]
    desk.type("Reason", "The origin was missing")
    desk.click("Issue")
    assert len(desk.work.lot.certificates) == 2


def test_a_change_that_was_undone_is_questioned_and_can_still_be_reissued(issued):
    desk = issued
    desk.click("Amend…")
    desk.click("Correct the lot")
    desk.type("Origin", "Hunan")
    desk.type("Origin", "")
    desk.approve()
    desk.click("Amend…")
    desk.click("Reissue it unchanged…")
    desk.type("Reason", "The laboratory's address was wrong")
    desk.click("Issue")
    assert desk.work.lot.current_certificate.amends == desk.work.lot.certificates[0].number


def test_verify_shows_every_line_whole(issued, tmp_path):
    issued.drop(tmp_path / "first.pdf")
    issued.settle()
    labels = [each for each in issued.front.findChildren(QLabel) if each.wordWrap() and each.isVisible()]
    assert verify(tmp_path / "first.pdf").key.fingerprint in [each.text() for each in labels]
    issued.wait_until(lambda: all(each.height() >= each.heightForWidth(each.width()) for each in labels))
    for each in labels:
        assert max(map(each.fontMetrics().horizontalAdvance, each.text().split())) <= each.width(), each.text()
