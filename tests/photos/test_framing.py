import numpy as np
import pytest
import torch

from seedstation.methods.photo.training_pictures import augmented
from seedstation.photos.framing import WHOLE, Frames, framed, subject_box
from tests.support.photos import foreign_picture, seed_picture


@pytest.mark.parametrize("centre", [(0.5, 0.5), (0.3, 0.7), (0.72, 0.25)])
def test_a_seed_on_an_unevenly_lit_backdrop_gets_a_square_frame(centre):
    pixels = np.asarray(seed_picture("olive", 0, (400, 300), centre)) * np.linspace(0.7, 1, 400)[:, None]
    left, top, right, bottom = subject_box(pixels.astype(np.uint8))
    assert ((left + right) / 2, (top + bottom) / 2) == pytest.approx(centre, abs=0.02)
    assert 400 * (right - left) == pytest.approx(300 * (bottom - top))
    assert 0.4 < bottom - top < 0.62


@pytest.mark.parametrize("pixels", [np.asarray(foreign_picture()), np.full((50, 70, 3), 200, np.uint8)])
def test_a_full_or_an_empty_photo_is_shown_whole(pixels):
    frames = Frames.of(pixels)
    assert frames.box == WHOLE
    assert frames.subject.shape == (224, 224, 3)


def test_a_frame_past_the_edge_continues_the_backdrop():
    assert np.all(framed(np.full((30, 90, 3), 200, np.uint8), (0, -1, 1, 2)) == 200)


def test_augmentation_flips_moves_relights_and_adds_noise():
    pictures = torch.full((64, 3, 32, 32), 100.0)
    pictures[..., 6:12, 6:12] = 200
    torch.manual_seed(0)
    changed = augmented(pictures)
    spots = np.array([np.argwhere(picture[0].numpy() > 150).mean(axis=0) for picture in changed])
    assert len({tuple(spot > 16) for spot in spots}) == 4
    assert np.abs(spots - 15.5).std() > 1
    assert 5 < changed.flatten(1).median(dim=1).values.std() < 15
    assert 1 < changed[..., 15:17, :].std(dim=3).mean() < 5
