from typing import get_args

import msgspec
import numpy as np
import pytest

from seedstation.common.errors import SeedStationError
from seedstation.spectra.air import band
from seedstation.spectra.preprocessing import (
    Baseline,
    Crop,
    Derivative,
    Emsc,
    Exclude,
    Smooth,
    Snv,
    Step,
    WaveletDenoise,
    fit_steps,
    parse_step,
    preprocess,
)

AXIS = np.arange(400.0, 4001.0, 2)
CLEAN = band(AXIS, 1650, 60) + 0.5 * band(AXIS, 2920, 40)
NOISY = CLEAN + np.random.default_rng(0).normal(0, 0.01, (4, len(AXIS)))
STEPS = [*(step() for step in get_args(Step)), Baseline("arpls"), Baseline("rubberband"), Emsc(0), Derivative(2)]


def applied(step, spectra):
    return fit_steps([step], AXIS, np.atleast_2d(spectra))[2]


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.describe())
class TestEveryStep:
    def test_a_spectrum_comes_out_the_same_alone_as_in_training(self, step):
        untouched = NOISY.copy()
        fitted, axis, together = fit_steps([step], AXIS, NOISY)
        stored = msgspec.json.decode(msgspec.json.encode(fitted), type=tuple[Step, ...])
        axis_alone, alone = preprocess(stored, AXIS, NOISY[2:3])
        np.testing.assert_allclose(alone[0], together[2], atol=1e-9)
        np.testing.assert_array_equal(axis_alone, axis)
        np.testing.assert_array_equal(NOISY, untouched)

    @pytest.mark.filterwarnings("ignore::pybaselines.utils.ParameterWarning")
    def test_flat_spectra_and_gaps_give_finite_values(self, step):
        spectra = np.vstack([NOISY, np.zeros(len(AXIS)), np.ones(len(AXIS))])
        _, axis, after = fit_steps([Exclude(404, 700), step], AXIS, spectra)
        assert after.shape == (6, len(axis))
        assert np.isfinite(after).all()


def test_the_papers_smoothing_is_a_three_point_mean():
    np.testing.assert_allclose(applied(Smooth(3, 1), NOISY)[0, 1:-1], np.convolve(NOISY[0], [1 / 3] * 3, "valid"))


def test_wavelet_denoising_takes_the_noise_and_leaves_the_bands():
    assert np.std(applied(WaveletDenoise(), NOISY) - CLEAN) < 0.45 * np.std(NOISY - CLEAN)


def test_derivatives_are_per_wavenumber():
    np.testing.assert_allclose(applied(Derivative(1), 3 * AXIS), 3)
    np.testing.assert_allclose(applied(Derivative(2), AXIS**2), 2, rtol=1e-6)


@pytest.mark.parametrize("method", ["asls", "arpls", "rubberband"])
def test_baseline_correction_removes_a_slope(method):
    corrected = applied(Baseline(method), NOISY[0] / 10 + 0.9 * CLEAN + AXIS / 4000)
    assert np.abs(corrected - CLEAN).max() < 0.05


def test_scatter_corrections_undo_thickness_and_offset():
    pair = np.stack([CLEAN, 1.4 * CLEAN + 0.2])
    for step in (Snv(), Emsc(0)):
        np.testing.assert_allclose(*applied(step, pair), atol=1e-9)
    np.testing.assert_allclose(*applied(Emsc(2), pair + [[0], [1]] * (AXIS / 4000) ** 2), atol=1e-9)


def test_no_filter_reaches_across_an_excluded_range():
    stair = (AXIS[None] > 2300) * 1.0
    assert np.abs(fit_steps([Exclude(), Derivative()], AXIS, stair)[2]).max() < 1e-12


@pytest.mark.parametrize("step", [Crop(5000, 6000), Exclude(0, 9000), Smooth(4, 1), Smooth(3, 3), Derivative(2, 9, 1)])
def test_impossible_settings_are_explained(step):
    with pytest.raises(SeedStationError):
        applied(step, NOISY)


def test_steps_are_read_as_typed():
    assert parse_step("Crop: low=900, high=1800") == Crop(900, 1800)
    assert parse_step("snv") == Snv()
    for wrong in ("sharpen", "derivative:width=3", "wavelet:levels=0"):
        with pytest.raises(SeedStationError, match="not a preprocessing step"):
            parse_step(wrong)
