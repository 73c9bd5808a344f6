from dataclasses import replace

import numpy as np
import pytest

from seedstation.common.errors import SeedStationError
from seedstation.methods.library import method_from_bytes
from seedstation.methods.lot_fit import strangeness
from seedstation.methods.lot_statistics import Performance
from seedstation.methods.options import TrainingOptions
from seedstation.methods.origins import as_independent
from seedstation.methods.results import Verdict
from seedstation.methods.spectral.standardisation import Form, choose_form
from seedstation.methods.upkeep.kept_references import Kept, keep_references
from seedstation.methods.upkeep.revising import references_to_revise, revise
from seedstation.methods.upkeep.testing import unseen
from seedstation.methods.upkeep.transferring import transfer
from tests.support.methods import known_samples, on_other_instrument, reference_samples, seed_sample, tiny_method

OLD = known_samples(4, batch=1, prefix="standard")
NEW, LOT = on_other_instrument(OLD), on_other_instrument(known_samples(10, batch=2))


def keep():
    options = TrainingOptions(name="Tea seeds", model="pls-da")
    keep_references(tiny_method().sha256, Kept(as_independent(reference_samples()), options))


def transferred(method, *samples):
    return method_from_bytes(transfer(method, *samples).content)


def right(method, samples):
    return np.mean(
        [each.class_name == known.label for each, known in zip(method.classify(samples), samples, strict=True)]
    )


@pytest.mark.parametrize(
    ("kept", "old"), [(True, OLD), (False, OLD), (True, None)], ids=["retrained", "paired", "known"]
)
def test_a_transferred_method_classifies_the_new_instruments_samples_and_no_others(kept, old):
    if kept:
        keep()
    method = transferred(tiny_method(), NEW, old)
    card = method.card

    assert right(tiny_method(), LOT) == 0 and right(method, LOT) >= 0.9
    assert strangeness(Performance(card), method.classify(LOT)) < 1
    plastic, saturated = on_other_instrument(
        [seed_sample("a", "plastic"), seed_sample("b", "dry healthy", thickness=12)]
    )
    assert not any(result.candidates for result in method.classify([plastic, saturated]))
    assert (card.transfer.paired, card.transfer.retrained) == (old is not None, kept and old is not None)
    assert (card.parent.sha256, card.instruments[0].serial, card.name) == (
        tiny_method().sha256,
        "B2",
        "Tea seeds on B2",
    )
    assert not card.rule.guaranteed and "another instrument" in card.validation.design
    assert unseen(method, [*NEW, *reference_samples()[:2], LOT[0]]) == [LOT[0]]


@pytest.mark.parametrize("old", [OLD, None])
def test_a_transferred_method_is_revised_and_transferred_again(old):
    keep()
    moved = transferred(tiny_method(), NEW, old)
    kept = references_to_revise(moved)
    revised = method_from_bytes(revise(moved, [*kept.samples, *LOT[::2]], kept.options).content)
    assert right(revised, LOT[1::2]) >= 0.9
    assert (revised.card.version, revised.card.instruments, revised.card.rule.guaranteed) == (
        2,
        moved.card.instruments,
        False,
    )

    back = transferred(moved, OLD, NEW if old else None)
    assert right(back, known_samples(10, batch=3)) >= 0.9


@pytest.mark.parametrize("kept", [True, False])
def test_standards_that_say_little_of_the_instrument_show_in_the_figures(kept):
    if kept:
        keep()
    shuffled = [replace(each, name=other.name) for each, other in zip(NEW, OLD[5:] + OLD[:5], strict=True)]
    try:
        tally = transfer(tiny_method(), shuffled, OLD).card.validation.tally
    except SeedStationError as error:
        assert error.message.code == "transfer.too_different"
    else:
        assert tally.right < 0.7 * tiny_method().card.validation.tally.right


def test_a_mixed_up_or_unpaired_sample_is_named_and_left_out():
    wrong = on_other_instrument([seed_sample(OLD[0].name, "plastic")])
    card = transfer(tiny_method(), [*wrong, *NEW[1:]], OLD[:-1]).card
    assert card.transfer.samples == len(OLD) - 2
    assert {each.subject for each in card.validation.findings if each.check == "transfer"} == {
        OLD[0].name,
        OLD[-1].name,
    }


def test_a_narrower_and_coarser_instrument_needs_the_references():
    def cropped(samples):
        def crop(scan):
            old = scan.spectrum
            return replace(scan, spectrum=replace(old, wavenumbers=old.wavenumbers[:-60:2], values=old.values[:-60:2]))

        return [replace(each, scans=tuple(map(crop, each.scans))) for each in samples]

    with pytest.raises(SeedStationError, match="cover only"):
        transfer(tiny_method(), cropped(NEW), OLD)
    keep()
    assert right(transferred(tiny_method(), cropped(NEW), OLD), cropped(LOT)) >= 0.9


@pytest.mark.parametrize(
    ("new", "old", "words"),
    [
        (OLD, NEW, "swapped"),
        (NEW[:3], OLD, "needs 4"),
        (OLD, OLD, "the same"),
        (LOT, OLD, "no usable sample of this name"),
    ],
)
def test_what_cannot_be_transferred_is_refused(new, old, words):
    with pytest.raises(SeedStationError, match=words):
        transfer(tiny_method(), new, old)


def test_the_simplest_correction_that_explains_the_difference_is_chosen():
    rng, axis = np.random.default_rng(0), np.arange(800.0, 1800.0, 2)
    heights = rng.uniform(0.2, 1, (12, 20))

    def measured(shift=0.0):
        bands = np.exp(-0.5 * ((axis + shift - np.linspace(850, 1750, 20)[:, None]) / 9) ** 2)
        return heights @ bands + rng.normal(0, 1e-3, (12, len(axis)))

    def chosen(target):
        return choose_form(axis, measured(), target, paired=True)[0]

    assert chosen(measured()) is Form.NONE
    assert chosen(measured() + 0.1 * np.sin(axis / 20)) is Form.OFFSET
    assert chosen(measured(shift=2)) is Form.SHIFT


def test_the_verdict_for_an_unconverted_scan_is_not_a_class():
    assert {each.verdict for each in transferred(tiny_method(), NEW, OLD).classify(OLD)} == {Verdict.UNKNOWN}
