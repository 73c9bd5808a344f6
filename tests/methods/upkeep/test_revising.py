from dataclasses import replace

import numpy as np
import pytest

from seedstation.backups.backing_up import back_up_to_zip
from seedstation.backups.restoring import restore
from seedstation.common.errors import SeedStationError
from seedstation.instruments.intake import gather_references
from seedstation.instruments.tray_intake import reference_seeds
from seedstation.methods.library import State, add_to_library, library_methods, record_test, recorded_tests, set_retired
from seedstation.methods.options import TrainingOptions
from seedstation.methods.upkeep.adjusting import adjusted, at_confidence, trade
from seedstation.methods.upkeep.kept_references import Kept, forget_references, keep_references, kept_references
from seedstation.methods.upkeep.revising import joined_references, revise
from seedstation.methods.upkeep.testing import Outcome, try_method
from tests.support.cards import made_up_card
from tests.support.methods import CLASSES, known_samples, on_other_instrument, reference_samples, tiny_method
from tests.support.photos import photo_samples, tiny_photo_method, tiny_weights
from tests.support.tray_lots import write_tray, write_tray_references

OPTIONS = TrainingOptions(name="Tea seeds", model="pls-da")


@pytest.mark.parametrize(
    ("samples", "outcome", "code"),
    [
        (known_samples(8, 1), Outcome.PASSED, "as_validated"),
        (known_samples(3, 1), Outcome.INCONCLUSIVE, "too_few"),
        ([replace(each, group="one lot") for each in known_samples(8, 1)], Outcome.INCONCLUSIVE, "too_few"),
        (known_samples(11, 1, CLASSES[:2]), Outcome.INCONCLUSIVE, "classes_missing"),
        (on_other_instrument(known_samples(3, 1)), Outcome.FAILED, "too_many_undecided"),
        ([replace(each, label=CLASSES[0].upper()) for each in known_samples(4, 1)], Outcome.FAILED, "too_many_wrong"),
    ],
)
def test_a_test_concludes_only_what_its_samples_show(samples, outcome, code):
    test = try_method(tiny_method(), samples, "new")
    assert (test.outcome, test.reason.code, test.tally.total) == (outcome, f"test.{code}", len(samples))


def test_references_cannot_test_their_method_and_a_stranger_must_get_no_class():
    with pytest.raises(SeedStationError, match="own references"):
        try_method(tiny_method(), [replace(each, name=f"{each.name} again") for each in reference_samples()], "old")
    test = try_method(tiny_method(), [*reference_samples()[:5], *known_samples(2, 1, [CLASSES[0], "plastic"])], "some")
    assert (test.tally.right, test.tally.total) == (4, 4)
    assert [each.message.code for each in test.findings] == ["test.references_left_out", "test.other_classes"]


def test_added_references_take_the_known_spelling_a_free_name_and_are_never_copies():
    earlier, (new,) = reference_samples(), known_samples(1, 1, CLASSES[:1])
    added = [replace(new, name=earlier[0].name, label="Dry  Healthy"), replace(earlier[1], name="copy")]
    samples, (finding,) = joined_references(earlier, added)
    assert [(each.name, each.label) for each in samples[len(earlier) :]] == [(f"{earlier[0].name} (2)", CLASSES[0])]
    assert "copy" in finding.cause


def test_a_new_class_makes_a_better_next_version_which_supersedes_the_last():
    first = tiny_method()
    second = revise(first, [*reference_samples(), *known_samples(20, 1, ["soaked mouldy"])], OPTIONS)
    revision = second.card.revision
    assert (second.card.version, second.card.parent.sha256, revision.new_classes) == (
        2,
        first.sha256,
        ("soaked mouldy",),
    )
    assert [tally.total for tally in (*revision.on_earlier, *revision.on_added)] == [60, 60, 20, 20]
    assert revision.on_added[0].right == 0 and revision.on_added[1].right >= 16
    assert str(revision.statement).startswith("Better")

    third = adjusted(second, 0.9)
    assert len(kept_references(third.sha256).samples) == 80
    for method in (first, third):  # the version between them was never saved
        add_to_library(method)
    assert [(each.card.version, each.state) for each in library_methods()] == [(3, State.IN_USE), (1, State.SUPERSEDED)]
    set_retired(third.sha256, True)
    assert [(each.card.version, each.state) for each in library_methods()] == [(1, State.IN_USE), (3, State.RETIRED)]


