import numpy as np
import pytest

from seedstation.common.progress import SILENT
from seedstation.spectra.summaries import (
    View,
    deciding_bands,
    envelope,
    line_density,
    nearest_spectrum,
    tinted,
)

AXIS = np.arange(400.0, 4001)


def density(spectra, view, layers=None, as_percent=False):
    layers = np.zeros(len(spectra), dtype=int) if layers is None else np.array(layers)
    return line_density(AXIS, np.float32(spectra), layers, view, as_percent=as_percent, pen=1, progress=SILENT)


def test_level_lines_are_counted_in_their_own_row_and_layer():
    counts = density(np.outer([0.25, 0.25, 0.85], np.ones_like(AXIS)), View(400, 4000, 0, 1, 70, 10), [0, 0, 1])
    expected = np.zeros((2, 10, 70))
    expected[0, 7], expected[1, 1] = 2, 1
    assert counts == pytest.approx(expected, abs=1e-4)


def test_transmittance_is_counted_on_its_own_scale():
    counts = density([np.full_like(AXIS, -np.log10(0.15))], View(400, 4000, 0, 100, 40, 10), as_percent=True)
    assert (counts[0].argmax(axis=0) == 8).all()


@pytest.mark.parametrize("width", [37, 500, 9000])
@pytest.mark.parametrize("at", [1, 1000, 1777, 3599])
def test_a_spike_one_point_wide_shows_at_any_size(width, at):
    spectrum = np.zeros_like(AXIS)
    spectrum[at] = 1
    top_row = density([spectrum], View(400, 4000, 0, 1, width, 20))[0, 0]
    assert top_row.max() > 0.9
    assert abs(top_row.argmax() - at / 3600 * width) <= 1


def test_nothing_is_drawn_outside_the_view():
    assert not density([np.full_like(AXIS, 5.0), np.full_like(AXIS, -5.0)], View(400, 4000, 0, 1, 40, 10)).any()


def test_one_stray_line_stays_visible_beside_thousands():
    counts = np.zeros((1, 3, 1), dtype=np.float32)
    counts[0, :2, 0] = 3000, 1
    crowd, stray, paper = tinted(counts, np.zeros((1, 3)), np.full(3, 255))[:, 0, 0]
    assert (crowd, paper) == (0, 255)
    assert stray < 160


def test_an_envelope_holds_nine_in_ten():
    low, mean, high = envelope(np.arange(100.0)[::-1, None])
    assert (low, mean, high) == (5, 49.5, 94)


def test_the_nearest_spectrum_is_found():
    assert nearest_spectrum(AXIS, np.outer([0.1, 0.5, 0.9], np.ones_like(AXIS)), 1000, 1004, 0.6) == (1, 0.5)


def test_deciding_bands_are_those_that_spoke_for_the_class_the_weightiest_first():
    def band(centre, height):
        return height * np.exp(-(((AXIS - centre) / 15) ** 2))

    first, second = deciding_bands(AXIS, band(1050, 0.5) + band(1745, 0.8) + band(2900, -1) + band(3400, 0.1))
    assert 1720 < first.low < 1745 < first.high < 1770
    assert 1025 < second.low < 1050 < second.high < 1075
    assert deciding_bands(AXIS, band(2900, -1)) == []
