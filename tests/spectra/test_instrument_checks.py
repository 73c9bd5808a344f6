import json

import numpy as np
import pytest

from seedstation.cli.main import main
from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats.perkinelmer_sp import write_sp
from seedstation.spectra.instrument_checks import check_blank, check_polystyrene
from seedstation.spectra.spectrum import Spectrum, Unit
from tests.support.scans import absorbance, band

AXIS = np.arange(4000.0, 399, -1)


def spectrum(values, axis=AXIS):
    return Spectrum("scan", axis, values, Unit.ABSORBANCE)


def blank(water, baseline=0.05):
    return spectrum(baseline + 2e-5 * AXIS + water * (band(AXIS, 3450, 130) + 0.4 * band(AXIS, 1640, 35)))


def film(shift):
    centres = (3026, 2849.5, 1601.2, 1583, 1493, 1452, 1028.3)
    return spectrum(0.05 + sum(0.4 * band(AXIS, centre + shift, 4) / (1 + (centre == 1583)) for centre in centres))


@pytest.mark.parametrize(
    ("water", "severity"), [(0.01, "note"), (0.08, "warning"), (0.3, "failure"), (-0.1, "warning")]
)
def test_water_in_a_blank_is_measured_above_its_sloping_baseline(water, severity):
    finding = check_blank(blank(water))[0]
    assert (finding.severity, finding.value) == (severity, pytest.approx(water, rel=0.05))


def test_a_cloudy_blank_is_not_taken_for_a_wet_one():
    assert [finding.severity for finding in check_blank(blank(0, baseline=0.4))] == ["note", "note", "warning"]


@pytest.mark.parametrize("shift", [0, -0.6, 1.4, -5])
def test_the_scale_error_is_measured_to_a_fraction_of_a_point(shift):
    findings = check_polystyrene(film(shift))
    assert [finding.value for finding in findings] == pytest.approx([abs(shift)] * 3, abs=0.05)
    assert [finding.failed for finding in findings] == [abs(shift) > 1] * 3


def test_a_weak_band_is_found_on_the_flank_of_a_strong_one():
    findings = check_polystyrene(spectrum(film(0).values + 2 * band(AXIS, 1005, 8)))
    assert [finding.failed for finding in findings] == [False] * 3


def test_something_else_is_not_taken_for_the_film():
    [finding] = check_polystyrene(spectrum(absorbance(1, axis=AXIS)))
    assert finding.failed
    assert "not polystyrene" in finding.cause


@pytest.mark.parametrize("check", [check_blank, check_polystyrene])
def test_a_scan_that_misses_the_bands_cannot_pass(check):
    with pytest.raises(SeedStationError, match="covers"):
        check(spectrum(np.zeros(len(AXIS)), AXIS + 4000))


@pytest.mark.parametrize(
    ("what", "scan", "code"),
    [("blank", blank(0), 0), ("blank", blank(0.3), 1), ("polystyrene", film(0), 0), ("polystyrene", film(3), 1)],
)
def test_the_command_exits_with_the_outcome(tmp_path, capsys, what, scan, code):
    (tmp_path / "scan.sp").write_bytes(write_sp(scan))
    assert main(["check", what, str(tmp_path / "scan.sp"), "--json"]) == code
    assert json.loads(capsys.readouterr().out)["passed"] == (code == 0)
