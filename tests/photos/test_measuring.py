import numpy as np
import pytest
from PIL import ExifTags, Image

from seedstation.common.errors import SeedStationError
from seedstation.photos.coins import coin_at
from seedstation.photos.cutouts import BACKDROP, cut_out
from seedstation.photos.measuring import distributions, measure, thousand_seed_weight
from seedstation.photos.picture_scale import line_scale, scanner_scale
from seedstation.photos.tray_corrections import set_count
from tests.support.trays import ellipse, painted, picture_of, tray_of

TAG = ExifTags.Base
TAN, RED, BLUE = (200, 160, 90), (200, 20, 20), (20, 30, 90)


@pytest.mark.parametrize("angle", [0, 0.4, 1.3, 2.5])
@pytest.mark.parametrize("longest", [200, 400])
def test_measures_hold_however_a_seed_lies_and_the_picture_is_reduced(angle, longest):
    outline = ellipse(150, 120, 100, 40, angle)
    picture = picture_of(painted((400, 300), BLUE, (outline, TAN)), longest=longest)
    found = measure(picture, tray_of(outline).seeds[0])
    sizes = found.x, found.y, found.length, found.width, found.area, found.roundness
    assert sizes == pytest.approx((150, 120, 100, 40, np.pi * 1000, 0.4), rel=0.01)
    assert found.colour == pytest.approx(TAN, abs=2)
    assert (found.scaled(10).length, found.scaled(10).area) == pytest.approx((10, np.pi * 10), rel=0.01)


def test_cut_seeds_and_clumps_are_counted_but_spoil_no_size():
    tray = tray_of(
        *(ellipse(*each) for each in [(50, 50, 40, 20), (150, 50, 60, 20), (3, 150, 40, 20), (99, 250, 90, 50)])
    )
    clumped = set_count(tray, 3, 3)
    picture = picture_of(painted(tray.size, BLUE))
    lengths = distributions(clumped.seeds, [measure(picture, seed) for seed in clumped.seeds])["length"]
    assert (lengths.seeds, lengths.mean, lengths.most) == pytest.approx((2, 50, 60), rel=0.01)
    assert str(clumped.description) == (
        "About 6 seeds, 3 of them estimated in 1 clump that could not be split. The frame cuts 1."
    )
    assert thousand_seed_weight([tray, tray], 0.32) == pytest.approx(40)
    for trays, grams in (([clumped], 1), ([tray, tray_of()], 1), ([tray], 0), ([tray], np.nan)):
        with pytest.raises(SeedStationError):
            thousand_seed_weight(trays, grams)


@pytest.mark.parametrize(
    ("dpi", "size", "tags", "trusted"),
    [
        ((600, 600), (64, 64), {}, True),
        ((300, 300), (64, 64), {TAG.Make: "Canon", TAG.Model: "CanoScan LiDE 400"}, True),
        ((150, 150), (1240, 1754), {}, True),  # A4
        *(((dpi, dpi), (64, 64), {}, False) for dpi in (72, 96, 180, 300, 350)),
        ((72, 72), (64, 64), {TAG.Software: "VueScan"}, False),
        ((600, 600), (64, 64), {TAG.ExposureTime: 0.01}, False),
        ((600, 600), (64, 64), {TAG.Make: "NIKON", TAG.Model: "D90"}, False),
        ((300, 300), (64, 64), {TAG.Software: "CamScanner"}, False),
        ((600, 1200), (64, 64), {}, False),
    ],
)
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_only_a_scanners_resolution_is_a_scale(dpi, size, tags, trusted, kind):
    exif = Image.Exif()
    exif[TAG.Orientation] = 1
    for tag, value in tags.items():
        (exif.get_ifd(ExifTags.IFD.Exif) if tag == TAG.ExposureTime else exif)[tag] = value
    scale = scanner_scale(picture_of(Image.new("L", size), kind, dpi=dpi, exif=exif))
    assert (scale and scale.pixels_per_mm) == (pytest.approx(dpi[0] / 25.4) if trusted else None)


def test_a_clicked_coin_is_measured_at_its_rim_and_a_line_by_its_ends():
    rings = (ellipse(200, 150, 92, 92), (190, 190, 180)), (ellipse(200, 150, 62, 62), (190, 150, 60))
    picture = picture_of(painted((400, 300), BLUE, *rings, (ellipse(60, 60, 70, 35), TAN)))
    for click in ((200, 150), (215, 135)):
        assert coin_at(picture, click).scale(23).pixels_per_mm == pytest.approx(4, rel=0.015)
    for click in ((60, 60), (340, 250), (900, 900)):
        with pytest.raises(SeedStationError, match="no round coin"):
            coin_at(picture, click)
    assert line_scale((0, 0), (30, 40), 10).pixels_per_mm == 5
    with pytest.raises(SeedStationError, match="too short"):
        line_scale((5, 5), (5, 5), 10)


def test_a_cutout_shows_neither_backdrop_nor_neighbour():
    seed, neighbour = ellipse(40, 100, 70, 30, 0.5), ellipse(40, 138, 70, 30, 0.5)
    seeds = tray_of(seed).seeds
    alone = cut_out(picture_of(painted((400, 300), BLUE, (seed, TAN))), seeds[0])
    crowd = picture_of(painted((400, 300), "white", (seed, TAN), (neighbour, RED)))
    crowded = cut_out(crowd, seeds[0], tray_of(neighbour).seeds)
    assert alone.shape == (224, 224, 3)
    assert tuple(alone[112, 112]) == TAN and tuple(alone[0, 0]) == BACKDROP
    assert np.mean(np.abs(alone.astype(int) - crowded).max(axis=-1) > 10) < 0.04  # the edge's own pixels
    to_scale = cut_out(picture_of(painted((400, 300), BLUE, (seed, TAN))), seeds[0], side=100, span=200)
    covered = (to_scale[..., 0].astype(int) - BACKDROP[0]) / (TAN[0] - BACKDROP[0])
    assert covered.sum() == pytest.approx(seeds[0].area / 4, rel=0.2)


@pytest.mark.parametrize("angle", [0, 0.9, 2.2])
def test_a_cutout_follows_the_seed_where_its_outline_strays(angle):
    def cut(outline, turn):
        picture = picture_of(painted((400, 300), BLUE, (ellipse(200, 150, 160, 80, turn), TAN)))
        return cut_out(picture, tray_of(outline).seeds[0], span=200).astype(int)

    exact, strayed = cut(ellipse(200, 150, 160, 80), 0), cut(ellipse(200, 150, 154, 96, angle), angle)
    assert np.mean(np.abs(exact - strayed).max(axis=-1) > 30) < 0.01
