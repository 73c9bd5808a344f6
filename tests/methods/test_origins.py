import csv
import gzip
import random
from dataclasses import replace

import numpy as np
import pytest

from seedstation.common.files import SourceFile
from seedstation.instruments.samples import Sample, Scan
from seedstation.methods.options import TrainingOptions
from seedstation.methods.origins import as_independent, find_groups
from seedstation.methods.references import References
from seedstation.methods.training import train
from seedstation.spectra.spectrum import Spectrum, Unit
from tests.support.methods import reference_samples

CELLS = [(label, origin, at) for label in ("Day2", "Day9") for origin in range(4) for at in range(8)]


def sample(name, label, path="refs/x.csv", time="", axis=(0,), values=(0,), unit=Unit.ABSORBANCE):
    spectrum = Spectrum(name, np.array(axis), np.array(values), unit, {"time": time})
    return Sample(name, (Scan(name, SourceFile(path, "", bytes), 0, spectrum),), label=label)


def found(samples, cells=CELLS, apart=0.0):
    """The groups, and the findings' codes. `apart` is how far origins lie from each other, against their scatter."""
    rng = np.random.default_rng(0)
    centres = {cell[:2]: apart * rng.normal(size=40) for cell in cells}
    features = np.array([centres[cell[:2]] + rng.normal(size=40) for cell in cells])
    references, findings = find_groups(References.of(samples), features)
    groups = {frozenset(np.flatnonzero(references.groups == each).tolist()) for each in references.groups}
    return groups, [finding.message.code for finding in findings]


def origins(cells=CELLS):
    return {frozenset(at for at, other in enumerate(cells) if other[:2] == cell[:2]) for cell in cells}


@pytest.mark.parametrize(
    "made",
    [
        lambda label, origin, at: sample(f"{label}-{'ABCD'[origin]} Rp {at} (15 Scans)_1", label),
        lambda label, origin, at: sample(f"rep{at} {label}{'WXYZ'[origin]}", label),
        lambda label, origin, at: sample(
            f"{label}x{origin}x{at}x", label, f"C:\\refs\\{label}\\{label}.{origin}\\a.sp"
        ),
        lambda label, origin, at: sample(
            f"{label}x{origin}x{at}x", label, time=f"2027-0{label[-1]}-0{origin + 1}T10:00"
        ),
    ],
    ids=["names", "replicate first", "folders", "days"],
)
def test_origins_that_differ_too_little_to_cluster_are_found_by_their_clues(made):
    assert found([made(*cell) for cell in CELLS], apart=0.6) == (origins(), ["groups.found"])


@pytest.mark.parametrize(
    "pattern", ["seed{origin}{label} rep {at}_1", "s{label}{origin} {letter}", "{label}{origin}{letter}"]
)
def test_replicates_are_grouped_by_name_however_little_alike(pattern):
    cells = [cell for cell in CELLS if cell[2] < 3]
    names = [pattern.format(label=label, origin=origin, at=at, letter="abc"[at]) for label, origin, at in cells]
    assert found([sample(name, cell[0]) for name, cell in zip(names, cells, strict=True)], cells)[0] == origins(cells)


def test_likeness_alone_finds_clusters_and_invents_none():
    samples = [sample(f"Sample {at:03}", cell[0]) for at, cell in enumerate(CELLS)]
    assert found(samples, apart=2.0) == (origins(), ["groups.found"])
    assert found(samples) == ({frozenset([at]) for at in range(len(CELLS))}, ["groups.none_found"])


def test_large_groups_that_do_not_differ_and_two_harvests_are_no_origins():
    assert found([sample(f"box{origin} {label}{at}", label) for label, origin, at in CELLS])[1] == ["groups.none_found"]
    harvests = [(label, origin // 2, 8 * origin + at) for label, origin, at in CELLS]
    samples = [sample(f"{2026 + year} {label}x{at}", label) for label, year, at in harvests]
    assert found(samples, harvests, apart=2.0)[1] == ["groups.none_found"]


def test_stated_groups_stay_and_a_doubtful_claim_of_independence_is_told():
    samples = [sample(f"Sample {at:03}", cell[0]) for at, cell in enumerate(CELLS)]
    groups, codes = found(as_independent(samples), apart=2.0)
    assert (len(groups), codes) == (len(CELLS), ["groups.look_related"])
    paired = [replace(each, group=str(at // 2)) for at, each in enumerate(samples)]
    assert found(paired, apart=2.0) == ({frozenset([at, at + 1]) for at in range(0, len(CELLS), 2)}, [])


def test_only_stated_origins_give_a_guarantee():
    options = TrainingOptions(model="pls-da")
    guessed, stated = (
        train(each, options).card.rule for each in (reference_samples(), as_independent(reference_samples()))
    )
    assert stated.guaranteed and not guessed.guaranteed
    assert "nobody stated" in guessed.guarantee


def test_ungrouped_cassava_is_not_flattered(shared_data):
    with gzip.open(shared_data / "spectra" / "cassava_decay.csv.gz", "rt") as file:
        header, *rows = csv.reader(file)
    random.Random(0).shuffle(rows)
    axis = np.array(header[4:], float)
    samples = [
        sample(f"s{at}", row[2], axis=axis, values=np.array(row[4:], float), unit=Unit.TRANSMITTANCE)
        for at, row in enumerate(rows)
    ]
    card = train(samples, TrainingOptions(model="pls-da")).card
    assert card.validation.metrics.accuracy < 0.75 and not card.rule.guaranteed
