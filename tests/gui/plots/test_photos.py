from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt

from seedstation.gui.plots.photo_views import Gallery, PhotoView
from seedstation.methods.results import Result, Verdict
from tests.support.photos import photo_samples
from tests.support.plots import press, shown


class WatchedPhoto:
    def __init__(self, number, thumbnail, decoded):
        self.fingerprint, self._thumbnail, self._decoded = f"watched {number}", thumbnail, decoded

    @property
    def thumbnail(self):
        self._decoded.add(self.fingerprint)
        return self._thumbnail


def test_of_ten_thousand_photos_only_those_in_view_are_decoded(qtbot):
    sample, decoded = photo_samples(1)[0], set()
    photos = [WatchedPhoto(number, sample.photo.thumbnail, decoded) for number in range(10_000)]
    gallery = shown(qtbot, Gallery())
    gallery.show_samples([replace(sample, name=photo.fingerprint, photo=photo) for photo in photos])
    gallery.select(["watched 7000"])
    gallery.grab()
    assert "watched 7000" in decoded
    assert len(decoded) < 60


def test_the_gallery_names_verdicts_and_tells_only_of_the_users_own_choices(qtbot):
    samples = photo_samples(1)
    results = [
        Result(samples[0].name, Verdict.CLASSIFIED, candidates=("amber",)),
        Result(samples[1].name, Verdict.UNKNOWN, best_class="olive"),
    ]
    gallery, picked = shown(qtbot, Gallery()), []
    gallery.picked.connect(picked.append)
    gallery.show_samples(samples, results)
    gallery.select([samples[0].name])
    gallery.show_samples(samples, results)
    assert gallery.model().stringList() == [f"{samples[0].name} amber", f"{samples[1].name} Unknown"]
    press(qtbot, gallery, Qt.Key.Key_Right)
    assert picked == [samples[1].name]
    gallery.grab()


def test_the_heat_map_darkens_what_did_not_decide_and_can_be_switched_off(qtbot, jobs, settle):
    evidence = np.zeros((8, 8))
    evidence[:4, 4:] = 1
    view = shown(qtbot, PhotoView(jobs), (420, 380))
    result = Result("seed", Verdict.CLASSIFIED, candidates=("amber",), evidence=evidence)
    view.show_photo(photo_samples(1)[0].photo, result)
    settle()

    def lightness():
        picture = view.canvas.grab().toImage()
        places = [(0.8, 0.2), (0.2, 0.2), (0.8, 0.8)]
        return np.array(
            [picture.pixelColor(int(x * picture.width()), int(y * picture.height())).value() for x, y in places]
        )

    with_heat = lightness()
    view.heat_map.trigger()
    assert np.sign(with_heat - lightness()).tolist() == [1, -1, -1]
