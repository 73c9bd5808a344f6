import json

import pypdfium2
import pytest

from seedstation.cli.main import main
from seedstation.methods import training
from seedstation.methods.neural.checkpoints import Checkpoint
from tests.support.methods import CLASSES, reference_samples, write_samples


@pytest.fixture
def train(tmp_path):
    references = write_samples(tmp_path / "references", reference_samples(5))
    return lambda *more: main(
        ["train", str(references), "--scans-per-sample", "3", "--model", "pls-da", *map(str, more)]
    )


def test_a_bad_file_is_named_and_the_method_is_still_made_and_reported(train, tmp_path, capsys):
    (tmp_path / "references" / CLASSES[0] / "torn_1.sp").write_bytes(b"PEPE")
    assert train("--out", tmp_path / "tea.method", "--json") == 1
    out, err = capsys.readouterr()
    assert "torn_1.sp" in err
    assert err.index("too few to guarantee") < err.index("Tuning")
    assert json.loads(out)["reference_counts"] == [5, 5, 5]

    assert main(["report", str(tmp_path / "tea.method"), "--out", str(tmp_path / "tea.pdf")]) == 0
    with pypdfium2.PdfDocument(tmp_path / "tea.pdf") as pdf:
        assert "No error rate is guaranteed" in "".join(page.get_textpage().get_text_range() for page in pdf)


def test_only_a_method_is_ever_replaced(train, tmp_path, capsys):
    session = tmp_path / "day.seedsession"
    session.write_bytes(b"\x89HDF a day's work")
    assert train("--out", session) == 1
    assert "is not a method" in capsys.readouterr().err
    assert session.read_bytes() == b"\x89HDF a day's work"
    assert [train("--out", tmp_path / "tea.method") for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("wrong", [["--step", "sharpen"], ["--model", "guess"], ["--preset", "paper"]])
def test_a_wrong_call_exits_with_2(train, tmp_path, wrong):
    with pytest.raises(SystemExit, match="2"):
        train("--out", tmp_path / "tea.method", *wrong)


@pytest.mark.parametrize("checkpointed", [True, False])
def test_ctrl_c_says_whether_the_training_can_carry_on(train, tmp_path, monkeypatch, capsys, checkpointed):
    def interrupted(_samples, options, _progress):
        assert options.model == "eca-densenet"
        if checkpointed:
            Checkpoint.of(options.checkpoints).save({})
        raise KeyboardInterrupt

    monkeypatch.setattr("seedstation.cli.method_commands.train", interrupted)
    assert train("--out", tmp_path / "tea.method", "--model", "ECA-DenseNet") == 1
    err = capsys.readouterr().err
    assert err.endswith("Cancelled.\n") and ("the same command again" in err) == checkpointed


def test_checkpoints_stay_until_the_method_is_saved(train, tmp_path, monkeypatch):
    out, made = tmp_path / "stick" / "tea.method", []

    def with_a_checkpoint(samples, options, progress):
        if not made:
            made.append(Checkpoint.of(options.checkpoints))
            made[0].save({})
            out.mkdir()  # so that it can no longer be written
        return training.train(samples, options, progress)

    monkeypatch.setattr("seedstation.cli.method_commands.train", with_a_checkpoint)
    assert train("--out", out) == 1 and made[0].path.exists()
    out.rmdir()
    assert train("--out", out) == 0 and not made[0].path.exists()


def test_a_mistyped_command_does_not_open_the_window(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["clasify"])
    assert "neither a session file nor a command" in capsys.readouterr().err
