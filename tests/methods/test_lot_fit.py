from dataclasses import replace

import numpy as np
import pytest

from seedstation.methods.card import Instrument
from seedstation.methods.lot_fit import instrument_difference, species_difference, strangeness
from seedstation.methods.lot_statistics import Performance
from seedstation.methods.results import Result, Verdict
from tests.support.cards import made_up_card

BENCH = Instrument("PerkinElmer Spectrum 400", "L123", 4.0, 1.0)


def answers(card, count, rng, farther=0.0, margin=4.0):
    """Distances are log-normal with a deviation of 0.2, as the references' are below."""
    scores = margin * np.eye(4)[rng.integers(4, size=count)] + rng.normal(size=(count, 4))
    return [card.rule.decide("", row, 0.4 * np.exp(farther + 0.2 * rng.normal())) for row in scores]


@pytest.fixture(scope="module")
def card():
    card, rng = made_up_card(), np.random.default_rng(5)
    limit = card.rule.distance_limit
    held_out = [replace(each, distance=0.4 * np.exp(0.2 * rng.normal()) / limit) for each in card.validation.answers]
    return replace(card, validation=replace(card.validation, answers=tuple(held_out)))


@pytest.mark.parametrize("count", [1, 5, 40, 600])
def test_lots_like_the_references_seldom_raise_an_alarm(card, count):
    rng, performance = np.random.default_rng(count), Performance(card)
    runs = 1200 // count if count > 5 else 100
    assert sum(strangeness(performance, answers(card, count, rng)) > 1 for _ in range(runs)) <= 0.05 * runs


def test_forty_seeds_show_what_no_single_one_does(card):
    lot = answers(card, 40, np.random.default_rng(0), farther=0.2, margin=3.2)
    assert all(result.verdict is not Verdict.UNKNOWN for result in lot)
    assert strangeness(Performance(card), lot) > 1


def test_a_few_foreign_bodies_or_bad_pellets_do_not_spoil_the_fit(card):
    rng = np.random.default_rng(0)
    lot = answers(card, 57, rng) + answers(card, 3, rng, farther=9) + [Result("", Verdict.REJECTED)] * 30
    assert strangeness(Performance(card), lot) < 1 < strangeness(Performance(card), lot[57:])


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"model": "Spectrum 400", "serial": ""}, None),
        ({"model": "", "serial": "", "resolution": None, "point_spacing": 0.964}, None),
        ({"serial": "L124"}, "fit.serial"),
        ({"model": "Nicolet iS50", "serial": ""}, "fit.instrument"),
        ({"resolution": 8.0}, "fit.resolution"),
        ({"point_spacing": 2.0}, "fit.point_spacing"),
        ({"point_spacing": 0.5}, "fit.point_spacing"),
    ],
)
def test_another_instrument_or_setting_is_seen(change, code):
    used = replace(BENCH, **change)
    assert getattr(instrument_difference(used, [BENCH]), "code", None) == code
    assert instrument_difference(used, [BENCH, used]) is None


@pytest.mark.parametrize(
    ("species", "differs"),
    [
        ("Winter WHEAT", True),
        ("小麦", True),
        ("Triticum aestivum", True),
        ("Camellia sinensis", False),
        ("茶籽", False),
        ("", False),
        ("Teasel", False),
    ],
)
def test_another_crop_is_seen_by_any_of_its_names(card, species, differs):
    assert bool(species_difference(species, card)) == differs
