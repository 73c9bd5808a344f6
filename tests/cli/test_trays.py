import json

import pytest

from seedstation.cli.main import main
from seedstation.methods.library import load_method
from tests.support.photos import tiny_weights
from tests.support.tray_lots import shot_again, tiny_tray_method, write_tray, write_tray_references


def records(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_each_tray_is_a_group_and_a_second_shot_is_no_reference(tmp_path, capsys):
    references = write_tray_references(tmp_path / "references")
    write_tray(references / "sound" / "sound 0 again.jpg", 0, sound=12, change=shot_again)
    out = tmp_path / "wheat.method"
    assert main(["train", str(references), "--trays", "--weights", str(tiny_weights()), "--out", str(out)]) == 0
    assert "again, so it is not counted" in capsys.readouterr().err
    card = load_method(out).card
    assert (card.takes, card.reference_counts, card.rule.group_counts) == ("tray", (36, 36), (3, 3))
    assert card.simulated and not card.rule.guaranteed


def test_a_tray_is_classified_measured_and_weighed(tmp_path, capsys):
    tiny_tray_method().save(method := tmp_path / "wheat.method")
    tray = write_tray(tmp_path / "a.jpg", 100, sound=9, mouldy=3, change=lambda untagged: untagged)
    lot = tmp_path / "s.seedsession", "--lot", "L"
    alone = records(capsys, "classify", method, tray)
    assert [each["best_class"] for each in alone].count("mouldy") == 3
    (counted,) = records(capsys, "count", tray)
    assert [(each["x"], each["y"]) for each in alone] == [(each["x"], each["y"]) for each in counted["seeds"]]
    assert records(capsys, "classify", method, tray, "--dpi", 200, "--session", *lot) == alone
    sizes = records(capsys, "lot", *lot, "--mass", 0.48)[0]["sizes"]
    assert sizes["unit"] == "mm" and sizes["summary"]["length"]["mean"] == pytest.approx(6.4, rel=0.08)
    assert sizes["thousand_seed_weight"] == pytest.approx(40)
    assert main(["lot", str(lot[0])]) == 0
    assert "Thousand-seed weight: 40 g" in capsys.readouterr().out
    assert main(["lot", str(lot[0]), "--lot", "other", "--mass", "1"]) == 1


def test_trays_taken_as_whole_photos_are_pointed_out(tmp_path, capsys):
    references, out = write_tray_references(tmp_path / "references"), tmp_path / "whole.method"
    assert main(["train", str(references), "--weights", str(tiny_weights()), "--out", str(out)]) == 0
    assert "train on them as trays" in capsys.readouterr().err
    assert load_method(out).card.takes == "scene"


def test_a_tray_method_is_tested_on_trays(tmp_path, capsys):
    tiny_tray_method().save(method := tmp_path / "wheat.method")
    write_tray(tmp_path / "new" / "sound" / "a.jpg", 101, sound=12)
    write_tray(tmp_path / "new" / "mouldy" / "b.jpg", 103, mouldy=12)
    main(["test", str(method), str(tmp_path / "new"), "--json"])
    answers = json.loads(capsys.readouterr().out)["answers"]
    assert [each["best_class"] for each in answers] == ["mouldy"] * 12 + ["sound"] * 12
