import numpy as np
import pytest
from scipy import ndimage

from seedstation.photos import masks


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (masks.grown, ndimage.binary_dilation),
        (masks.shrunk, ndimage.binary_erosion),
        (masks.opened, ndimage.binary_opening),
        (masks.filled, ndimage.binary_fill_holes),
    ],
)
def test_the_answers_are_scipys(ours, theirs):
    rng = np.random.default_rng(0)
    for share in np.linspace(0, 1, 200):
        mask = rng.random(rng.integers(1, 20, 2)) < share
        assert np.array_equal(ours(mask), theirs(mask))


def test_contrast_is_the_largest_difference_either_way():
    pixels = np.array([[[10, 200, 30], [100, 100, 255]]], np.uint8)
    assert masks.contrast(pixels, (120, 110, 100)).tolist() == [[110, 155]]
    assert masks.contrast(pixels, pixels[:, ::-1] + 0.5).tolist() == [[225.5, 224.5]]
