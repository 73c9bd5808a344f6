import pytest

from seedstation.common.errors import SeedStationError
from seedstation.instruments.duplicates import is_usable
from seedstation.instruments.intake import gather_references
from seedstation.spectra.spectrum import Unit
from tests.support.scans import save, save_photo, save_seeds, save_table


@pytest.fixture
def folder(tmp_path):
    save_seeds(tmp_path / "refs/healthy", [1, 2])
    save_seeds(tmp_path / "refs/mouldy", [3])
    return tmp_path / "refs"


def gather(path):
    return gather_references(path, unit=Unit.ABSORBANCE, scans_per_sample=3)


def test_subfolders_are_classes_whatever_their_case_and_spaces(tmp_path):
    for label, seeds in [("dry mouldy", [1, 2]), ("Dry  Mouldy", [3]), ("DryMouldy", [4]), ("healthy", [5])]:
        save_seeds(tmp_path / label, seeds)
    (tmp_path / "notes.txt").write_text("Measured in May", encoding="utf-8")
    intake = gather(tmp_path)
    assert sorted(sample.label for sample in intake.samples) == [*["dry mouldy"] * 4, "healthy"]
    assert not intake.failed


def test_a_class_numbered_after_itself_is_not_one_seed(tmp_path):
    for seed in range(1, 5):
        save(tmp_path / f"day3/day3_{seed}.sp", seed)
    assert len(gather_references(tmp_path).samples) == 4


def test_equal_names_in_two_classes_stay_apart(tmp_path):
    for seed, label in enumerate("ab"):
        save(tmp_path / label / "seed.sp", seed)
    assert [(each.name, each.label) for each in gather(tmp_path).samples] == [("seed", "a"), ("seed (2)", "b")]


@pytest.mark.parametrize(
    "spelling",
    [
        "{label}/seed0{seed}_{scan}.sp",
        "{label}\\SEED0{seed}_{scan}.SP",
        "./{label}/seed0{seed}_{scan}",
        "C:\\Lab\\refs\\{label}\\seed0{seed}_{scan}.sp",
        "seed0{seed}_{scan}.sp",
        "seed0{seed}",
    ],
)
def test_groups_are_found_however_a_file_is_spelt(folder, spelling):
    seeds = [("healthy", 1, "Tree A"), ("healthy", 2, "tree a "), ("mouldy", 3, "Tree B")]
    rows = [
        f"{spelling.format(label=label, seed=seed, scan=scan)};{group}"
        for label, seed, group in seeds
        for scan in (1, 2, 3)
    ]
    (folder / "groups.csv").write_text("\n".join(["File;Group", *rows]), encoding="utf-8-sig")
    intake = gather(folder)
    assert ([sample.group for sample in intake.samples], intake.problems) == (["Tree A", "Tree A", "Tree B"], [])


def test_files_that_the_groups_leave_out_are_reported(folder):
    (folder / "groups.csv").write_text("file,group\nhealthy/seed01_1.sp,A\n", encoding="utf-8")
    intake = gather(folder)
    assert [sample.group for sample in intake.samples] == ["A", None, None]
    assert "leaves out" in intake.problems[0].cause


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,group\nother.sp,A", "names none"),
        ("file,tree\nseed01_1.sp,A", "lacks a column"),
        ("file,group\nseed01_1.sp,A\nseed01_1.sp,B", "more than one group"),
    ],
)
def test_groups_that_cannot_be_followed_stop_training(folder, text, cause):
    (folder / "groups.csv").write_text(text, encoding="utf-8")
    with pytest.raises(SeedStationError, match=cause):
        gather(folder)


def test_a_table_gives_classes_and_groups(tmp_path):
    rows = [
        ("a", "Dry", "g", 1, 1),
        ("a", "dry ", "g", 1, 2),
        ("a", "", "", 1, 3),
        ("b", "Dry", "", 2, 1),
        ("mixed", "Dry", "", 3, 1),
        ("mixed", "wet", "", 3, 2),
        ("bare", "", "", 4, 1),
    ]
    intake = gather(save_table(tmp_path / "t.csv", ["sample", "class", "group"], rows))
    usable = [(each.name, each.label, each.group, len(each.scans)) for each in filter(is_usable, intake.samples)]
    assert usable == [("a", "Dry", "g", 3), ("b", "Dry", None, 1)]
    assert {problem.subject for problem in intake.problems if problem.failed} == {"mixed", "bare"}


def test_references_without_classes_are_refused(tmp_path):
    save_seeds(tmp_path, [1])
    with pytest.raises(SeedStationError, match="subfolder for each class"):
        gather(tmp_path)


def test_photos_get_their_class_and_group(tmp_path):
    save_photo(tmp_path / "wheat/1.png", 1)
    (tmp_path / "groups.csv").write_text("file,group\nwheat/1.png,shoot 1", encoding="utf-8")
    [sample] = gather(tmp_path).samples
    assert (sample.name, sample.label, sample.group, sample.photo.source.name) == ("1", "wheat", "shoot 1", "1.png")


def test_a_folders_list_of_labels_serves_a_table_and_loose_scans(tmp_path):
    save_seeds(tmp_path / "scans", [1, 2])
    (tmp_path / "table").mkdir()
    save_table(tmp_path / "table/spectra.csv", ["sample"], [("seed01", 1, 1), ("seed02", 2, 1)])
    for folder in (tmp_path / "scans", tmp_path / "table"):
        (folder / "labels.csv").write_text("样品,类别,组\nseed02,霉变,乙\nseed01,正常,甲\n", encoding="gbk")
        intake = gather(folder)
        described = [(each.name, each.label, each.group) for each in intake.samples]
        assert (described, intake.failed) == ([("seed01", "正常", "甲"), ("seed02", "霉变", "乙")], False)


def test_a_table_without_classes_lists_its_columns(tmp_path):
    table = save_table(tmp_path / "t.csv", ["sample", "Zustand"], [("a", "dry", 1, 1), ("b", "wet", 2, 1)])
    with pytest.raises(
        SeedStationError, match=r'columns are "sample" \(a\), "Zustand" \(dry\).*--class-column.*--labels'
    ):
        gather(table)


def test_rows_without_names_are_taken_in_threes_from_the_first(tmp_path):
    rows = [(label, seed, scan) for seed, label in enumerate("aabb") for scan in range(3)]
    intake = gather(save_table(tmp_path / "t.csv", ["class"], rows))
    assert [[scan.index for scan in each.scans] for each in intake.samples] == [
        [0, 1, 2],
        [3, 4, 5],
        [6, 7, 8],
        [9, 10, 11],
    ]
