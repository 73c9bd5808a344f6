"""Ways to a misleading certificate that lead through copies: of scans, of sessions, and over other files."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from seedstation.cli.main import main
from seedstation.methods.method import pack
from seedstation.sessions.register import Register
from seedstation.sessions.session import Session, read_session
from tests.support.methods import AXIS, reference_samples, seed_sample, tiny_method, write_samples
from tests.support.pdfs import all_text


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Gives the exit code and all that was printed. The folders a and b hold two seeds each."""
    monkeypatch.chdir(tmp_path)
    tiny_method().save(Path("m.method"))
    for folder, seeds in (("a", (1, 2)), ("b", (3, 4))):
        write_samples(Path(folder), [seed_sample(f"seed{seed}", "dry healthy", seed) for seed in seeds])

    def run(*arguments):
        code = main(list(arguments))
        return code, "".join(capsys.readouterr())

    return run


def take(run, folder, lot="A", session="s.h5", *options):
    return run("classify", "m.method", folder, "--session", session, "--lot", lot, *options)


def certify(run, lot="A", session="s.h5", *options, out=None):
    out = out or f"{lot}{session}.pdf"
    return run("certify", session, "--lot", lot, "--out", out, "--approved-by", "Approver", *options)


def counted(lot="A", session="s.h5"):
    return list(read_session(Path(session)).lot(lot).records)


def status(run, pdf):
    return json.loads(run("verify", pdf, "--json")[1])["status"]


def shortened(samples, folder):
    Path(folder).mkdir()
    for sample in samples:
        for scan in sample.scans:
            rows = np.c_[AXIS, scan.spectrum.values][:-1]
            np.savetxt(f"{folder}/copy {scan.name}.csv", rows, "%.2f", ",", header="cm-1,%T", comments="")
    return folder


def test_a_shortened_scan_is_not_another_seed(run):
    take(run, "a")
    assert take(run, shortened([seed_sample("seed1", "dry healthy", 1)], "short"))[0] == 0
    assert counted() == ["seed1", "seed2"]


@pytest.mark.parametrize("fingerprints", [True, False])
def test_a_methods_references_are_no_lot(run, fingerprints):
    if not fingerprints:  # as in format 1
        file = tiny_method().file
        arrays = {name: array for name, array in file.arrays.items() if not name.startswith("fingerprints")}
        Path("m.method").write_bytes(pack(file.card, json.loads(file.settings_json), arrays).content)
    write_samples(Path("references"), [replace(each, label=None) for each in reference_samples()[:3]])
    code, told = take(run, "references")
    assert (code, counted(), "one of the references" in told) == (1, [], True)
    assert (take(run, "a")[0], counted()) == (0, ["seed1", "seed2"])


def test_scans_taken_into_the_wrong_lot_move_once_they_are_excluded_there(run):
    take(run, "a")
    code, told = take(run, "a", "B")
    assert (code, counted("B"), "Lot A of this session counts it" in told) == (1, [], True)
    with Session(Path("s.h5")) as session:
        session.exclude("A", "seed1", by="Reviewer", reason="Wrong lot")
    assert (take(run, "a", "B")[0], counted("B")) == (0, ["seed1"])
    with Session(Path("s.h5")) as session:
        session.withdraw_decision("A", "seed1", by="Reviewer", reason="Counted after all")
    code, told = certify(run, "B")
    assert (code, "cannot count seed1" in told) == (1, True)


def test_one_folder_is_not_certified_as_two_lots_even_after_a_restore(run, tmp_path, monkeypatch):
    take(run, "a")
    take(run, "a", "B", "early.h5")
    assert certify(run)[0] == 0
    run("station", "--backup", "station.zip")
    monkeypatch.setenv("SEEDSTATION_HOME", str(tmp_path / "new PC"))
    run("station", "--restore", "station.zip")
    code, told = certify(run, "B", "early.h5")
    assert (code, "of lot A counts it already" in told) == (1, True)
    copies = shortened([seed_sample("seed2", "dry healthy", 2)], "short")
    assert (take(run, copies, "C", "late.h5")[0], counted("C", "late.h5")) == (1, [])


def test_a_register_of_format_1_learns_a_lots_scans_from_its_session(run, station_home):
    take(run, "a")
    certify(run)
    with closing(sqlite3.connect(Register(station_home).path)) as database:
        database.executescript("DROP TABLE lots; DROP TABLE shelves; DROP TABLE fingerprints; PRAGMA user_version = 1")
    take(run, "b", "A", "again.h5")
    assert "already has certificate" in certify(run, "A", "again.h5")[1]
    assert "Reprinted" in certify(run)[1]
    assert take(run, "a", "B", "other.h5")[0] == 1


