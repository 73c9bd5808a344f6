import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest

from seedstation.cli.main import main
from seedstation.methods.library import load_method
from seedstation.methods.upkeep.kept_references import kept_references
from tests.support.methods import (
    CLASSES,
    known_samples,
    lot_samples,
    on_other_instrument,
    reference_samples,
    write_samples,
)
from tests.support.pdfs import all_text, squeezed


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """In a folder with references and first.method. Gives a command's JSON lines, or else its messages."""

    def run(command, code=0):
        capsys.readouterr()
        assert main(command.split()) == code
        out, err = capsys.readouterr()
        return [json.loads(line) for line in out.splitlines()] if "--json" in command else err

    monkeypatch.chdir(tmp_path)
    write_samples(Path("references"), reference_samples())
    run("train references --model pls-da --out first.method")
    return run


def test_a_failed_test_joins_the_record_and_a_transfer_mends_it(run):
    standards = known_samples(4, 1, prefix="standard")
    write_samples(Path("old"), [replace(each, label=None) for each in standards])
    write_samples(Path("new"), on_other_instrument([replace(each, label=None) for each in standards]))
    write_samples(Path("known"), on_other_instrument(known_samples(8, 2)))

    (test,) = run("test first.method known --out test.pdf --json", code=1)
    assert (test["outcome"], test["tally"]["undecided"]) == ("failed", 24)
    assert squeezed("Failed. Of 24 new samples") in squeezed(all_text("test.pdf"))
    (report,) = run("report first.method --json --out first.pdf")
    assert (report["grade"], report["guaranteed"], len(report["tests"])) == ("unfit", False, 1)
    assert squeezed("known: failed") in squeezed(all_text("first.pdf"))
    assert "not fit for use" in run("classify first.method old")

    run("transfer first.method --old old --new new --out moved.method")
    assert run("test moved.method known --json")[0]["outcome"] == "passed"
    run("report moved.method --out moved.pdf")
    assert squeezed("Transferred with 12 samples") in squeezed(all_text("moved.pdf"))


def test_a_corrected_sheet_relabels_leaves_out_and_states_the_groups(run):
    run("health references --out sheet.csv")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    rows[1][3], rows[2][1] = "yes", CLASSES[1].upper()
    with Path("sheet.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)

    (card,) = run("revise first.method --corrections sheet.csv --out second.method --json")
    assert (card["version"], card["reference_counts"], card["rule"]["caveat"]) == (2, [18, 21, 20], "")
    told = {(each["check"], each["subject"]) for each in card["validation"]["findings"]}
    assert {("left out", rows[1][0]), ("relabelled", rows[2][0])} <= told

    Path("sheet.csv").write_text("sample,group\nnobody,a\n")
    assert "no reference named nobody" in run("train references --corrections sheet.csv --out x.method", code=1)


def test_reviewed_samples_of_a_lot_make_the_next_version_and_the_list_follows(run):
    write_samples(Path("lot"), lot_samples(CLASSES))
    run("classify first.method lot --session june.seedsession --lot L7")
    revising = "revise first.method --add june.seedsession --out second.method"
    assert "reviewer" in run(revising, code=1)
    review = ["review", "june.seedsession", "--lot", "L7", "--by", "Ann", "--reason", "Plated"]
    assert main([*review, "--override", "seed002", CLASSES[2]]) == 0
    run(revising)
    added = kept_references(load_method(Path("second.method")).sha256).samples[-1]
    assert (added.name, added.label, added.group, len(added.scans)) == ("L7 seed002", CLASSES[2], "L7", 3)

    run("methods --add first.method")
    second, first = run("methods --add second.method --json")
    assert (second["state"], first["state"]) == ("in use", "superseded")
    assert "superseded" in run("classify first.method lot")
    assert [each["state"] for each in run(f"methods --retire {second['id']} --json")] == ["in use", "retired"]


def test_a_method_from_another_station_is_revised_with_its_references_given_again(run, monkeypatch):
    monkeypatch.setenv("SEEDSTATION_HOME", "elsewhere")
    write_samples(Path("more"), known_samples(2, 5))
    assert "--references" in run("revise first.method --add more --out second.method", code=1)
    (card,) = run("revise first.method --references references --add more --confidence 0.9 --out second.method --json")
    assert (card["reference_counts"], card["model"], card["rule"]["least_confidence"]) == ([22] * 3, "pls-da", 0.9)
    assert "no new reference" in run("revise second.method --add more --out third.method", code=1)
    with pytest.raises(SystemExit):
        run("revise first.method --confidence 0.7 --out first.method")
