import numpy as np
import pytest

from seedstation.instruments.duplicates import Fingerprint, FingerprintIndex
from seedstation.spectra.spectrum import Spectrum, Unit
from tests.support.scans import AXIS, absorbance


def as_text(values, form):
    return np.array([float(form % value) for value in values])


SAVINGS = {
    "exact": lambda a: (AXIS, 100 * 10**-a, Unit.PERCENT_TRANSMITTANCE),
    "single precision": lambda a: (AXIS, (100 * 10**-a).astype(np.float32), Unit.PERCENT_TRANSMITTANCE),
    "%T, 2 decimals": lambda a: (AXIS, as_text(100 * 10**-a, "%.2f"), Unit.PERCENT_TRANSMITTANCE),
    "%T, 6 decimals": lambda a: (AXIS, as_text(100 * 10**-a, "%.6f"), Unit.PERCENT_TRANSMITTANCE),
    "T, 5 decimals": lambda a: (AXIS, as_text(10**-a, "%.5f"), Unit.TRANSMITTANCE),
    "A, 4 decimals": lambda a: (AXIS, as_text(a, "%.4f"), Unit.ABSORBANCE),
    "A, 5 digits": lambda a: (AXIS, as_text(a, "%.5g"), Unit.ABSORBANCE),
    "A, rising": lambda a: (AXIS[::-1], a[::-1], Unit.ABSORBANCE),
}


def fingerprint(saving, values):
    return Fingerprint.of(saving, Spectrum("", *SAVINGS[saving](values)))


def recognised(first, second):
    index = FingerprintIndex()
    index.add(first)
    return index.find(second) is first


@pytest.mark.parametrize("first", SAVINGS)
@pytest.mark.parametrize("second", SAVINGS)
def test_a_scan_is_itself_however_saved_and_a_quiet_replicate_is_not(first, second):
    for thickness in (1, 12):
        scan, replicate = (thickness * absorbance(1, number, noise=0.0) for number in (1, 2))
        replicate += np.random.default_rng(0).normal(0, 3e-5 * thickness, len(AXIS))
        assert recognised(fingerprint(first, scan), fingerprint(second, scan))
        assert not recognised(fingerprint(first, scan), fingerprint(second, replicate))


@pytest.mark.parametrize("saving", ["exact", "A, 4 decimals"])
def test_one_changed_point_makes_another_scan(saving):
    changed = absorbance(1)
    changed[2] += 0.002
    assert not recognised(fingerprint(saving, absorbance(1)), fingerprint(saving, changed))


def test_negative_values_and_flat_lines_are_compared_too():
    for values in (absorbance(1) - 40, np.zeros(len(AXIS))):
        assert recognised(fingerprint("A, rising", values), fingerprint("A, 4 decimals", values))


@pytest.mark.parametrize("saving", ["exact", "%T, 2 decimals"])
def test_a_scan_is_compared_with_few_others(monkeypatch, saving):
    compared = []
    monkeypatch.setattr(Fingerprint, "matches", lambda *pair: compared.append(pair))
    index = FingerprintIndex()
    for seed in range(400):
        each = fingerprint(saving, absorbance(seed))
        index.find(each)
        index.add(each)
    assert len(compared) < 40