def test_a_copy_of_a_session_can_only_amend(run):
    take(run, "a")
    shutil.copy("s.h5", "copy.h5")
    run("lot", "copy.h5", "--lot", "A", "--rename", "B", "--customer", "Another")
    certify(run, "A", "s.h5", "--customer", "Tea Co", out="first.pdf")
    code, told = certify(run, "B", "copy.h5", out="second.pdf")
    assert (code, "already has certificate" in told, Path("second.pdf").exists()) == (1, True, False)
    assert certify(run, "B", "copy.h5", "--reason", "Wrong ID", out="second.pdf")[0] == 0
    assert (status(run, "first.pdf"), status(run, "second.pdf")) == ("superseded", "genuine")
    assert certify(run, out="reprint.pdf")[0] == 1


@pytest.mark.parametrize(
    ("details", "issued"),
    [
        (("--customer", "tea co"), False),
        (("--species", "Tea"), False),
        (("--customer", "Another"), True),
        (("--customer", "Tea Co", "--received-on", "2025-03-02"), True),
    ],
)
def test_a_lot_id_may_be_used_again_by_another_customer_or_in_another_year(run, details, issued):
    take(run, "a")
    run("lot", "s.h5", "--lot", "A", "--customer", "Tea Co", "--received-on", "2024-03-02")
    certify(run)
    take(run, "b", "a", "other.h5")
    run("lot", "other.h5", "--lot", "a", *details)
    assert (certify(run, "a", "other.h5")[0] == 0, status(run, "As.h5.pdf")) == (issued, "genuine")


def test_an_unreadable_file_leaves_a_trace_until_it_is_taken_in(run):
    whole = {file: file.read_bytes() for file in Path("a").glob("seed2*")}
    for file, content in whole.items():
        file.write_bytes(content[:300])
    assert [take(run, "a")[0] for _ in range(2)] == [1, 1]
    unread = read_session(Path("s.h5")).lot("A").unread
    assert [(each.name, each.name in str(each.message)) for each in unread] == [(f"seed2_{n}.sp", True) for n in "123"]
    for file, content in whole.items():
        file.write_bytes(content)
    take(run, "a")
    assert (counted(), read_session(Path("s.h5")).lot("A").unread) == (["seed1", "seed2"], ())


def test_unknown_sheet_columns_are_named_and_never_printed(run):
    take(run, "a")
    Path("sheet.csv").write_text("Lot,Customer,Price,Internal comment\nA,Tea Co,1234.56,pays late\n")
    assert "passed over: price, internal comment" in run("lot", "s.h5", "--sheet", "sheet.csv")[1]
    run("certify", "s.h5", "--lot", "A", "--out", "draft.pdf")
    printed = all_text(Path("draft.pdf").read_bytes())
    assert ("Tea Co" in printed, "1234.56" in printed, "pays late" in printed) == (True, False, False)


@pytest.mark.parametrize("out", [["x.csv"], ["x.xlsx"], ["x.csv", "--spectra"], ["x.jdx", "--spectra"]])
def test_an_export_replaces_only_itself(run, out):
    take(run, "a")
    take(run, "b", "B")
    Path(out[0]).write_text("Lot,Customer\nA,Tea Co\n")
    assert (run("export", "s.h5", "--out", *out)[0], "Tea Co" in Path(out[0]).read_text()) == (1, True)
    Path(out[0]).unlink()
    lots = (["--lot", "A"], ["--lot", "A"], ["--lot", "B"], [], ["--lot", "A"])
    assert [run("export", "s.h5", *lot, "--out", *out)[0] for lot in lots] == [0, 0, 1, 0, 1]


def test_a_pdf_replaces_only_the_same_lots(run, station_home):
    take(run, "a")
    take(run, "b", "B")
    draft = [run("certify", "s.h5", "--lot", lot, "--out", "c.pdf")[0] for lot in "AAB"]
    assert (draft, certify(run, "B", out="c.pdf")[0], certify(run, out="c.pdf")[0]) == ([0, 0, 1], 1, 0)
    issued = Path("c.pdf").read_bytes()
    assert [certify(run, "B", out=out)[0] for out in ("c.pdf", "b.pdf", "c.pdf")] == [1, 0, 1]
    second, first = Register(station_home).search()
    assert [run("register", "--reprint", each.number, "c.pdf")[0] for each in (second, first)] == [1, 0]
    assert Path("c.pdf").read_bytes() == issued
