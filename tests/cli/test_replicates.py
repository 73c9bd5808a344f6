"""However a seed's scans are named or saved, it counts once, or nothing counts until someone says."""

import json
import os
import shutil
import time
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from seedstation.cli import classify_commands
from seedstation.cli.main import main
from seedstation.instruments import watched_folder
from seedstation.instruments.formats.perkinelmer_sp import write_sp
from seedstation.methods.method import pack
from seedstation.sessions.records import Change
from seedstation.sessions.session import read_session
from seedstation.spectra.spectrum import Spectrum, Unit
from tests.support.methods import AXIS, seed_scans, tiny_method

NAMES = [
    "seed{seed:02}_{scan}_20270102",
    "seed{seed:02}_{scan}_4cm-1",
    "seed{seed:02}{letter}",
    "seed{seed:02}_{scan}_2027-01-02_10-{number:02}-33",
    "seed{seed:02}_20270102_10{number:02}33",
    "20270102_10{number:02}33_seed{seed:02}_{scan}",
    "rep{scan}_seed{seed:02}",
    "L7-seed{seed}-{scan}-KBr 200mg",
    "seed{seed:02}_{number:04}",
    "Sample {number:03}",
    "Sample {number:03} 4cm-1",
    "20270102_10{number:02}33",
]


@pytest.fixture(autouse=True)
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(watched_folder, "SETTLING", 0)
    tiny_method().save(Path("m.method"))
    Path("scans").mkdir()


def files(pattern, counts=(3, 3, 3, 3), first_seed=1):
    """Name, values and seed of each scan, in the order measured."""
    numbers = count(1)
    return [
        (pattern.format(seed=seed, scan=scan, letter="abcdef"[scan - 1], number=next(numbers)), values, seed)
        for seed, scans in enumerate(counts, first_seed)
        for scan, values in enumerate(seed_scans("dry healthy", [1, seed], scans), 1)
    ]


def save(name, values, *_, folder="scans"):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, f"{name}.sp").write_bytes(write_sp(Spectrum(name, AXIS, values, Unit.PERCENT_TRANSMITTANCE)))


def classify(scans, *options):
    for scan in scans:
        save(*scan)
    return main(["classify", "m.method", "scans", "--session", "s.h5", "--lot", "L", *options])


def watch(scans, *options, session="s.h5"):
    """Saves one scan between each two looks. An item may also be something to do."""
    coming = iter(scans)

    def between_looks(_seconds):
        if (scan := next(coming, None)) is None:
            raise KeyboardInterrupt
        scan() if callable(scan) else save(*scan)

    time.sleep(0.02)  # files' times are coarser than the clock
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(classify_commands, "time", type("time", (), {"time": time.time, "sleep": between_looks}))
        return main(["watch", "m.method", "scans", "--session", session, "--lot", "L", *options])


def lot():
    return read_session(Path("s.h5")).lot("L")


def seeds_of(scans):
    """For each sample, the true seed of each of its scans."""
    seeds = {f"{name}.sp": seed for name, _, seed in scans}
    return [[seeds[file] for file in record.stored_sample.file_names] for record in lot().records.values()]


def one_scan_method():
    file = tiny_method().file
    card = replace(file.card, scans_per_sample=1)
    Path("m.method").write_bytes(pack(card, json.loads(file.settings_json), file.arrays).content)


@pytest.mark.parametrize("take", [classify, watch])
@pytest.mark.parametrize("counts", [(3, 4, 3, 3), (3, 2, 3, 3)], ids=["extra", "missing"])
@pytest.mark.parametrize("pattern", NAMES)
def test_each_seed_counts_once_with_its_own_scans(pattern, counts, take):
    scans = files(pattern, counts)
    assert take(scans) == 0
    assert sorted(seeds_of(scans)) == [[seed] * size for seed, size in enumerate(counts, 1)]


def test_a_given_number_still_follows_the_spectra():
    scans = files("Sample {number:03}", (4, 3, 3))
    assert classify(scans, "--scans-per-sample", "3") == 0
    assert list(lot().records) == ["Sample 001-004", "Sample 005-007", "Sample 008-010"]


@pytest.mark.parametrize("again", ["seed01_2_again", "seed01_2b", "seed01_2 (2)"])
def test_a_scan_done_again_stays_with_its_seed(again):
    scans = files("seed{seed:02}_{scan}", (4, 3, 3))
    scans[3] = (again, *scans[3][1:])
    assert (classify(scans), sorted(seeds_of(scans))) == (0, [[1] * 4, [2] * 3, [3] * 3])


def test_a_first_scan_need_not_be_marked():
    scans = [(name.replace(" (1)", ""), *rest) for name, *rest in files("seed{seed:02} ({scan})")]
    assert (classify(scans), list(lot().records)) == (0, ["seed01", "seed02", "seed03", "seed04"])


