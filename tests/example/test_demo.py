import json
from threading import Event

import pypdfium2
import pytest

from seedstation.cli.main import main
from seedstation.common.errors import Cancelled, SeedStationError
from seedstation.common.progress import Progress
from seedstation.example.demo import LOT_ID, SPECIFICATION, make_example
from seedstation.sessions.conformity import lot_result, remarks
from seedstation.sessions.session import read_session


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        home = tmp_path_factory.mktemp("untouched")
        patch.setenv("SEEDSTATION_HOME", str(home))
        made = make_example(tmp_path_factory.mktemp("example"), references_a_class=20)
    assert list(home.iterdir()) == []  # no key was made and no number taken
    return made


def test_every_page_says_that_it_is_simulated_and_it_does_not_verify(example, capsys):
    with pypdfium2.PdfDocument(example.certificate) as pdf:
        texts = [page.get_textpage().get_text_range().lower() for page in pdf]
    assert len(texts) > 1
    assert all("simulated example" in text for text in texts)
    assert main(["verify", str(example.certificate)]) == 1
    assert "example" in "".join(capsys.readouterr()).lower()


def test_the_session_holds_what_the_command_line_finds_in_the_files(example, capsys):
    assert main(["classify", str(example.method), str(example.lot), "--json"]) == 0
    verdicts = {line["sample"]: line["verdict"] for line in map(json.loads, capsys.readouterr().out.splitlines())}
    lot = read_session(example.session).lot(LOT_ID)
    assert verdicts == {name: record.summary.verdict for name, record in lot.records.items()}
    assert {"classified", "unknown", "rejected"} <= set(verdicts.values())
    assert lot.simulated


def test_the_lot_is_planned_before_it_is_measured_so_there_is_nothing_to_note(example):
    result = lot_result(read_session(example.session).lot(LOT_ID))
    assert (result.conformity.specification, result.planned_seeds, remarks(result)) == (SPECIFICATION, result.total, [])


def test_a_method_trained_from_the_examples_files_is_marked_too(example, tmp_path, capsys):
    arguments = ["train", str(example.references), "--scans-per-sample", "3", "--model", "pls-da"]
    assert main([*arguments, "--step", "crop:low=700,high=1800", "--out", str(tmp_path / "own.method")]) == 0
    report = capsys.readouterr().out
    assert "own (simulated example)" in report
    assert "80 held-out samples" in report


def test_nothing_is_replaced(example):
    with pytest.raises(SeedStationError, match="exists already"):
        make_example(example.session.parent)
    assert example.session.exists()


def test_a_cancelled_example_leaves_nothing(tmp_path):
    cancel = Event()
    with pytest.raises(Cancelled):
        make_example(tmp_path, Progress(lambda update: update.fraction and cancel.set(), cancel))
    assert list(tmp_path.iterdir()) == []
