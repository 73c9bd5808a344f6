"""From scans to what page 1 and the embedded data tell a buyer."""

import json
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from seedstation.cli.main import main
from seedstation.instruments.formats.perkinelmer_sp import write_sp
from seedstation.sessions import session as session_module
from seedstation.sessions.trail import now
from seedstation.spectra.air import band
from seedstation.spectra.spectrum import Spectrum, Unit
from tests.support.methods import CLASSES, lot_samples, tiny_method, write_samples
from tests.support.pdfs import page_texts

LOT = ("day.seedsession", "--lot", "L1")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(*arguments, code=0):
        assert main([*map(str, arguments)]) == code
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    monkeypatch.chdir(tmp_path)
    tiny_method().save(tmp_path / "tea.method")
    write_samples(tmp_path / "scans", lot_samples([CLASSES[0]] * 12))
    run("lot", *LOT, "--at-most", 60, "--of", CLASSES[1], "--seeds", 12)
    return run


def classify(run, folder="scans"):
    run("classify", "tea.method", folder, "--scans-per-sample", 3, "--session", *LOT)
    return run("lot", *LOT, "--json")["result"]


def certified(run, tmp_path):
    run("certify", *LOT, "--out", "c.pdf", "--approved-by", "A")
    pages = page_texts((tmp_path / "c.pdf").read_bytes())
    return pages, run("verify", "c.pdf", "--json")["certificate"]


def test_a_clean_lot_conforms_with_nothing_to_note(run, tmp_path):
    run("lot", *LOT, "--supplier", "Hill farm")
    result = classify(run)
    assert (result["fits"], result["conformity"]["outcome"]) == (True, "conforms")
    pages, data = certified(run, tmp_path)
    assert "Hill farm" not in f"{pages} {data}"
    assert "the lot meets the limit" in pages[0] and "Please note" not in pages[0] and data["remarks"] == []


def test_a_lot_of_another_crop_gets_no_result_and_no_classes(run, tmp_path):
    run("lot", *LOT, "--species", "Wheat")
    result = classify(run)
    assert (result["fits"], result["conformity"]["outcome"], result["classes"]) == (False, "inconclusive", [])
    pages, data = certified(run, tmp_path)
    assert "stated to be Wheat, but the method is for" in pages[0]
    assert CLASSES[0] not in " ".join(pages).partition("Method and validation")[0]
    assert {sample["class"] for sample in data["samples"]} == {None}


def test_every_second_point_is_not_classified_and_does_not_fit(run, tmp_path):
    (tmp_path / "thin").mkdir()
    for scan in (scan for sample in lot_samples([CLASSES[0]] * 3) for scan in sample.scans):
        thin = replace(scan.spectrum, wavenumbers=scan.spectrum.wavenumbers[::2], values=scan.spectrum.values[::2])
        (tmp_path / "thin" / scan.source.name).write_bytes(write_sp(thin))
    result = classify(run, "thin")
    assert (result["fits"], result["undecided"][-1]["count"]) == (False, 3)
    assert "apart, but the method was made for" in result["obstacles"][0]


def test_a_failed_blank_and_an_unread_file_are_on_page_one_and_in_the_data(run, tmp_path):
    axis = np.arange(4000.0, 399.0, -1)
    (tmp_path / "wet.sp").write_bytes(write_sp(Spectrum("wet", axis, 0.5 * band(axis, 3450, 250), Unit.ABSORBANCE)))
    run("lot", *LOT, "--blank", "wet.sp", code=1)
    (tmp_path / "scans" / "seed099_1.sp").write_bytes(b"PEPE")
    run("classify", "tea.method", "scans", "--scans-per-sample", 3, "--session", *LOT, code=1)
    pages, data = certified(run, tmp_path)
    assert data["result"]["conformity"]["outcome"] == "inconclusive"
    for told in ("The KBr is wet", "seed099_1.sp"):
        assert told in pages[0] and told in " ".join(data["remarks"])


def test_dates_out_of_order_are_never_signed(run, tmp_path, monkeypatch):
    assert "still to come" in run("lot", *LOT, "--received-on", "2099-01-01", code=1)
    classify(run)
    issue, today = ("certify", *LOT, "--out", "c.pdf", "--approved-by", "A"), now()
    monkeypatch.setattr(session_module, "now", lambda: today - timedelta(days=2))
    assert "Set the clock" in run(*issue, code=1)
    monkeypatch.setattr(session_module, "now", lambda: today + timedelta(days=2))
    run("lot", *LOT, "--received-on", (today + timedelta(days=1)).date())
    assert "testing began on" in run(*issue, code=1)
    assert not (tmp_path / "c.pdf").exists()


def test_saved_specifications_give_a_grade(run, tmp_path):
    run("specification", "Prime", "--at-most", 1, "--of", CLASSES[1])
    run("specification", "Feed", "--at-most", 60, "--of", CLASSES[1], "--at-least", 30, "--of", CLASSES[0])
    assert "The station has Feed, Prime" in run("lot", *LOT, "--specification", "First", code=1)
    run("lot", *LOT, "--specification", "prime", "FEED")
    run("specification", "Feed", "--forget")
    result = classify(run)
    assert (result["grade"], [each["outcome"] for each in result["conformity"]["limits"]]) == ("Feed", ["conforms"] * 2)
    assert "Grade: Feed" in certified(run, tmp_path)[0][0]


def test_review_takes_many_samples_and_counts_down(run, tmp_path):
    write_samples(tmp_path / "odd", lot_samples(["plastic"] * 4))
    classify(run, "odd")
    assert "Left to review: 4." in run("review", *LOT)
    assert "Left to review: 2." in run("review", *LOT, "--exclude", "seed001", "seed002", "--by", "A", "--reason", "B")
    assert "no sample named x" in run("review", *LOT, "--leave", "seed003", "x", "--by", "A", code=1)
    assert "Left to review: 0." in run("review", *LOT, "--leave", "--by", "A")
