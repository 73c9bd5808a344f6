import numpy as np
import pytest

from seedstation.methods.comparison.smoothing import smoothing_table

AXIS = np.arange(800.0, 1800)
NOISE = 1e-4


def spectra(width):
    band = np.exp(-0.5 * ((AXIS - 1300) / width) ** 2)
    return band + np.random.default_rng(0).normal(0, NOISE, (20, len(AXIS)))


def rows(values):
    return {(row.window, row.order): row for row in smoothing_table(AXIS, values)}


def test_a_moving_mean_divides_white_noise_by_the_root_of_its_window():
    table = rows(spectra(10))
    for window in (1, 3, 5):
        assert table[window, 1].noise == pytest.approx(NOISE / window**0.5, rel=0.15)
    assert table[5, 1].baseline_fluctuation < table[1, 1].baseline_fluctuation


def test_a_narrow_peak_loses_the_height_that_the_filter_takes():
    table = rows(spectra(3))
    assert (table[1, 1].peak_retention, table[1, 1].peak_shift) == (1, 0)
    lost = 1 - np.exp(-0.5 * (np.arange(-2, 3) / 3) ** 2).mean()
    assert table[5, 1].peak_retention == pytest.approx(1 - lost, abs=0.005)
    assert table[5, 2].peak_retention > 0.99


def test_a_lopsided_peak_shifts_and_a_blanked_range_is_not_taken_for_quiet():
    values = spectra(3) + 0.8 * np.exp(-0.5 * ((AXIS - 1307) / 4) ** 2)
    values[:, :200] = 0
    table = rows(values)
    assert table[25, 2].peak_shift > 10 * table[5, 2].peak_shift
    assert table[1, 1].noise > NOISE / 2


def test_spectra_without_peaks_give_no_table():
    assert rows(np.tile(AXIS / 2000, (3, 1))) == {}
