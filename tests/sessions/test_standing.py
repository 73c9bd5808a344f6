"""What is said of further seeds is checked against what those seeds then do."""

import pytest

from seedstation.sessions.conformity import Outcome
from seedstation.sessions.lot_details import LotDetails
from seedstation.sessions.session import Session
from seedstation.sessions.specifications import Limit, Specification
from seedstation.sessions.standing import Standing
from tests.support.methods import seed_sample, tiny_method

HEALTHY, MOULDY = "dry healthy", "dry mouldy"


@pytest.fixture
def session(tmp_path):
    with Session(tmp_path / "day.seedsession", create=True) as opened:
        opened.add_lot("L", LotDetails())
        opened.set_specification("L", Specification.at_most([MOULDY], 0.5))
        yield opened


def measure(session, kinds, **how):
    first = len(session.state.lot("L").records)
    samples = [seed_sample(f"seed{number}", kind, number, **how) for number, kind in enumerate(kinds, first)]
    session.add_results("L", tiny_method(), samples, tiny_method().classify(samples))
    return Standing.of(session.state.lot("L"))


@pytest.mark.parametrize("limit", [Limit((MOULDY,), 0.5), Limit((HEALTHY,), 0.5, at_least=True)])
def test_the_seeds_said_to_settle_it_do(session, limit):
    session.set_specification("L", Specification((limit,)))
    outlook = measure(session, [MOULDY, HEALTHY, MOULDY]).outlook
    assert outlook.code == "outlook.more"
    assert measure(session, [HEALTHY] * (outlook.values["count"] - 2)).result.conformity.outcome is Outcome.INCONCLUSIVE
    standing = measure(session, [HEALTHY] * 3)
    assert (standing.result.conformity.outcome, standing.outlook.code) == (Outcome.CONFORMS, "outlook.stop")


def test_a_plan_is_followed_lost_and_passed(session):
    session.plan_seeds("L", 8)
    assert str(measure(session, [HEALTHY]).outlook) == "Go on: 7 of the planned seeds are still to come."
    assert measure(session, [MOULDY] * 3).outlook.code == "outlook.plan_lost"
    standing = measure(session, [HEALTHY] * 4)
    assert (standing.result.conformity.outcome, standing.outlook.code) == (Outcome.INCONCLUSIVE, "outlook.past_plan")
    assert standing.outlook.values["count"] > 2 * 8


def test_a_rejected_sample_is_to_be_measured_again(session):
    assert str(measure(session, [HEALTHY], thickness=12).outlook).startswith("Measure the 1 rejected sample again")
