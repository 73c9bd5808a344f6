import numpy as np
import pytest
from scipy.signal import find_peaks

from seedstation.spectra.air import band, carbon_dioxide
from seedstation.spectra.peaks import assignment, characteristic_peaks, maxima

AXIS = np.arange(400.0, 4001.0, 2)


@pytest.mark.parametrize("seed", range(5))
def test_peaks_are_found_to_a_fraction_of_a_point(seed):
    random = np.random.default_rng(seed)
    centres = np.array([1040, 1745, 2926]) + random.uniform(-5, 5, 3)
    spectrum = np.array([1, 0.6, 0.3]) @ band(AXIS, centres[:, None], 25) + random.normal(0, 0.0005, len(AXIS))
    found = characteristic_peaks(AXIS, spectrum)
    np.testing.assert_allclose([peak.wavenumber for peak in found], centres, atol=0.2)


def test_maxima_are_scipys_also_with_flat_tops_and_equal_heights():
    random = np.random.default_rng(0)
    for length in range(1, 200):
        values = random.normal(size=length).cumsum().round(length % 2)
        indices, found = find_peaks(values, prominence=0)
        np.testing.assert_array_equal(maxima(values), (indices, found["prominences"]))


def test_noise_and_the_airs_carbon_dioxide_are_no_peaks():
    noise = np.random.default_rng(0).normal(0, 0.01, len(AXIS))
    assert characteristic_peaks(AXIS, noise + carbon_dioxide(AXIS)) == ()
    assert characteristic_peaks(AXIS, 0 * AXIS) == ()


def test_evidence_outranks_height():
    spectrum = band(AXIS, 1040, 30) + 0.2 * band(AXIS, 1745, 30)
    first, second = characteristic_peaks(AXIS, spectrum, evidence=band(AXIS, 1745, 10))
    assert (round(first.wavenumber), round(second.wavenumber)) == (1745, 1040)
    assert first.weight > 0.8 > 0.01 > second.weight


@pytest.mark.parametrize(
    ("wavenumber", "words"),
    [(3379.8, "O-H"), (2926.1, "C-H"), (1744.8, "ester C=O"), (1655.2, "amide I "), (2100, "not")],
)
def test_assignments(wavenumber, words):
    assert words in assignment(wavenumber)


def test_the_tallest_band_is_listed_even_without_evidence():
    small = band(AXIS, np.arange(600, 1800, 80)[:, None], 15).sum(axis=0)
    found = characteristic_peaks(AXIS, 0.2 * small + band(AXIS, 3380, 200), evidence=small * (AXIS < 2000))
    assert len(found) == 10
    assert round(found[-1].wavenumber) == 3380
