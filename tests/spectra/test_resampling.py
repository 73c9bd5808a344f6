import numpy as np
import pytest

from seedstation.common.errors import SeedStationError
from seedstation.spectra.air import band
from seedstation.spectra.spectrum import Spectrum, Unit, absorbance_on, common_axis

AXIS = np.arange(450.0, 4001.0)


def spectrum(wavenumbers, unit=Unit.ABSORBANCE, convert=lambda absorbance: absorbance):
    return Spectrum("scan", wavenumbers, convert(0.1 + band(wavenumbers, 1745, 20)), unit)


@pytest.mark.parametrize(
    ("unit", "scale"),
    [(Unit.PERCENT_TRANSMITTANCE, 100), (Unit.TRANSMITTANCE, 1), (Unit.REFLECTANCE, 1), (Unit.REFLECTANCE, 100)],
)
def test_any_unit_direction_and_spacing_gives_the_same_absorbance(unit, scale):
    scan = spectrum(np.arange(4000.6, 399, -1.93), unit, lambda absorbance: scale * 10**-absorbance)
    np.testing.assert_allclose(absorbance_on(AXIS, scan), spectrum(AXIS).values, atol=1e-3)


def test_an_opaque_point_stays_finite():
    scan = Spectrum("scan", AXIS[:3], np.array([10, 0, -0.2]), Unit.PERCENT_TRANSMITTANCE)
    assert scan.absorbance().tolist() == [1, 6, 6]


@pytest.mark.parametrize(
    ("scan", "cause"),
    [
        (spectrum(np.arange(650.0, 4001)), "covers 4000-650 cm⁻¹, but the method needs 4000-450"),
        (spectrum(np.arange(400.0, 3000)), "covers 2999-400"),
        (spectrum(np.delete(AXIS, slice(1000, 1100))), "no points for 101 cm⁻¹"),
        (spectrum(np.arange(400.0, 4100, 16)), "no points for 16 cm⁻¹"),
        (spectrum(AXIS, Unit.UNSTATED), "Confirm the unit"),
    ],
)
def test_what_was_not_measured_is_never_invented(scan, cause):
    with pytest.raises(SeedStationError, match=cause):
        absorbance_on(AXIS, scan)


def test_one_short_reference_does_not_narrow_the_axis():
    np.testing.assert_array_equal(common_axis([spectrum(AXIS[::-1])] * 20 + [spectrum(AXIS[1000:1600])]), AXIS)


def test_references_without_a_common_range_are_refused():
    with pytest.raises(SeedStationError, match="share no range"):
        common_axis([spectrum(AXIS[:500]), spectrum(AXIS[1000:])] * 5)
