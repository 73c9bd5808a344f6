import csv
import json
import os
import shutil
from dataclasses import replace
from datetime import date, timedelta

import pytest
from msgspec import structs
from openpyxl import load_workbook

from seedstation.certificates.issuing import issue
from seedstation.cli.main import main
from seedstation.common.errors import SeedStationError
from seedstation.reporting import lims_folder, lot_index, lot_summary
from seedstation.reporting.lims_folder import FileKind, drop_files, set_lims
from seedstation.reporting.lot_index import Search, list_lots
from seedstation.reporting.lot_summary import State
from seedstation.reporting.trends import By, ClassShare, Rate, trend
from seedstation.sessions.lot_details import LotDetails
from seedstation.sessions.session import Session
from seedstation.sessions.specifications import Specification
from tests.support.certified import add_samples, dictated_method
from tests.support.pdfs import page_texts

HEALTHY, MOULDY = "dry healthy", "dry mouldy"
HILL = LotDetails("=Tea Co", variety="Longjing 43", supplier="Hill farm", lot_mass_kg=2500.0)


@pytest.fixture
def session(tmp_path):
    """Lot A has 8 mouldy seeds in 10, against a limit of 5 %."""
    with Session(tmp_path / "day.seedsession", create=True) as session:
        session.add_lot("A", HILL)
        session.set_specification("A", Specification.at_most([MOULDY], 0.05))
        add_samples(session, [MOULDY] * 8 + [HEALTHY, "rejected"], lot="A")
        yield session


@pytest.fixture
def run(capsys):
    def run(*arguments, code=0):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == code
        out, run.said = capsys.readouterr()
        return [json.loads(line) for line in out.splitlines()] if "--json" in arguments else out

    return run


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def states(home, **how):
    return {lot.lot: lot.state for lot in list_lots(home, **how).lots}


def test_every_real_lot_is_listed_in_its_state(session, station_home):
    session.add_lot("B", LotDetails())
    add_samples(session, [HEALTHY], lot="Example", simulated=True)
    assert states(station_home) == {"A": State.MEASURED, "B": State.NEW}
    session.approve("A", by="Approver")
    assert states(station_home)["A"] is State.APPROVED
    first = issue(session, "A")
    assert states(station_home)["A"] is State.ISSUED
    page = page_texts(first.pdf())[0]
    assert all(text in page for text in ("Longjing 43", "2500 kg")) and "Hill farm" not in page

    add_samples(session, [HEALTHY], lot="A")
    (lot,) = Search(number=first.number[-6:].lower()).among(list_lots(station_home).lots)
    assert (lot.state, lot.result.total, lot.result.outcome) == (State.CHANGED, 10, "does not conform")
    second = issue(session, "A", approved_by="Approver", reason="One more seed")
    (lot,) = Search(number=first.number).among(list_lots(station_home).lots)
    assert (lot.state, lot.result.total, lot.certificate) == (State.ISSUED, 11, second.number)


def test_only_changed_sessions_are_read_and_a_damaged_index_is_made_again(session, station_home, monkeypatch):
    os.utime(session.path, (1e9, 1e9))
    listed = list_lots(station_home)
    with monkeypatch.context() as patch:
        patch.setattr(lot_index, "read_session", None)
        assert list_lots(station_home) == listed
        with pytest.raises(TypeError):
            list_lots(station_home, rebuild=True)
    (station_home / lot_index.FILE).write_bytes(b'{"made_by": \xff')
    assert list_lots(station_home) == listed
    add_samples(session, [HEALTHY], lot="A")
    assert list_lots(station_home).lots[0].result.total == 11


def test_copies_count_once_and_a_certificate_outlives_its_session(session, station_home, tmp_path, run):
    (tmp_path / "old").mkdir()
    shutil.copy(session.path, tmp_path / "old")
    number = issue(session, "A", approved_by="Approver").number
    (lot,) = run("register", "--add", tmp_path / "old", "--json")
    assert (lot["certificate"], lot["session"]) == (number, str(session.path))

    session.close()
    moved = session.path.rename(tmp_path / "moved.seedsession")
    (alone,) = run("register", "--rebuild", "--json")
    assert alone == lot | {"session_read": False, "details": lot["details"] | {"supplier": ""}}
    assert "day.seedsession is not in reach" in run.said
    assert run("register", "--add", moved, "--json") == [lot | {"session": str(moved)}]
    assert "not in reach" not in run.said
    moved.write_bytes(b"damaged")
    assert run("register", "--lots", "--json") == [alone]
    assert "moved.seedsession" in run.said


def test_a_lot_tested_again_elsewhere_counts_once_in_trends(session, station_home, tmp_path):
    first = issue(session, "A", approved_by="Approver")
    with Session(tmp_path / "again.seedsession", create=True) as again:
        add_samples(again, [HEALTHY] * 2, lot="retest")
        again.rename_lot("retest", "A")
        issue(again, "A", approved_by="Approver", reason="Tested again")
    lots = list_lots(station_home).lots
    assert {lot.state for lot in Search(number=first.number).among(lots)} == {State.ISSUED, State.SUPERSEDED}
    assert [(each.found, each.total) for each in trend(lots, ClassShare(MOULDY), By.WEEK).groups] == [(0, 2)]


