import shutil
from threading import Event

import pytest

from seedstation.common.errors import Cancelled, SeedStationError
from seedstation.common.progress import Progress
from seedstation.instruments.duplicates import Originals, is_duplicate, is_usable
from seedstation.instruments.inputs import read_inputs
from seedstation.instruments.intake import form_samples, gather_samples
from seedstation.instruments.samples import Kind
from seedstation.spectra.spectrum import Unit
from tests.support.scans import files_by_sample, save, save_photo, save_running, save_seeds, save_table


def gather(folder, size=3, **how):
    return gather_samples([folder], scans_per_sample=size, **how)


def sizes(intake):
    return {sample.name: len(sample.scans) for sample in intake.samples}


def told(intake):
    return " ".join(map(str, intake.problems))


def test_numbered_scans_make_a_seed_and_strays_are_passed_over(tmp_path):
    save_seeds(tmp_path, [7, 8])
    for stray in ("Thumbs.db", "desktop.ini", ".DS_Store", "~$notes.xlsx", "report.pdf", "day.seedsession.journal"):
        (tmp_path / stray).write_bytes(b"\0\1")
    intake = gather(tmp_path)
    assert files_by_sample(intake.samples)["seed07"] == ["seed07_1.sp", "seed07_2.sp", "seed07_3.sp"]
    assert (sizes(intake), intake.problems, intake.scans_per_sample) == ({"seed07": 3, "seed08": 3}, [], 3)


@pytest.mark.parametrize("missing", range(1, 10))
def test_a_missing_scan_shifts_nothing(tmp_path, missing):
    save_running(tmp_path, set(range(1, 10)) - {missing})
    intake = gather(tmp_path)
    expected = {"Sample 001-003": (1, 2, 3), "Sample 004-006": (4, 5, 6), "Sample 007-009": (7, 8, 9)}
    assert files_by_sample(intake.samples) == {
        name: [f"Sample {number:03}.sp" for number in numbers if number != missing]
        for name, numbers in expected.items()
    }
    assert f"missing: number {missing}" in told(intake)
    assert not intake.failed


def test_a_whole_sample_missing_is_reported(tmp_path):
    save_running(tmp_path, [1, 2, 3, 7, 8, 9])
    assert "no scans numbered 4 to 6" in told(gather(tmp_path))


@pytest.mark.parametrize(("first", "name"), [(0, "Sample 000-002"), (101, "Sample 101-103"), (301, "Sample 301-303")])
def test_a_series_need_not_start_at_one(tmp_path, first, name):
    save_running(tmp_path, range(first, first + 6), first)
    intake = gather(tmp_path)
    assert (intake.samples[0].name, list(sizes(intake).values())) == (name, [3, 3])


def test_an_extra_scan_stays_with_its_seed(tmp_path):
    save_seeds(tmp_path, [1, 2])
    save(tmp_path / "seed01_4.sp", 1, 4)
    intake = gather(tmp_path)
    assert sizes(intake) == {"seed01": 4, "seed02": 3}
    assert "4 scans, not 3" in told(intake)


def test_a_bad_file_fails_alone(tmp_path):
    files = save_running(tmp_path, range(1, 7))
    files[1].write_bytes(files[1].read_bytes()[:300])
    intake = gather_samples([*files, tmp_path / "absent.sp"], scans_per_sample=3)
    assert sizes(intake) == {"Sample 001-003": 2, "Sample 004-006": 3}
    failures = " ".join(str(problem) for problem in intake.problems if problem.failed)
    assert "Sample 002.sp" in failures
    assert "absent.sp" in failures


def test_an_empty_folder_fails(tmp_path):
    assert gather(tmp_path).failed


def test_one_scan_a_sample_is_named_by_its_stem(tmp_path):
    save_seeds(tmp_path, [1])
    intake = gather(tmp_path, 1, usual_scans=3)
    assert (list(sizes(intake)), intake.problems) == (["seed01_1", "seed01_2", "seed01_3"], [])


@pytest.mark.parametrize("usual", [1, 3])
@pytest.mark.parametrize("save_files", [lambda to: save_seeds(to, range(6)), lambda to: save_running(to, range(1, 19))])
def test_replicates_are_recognised_when_no_number_is_given(tmp_path, save_files, usual):
    save_files(tmp_path)
    intake = gather(tmp_path, None, usual_scans=usual)
    assert list(sizes(intake).values()) == [3] * 6
    assert "taken 3 to a sample" in told(intake)


def test_several_short_series_of_the_methods_number_are_seeds(tmp_path):
    for seed, name in enumerate(["wheat", "barley"]):
        for scan in (1, 2, 3):
            save(tmp_path / f"{name}_{scan}.sp", seed, scan)
    assert sizes(gather(tmp_path, None, usual_scans=3)) == {"barley": 3, "wheat": 3}


def test_the_methods_number_does_not_merge_different_seeds(tmp_path):
    for seed in range(1, 13):
        save(tmp_path / f"seed{seed:02}.sp", seed)
    intake = gather(tmp_path, None, usual_scans=3)
    assert len(intake.samples) == 12
    assert "separate seed" in told(intake)


