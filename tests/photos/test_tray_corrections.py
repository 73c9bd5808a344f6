import msgspec
import numpy as np
import pytest

from seedstation.common.errors import SeedStationError
from seedstation.photos import tray_corrections as correct
from seedstation.photos.outlines import Stencil
from seedstation.photos.seed_regions import seeds_held
from seedstation.photos.trays import Tray
from tests.support.trays import ellipse, painted, picture_of, tray_of

ROW = [ellipse(x, 50 + x % 7, 60, 24) for x in (50, 150, 250)]


def centres(tray):
    return np.array([seed.centre for seed in tray.seeds])


def merged(*outlines):
    stencil = Stencil.around(np.vstack(outlines))
    return stencil.outline(np.any([stencil.mask(each) for each in outlines], axis=0))


def test_seeds_are_in_reading_order_and_stored_as_plain_numbers():
    tray = tray_of(ellipse(40, 150, 60, 24), *ROW[::-1])
    assert centres(tray)[:, 0] == pytest.approx([50, 150, 250, 40], abs=0.1)
    assert msgspec.json.decode(msgspec.json.encode(tray), type=Tray) == tray
    assert [correct.seed_at(tray, point) for point in ((160, 55), (100, 50), (40, 150))] == [1, None, 3]


def test_joining_undoes_a_split():
    tray = tray_of(*ROW)
    halves = correct.split_along(tray, 1, (150, 0), (150, 10))
    assert [seed.area / tray.seeds[1].area for seed in halves.seeds] == pytest.approx([1, 0.5, 0.5, 1], abs=0.03)
    again = correct.join(halves, [1, 2])
    assert [seed.area for seed in again.seeds] == pytest.approx([seed.area for seed in tray.seeds], rel=0.03)


@pytest.mark.parametrize(
    "spots", [[(100, 200), (106, 222)], [(100, 200), (157, 203)], [(100, 200), (110, 222), (100, 244)]]
)
def test_a_clump_is_flagged_and_splits_into_its_seeds(spots):
    clump = merged(*(ellipse(*spot, 60, 24) for spot in spots))
    tray = tray_of(*ROW, clump)
    tray = correct.set_count(tray, 3, seeds_held(clump, tray.seeds[0].area))
    assert tray.count == 3 + len(spots)
    split = correct.split(tray, 3)
    assert not any(seed.clump for seed in split.seeds)
    assert sorted(correct.seed_at(split, spot) for spot in spots) == list(range(3, tray.count))
    assert [seed.area for seed in split.seeds[3:]] == pytest.approx([tray.seeds[0].area] * len(spots), rel=0.15)


def test_a_large_smooth_seed_is_no_clump():
    assert seeds_held(ellipse(0, 0, 90, 70), usual=1000) == 1


def test_removing_and_keeping_an_area():
    tray = tray_of(*ROW)
    assert correct.remove(tray, [0]) == correct.keep_area(tray, [(300, 90), (100, 0)]) == tray_of(*ROW[1:])
    assert correct.keep_area(tray, [(0, 0), (200, 0), (0, 140)]) == tray_of(ROW[0])


def test_a_click_adds_a_faint_seed_without_its_neighbour():
    missed = ellipse(150, 76, 60, 24)
    picture = picture_of(painted((400, 300), (40, 40, 40), *((each, "white") for each in ROW), (missed, (60, 50, 40))))
    added = correct.add(tray_of(*ROW), picture, (160, 78))
    seed = added.seeds[correct.seed_at(added, (160, 78))]
    assert (added.count, *seed.centre) == pytest.approx((4, 150, 76), abs=0.9)
    assert seed.area == pytest.approx(added.seeds[0].area, rel=0.12)
    assert correct.add_outline(tray_of(*ROW), missed.tolist()) == tray_of(*ROW, missed)
    for click, why in (((300, 220), "stands out"), ((150, 52), "seed 2 already"), ((-4, 9), "outside")):
        with pytest.raises(SeedStationError, match=why):
            correct.add(tray_of(*ROW), picture, click)


@pytest.mark.parametrize(
    "slip",
    [
        lambda tray: correct.split_along(tray, 0, (200, 0), (200, 99)),
        lambda tray: correct.split_along(tray, 0, (50, 50), (50, 50)),
        lambda tray: correct.join(tray, [0, 2]),
        lambda tray: correct.join(tray, [1, 1]),
        lambda tray: correct.keep_area(tray, [(0, 200), (99, 299)]),
        lambda tray: correct.add_outline(tray, [(1, 1), (5, 5), (9, 9)]),
        lambda tray: correct.set_count(tray, 0, 0),
    ],
)
def test_a_slip_of_the_hand_is_refused(slip):
    with pytest.raises(SeedStationError):
        slip(tray_of(*ROW))
