import csv

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from seedstation.certificates.issuing import issue
from seedstation.sessions.lot_details import LotDetails
from seedstation.sessions.session import Session
from tests.support.certified import add_samples

HEALTHY, MOULDY = "dry healthy", "dry mouldy"


def click_point(desk, lot):
    plot = desk.front.trends.plot
    position = plot.positions[[point.lot.lot for point in plot.points].index(lot)]
    place = plot.canvas.mapFromScene(plot.box.mapViewToScene(QPointF(*position)))
    QTest.mouseClick(plot.canvas.viewport(), Qt.MouseButton.LeftButton, pos=place)
    desk.settle()


@pytest.fixture
def number(tmp_path):
    """Of the certificate of lot A, one of three."""
    with Session(tmp_path / "week.seedsession", create=True) as session:
        for lot, supplier, mouldy in (("A", "Hill <b>", 1), ("B", "Dale", 2), ("C", "Dale", 3)):
            session.add_lot(lot, LotDetails(supplier=supplier))
            add_samples(session, [MOULDY] * mouldy + [HEALTHY] * (4 - mouldy), lot=lot)
        return issue(session, "A", approved_by="Approver").number


def test_lots_are_searched_exported_and_charted(number, sit_down, tmp_path):
    desk = sit_down()
    desk.menu("Register and trends…")
    assert {row[0]: row[-2] for row in desk.rows("Lots")} == {"A": "Issued", "B": "Not approved", "C": "Not approved"}
    desk.type("Certificate", number[5:10])
    desk.click("Export…", tmp_path / "lots.csv")
    with (tmp_path / "lots.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["certificate"] for row in csv.DictReader(file)] == [number]
    desk.front.fields["number"].clear()

    desk.tab("Trends")
    desk.pick("Show", f"Share of {MOULDY}")
    desk.pick("By", "Supplier")
    assert [row[:3] for row in desk.rows("Groups")] == [["Dale", "2", "5 of 8"], ["Hill <b>", "1", "1 of 4"]]
    opened = []
    desk.front._open_session = lambda path, lot: opened.append((path.name, lot))
    click_point(desk, "B")
    assert (desk.front, opened) == (desk.window, [("week.seedsession", "B")])


def test_the_window_drops_a_file_at_issue_and_says_when_it_cannot(measured_lot, tmp_path):
    desk, inbox = measured_lot, tmp_path / "inbox"
    inbox.mkdir()
    desk.menu("Folder for a LIMS…")
    desk.click("Choose…", inbox)
    desk.click("Save")
    inbox.rmdir()
    desk.tab("Report")
    desk.type("Lot mass", "1,5 t")
    assert desk.find("Lot mass").text() == "1500 kg"
    desk.work.change(lambda session, _: issue(session, "L-1", approved_by="Approver"))
    desk.settle()
    assert "The LIMS has not had 1 certificate" in desk.text()

    inbox.mkdir()
    timer = desk.window.station.lims.timer
    assert timer.isActive()
    timer.timeout.emit()
    desk.settle()
    assert [file.stem for file in inbox.iterdir()] == [desk.work.lot.current_certificate.number]

    desk.menu("Close the session")
    desk.menu("Register and trends…")
    desk.select("Lots", "L-1")
    desk.click("Open the lot")
    assert desk.work.lot.id == "L-1"
