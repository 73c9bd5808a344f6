import csv
import json
from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook

from seedstation.cli.main import main
from seedstation.example.wheat_trays import LENGTH_MM, wheat_tray
from seedstation.spectra.spectrum import SIMULATED_MARK


@pytest.fixture(autouse=True)
def trays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("=a.jpg", "b.jpg")):
        Path(name).write_bytes(wheat_tray({"sound": 10}, seed, (360, 280), 150).jpeg)


def count(capsys, *arguments):
    code = main(["count", *arguments, "--json"])
    return code, [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_scans_give_millimetres_and_a_weight(capsys):
    code, (first, second) = count(capsys, "=a.jpg", "b.jpg", "--mass", "0.8")
    assert (code, first["file"], first["found"], first["count"], second["count"]) == (0, "=a.jpg", "tray", 10, 10)
    assert first["seeds"][0].keys() >= {"x", "y", "length", "width", "area", "cut"}
    assert first["summary"]["length"]["mean"] == pytest.approx(LENGTH_MM, rel=0.06)
    assert (first["thousand_seed_weight"], first["description"]) == (pytest.approx(40), SIMULATED_MARK)
    assert main(["count", "b.jpg"]) == 0
    assert capsys.readouterr().out.startswith("b.jpg: 10 seeds.")


@pytest.mark.parametrize("option", [("--dpi", "254"), ("--line", "0,0,60,80,10")])
def test_a_given_scale_comes_before_the_files(capsys, option):
    seed = count(capsys, "b.jpg", *option)[1][0]["seeds"][0]
    assert seed["length_mm"] == pytest.approx(seed["length"] / 10, abs=0.01)


def test_a_missing_coin_leaves_pixels_and_says_so(capsys):
    code, (record,) = count(capsys, "b.jpg", "--coin", "23")
    assert (code, record["count"], record["seeds"][0]["length_mm"]) == (1, 10, None)
    assert "No coin" in record["error"]


@pytest.mark.parametrize("other", ["missing.jpg", "b.jpg"])
def test_a_failed_or_repeated_photo_gives_no_weight(capsys, other):
    code, (good, bad) = count(capsys, "b.jpg", other, "--mass", "1")
    assert (code, good["count"], good["thousand_seed_weight"], bad["seeds"]) == (1, 10, None, [])
    assert other in bad["error"]


def test_tables_replace_only_their_own_kind():
    for name in ("seeds.csv", "seeds.xlsx") * 2:
        assert main(["count", "=a.jpg", "--out", name]) == 0
    rows = list(csv.DictReader(Path("seeds.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["file"], row["number"]) for row in rows] == [("'=a.jpg", str(number + 1)) for number in range(10)]
    assert load_workbook("seeds.xlsx").active["E2"].value == float(rows[0]["length"])

    Path("notes.csv").write_text("file,number\n")
    Path("photo.xlsx").write_bytes(Path("b.jpg").read_bytes())
    Workbook().save("book.xlsx")
    for name in ("b.jpg", "notes.csv", "photo.xlsx", "book.xlsx"):
        before = Path(name).read_bytes()
        assert main(["count", "b.jpg", "--out", name]) == 1
        assert Path(name).read_bytes() == before


@pytest.mark.parametrize("call", ["--mass 0", "--dpi nan", "--line 1,2,3", "--coin-at 1,2", "--coin 23 --dpi 300"])
def test_wrong_calls(call):
    with pytest.raises(SystemExit, match="2"):
        main(["count", "b.jpg", *call.split()])