def test_moving_the_cut_trades_undecided_for_wrong_and_sheds_no_failed_test():
    card = made_up_card(apart=2.5)
    tallies = trade(card)
    assert tallies[card.rule.least_confidence] == card.validation.tally
    assert tallies[0.5].undecided < tallies[0.99].undecided and tallies[0.5].wrong > tallies[0.99].wrong
    assert all(each.wrong <= card.rule.error_rate * each.total for each in tallies.values())
    assert at_confidence(card, 0.95).rule.least_confidence == 0.95

    failed = try_method(tiny_method(), on_other_instrument(known_samples(3, 1)), "B")
    record_test(failed)
    assert recorded_tests(adjusted(tiny_method().file, 0.9).sha256) == (failed,)


def test_kept_references_and_records_come_back_from_a_backup(tmp_path, monkeypatch):
    method = tiny_method()
    keep_references(method.sha256, Kept(reference_samples(), OPTIONS))
    add_to_library(method)
    record_test(test := try_method(method, known_samples(2, 1), "new"))
    back_up_to_zip(tmp_path / "backup.zip")
    monkeypatch.setenv("SEEDSTATION_HOME", str(tmp_path / "other"))
    restore(tmp_path / "backup.zip")

    kept = kept_references(method.sha256)
    assert (kept.options, library_methods()[0].tests) == (OPTIONS, (test,))
    for before, after in zip(reference_samples(), kept.samples, strict=True):
        assert (before.name, before.label) == (after.name, after.label)
        assert np.array_equal(*([scan.spectrum.values for scan in each.scans] for each in (before, after)))

    (path,) = (tmp_path / "other").glob("methods/references/*.zip")
    path.write_bytes(path.read_bytes()[:5000] + b"x" + path.read_bytes()[5001:])
    with pytest.raises(SeedStationError, match="damaged"):
        kept_references(method.sha256)


def test_a_method_for_photos_is_tested_and_revised_from_its_kept_pixels(station_home):
    first, originals, added = tiny_photo_method(), photo_samples(), photo_samples(3, start=50)
    keep_references(first.sha256, Kept(tuple(originals), TrainingOptions()))
    kept = kept_references(first.sha256).samples
    assert all(np.array_equal(a.photo.pixels(), b.photo.pixels()) for a, b in zip(originals, kept, strict=True))
    assert try_method(first, [*kept, *added], "new").tally.total == len(added)

    second = revise(first, joined_references(kept, added)[0], TrainingOptions(weights=tiny_weights()))
    assert sum(second.card.reference_counts) == len(originals) + len(added)
    pictures = station_home / "methods" / "references" / "pictures"
    assert len(list(pictures.iterdir())) == len(originals) + len(added)
    forget_references(second.sha256)
    assert len(list(pictures.iterdir())) == len(kept_references(first.sha256).samples) == len(originals)


def test_the_seeds_of_trays_are_kept_as_seeds(tmp_path):
    seeds = reference_seeds(gather_references(write_tray_references(tmp_path))).samples
    keep_references("trays", Kept(seeds, TrainingOptions()))
    kept = kept_references("trays").samples
    assert [(each.name, each.label, each.group) for each in kept] == [
        (each.name, each.label, each.group) for each in seeds
    ]
    assert all(
        each.tray and each.photo.fingerprint == seed.photo.fingerprint for each, seed in zip(kept, seeds, strict=True)
    )


def test_a_tray_that_is_a_reference_already_is_not_added_again(tmp_path):
    write_tray(tmp_path / "old" / "sound" / "a.jpg", 100, sound=6)
    write_tray(tmp_path / "new" / "sound" / "a copy.jpg", 100, sound=6)
    write_tray(tmp_path / "new" / "sound" / "b.jpg", 101, sound=5)
    earlier, added = (reference_seeds(gather_references(tmp_path / name)).samples for name in ("old", "new"))
    samples, (finding,) = joined_references(earlier, added)
    assert [sample.group for sample in samples] == ["a"] * 6 + ["b"] * 5
    assert "a copy #1" in str(finding.message)