def test_trends_pool_each_groups_samples_and_leave_out_lots_that_do_not_fit(session, run, tmp_path):
    for name, details in (("B", LotDetails(supplier=" hill  FARM")), ("C", LotDetails())):
        session.add_lot(name, details)
        add_samples(session, [HEALTHY] * 4 + [MOULDY], lot=name)
    session.add_lot("D", replace(HILL, species="Wheat"))
    add_samples(session, [MOULDY] * 4 + ["ambiguous"], lot="D")

    def figures(*what):
        return [(each["found"], each["total"]) for each in run("trends", *what, "--by", "supplier", "--json")]

    assert figures("--of", "Dry Mouldy") == [(9, 15), (1, 5)]
    assert "do not fit their method: 1" in run.said
    assert figures("--rate", "rejected") == figures("--rate", "undecided") == [(1, 20), (0, 5)]
    assert figures("--rate", "not-conforming") == [(1, 1)]
    assert figures("--rate", "inconclusive") == [(0, 1)]
    run("trends", "--of", MOULDY, "--by", "variety", "--out", tmp_path / "t.csv")
    assert [(row["group"], row["percent"]) for row in rows_of(tmp_path / "t.csv")] == [
        ("Longjing 43", "80.0"),
        ("", "20.0"),
    ]
    run("trends", "--of", "rusty", code=1)
    assert MOULDY in run.said


def test_weeks_are_those_of_iso_8601(session, station_home):
    (lot,) = list_lots(station_home).lots
    lots = [structs.replace(lot, day=date(2026, 12, 27) + timedelta(days)) for days in (8, 7, 1, 0)]
    groups = trend(lots, Rate.REJECTED, By.WEEK).groups
    assert [(each.name, len(each.points)) for each in groups] == [("2026-W52", 1), ("2026-W53", 2), ("2027-W01", 1)]


def test_exports_carry_the_result_that_the_certificate_states(session, run, tmp_path, monkeypatch):
    session.add_lot("D", replace(HILL, species="Wheat"))
    session.set_specification("D", Specification.at_most([MOULDY], 0.05))
    add_samples(session, [MOULDY], lot="D")
    for _ in range(2):
        run("export", session.path, "--out", tmp_path / "seeds.csv")
        run("register", "--out", tmp_path / "lots.xlsx")
    first, *_, unfit = rows_of(tmp_path / "seeds.csv")
    assert list(first).index("origin") == 20
    wanted = {"result": "does not conform", "limit 1 (%)": "5.0", "limit 1 found": "8", f"count of {MOULDY}": "8"}
    assert {name: first[f"lot {name}"] for name in wanted} == wanted
    assert [unfit[f"lot {name}"] for name in ("fits the method", *wanted)] == ["no", "inconclusive", "5.0", "", ""]
    heading, *rows = load_workbook(tmp_path / "lots.xlsx").active.values
    (row,) = [dict(zip(heading, row, strict=True)) for row in rows if row[0] == "A"]
    assert (row["customer"], row["mass (kg)"], row["rejected"], row["state"]) == ("=Tea Co", 2500, 1, "measured")
    run("register", "--out", tmp_path / "seeds.csv", code=1)

    issue(session, "A", approved_by="Approver")
    monkeypatch.setattr(lot_summary, "lot_result", None)
    run("export", session.path, "--lot", "A", "--out", tmp_path / "issued.csv")
    assert rows_of(tmp_path / "issued.csv")[0]["lot result"] == "does not conform"


def test_a_file_is_dropped_for_each_certificate_even_if_late(session, run, tmp_path):
    earlier = issue(session, "A", approved_by="Approver").number
    add_samples(session, [HEALTHY], lot="Example", method=dictated_method(), simulated=True)
    session.close()
    (inbox := tmp_path / "inbox").mkdir()
    run("lims", "--folder", inbox)
    certify = ("certify", session.path, "--approved-by", "Approver", "--lot")
    run(*certify, "Example", "--out", tmp_path / "example.pdf")
    inbox.rmdir()  # which also shows that it is empty

    run(*certify, "A", "--reason", "Name", "--customer", "Leaf", "--out", tmp_path / "a.pdf")
    assert "has not had 1 certificate" in run.said
    assert (tmp_path / "a.pdf").exists() and not inbox.exists()
    run("lims", code=1)
    inbox.mkdir()
    run(*certify, "A", "--out", tmp_path / "a.pdf")
    (file,) = inbox.iterdir()
    (row,) = rows_of(file)
    assert (f"{row['certificate']}.csv", row["amends"], row["customer"]) == (file.name, earlier, "Leaf")

    file.unlink()  # as a LIMS does
    run("lims", "--folder", inbox, "--format", "json", "--send", earlier.lower())
    (file,) = inbox.iterdir()
    content = json.loads(file.read_bytes())
    assert (content["stamp"]["number"], len(content["samples"])) == (earlier, 10)


def test_a_file_that_could_not_be_written_leaves_nothing_and_stays_due(session, tmp_path, monkeypatch):
    (inbox := tmp_path / "inbox").mkdir()
    set_lims(inbox, FileKind.CSV)
    number = issue(session, "A", approved_by="Approver").number

    def full(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(SeedStationError, match=f"{number}.*No space"):
        patch.setattr(os, "fsync", full)
        drop_files()
    assert (list(inbox.iterdir()), lims_folder.waiting(lims_folder.load_lims())) == ([], [number])
    assert (drop_files(), drop_files()) == ([number], [])
