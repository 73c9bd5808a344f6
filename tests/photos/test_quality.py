import numpy as np
import pytest
from PIL import ImageFilter

from seedstation.photos.framing import Frames
from seedstation.photos.photo_quality import Quality, check_photo
from tests.support.photos import seed_picture


def quality(picture):
    pixels = np.asarray(picture)
    return Quality.of(pixels, Frames.of(pixels).subject)


def exposed(picture, times):
    return picture.point(lambda level: min(255, level * times))


def found(picture, references, labels=None):
    worst = Quality.worst_of([quality(each) for each in references], np.array(labels or [0] * len(references)))
    return [(finding.check, finding.severity) for finding in check_photo("seed", quality(picture), worst)]


GOOD = [seed_picture("amber", number) for number in range(12)]
NEW = seed_picture("amber", 100)


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        (NEW, []),
        (exposed(NEW, 0.9), []),
        (exposed(NEW, 0.7), [("dark", "warning")]),
        (exposed(NEW, 0.2), [("dark", "failure")]),
        (exposed(NEW, 2), [("blown out", "failure")]),
        (NEW.filter(ImageFilter.GaussianBlur(3)), [("blurred", "failure")]),
        (NEW.filter(ImageFilter.BoxBlur((6, 0))), [("blurred", "failure")]),
    ],
)
def test_each_flaw_is_named(picture, expected):
    assert found(picture, GOOD) == expected


@pytest.mark.parametrize("times", [0.2, 2])
def test_what_is_usual_in_the_references_is_no_flaw(times):
    assert found(exposed(NEW, times), [exposed(each, times) for each in GOOD]) == []


def test_one_bad_reference_does_not_lower_the_bar_but_a_dark_class_does():
    dark = [exposed(each, 0.2) for each in GOOD[:2]]
    assert found(exposed(NEW, 0.2), [*GOOD, dark[0]]) == [("dark", "failure")]
    assert found(exposed(NEW, 0.2), GOOD * 5 + dark, [0] * 60 + [1] * 2) == []