def test_an_absurd_number_of_scans_is_refused(tmp_path):
    with pytest.raises(SeedStationError, match="at most"):
        gather(tmp_path, 10**12)


def test_the_csv_of_a_sp_file_is_the_duplicate(tmp_path):
    save_seeds(tmp_path, [1], ".csv")
    save_seeds(tmp_path, [1], ".sp")
    intake = gather(tmp_path)
    kept = [sample for sample in intake.samples if not is_duplicate(sample)]
    assert files_by_sample(kept) == {"seed01": ["seed01_1.sp", "seed01_2.sp", "seed01_3.sp"]}
    assert sizes(intake) == {"seed01": 3, "seed01 (2)": 3}
    assert not intake.failed


def test_a_copied_scan_keeps_its_place_but_is_not_used(tmp_path):
    files = save_running(tmp_path, range(1, 7))
    shutil.copy(files[0], files[3])
    intake = gather(tmp_path)
    assert [[is_usable(scan) for scan in sample.scans] for sample in intake.samples] == [[1, 1, 1], [0, 1, 1]]
    assert is_usable(intake.samples[1])
    assert "same values as Sample 001.sp" in told(intake)


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("other", ["seed01_{}.csv", "day 2/seed01_{}.sp"])
def test_equal_stems_never_merge_different_spectra(tmp_path, size, other):
    save_seeds(tmp_path, [1])
    for scan in (1, 2, 3):
        save(tmp_path / other.format(scan), 2, scan)
    intake = gather(tmp_path, size)
    assert list(sizes(intake).values()) == [size] * (6 // size)
    assert all(len({scan.source.path[-3:] for scan in each.scans}) == 1 and is_usable(each) for each in intake.samples)


def test_what_the_lot_holds_is_not_counted_again(tmp_path):
    files = save_seeds(tmp_path, [1, 2, 3])
    known = gather_samples(files[:5], scans_per_sample=3).samples
    intake = form_samples(
        read_inputs([tmp_path]), scans_per_sample=3, originals=Originals(known), taken=["seed01", "seed02"]
    )
    assert {sample.name: is_duplicate(sample) for sample in intake.samples} == {
        "seed01 (2)": True,
        "seed02 (2)": True,
        "seed03": False,
    }
    assert "already holds seed02" in told(intake)


def test_a_unit_is_suggested_once_and_never_assumed(tmp_path):
    for seed in (1, 2):
        save(tmp_path / f"{'ab'[seed - 1]}.csv", seed, heading="")
    inputs = read_inputs([tmp_path])
    assert inputs.suggested_unit() is Unit.PERCENT_TRANSMITTANCE
    intake = form_samples(inputs)
    assert [is_usable(sample) for sample in intake.samples] == [False, False]
    assert [(each.failed, "--unit percent_transmittance" in each.remedy) for each in intake.problems] == [(True, True)]
    assert form_samples(inputs.with_unit(Unit.PERCENT_TRANSMITTANCE)).problems == []


def test_a_stated_unit_is_not_overruled(tmp_path):
    save(tmp_path / "a.sp", 1)
    assert gather(tmp_path, unit=Unit.ABSORBANCE).samples[0].scans[0].spectrum.unit is Unit.PERCENT_TRANSMITTANCE


@pytest.mark.parametrize("size", [None, 1, 3])
def test_each_distinct_sample_of_a_table_is_one_sample(tmp_path, size):
    rows = [("s1", 1, 1), ("s2", 2, 1), ("s1", 1, 2), ("s3", 2, 1)]
    intake = gather(save_table(tmp_path / "lot.csv", ["sample"], rows), size, unit=Unit.ABSORBANCE)
    assert sizes(intake) == {"s1": 2, "s2": 1, "s3": 1}
    assert [is_duplicate(sample) for sample in intake.samples] == [False, False, True]
    assert not intake.failed


def test_photos_are_samples_and_a_copy_is_known_by_its_pixels(tmp_path):
    for name, seed in [("plot_1.png", 1), ("plot_2.png", 2), ("plot_3.bmp", 1)]:
        save_photo(tmp_path / name, seed)
    assert [(each.name, is_duplicate(each)) for each in gather(tmp_path).samples] == [
        ("plot_1", False),
        ("plot_2", False),
        ("plot_3", True),
    ]


def test_a_file_of_the_other_kind_fails_only_when_asked_for(tmp_path):
    files = [*save_seeds(tmp_path, [1]), save_photo(tmp_path / "pellet.png", 1)]
    assert "pellet.png" in told(gather(tmp_path))
    assert not gather(tmp_path).failed
    assert gather_samples(files, kind=Kind.SPECTRA).failed


def test_reading_can_be_cancelled(tmp_path):
    save_seeds(tmp_path, [1])
    cancel = Event()
    with pytest.raises(Cancelled):
        gather(tmp_path, progress=Progress(lambda _: cancel.set(), cancel))
