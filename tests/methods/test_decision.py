import numpy as np
import pytest

from seedstation.methods.decision import fit_rule
from seedstation.methods.metrics import calibration_error
from seedstation.methods.results import Verdict

CLASSES = ("a", "b", "c")


def draw(random, count, separation=2.0):
    """Overlapping classes, one of them rare, with scores on an arbitrary scale."""
    labels = random.choice(3, count, p=[0.6, 0.3, 0.1])
    return 40 * (separation * np.eye(3)[labels] + random.normal(size=(count, 3))), random.gamma(9, size=count), labels


def rule_from(random, count, groups=None, **how):
    scores, distances, labels = draw(random, count, **how)
    return fit_rule(CLASSES, scores, distances, labels, np.arange(count) if groups is None else groups, 0.05)


def test_the_stated_rate_holds_for_each_class_and_confidence_is_honest():
    random, results, truth = np.random.default_rng(0), [], []
    for _ in range(40):
        rule, (scores, distances, labels) = rule_from(random, 300), draw(random, 200)
        results += [rule.decide("", *answer) for answer in zip(scores, distances, strict=True)]
        truth += [CLASSES[label] for label in labels]
    pairs = list(zip(results, truth, strict=True))
    for name in CLASSES:
        assert np.mean([each.class_name not in (name, None) for each, own in pairs if own == name]) < 0.06
    assert np.mean([each.class_name not in (own, None) for each, own in pairs]) < 0.05
    assert np.mean([each.verdict is Verdict.CLASSIFIED for each in results]) > 0.6
    assert np.mean([each.verdict is Verdict.UNKNOWN for each in results]) < 0.015
    right = np.array([each.best_class == own for each, own in pairs])
    assert calibration_error(np.array([each.confidence for each in results]), right) < 0.03


def test_a_near_tie_is_ambiguous_even_for_a_faultless_method():
    rule = rule_from(np.random.default_rng(0), 600, separation=20)
    assert rule.guaranteed
    result = rule.decide("", np.array([400, 399.9, 0]), 9)
    assert (result.verdict, result.candidates) == (Verdict.AMBIGUOUS, ("a", "b"))


@pytest.mark.parametrize("distance", [1000, float("nan")])
def test_a_far_sample_gets_no_class_however_sure_the_model(distance):
    result = rule_from(np.random.default_rng(0), 300).decide("", np.array([900.0, 0, 0]), distance)
    assert (result.verdict, result.candidates) == (Verdict.UNKNOWN, ())


def test_repeats_within_few_groups_guarantee_nothing():
    rule = rule_from(np.random.default_rng(0), 600, groups=np.arange(600) % 8, separation=20)
    assert not rule.guaranteed
    assert "No error rate is guaranteed" in rule.guarantee
    assert "needs 19 independent references" in rule.guarantee
    assert rule.decide("", np.array([800.0, 0, 0]), 9).confidence < 0.95


def test_stray_references_do_not_widen_the_distance_limit():
    scores, distances, labels = draw(np.random.default_rng(0), 100)
    distances[:3] = 500
    assert fit_rule(CLASSES, scores, distances, labels, np.arange(100), 0.05).distance_limit < 30


def test_a_varied_class_does_not_widen_the_limit_of_a_uniform_one():
    scores, distances, labels = draw(np.random.default_rng(0), 200)
    rule = fit_rule(CLASSES, scores, distances * np.where(labels == 1, 30, 1), labels, np.arange(200), 0.05)
    assert rule.decide("", np.array([800.0, 0, 0]), 12).verdict is Verdict.CLASSIFIED
    assert rule.decide("", np.array([800.0, 0, 0]), 100).verdict is Verdict.UNKNOWN
    assert rule.decide("", np.array([0, 800.0, 0]), 100).verdict is Verdict.CLASSIFIED
