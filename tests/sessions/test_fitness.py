from dataclasses import replace

import numpy as np

from seedstation.methods.card import CurveStep
from seedstation.methods.decision import Caveat
from seedstation.methods.references import References
from seedstation.methods.separation import class_differences, class_pairs, learning_curve
from seedstation.methods.upkeep.adjusting import at_confidence
from seedstation.methods.upkeep.testing import try_method
from seedstation.sessions.conformity import seeds_needed
from seedstation.sessions.fitness import Grade, judge
from seedstation.sessions.specifications import Specification
from tests.support.cards import made_up_card
from tests.support.methods import known_samples, on_other_instrument, sample_of, tiny_method


def codes(judgement):
    return [each.code.removeprefix("advice.") for each in judgement.advice]


def test_a_good_method_is_fit_and_its_seeds_are_those_of_a_lots_plan():
    card = made_up_card(per_class=200)
    judgement = judge(card)
    assert judgement.grade is Grade.FIT
    for each in judgement.capabilities:
        assert each.seeds == seeds_needed(card, Specification.at_most([each.class_name], each.limit))


def test_a_method_that_leaves_most_undecided_or_rests_on_a_handful_is_unfit():
    assert judge(at_confidence(made_up_card(apart=2.5), 0.99)).grade is Grade.UNFIT
    assert judge(made_up_card(per_class=10)).grade is Grade.LIMITED
    few = judge(made_up_card(per_class=3))
    assert few.grade is Grade.UNFIT and "16 of dry healthy" in str(few.advice[0])


def test_tests_decide_over_the_validation():
    card, method = made_up_card(per_class=200), tiny_method()
    moved = replace(card, rule=replace(card.rule, caveat=Caveat.TRANSFERRED))
    passed, unsure, failed = (
        try_method(method, samples, "")
        for samples in (known_samples(8, 1), known_samples(2, 1), on_other_instrument(known_samples(3, 1)))
    )
    assert (judge(moved).grade, codes(judge(moved))[0]) == (Grade.LIMITED, "test_transfer")
    assert judge(moved, [failed, passed]).grade is Grade.FIT
    after = judge(card, [passed, failed, unsure])
    assert after.grade is Grade.UNFIT and "can certify" not in str(after.statement)


def test_advice_follows_the_learning_curve():
    def advice(*errors):
        card = made_up_card()
        steps = tuple(CurveStep(40 * 2**at, error) for at, error in enumerate(errors))
        metrics = replace(card.validation.metrics, accuracy=0.9)
        return codes(judge(replace(card, validation=replace(card.validation, learning_curve=steps, metrics=metrics))))

    assert "still_learning" in advice(0.2, 0.1) and "levelled_off" in advice(0.1, 0.1)


def test_the_quick_model_learns_with_more_references_and_names_the_confused_classes_and_their_band():
    labels, axis = np.repeat([0, 1, 2], 100), 1000 + np.arange(200.0)
    features = np.random.default_rng(0).normal(size=(300, 200))
    features[labels == 1] += np.exp(-0.5 * ((axis - 1050) / 3) ** 2)
    features[labels == 2, 120:] += 1
    references = References.of([sample_of(str(at), [], "abc"[label]) for at, label in enumerate(labels)])

    steps = learning_curve(references, features, seed=0)
    assert [step.references for step in steps] == [30, 60, 120, 240] and steps[-1].error < steps[0].error
    worst, *_ = class_pairs(references, features, axis, class_differences(features, labels))
    assert (worst.first, worst.second) == ("a", "b") and abs(worst.bands[0] - 1050) <= 3
