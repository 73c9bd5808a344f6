import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from seedstation.common.errors import SeedStationError
from seedstation.example.wheat_trays import wheat_tray
from seedstation.photos.coins import find_coin
from seedstation.photos.decoding import decode, read_picture
from seedstation.photos.outlines import smallest_rectangle
from seedstation.photos.seed_finding import find_seeds
from seedstation.photos.seed_maps import basins
from seedstation.photos.tray_corrections import seed_at
from seedstation.photos.trays import WORKING_SIDE, Sight
from tests.support.trays import ellipse, painted, picture_of, tray_of
from tools.varied_trays import varied_tray

SHARED = Path(__file__).parents[3] / "shared" / "data"
MIXED = {"sound": 28, "mouldy": 6, "broken": 6}


def test_hills_are_parted_only_by_a_real_dip():
    ridge = np.array([[0.5, 0.9, 0.85, 0.88, 0.4, 0.8, 0, 0.6]])
    assert basins(ridge, 0.1).tolist() == [[1, 1, 1, 1, 1, 2, 0, 3]]


@pytest.mark.parametrize(("dpi", "longest"), [(70, WORKING_SIDE), (200, WORKING_SIDE), (400, 700)])
def test_each_kernel_of_a_mixed_tray_is_found_once(dpi, longest):
    made = wheat_tray(MIXED, dpi, (4 * dpi, 3 * dpi), dpi)
    tray = find_seeds(decode("tray", made.jpeg, longest))
    assert (tray.sight, tray.count) == (Sight.TRAY, 40)
    assert {seed_at(tray, kernel.centre) for kernel in made.kernels} == set(range(40))


def test_the_example_repeats():
    assert wheat_tray(MIXED, 1, (400, 300), 100).jpeg == wheat_tray(MIXED, 1, (400, 300), 100).jpeg


def test_trays_of_many_kinds():
    errors = []
    for number in range(16):
        rng = np.random.default_rng([2, number])  # training draws from [1, number]
        made = varied_tray(rng, (240, 320), rng.uniform(11, 26), margin=15)
        count = len(np.unique(made.numbers)) - 1
        errors.append(abs(find_seeds(picture_of(made.pixels)).count - count) / max(count, 1))
    assert np.median(errors) <= 0.03


@pytest.mark.parametrize(("backdrop", "colour"), [("white", (70, 45, 30)), ((20, 20, 25), (225, 210, 170))])
@pytest.mark.parametrize("length", [40, 300])
def test_one_seed_is_one_seed(backdrop, colour, length):
    tray = find_seeds(picture_of(painted((448, 448), backdrop, (ellipse(230, 210, length, length / 2, 0.6), colour))))
    assert tray.sight is Sight.SINGLE_SEED
    assert smallest_rectangle(tray.seeds[0].points)[:2] == pytest.approx((length, length / 2), rel=0.06)


def test_small_seeds_in_a_large_picture():
    image = Image.new("RGB", (3000, 2000), (230, 230, 225))
    seed = painted((24, 24), (230, 230, 225), (ellipse(12, 12, 16, 11, 1), (70, 45, 30)))
    for number in range(20):
        image.paste(seed, (1000 + 97 * number % 700, 700 + 31 * number))
    assert find_seeds(picture_of(image, "BMP")).count == 20


@pytest.mark.parametrize("count", [1, 3])
def test_a_dish_with_few_seeds_is_no_seed(count):
    seeds = [(ellipse(220 + 70 * each, 200, 36, 18, each), (150, 100, 50)) for each in range(count)]
    tray = find_seeds(picture_of(painted((600, 500), (60, 45, 35), (ellipse(300, 250, 420, 420), "white"), *seeds)))
    assert [seed.area for seed in tray.seeds] == pytest.approx([np.pi * 18 * 9] * count, rel=0.15)


def test_a_few_large_seeds_do_not_turn_the_small_ones_into_dust():
    sizes = [(100, 70) if each % 5 == 0 else (36, 18) for each in range(30)]
    seeds = [(ellipse(90 + at % 6 * 140, 80 + at // 6 * 130, *size, 0.7 * at), "tan") for at, size in enumerate(sizes)]
    assert find_seeds(picture_of(painted((900, 700), "black", *seeds))).count == 30


def test_a_seed_at_the_frame_is_flagged():
    shapes = [(ellipse(x, 60 + x / 2, 50, 24, 0.2), (220, 180, 110)) for x in (8, 100, 200, 300)]
    tray = find_seeds(picture_of(painted((400, 300), (30, 40, 80), *shapes)))
    assert [seed.cut for seed in tray.seeds] == [True, False, False, False]


def test_a_rim_label_ruler_coin_and_dust_are_no_seeds():
    image = Image.new("RGB", (900, 700), (33, 51, 92))
    image.paste(Image.open(io.BytesIO(wheat_tray(MIXED, 3, (420, 420), 150).jpeg)), (120, 120))
    pen = ImageDraw.Draw(image)
    pen.circle((330, 330), 305, None, (170, 180, 190), 6)
    pen.rectangle((660, 40, 880, 150), "white")
    pen.text((670, 60), "Lot 2806\nOats, 80 g", "black", ImageFont.load_default(28))
    pen.rectangle((0, 645, 900, 700), (220, 200, 90))
    for tick in range(150):
        pen.line((6 * tick, 645, 6 * tick, 655 if tick % 5 else 670), "black")
        pen.point((653 + tick * 37 % 240, 180 + tick * 53 % 140), "white" if tick % 8 == 0 else (33, 51, 92))
    pen.circle((770, 450), 68, (185, 185, 175), (215, 215, 205), 6)
    pen.text((750, 410), "5", (140, 140, 130), ImageFont.load_default(70))
    picture = picture_of(image)
    tray = find_seeds(picture)
    assert tray.count == 40
    assert find_coin(picture, tray).diameter == pytest.approx(137, rel=0.015)
    with pytest.raises(SeedStationError, match="No coin was found"):  # beside such seeds, it could be a ruler's hole
        find_coin(picture, tray_of(ellipse(200, 150, 220, 160)))


@pytest.mark.parametrize("size", [(16, 16), (448, 20), (640, 480)])
def test_an_empty_picture_has_no_seeds(size):
    assert find_seeds(picture_of(Image.new("RGB", size, "grey"))).sight is Sight.SCENE


@pytest.mark.skipif(not SHARED.exists(), reason="needs the public data sets")
@pytest.mark.parametrize(
    ("folder", "sight"),
    [("coffee_defects", Sight.SINGLE_SEED), ("rice_bulk_varieties", Sight.SCENE), ("crop_weed_seedlings", Sight.SCENE)],
)
def test_real_single_seeds_and_scenes(folder, sight):
    paths = sorted((SHARED / "photos" / folder).glob("*/*"))
    seen = [find_seeds(read_picture(path, WORKING_SIDE)).sight for path in paths[3 :: len(paths) // 10]]
    assert seen.count(sight) >= 9
