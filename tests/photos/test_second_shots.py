import numpy as np
import pytest

from seedstation.photos.measuring import Measures
from seedstation.photos.second_shots import same_seeds
from seedstation.photos.tray_photos import Survey, TrayPhoto
from seedstation.photos.trays import Seed, Tray
from tests.support.trays import ellipse

SIZE = (2000, 2000)


def laid_out(rng, side, jitter):
    """Rows of x, y, length, width, angle and shade. Without jitter they lie as on a counting board."""
    places = np.indices((side, side)).reshape(2, -1).T * 70.0 + 300 + rng.uniform(-jitter, jitter, (side**2, 2))
    looks = rng.normal((50, 24, 0, 0), (3, 2, 2 if jitter else 0.1, 6), (side**2, 4))
    return np.c_[places, looks] + places[:, :1] * (0, 0, 0, 0, 0, 0.05)  # in uneven light


def photo_of(rows, view=lambda points: points):
    seeds = [Seed.outlined(view(ellipse(*row[:5])), SIZE) for row in rows]
    pairs = zip(seeds, rows, strict=True)
    measures = tuple(Measures(*seed.centre, 0, 0, seed.area, 0, (100 + int(row[5]),) * 3) for seed, row in pairs)
    return TrayPhoto(None, "", b"", Survey(Tray(SIZE, tuple(seeds)), measures, None, ""))


def tilted(points):
    turned = (points - 900) @ np.array([[0.8, 0.5], [-0.5, 0.8]])
    return turned / (1 + turned[:, :1] * 1e-4) + 1000


@pytest.mark.parametrize("side", [3, 6, 16])
@pytest.mark.parametrize("jitter", [0, 20])
def test_seeds_are_known_from_another_angle_and_others_in_their_places_are_not(side, jitter):
    rng = np.random.default_rng([side, jitter])
    rows = laid_out(rng, side, jitter)
    first = photo_of(rows)
    nudged = (rows + rng.normal(0, (2, 2, 0.5, 0.5, 0.03, 1), rows.shape))[: len(rows) * 9 // 10]
    pairs = same_seeds(photo_of(nudged, tilted), first)
    assert len(pairs) >= 0.9 * len(nudged) and all(new == old for new, old in pairs.items())
    for _ in range(3):
        assert same_seeds(photo_of(laid_out(rng, side, jitter)), first) == {}


def test_a_few_other_seeds_in_rows_never_pass_for_a_second_shot():
    rng = np.random.default_rng(0)
    photos = [photo_of(laid_out(rng, 3, 0) + rng.normal(0, (0, 0, 3, 2, 1, 0), (9, 6))) for _ in range(20)]
    assert not any(same_seeds(new, old) for at, new in enumerate(photos) for old in photos[:at])
