import pytest

from seedstation.instruments.samples import Sample
from seedstation.methods.photo import sights
from seedstation.photos import seed_finding
from seedstation.photos.decoding import open_photo
from tests.support.trays import ellipse, painted, tray_of

BEAN, DISH, OTHER = ellipse(100, 100, 90, 50), ellipse(200, 150, 200, 200), ellipse(300, 200, 90, 50)


@pytest.mark.parametrize(
    ("side", "outlines", "searched"),
    [
        (1000, [BEAN], [448]),
        (1000, [DISH], [448, 1000]),
        (1000, [BEAN, OTHER], [448, 1000]),
        (1000, [], [448, 1000]),
        (400, [], [400]),
    ],
)
def test_only_a_lone_seed_is_spared_the_closer_search(tmp_path, monkeypatch, side, outlines, searched):
    sides = []
    monkeypatch.setattr(
        seed_finding, "find_seeds", lambda picture: sides.append(picture.image.width) or tray_of(*outlines)
    )
    painted((side, 100), "white").save(tmp_path / "a.png")
    sights._found_in(Sample("a", photo=open_photo(tmp_path / "a.png")))
    assert sides == searched
