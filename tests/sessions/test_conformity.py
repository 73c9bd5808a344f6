from dataclasses import replace

import numpy as np
import pytest

from seedstation.common.errors import SeedStationError
from seedstation.methods.card import HeldOutAnswer
from seedstation.methods.metrics import upper_limit
from seedstation.methods.results import Verdict
from seedstation.sessions.conformity import ErrorRates, Outcome, error_rates, judge, lot_result, seeds_needed
from seedstation.sessions.lot_details import Specification
from tests.support.sessions import HEALTHY, MOULDY, add_answers, card_only_method

FIVE_PERCENT = Specification((MOULDY, "soaked mouldy"), 0.05)
FAULTLESS = ErrorRates(0, 0)


def validated(per_class, missed=0, group_size=1):
    """A card whose validation called `missed` dry mouldy references healthy, and made no other mistake."""
    card = card_only_method().card
    answers = tuple(
        HeldOutAnswer(
            f"{label} {number}",
            f"tree {number // group_size}",
            label,
            HEALTHY if label == MOULDY and number < missed else label,
            0.99,
            Verdict.CLASSIFIED,
        )
        for label in card.classes
        for number in range(per_class)
    )
    return replace(card, validation=replace(card.validation, answers=answers))


@pytest.mark.parametrize(
    ("count", "total", "percent"),
    [(0, 10, 25.9), (0, 59, 4.95), (1, 100, 4.66), (5, 100, 10.2), (0, 299, 1.0), (3, 3, 100)],
)
def test_upper_limits_are_exact(count, total, percent):
    assert 100 * upper_limit(count, total) == pytest.approx(percent, rel=0.005)


def test_every_sample_is_counted_or_shown_as_excluded(session):
    add_answers(session, [HEALTHY] * 5 + [MOULDY, "ambiguous", "ambiguous", "unknown", "rejected", MOULDY])
    session.set_specification("L1", FIVE_PERCENT)
    session.override("L1", "s7", MOULDY, by="A", reason="B")
    session.exclude("L1", "s11", by="A", reason="B")

    result = lot_result(session.state.lot("L1"))

    assert [share.count for share in result.classes + result.undecided] == [5, 2, 0, 0, 1, 1, 1]
    assert (result.total, result.overridden, result.excluded) == (10, 1, 1)
    assert (result.classes[0].low, result.classes[0].high) == pytest.approx((0.1871, 0.8129), abs=1e-4)
    assert (result.conformity.found, result.conformity.undecided) == (2, 3)


@pytest.mark.parametrize(
    ("errors", "found", "undecided", "outcome"),
    [
        (FAULTLESS, 1, 0, Outcome.CONFORMS),
        (FAULTLESS, 1, 1, Outcome.INCONCLUSIVE),
        (ErrorRates(0.1, 0), 1, 0, Outcome.INCONCLUSIVE),
        (FAULTLESS, 10, 0, Outcome.DOES_NOT_CONFORM),
        (FAULTLESS, 0, 100, Outcome.INCONCLUSIVE),
        (ErrorRates(0, 0.03), 10, 0, Outcome.INCONCLUSIVE),
        (ErrorRates(1, 1), 100, 0, Outcome.INCONCLUSIVE),
    ],
)
def test_the_rule_for_a_hundred_seeds(errors, found, undecided, outcome):
    assert judge(FIVE_PERCENT, errors, found, undecided, 100).outcome is outcome


def test_the_methods_error_is_its_worst_class_counted_in_groups():
    assert error_rates(validated(90, missed=3), FIVE_PERCENT) == ErrorRates(upper_limit(3, 90), upper_limit(0, 90))
    assert error_rates(validated(90, missed=9, group_size=9), FIVE_PERCENT).miss == upper_limit(1, 10)


def test_the_seeds_needed_are_just_enough():
    card = validated(90)
    assert [seeds_needed(card, FIVE_PERCENT, allowed) for allowed in range(3)] == [61, 97, 129]
    assert judge(FIVE_PERCENT, error_rates(card, FIVE_PERCENT), 0, 0, 60).outcome is Outcome.INCONCLUSIVE
    assert seeds_needed(validated(90, missed=90), FIVE_PERCENT) is None


@pytest.mark.parametrize(("references", "seeds"), [(10, 1000), (90, 100), (90, 2000), (3000, 300)])
@pytest.mark.parametrize(("miss", "false_alarm", "undecided"), [(0, 0, 0), (0.05, 0, 0.3), (0.3, 0, 0), (0, 0.04, 0)])
def test_a_lot_at_the_limit_is_misjudged_at_most_one_time_in_twenty(references, seeds, miss, false_alarm, undecided):
    """Each run draws a new validation and a new sample. Only mouldy seeds go undecided, which is the worst case."""
    random, runs, share = np.random.default_rng(0), 2000, FIVE_PERCENT.limit
    chances = [share * (1 - miss - undecided) + (1 - share) * false_alarm, share * undecided]
    outcomes = [
        judge(
            FIVE_PERCENT,
            ErrorRates(*(upper_limit(random.binomial(references, rate), references) for rate in (miss, false_alarm))),
            *random.multinomial(seeds, [*chances, 1 - sum(chances)])[:2],
            seeds,
        ).outcome
        for _ in range(runs)
    ]
    assert outcomes.count(Outcome.CONFORMS) <= 0.055 * runs
    assert outcomes.count(Outcome.DOES_NOT_CONFORM) <= 0.055 * runs


def test_a_specification_must_fit_the_method(session):
    add_answers(session, [HEALTHY])
    with pytest.raises(SeedStationError, match="has no class moldy"):
        session.set_specification("L1", Specification(("moldy",), 0.05))
    with pytest.raises(SeedStationError, match="every class"):
        session.set_specification("L1", Specification(card_only_method().card.classes, 0.05))
    with pytest.raises(SeedStationError, match="above 0 %"):
        Specification((MOULDY,), 0)
