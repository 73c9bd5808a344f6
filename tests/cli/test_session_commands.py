import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from seedstation.cli.main import main
from seedstation.sessions.register import Register
from seedstation.sessions.session import Session, read_session
from tests.support.methods import lot_samples, seed_sample, tiny_method, write_samples

SAVE = "classify tea.method scans --scans-per-sample 3 --session day.h5 --lot L1"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder with a method and three seeds' scans. Gives its status, output and messages."""
    monkeypatch.chdir(tmp_path)
    tiny_method().save(tmp_path / "tea.method")
    write_samples(tmp_path / "scans", lot_samples(["dry healthy", "dry mouldy", "plastic"]))

    def run(command, *more):
        status = main([*command.split(), *more])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()] if "--json" in command else out, err

    return run


def test_export_prints_what_classify_printed(run):
    status, classified, _ = run(f"{SAVE} --json")
    _, exported, _ = run("export day.h5 --json")
    assert (status, [line["best_class"] for line in classified[:2]]) == (0, ["dry healthy", "dry mouldy"])
    assert classified[2]["verdict"] in ("unknown", "rejected")
    assert [line | {"lot": "L1"} for line in classified] == [
        {key: line[key] for key in [*classified[0], "lot"]} for line in exported
    ]


def test_a_bad_file_fails_the_call_and_the_rest_are_saved(run, tmp_path):
    (tmp_path / "scans" / "broken.sp").write_bytes(b"PEPE")
    status, _, messages = run(SAVE)
    assert (status, "broken.sp" in messages, len(run("export day.h5 --json")[1])) == (1, True, 3)


def test_the_same_scans_again_are_refused_and_change_no_count(run):
    run(SAVE)
    status, lines, _ = run(f"{SAVE} --json")
    assert (status, {line["verdict"] for line in lines}) == (0, {"rejected"})
    assert [line["best_class"] for line in run("export day.h5 --json")[1]][:2] == ["dry healthy", "dry mouldy"]
    assert run("lot day.h5 --json")[1][0]["result"]["total"] == 3


@pytest.mark.parametrize(("thickness", "option", "count"), [(12, "", 3), (1, "", 4), (1, "--again", 3)])
def test_new_scans_under_a_name_that_the_lot_holds(run, tmp_path, thickness, option, count):
    write_samples(tmp_path / "scans", [seed_sample("seed001", "dry healthy", 50, thickness=thickness)])
    run(SAVE)
    shutil.rmtree(tmp_path / "scans")
    write_samples(tmp_path / "scans", [seed_sample("seed001", "dry healthy", 51)])
    run(f"{SAVE} {option}")
    lot = read_session(tmp_path / "day.h5").lot("L1")
    assert (len(lot.records), lot.record("seed001").class_name) == (count, "dry healthy")


def test_a_renamed_seed_imported_again_with_a_scan_more_is_counted_once(run, tmp_path):
    third = next((tmp_path / "scans").glob("seed001*3.*"))
    third.rename(tmp_path / third.name)
    run(SAVE)
    run("review day.h5 --lot L1 --rename seed001 first")
    (tmp_path / third.name).rename(third)
    run(SAVE)
    assert list(read_session(tmp_path / "day.h5").lot("L1").records) == ["first", "seed002", "seed003"]


def test_classify_without_a_session_does_not_load_hdf5(run):
    code = "import sys; from seedstation.cli.main import main; main(sys.argv[1:]); print('h5py' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, *SAVE.split()[:5]], capture_output=True, encoding="utf-8")
    assert (done.stdout.splitlines()[-1], done.stdout.count("seed00")) == ("False", 3)


@pytest.mark.parametrize(
    "command",
    [
        "classify tea.method scans --session day.h5",
        "classify tea.method scans --lot L1",
        "export day.h5",
        "export day.h5 --out day.h5",
        "lot day.h5 --customer X",
        "lot day.h5 --lot L1 --at-most 5",
        "review day.h5 --lot L1 --exclude seed001 --by X",
    ],
)
def test_wrong_calls(run, command):
    with pytest.raises(SystemExit, match="2"):
        run(command)


def test_from_details_to_the_register(run, tmp_path, station_home):
    assert run("lot day.h5 --lot L1 --customer Mühle --received-on 14.3.2026 --at-most 5% --of", "Dry mouldy")[0] == 0
    run(SAVE)
    assert run("review day.h5 --lot L1")[1].startswith("seed003")
    run("review day.h5 --lot L1 --exclude seed003 --by Reviewer --reason Plastic")
    run("review day.h5 --lot L1 --approve --by Reviewer")
    shown = run("lot day.h5")[1]
    for line in ("Received on: 2026-03-14", "2 counted, 1 excluded", "Result: inconclusive", "Approved by Reviewer"):
        assert line in shown
    with Session(tmp_path / "day.h5") as session:
        number = session.issue("L1", Register(station_home), lambda issue: b"pdf", key_fingerprint="AB").number
    assert number in run("register --customer mühle")[1]
    run(f"register --reprint {number} again.pdf")
    assert (tmp_path / "again.pdf").read_bytes() == b"pdf"


def test_a_rerun_needs_only_the_session_and_finds_a_wrong_result(run, tmp_path):
    run(SAVE)
    shutil.rmtree(tmp_path / "scans")
    (tmp_path / "tea.method").unlink()
    status, _, messages = run("audit day.h5 --rerun")
    assert (status, "3 of 3 results reproduced" in messages) == (0, True)

    healthy, mouldy = lot_samples(["dry healthy", "dry mouldy"])
    swapped = replace(
        healthy, scans=tuple(replace(a, source=b.source) for a, b in zip(healthy.scans, mouldy.scans, strict=True))
    )
    with Session(tmp_path / "day.h5") as session:
        session.add_results("L2", tiny_method(), [swapped], tiny_method().classify([swapped]))
    status, _, messages = run("audit day.h5 --rerun")
    assert (status, "seed001: stored as dry healthy" in messages) == (1, True)


def test_damage_is_reported_and_recovered(run, tmp_path):
    run(SAVE)
    good, content = run("export day.h5 --json")[1], bytearray((tmp_path / "day.h5").read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "day.h5").write_bytes(content)
    status, _, messages = run("export day.h5 --json")
    assert (status, "seedstation recover" in messages) == (1, True)
    assert "Nothing was lost" in run("recover day.h5 --out good.h5")[1]
    assert run("export good.h5 --json")[1] == good


def test_the_station_is_set_once_and_backed_up(run):
    run("station --name First --paper letter --backup station.zip")
    run("station --name Second")
    assert (
        "Name: First\nAddress: not stated\nContact: not stated\nPaper: Letter"
        in run("station --restore station.zip")[1]
    )


def test_plan(run):
    assert "for a clean lot" in run("plan tea.method --at-most 5 --of", "dry mouldy")[1]
