import csv
import gzip
import json

import msgspec
import numpy as np
import pytest

from seedstation.spectra.quality import QualityLimits, check_scans, learn_limits
from tests.support.scans import absorbance, band

AXIS = np.arange(400.0, 4001)
RANDOM = np.random.default_rng(0)
VAPOUR = sum(band(AXIS, line, 2) for line in np.r_[RANDOM.uniform(1350, 1900, 40), RANDOM.uniform(3550, 3900, 30)])
FAULTS = {
    "thin": ("amount", lambda scan: scan / 10),
    "empty beam": ("amount", np.zeros_like),
    "percent taken for absorbance": ("amount", lambda scan: 100 * 10**-scan),
    "opaque band": ("saturation", lambda scan: scan + 2.5 * band(AXIS, 3400, 100)),
    "clipped": ("saturation", lambda scan: np.minimum(scan, 0.35)),
    "noisy": ("noise", lambda scan: scan + RANDOM.normal(0, 0.01, len(scan))),
    "humid": ("water vapour", lambda scan: scan + 0.04 * VAPOUR),
    "humid background": ("water vapour", lambda scan: scan - 0.04 * VAPOUR),
    "breath": ("carbon dioxide", lambda scan: scan + 0.4 * band(AXIS, 2350, 20)),
    "breath in the background": ("carbon dioxide", lambda scan: scan - 0.4 * band(AXIS, 2350, 20)),
    "cloudy": ("scatter", lambda scan: scan + 0.8),
    "coarse": ("scatter", lambda scan: scan + 0.9 * (AXIS / 4000) ** 2),
    "another seed": ("replicates", lambda scan: scan + 0.3 * band(AXIS, 1300, 40)),
}


def scans(seed, count=3):
    return np.array([absorbance(seed, scan, AXIS) for scan in range(count)])


def check(rows, limits, axis=AXIS):
    return check_scans(axis, np.asarray(rows), "abcdef", limits)


@pytest.fixture(scope="module")
def limits():
    """Learned from references of which some are bad, and stored as a method stores them."""
    references = [scans(seed) for seed in range(100)]
    for at, (_, spoil) in enumerate(FAULTS.values()):
        references[at][0] = spoil(references[at][0]) if at % 3 == 0 else references[at][0]
    return msgspec.json.decode(msgspec.json.encode(learn_limits(AXIS, references)), type=QualityLimits)


def test_good_scans_pass_without_a_word_however_rounded(limits):
    for seed in range(100, 130):
        for rows in (scans(seed), (0.7 * scans(seed)).round(3)):
            checks = check(rows, limits)
            assert (checks.accepted, checks.findings) == ((0, 1, 2), ())


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_and_only_its_scan_is_left_out(limits, fault):
    name, spoil = FAULTS[fault]
    rows = scans(200)
    rows[1] = spoil(rows[1])
    checks = check(rows, limits)
    [finding] = [finding for finding in checks.findings if finding.failed]
    assert (checks.accepted, finding.check, finding.subject) == ((0, 2), name, "b")
    assert f"Measured {finding.value:.4g}" in str(finding)
    assert finding.remedy


def test_a_small_fault_warns_and_the_scan_is_kept(limits):
    checks = check(scans(200, 1) + 0.06 * band(AXIS, 2350, 20), limits)
    [finding] = checks.findings
    assert (checks.accepted, finding.severity, finding.limit) == ((0,), "warning", 0.02)
    assert finding.value == pytest.approx(0.051, abs=0.002)


def test_two_scans_that_disagree_both_fail_until_a_third_decides(limits):
    first, third = scans(200, 2)
    odd = FAULTS["another seed"][1](first)
    assert check([first, odd], limits).accepted == ()
    assert check([first, odd, third], limits).accepted == (0, 2)


def test_replicates_that_correlate_above_the_floor_never_fail():
    limits = learn_limits(AXIS, [scans(seed) for seed in range(10)])
    rows = scans(200)
    rows[1] += 0.04 * band(AXIS, 1300, 40)
    assert 0.995 < np.corrcoef(rows[:, 500:1400])[0, 1] < 0.998
    assert check(rows, limits).accepted == (0, 1, 2)


def test_a_near_infrared_method_skips_what_it_does_not_cover():
    axis = AXIS + 5000
    limits = learn_limits(axis, [scans(seed, 1) for seed in range(20)])
    assert not limits.limits.keys() & {"vapour", "co2", "cloudy", "slope"}
    assert check([*scans(200, 2), scans(200)[2] / 10], limits, axis).accepted == (0, 1)


def test_measured_scans_are_not_turned_away(shared_data):
    for name, about in json.loads((shared_data / "spectra/peers.json").read_bytes()).items():
        with gzip.open(shared_data / f"spectra/{name}.csv.gz", "rt") as file:
            header, *rows = csv.reader(file)
        axis, values = np.array(header[4:], float), np.array([row[4:] for row in rows], float)
        values = -np.log10(values) if about.get("unit") == "transmittance" else values
        folds, failed = np.array([row[3] for row in rows]), 0
        for fold in set(folds):
            limits = learn_limits(axis, values[folds != fold, None])
            failed += sum(not check(scan, limits, axis).accepted for scan in values[folds == fold, None])
        assert failed <= 0.002 * len(rows), name
