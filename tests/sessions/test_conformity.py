"""The lot's result. Every number of seeds here is worked out by hand from the exact binomial, or simulated."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from seedstation.common.errors import SeedStationError
from seedstation.common.publishing import published
from seedstation.common.wording import NOTHING
from seedstation.methods.card import HeldOutAnswer
from seedstation.methods.lot_statistics import Counting, Performance, counting_for, intraclass_correlation
from seedstation.methods.method import pack
from seedstation.methods.metrics import upper_limit
from seedstation.methods.results import Result, Verdict
from seedstation.sessions.conformity import Outcome, lot_result, remarks, seeds_needed
from seedstation.sessions.lot_details import LotDetails
from seedstation.sessions.records import Change
from seedstation.sessions.session import read_session
from seedstation.sessions.specifications import Limit, Specification
from tests.support.lot_simulation import World, wrongly_concluded
from tests.support.sessions import HEALTHY, MOULDY, CardOnly, add_answers, card_only_method, given_result, noise_sample

SOAKED, SOAKED_MOULDY = "soaked healthy", "soaked mouldy"
FIVE_PERCENT = Specification.at_most((MOULDY, SOAKED_MOULDY), 0.05)
FAULTLESS = Counting(0.5, np.ones(1), np.zeros(1))
SIGNED = {"by": "A", "reason": "B"}


def validated(per_class=900, missed=0, group_size=1):
    """A card whose validation called `missed` dry mouldy references healthy, and made no other mistake."""
    card, rng, answers = card_only_method().card, np.random.default_rng(0), []
    for label in card.classes:
        for number in range(per_class):
            best, sure = HEALTHY if label == MOULDY and number < missed else label, 1 - rng.beta(0.5, 40) - 0.001
            group = f"{label} tree {number // group_size}"
            answers.append(
                HeldOutAnswer(f"{label} {number}", group, label, best, sure, Verdict.CLASSIFIED, {best: sure})
            )
    return replace(card, validation=replace(card.validation, answers=tuple(answers)))


@cache
def good_method():
    return CardOnly(pack(validated(), {}, {}))


def lot_of(session, answers, *specifications, seeds=None):
    session.describe_lots({"L1": LotDetails()})
    session.set_specification("L1", *(specifications or [FIVE_PERCENT]))
    session.plan_seeds("L1", seeds)
    return lot_result(add_answers(session, answers, method=good_method()))


def add(session, name, result, again=None):
    sample = noise_sample(name, 1000 + len(session.state.trail))
    session.add_results("L1", good_method(), [sample], [result], again=again and {name: again})


def result_now(session):
    return lot_result(read_session(session.path).lot("L1"))


def marks(count, total):
    return np.arange(total) < count


@pytest.mark.parametrize(
    ("count", "total", "percent"),
    [(0, 10, 25.9), (0, 59, 4.95), (1, 100, 4.66), (5, 100, 10.2), (0, 299, 1.0), (3, 3, 100)],
)
def test_upper_limits_are_exact(count, total, percent):
    assert 100 * upper_limit(count, total) == pytest.approx(percent, rel=0.005)


@pytest.mark.parametrize(("count", "total"), [(0, 60), (1, 100), (5, 100), (30, 400)])
def test_a_faultless_method_with_fixed_seeds_gives_the_exact_binomial_bound(count, total):
    exact = upper_limit(count, total, 1 - 0.048)
    assert FAULTLESS.upper_bound(marks(count, total), total) == pytest.approx(math.ceil(1e4 * exact) / 1e4)


def test_seeds_past_the_plan_can_spoil_a_result_but_not_give_one():
    near_miss = np.append(marks(2, 100), marks(0, 60))
    assert FAULTLESS.shows(near_miss, 0.05, 160) and not FAULTLESS.shows(near_miss, 0.05, 100)
    assert FAULTLESS.shows(marks(0, 100), 0.05, 100)
    assert not FAULTLESS.shows(np.append(marks(0, 100), marks(5, 5)), 0.05, 100)


def test_a_clear_lot_stops_early(session):
    assert FAULTLESS.shows(marks(0, 160), 0.05, 400) and not FAULTLESS.shows(marks(0, 100), 0.05, 400)
    result = lot_of(session, [MOULDY, HEALTHY] * 8, seeds=100)
    assert result.conformity.outcome is Outcome.DOES_NOT_CONFORM
    assert "fixed at 100, and 16 were counted" in str(remarks(result)[0])


def test_the_number_of_seeds_cannot_be_fixed_once_results_are_known(session):
    assert lot_of(session, [HEALTHY] * 62).conformity.outcome is Outcome.INCONCLUSIVE
    with pytest.raises(SeedStationError, match="already has results"):
        session.plan_seeds("L1", 62)
    session.rename_lot("L1", "open")
    assert lot_of(session, [HEALTHY] * 62, seeds=62).conformity.outcome is Outcome.CONFORMS


@pytest.mark.parametrize(
    ("world", "planned"),
    [(World(12, groups=30), None), (World(2.56, 0.78, 30, 5), None), (World(2.56, 0.78, 30, 5), 200)],
)
def test_a_lot_at_its_limit_seldom_passes_however_one_stops(world, planned):
    """With 150 runs, a true 5 % stays under 9 %. Stopping at will under the fixed rule gives about 19 %."""
    assert wrongly_concluded(world, 0.05, 500, 150, planned=planned, seed=1) < 0.09


def test_errors_that_run_together_widen_the_bound():
    def bound(group_size):
        performance = Performance(validated(200, missed=20, group_size=group_size))
        counting = counting_for(performance, performance.mask([MOULDY, SOAKED_MOULDY]), 0.05)
        assert 1 - counting.hits.mean() == pytest.approx(0.1, abs=0.03)  # the worse of the two classes
        return counting.upper_bound(marks(0, 300), 300)

    assert bound(1) < 0.0125 < 0.05 < bound(10)


@pytest.mark.parametrize("share", [0.0, 0.3, 0.8])
def test_the_intraclass_correlation_is_the_share_of_variance_between_groups(share):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(2000), 3)
    values = rng.normal(size=2000)[groups] * share**0.5 + rng.normal(size=6000) * (1 - share) ** 0.5
    assert intraclass_correlation(values + 5 * (groups % 2), groups % 2, groups) == pytest.approx(share, abs=0.04)


def test_every_sample_is_counted_or_shown_as_excluded(session):
    lot_of(session, [HEALTHY] * 5 + [MOULDY, "ambiguous", "ambiguous", "unknown", "rejected", MOULDY] + [SOAKED] * 40)
    session.override("L1", "s7", MOULDY, **SIGNED)
    session.exclude("L1", "s11", **SIGNED)
    result = result_now(session)
    assert [share.count for share in result.classes + result.undecided] == [5, 2, 40, 0, 1, 1, 1]
    assert (result.total, result.overridden, result.excluded) == (50, 1, 1)
    assert (result.classes[0].low, result.classes[0].high) == pytest.approx((0.0333, 0.2181), abs=1e-4)
    record = published(result)["conformity"]
    assert (record["found"], record["undecided"], record["specification"]["limit"]) == (2, 2, 0.05)


@pytest.mark.parametrize(("between", "found"), [((HEALTHY, SOAKED), 0), ((MOULDY, SOAKED_MOULDY), 3)])
def test_doubt_counts_only_where_it_bears_on_the_limit(session, between, found):
    lot_of(session, [HEALTHY] * 62, seeds=65)
    probabilities = dict.fromkeys(good_method().card.classes, 0.0) | dict.fromkeys(between, 0.5)
    for name in "abc":
        add(session, name, Result(name, Verdict.AMBIGUOUS, NOTHING, between, between[0], 0.5, probabilities))
    limit = result_now(session).conformity.deciding
    assert (limit.found, limit.undecided, limit.outcome is Outcome.CONFORMS) == (found, 0, not found)


def test_false_alarms_never_excuse_more_found_than_the_limit(session):
    """A fifth of the healthy references were called mouldy, so 12 in 100 would be few even for a clean lot."""
    card = validated()
    alarmed = [
        replace(each, best_class=MOULDY, probabilities={MOULDY: each.confidence}) if at % 5 == 0 else each
        for at, each in enumerate(card.validation.answers)
    ]
    method = CardOnly(pack(replace(card, validation=replace(card.validation, answers=tuple(alarmed))), {}, {}))
    add_answers(session, [MOULDY] * 48 + [HEALTHY] * 352, method=method)
    session.set_specification("L1", Specification.at_most([MOULDY], 0.1))
    limit = result_now(session).conformity.deciding
    assert (limit.outcome, limit.high) == (Outcome.INCONCLUSIVE, 0.12)


def test_each_limit_is_judged_by_itself_and_the_worst_decides(session):
    limits = Limit((MOULDY,), 0.2), Limit((SOAKED_MOULDY,), 0.01), Limit((HEALTHY,), 0.95, at_least=True)
    conformity = lot_of(
        session, [HEALTHY] * 80 + [SOAKED] * 18 + [MOULDY] * 2, Specification(limits), seeds=100
    ).conformity
    assert [each.outcome for each in conformity.limits] == ["conforms", "inconclusive", "does not conform"]
    purity = conformity.deciding
    assert (conformity.outcome, purity.found) == (Outcome.DOES_NOT_CONFORM, 80)
    assert 0.7 < purity.low < 0.8 < purity.high < 0.9


@pytest.mark.parametrize(("mouldy", "grade"), [(0, "First"), (4, "Second"), (12, "Third"), (30, None)])
def test_ordered_specifications_give_a_grade(session, mouldy, grade):
    limits = {"First": 0.05, "Second": 0.1, "Third": 0.2}
    grades = [Specification((Limit((MOULDY,), share),), name) for name, share in limits.items()]
    result = lot_of(session, [HEALTHY] * (100 - mouldy) + [MOULDY] * mouldy, *grades, seeds=100)
    assert (result.grade, result.conformity.outcome is Outcome.CONFORMS) == (grade, grade is not None)


def measure_again(session, names):
    for name in names:
        add(session, name, given_result(name, HEALTHY), Change.REPLACEMENT)


@pytest.mark.parametrize(
    ("lose", "told"),
    [
        (measure_again, "11 samples were measured again. At first: 11 dry mouldy."),
        (lambda session, names: session.exclude("L1", names, **SIGNED), "excluded 11 samples"),
        (lambda session, names: session.override("L1", names, HEALTHY, **SIGNED), "counted 11 samples as dry healthy"),
    ],
)
def test_adverse_results_never_vanish_into_a_pass(session, lose, told):
    assert lot_of(session, [MOULDY] * 11 + [HEALTHY] * 90).conformity.outcome is not Outcome.CONFORMS
    before = result_now(session).conformity
    lose(session, [f"s{number}" for number in range(1, 12)])
    result = result_now(session)
    assert (result.conformity.outcome, result.conformity.deciding.found) == (Outcome.INCONCLUSIVE, 0)
    assert (result.without_changes.outcome, result.without_changes.deciding.found) == (before.outcome, 11)
    text = " ".join(map(str, remarks(result)))
    assert told in text and "Without these changes" in text


@pytest.mark.parametrize(("answer", "outcome"), [("rejected", "conforms"), ("unknown", "inconclusive")])
@pytest.mark.parametrize("remove", [measure_again, lambda session, names: session.exclude("L1", names, **SIGNED)])
def test_only_an_unusable_measurement_goes_for_good(session, answer, outcome, remove):
    lot_of(session, [answer] * 3 + [HEALTHY] * 85)
    remove(session, ["s1", "s2", "s3"])
    assert result_now(session).conformity.outcome == outcome


def test_another_method_does_not_wash_adverse_results_out(session):
    lot_of(session, [MOULDY] * 30 + [HEALTHY] * 70)
    session.reclassify("L1", CardOnly(pack(validated(901), {}, {})), **SIGNED)
    result = result_now(session)
    assert (result.conformity.outcome, result.without_changes.outcome) == ("inconclusive", "does not conform")


@pytest.mark.parametrize("later", [[Specification.at_most([MOULDY], 0.5)], []])
def test_a_specification_loosened_or_removed_after_the_results_is_disclosed(session, later):
    assert not remarks(lot_of(session, [MOULDY] * 20 + [HEALTHY] * 60))
    session.set_specification("L1", *later)
    changed, earlier = map(str, remarks(result_now(session)))
    assert "changed after results were known" in changed
    assert "at most 5 % dry mouldy or soaked mouldy, the result is: does not conform" in earlier


def test_the_plan_uses_the_methods_own_errors():
    assert seeds_needed(validated(), FIVE_PERCENT) == 60  # 0.95 to the 60th is the first power under 0.048
    assert seeds_needed(validated(missed=270), FIVE_PERCENT) == pytest.approx(60 / 0.7, abs=2)
    assert seeds_needed(validated(100, missed=50, group_size=10), FIVE_PERCENT) is None
    assert (seeds_needed(validated(3), FIVE_PERCENT) or math.inf) > 1000  # three faultless references promise little
    assert 60 < seeds_needed(validated(), FIVE_PERCENT, fixed=False) < 90
    assert seeds_needed(validated(), FIVE_PERCENT, part_of_limit=0.5) > 300


def test_a_specification_must_fit_the_method(session):
    add_answers(session, [HEALTHY])
    with pytest.raises(SeedStationError, match="has no class moldy"):
        session.set_specification("L1", Specification.at_most(("moldy",), 0.05))
    with pytest.raises(SeedStationError, match="every class"):
        session.set_specification("L1", Specification.at_most(card_only_method().card.classes, 0.05))
    with pytest.raises(SeedStationError, match="above 0 %"):
        Specification.at_most((MOULDY,), 0)
