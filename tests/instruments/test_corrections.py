import pytest

from seedstation.common.errors import SeedStationError
from seedstation.instruments.intake import gather_samples, leave_out, move_scan, rename_sample
from tests.support.scans import files_by_sample, save_seeds


@pytest.fixture
def intake(tmp_path):
    """The third scan of seed02 was misnamed."""
    save_seeds(tmp_path, [1, 2, 3])[5].rename(tmp_path / "sed02_3.sp")
    return gather_samples([tmp_path], scans_per_sample=3)


def sample(intake, name):
    return next(each for each in intake.samples if each.name == name)


def test_moving_a_stray_scan_home_clears_the_warnings(intake):
    assert len(intake.problems) == 2
    moved = move_scan(intake, sample(intake, "sed02").scans[0], "Seed02")
    assert files_by_sample(moved.samples)["seed02"] == ["seed02_1.sp", "seed02_2.sp", "sed02_3.sp"]
    assert (len(moved.samples), moved.problems) == (3, [])


def test_a_scan_can_start_a_new_sample(intake):
    files = files_by_sample(move_scan(intake, sample(intake, "seed01").scans[0], "new").samples)
    assert (files["new"], files["seed01"]) == (["seed01_1.sp"], ["seed01_2.sp", "seed01_3.sp"])


def test_renaming_keeps_names_unique(intake):
    renamed = rename_sample(intake, "seed02", "Seed02")
    assert "Seed02" in {problem.subject for problem in renamed.problems}
    for name in ("SEED01", " "):
        with pytest.raises(SeedStationError):
            rename_sample(intake, "seed02", name)


def test_leaving_out(intake):
    fewer = leave_out(leave_out(intake, sample(intake, "seed03")), sample(intake, "sed02").scans[0])
    assert list(files_by_sample(fewer.samples)) == ["seed01", "seed02"]