@pytest.mark.parametrize("pattern", ["Sample {number:03}", "x{seed}y{seed}"])
def test_what_is_unclear_is_not_counted_until_someone_says(pattern, capsys):
    scans = files(pattern, [1] * 6)
    assert (classify(scans), read_session(Path("s.h5")).lots) == (1, {})
    printed = capsys.readouterr()
    assert (printed.out, "--scans-per-sample" in printed.err) == ("", True)
    assert (main(["classify", "m.method", "scans"]), len(capsys.readouterr().out.splitlines())) == (0, 6)
    assert (classify([], "--scans-per-sample", "1"), len(lot().records)) == (0, 6)
    assert (classify(files(pattern, [1] * 9)), len(lot().records)) == (0, 9)  # the lot now has its custom


def test_a_method_of_single_scans_does_not_take_replicates_for_seeds():
    one_scan_method()
    assert classify(files("Sample {number:03}", (3, 4, 3))) == 1
    assert classify(scans := files("Sample {number:03}", (3, 4, 3, 3, 3, 3))) == 0
    assert [len(seeds) for seeds in seeds_of(scans)] == [3, 4, 3, 3, 3, 3]


def test_a_watch_that_assumed_single_scans_stops_at_a_replicate(capsys):
    one_scan_method()
    scans = files("seed{seed:02}_{scan}", (3, 3))
    assert (watch(scans), len(lot().records), "--scans-per-sample" in capsys.readouterr().err) == (1, 1, True)
    assert (watch(scans[2:], "--scans-per-sample", "3"), seeds_of(scans)) == (0, [[1] * 3, [2] * 3])


def band(centre, width):
    return np.exp(-0.5 * ((AXIS - centre) / width) ** 2)


BLANK = 100 * 10 ** -(0.02 + 0.03 * band(3450, 150) + 0.01 * band(1640, 30))
FILM = 100 * 10 ** -sum(0.6 * band(centre, 5) for centre in (3026, 2849.5, 1601.2, 1493, 1452, 1028.3))


@pytest.mark.parametrize("take", [classify, watch])
@pytest.mark.parametrize(
    ("name", "values", "checks"),
    [
        ("KBr blank 2", BLANK, ["blank"]),
        ("Background", BLANK, []),
        ("Sample 004", BLANK, []),
        ("Sample 004", FILM, ["scale check"]),
    ],
    ids=["blank", "background", "numbered blank", "numbered film"],
)
def test_a_blank_or_a_film_is_no_seed_and_shifts_nothing(take, name, values, checks, capsys):
    scans = files("Sample {number:03}", (3, 1, 3, 3) if name == "Sample 004" else (3, 0, 3, 3))
    scans = [*scans[:3], (name, values, 0), *scans[-6:]]
    assert (take(scans), seeds_of(scans)) == (0, [[1] * 3, [3] * 3, [4] * 3])
    assert [check.kind for check in lot().checks] == checks
    assert name in capsys.readouterr().err


def test_a_watch_passes_over_what_lay_there_and_takes_what_is_copied_in(capsys):
    scans = files("seed{seed:02}_{scan}", (3, 3))
    for scan in scans:
        save(*scan, folder="scans" if scan[2] == 1 else "stick")
    for file in Path("stick").iterdir():
        os.utime(file, (1e9, 1e9))
    assert watch([lambda: shutil.copytree("stick", "scans", dirs_exist_ok=True)]) == 0
    assert (list(lot().records), "Passed over 3 files" in capsys.readouterr().err) == (["seed02"], True)
    assert (watch([], "--existing"), list(lot().records)) == (0, ["seed02", "seed01"])


def test_a_watch_carries_on_unless_another_lot_came_between():
    scans = files("seed{seed:02}_{scan}")
    watch(scans[:4])
    for scan in scans[4:6]:
        save(*scan)
    watch([])
    watch(scans[6:9], session="other.h5")
    watch(scans[9:])
    assert list(lot().records) == ["seed01", "seed02", "seed04"]


def test_a_watch_names_and_passes_over_what_another_session_certified(capsys):
    watch(files("seed{seed:02}_{scan}", [3]), session="other.h5")
    main(["lot", "other.h5", "--lot", "L", "--rename", "K"])
    main(["certify", "other.h5", "--lot", "K", "--out", "k.pdf", "--approved-by", "Approver"])
    watch(files("seed{seed:02}_{scan}", [3], first_seed=2), "--existing")
    assert (list(lot().records), lot().refusals) == (["seed02"], ())
    assert "Passed over seed01_1.sp, seed01_2.sp, seed01_3.sp. Certificate" in capsys.readouterr().err


def test_a_seed_is_measured_again_under_any_name():
    classify(files("Sample {number:03}", (3, 3)))
    later = files("Sample {number:03}", (3, 3, 3, 3))[6:]
    assert watch(later, "--as", "Sample 001-003") == 0
    assert seeds_of(files("Sample {number:03}")) == [[3] * 3, [2] * 3, [4] * 3]
    save("anything", seed_scans("dry healthy", [1, 2], 4)[3], folder="more")
    main(["classify", "m.method", "more", "--session", "s.h5", "--lot", "L", "--as", "Sample 004-006"])
    assert [record.change for record in lot().records.values()] == [Change.REPLACEMENT, Change.ADDED, Change.NEW]
