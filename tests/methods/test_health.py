from dataclasses import replace

import numpy as np
import pytest

from seedstation.common.errors import SeedStationError
from seedstation.common.progress import SILENT
from seedstation.methods.origins import as_independent
from seedstation.methods.spectral.reference_spectra import measure_references
from seedstation.methods.training import check_references
from tests.support.methods import CLASSES, reference_samples, sample_of, seed_sample, seed_scans


def flagged(samples):
    return {(finding.check, finding.subject) for finding in check_references(as_independent(samples)).findings}


def test_sound_references_raise_no_flag():
    assert flagged(reference_samples()) == set()


def test_a_wrong_label_a_stray_and_a_small_class_are_flagged():
    wrong = replace(seed_sample("wrong", CLASSES[1]), label=CLASSES[0])
    stray = replace(seed_sample("stray", "plastic"), label=CLASSES[0])
    found = flagged([*reference_samples()[:-5], wrong, stray])
    assert found >= {("probably mislabelled", "wrong"), ("outlier", "stray"), ("small class", CLASSES[2])}
    assert {subject for _, subject in found} == {"wrong", "stray", CLASSES[2]}


def test_a_rescaled_copy_is_flagged_and_never_split_from_its_original():
    first = reference_samples()[0]
    copy = sample_of("copy", [0.9 * scan.spectrum.values for scan in first.scans], first.label)
    samples = [*reference_samples(), copy]
    assert flagged(samples) == {("duplicate", "copy")}
    references = measure_references(samples, SILENT).references
    for groups in (references.groups, references.group_names()):
        assert groups[0] == groups[-1] != groups[1]


@pytest.mark.parametrize(
    ("key", "values", "check"),
    [("time", ["2026-03-01T09:00:00", "2026-03-02T09:00:00"], "date"), ("serial", ["101", "202"], "instrument")],
)
@pytest.mark.parametrize("confounded", [True, False])
def test_a_class_measured_apart_is_flagged(key, values, check, confounded):
    samples = []
    for number, label in enumerate(np.resize(CLASSES, 30).tolist()):
        apart = label == CLASSES[0] if confounded else number % 2
        samples.append(sample_of(f"s{number}", seed_scans(label, number, 1), label, details={key: values[apart]}))
    found = {subject for name, subject in flagged(samples) if name == f"confounded with {check}"}
    assert found == ({CLASSES[0]} if confounded else set())


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"group": "one tree"}, "only one usable sample or group"), ({"label": "same"}, "2 to 200 classes")],
)
def test_references_that_cannot_be_validated_are_refused(change, cause):
    with pytest.raises(SeedStationError, match=cause):
        check_references([replace(sample, **change) for sample in reference_samples()])
