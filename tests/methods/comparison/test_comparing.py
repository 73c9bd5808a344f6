from dataclasses import replace
from threading import Event

import numpy as np
import pytest

from seedstation.common.errors import Cancelled, SeedStationError
from seedstation.common.progress import CurvePoint, Progress
from seedstation.common.wording import verbatim
from seedstation.instruments.samples import Kind, Sample
from seedstation.methods.comparison import comparing
from seedstation.methods.comparison.comparing import bootstrap, compare
from seedstation.methods.comparison.contenders import Benchmark, ComparisonOptions, Family, Trained
from seedstation.methods.comparison.figures import radar, tables
from seedstation.methods.references import References

SAMPLES = [Sample(f"s{number}", label="ab"[number // 30], group=f"g{number // 3}") for number in range(60)]
REFERENCES = References.of(SAMPLES)
TWO = ComparisonOptions(models=("pls-da", "svm"))


@pytest.fixture
def given(monkeypatch):
    """Each contender's splits. PLS-DA is always right, XGBoost cannot run, and the others always answer "a"."""
    splits = {}

    def train(contender, split, progress):
        splits.setdefault(contender.title, []).append(split)
        if contender.model == "xgboost":
            raise SeedStationError(verbatim("It broke."))
        answers = REFERENCES.labels * (contender.model == "pls-da")
        curve = [CurvePoint("run", 1, {"loss": float(len(splits[contender.title]))})]
        return Trained(lambda rows: np.eye(2)[answers[rows]], "", 10 ** len(splits), curve=curve)

    monkeypatch.setattr(comparing, "_benchmark", lambda samples, *_: Benchmark(References.of(samples), train))
    return splits


def test_every_model_gets_the_same_splits_and_no_group_is_split(given):
    compare(SAMPLES, TWO)
    assert given["PLS-DA"] == given["SVM"]
    assert sorted(np.concatenate([split.tested for split in given["SVM"]])) == list(range(60))
    for split in given["SVM"]:
        assert not {*REFERENCES.groups[split.training]} & {*REFERENCES.groups[[*split.tested, *split.watched]]}


def test_the_papers_split_is_a_stratified_70_30(given):
    compare(SAMPLES, replace(TWO, paper_split=True))
    (split,) = given["SVM"]
    assert np.bincount(REFERENCES.labels[split.training]).tolist() == [21, 21]
    assert np.bincount(REFERENCES.labels[split.tested]).tolist() == [9, 9]


def test_the_papers_split_of_photos_tests_on_two_tenths_and_watches_one(given):
    photos = [replace(sample, photo=object()) for sample in SAMPLES]
    compare(photos, ComparisonOptions(models=("auto",), paper_split=True))
    (split,) = given["Auto"]
    assert [len(rows) for rows in (split.training, split.tested, split.watched)] == [42, 12, 6]


def test_the_figures_are_those_of_the_held_out_answers(given):
    right, biased = compare(SAMPLES, TWO).entries
    assert (right.metrics.confusion, biased.metrics.confusion) == (((30, 0), (0, 30)), ((30, 0), (30, 0)))
    assert biased.curve == (CurvePoint("SVM", 1, {"loss": 3.0}),)
    _, (first, second) = radar([right, biased])
    assert (first[:3], first[4]) == ([1, 1, 1], 1)
    assert (second[:3], second[4]) == ([0.5, 0, 0], pytest.approx(0.1))


def test_repeats_use_other_splits_and_do_not_narrow_the_intervals(given):
    once = compare(SAMPLES, TWO).entries
    repeated = compare(SAMPLES, replace(TWO, repeats=3))
    assert len({tuple(split.tested) for split in given["SVM"][5::5]}) == 3
    assert repeated.entries[1].accuracies == (0.5, 0.5, 0.5)
    for single, pooled in zip(once, repeated.entries, strict=True):
        assert pooled.metrics.accuracy_interval == pytest.approx(single.metrics.accuracy_interval)
    assert "Repeated runs" in [table.title for table in tables(repeated)]


def test_a_model_that_cannot_run_costs_only_its_own_place(given):
    comparison = compare(SAMPLES, ComparisonOptions(models=("xgboost", "svm")))
    assert [entry.contender.title for entry in comparison.entries] == ["SVM"]
    assert [(str(finding), finding.failed) for finding in comparison.findings] == [("XGBoost: It broke.", True)]
    with pytest.raises(SeedStationError, match="XGBoost: It broke"):
        compare(SAMPLES, ComparisonOptions(models=("xgboost",)))


def test_cancel_stops_it(given):
    cancel = Event()
    with pytest.raises(Cancelled):
        compare(SAMPLES, TWO, Progress(lambda update: len(given.get("PLS-DA", ())) == 2 and cancel.set(), cancel))
    assert list(given) == ["PLS-DA"]


def test_the_ablation_has_all_eight_choices_of_parts(given):
    comparison = compare(SAMPLES, ComparisonOptions(models=("svm",), ablation=True, paper_split=True))
    ablation = next(table for table in tables(comparison) if table.title == "Ablation")
    kept = [row[0] for row in ablation.rows]
    assert (len(set(kept)), kept[0], kept[-1]) == (8, "None", "BCN + ACMix + ECA")


@pytest.mark.parametrize(("kind", "stock"), [(Kind.SPECTRA, 6), (Kind.PHOTOS, 4)])
def test_stock_networks_run_only_on_request(kind, stock):
    def count(options):
        return sum(contender.family is Family.STOCK for contender in options.contenders(kind))

    assert (count(ComparisonOptions()), count(ComparisonOptions(stock_networks=True))) == (0, stock)


def test_a_model_of_the_other_kind_is_refused():
    with pytest.raises(SeedStationError, match="vgg16 is not a model for spectra"):
        compare(SAMPLES, ComparisonOptions(models=("vgg16",)))


def test_intervals_agree_with_the_formula_and_widen_for_groups():
    labels = np.repeat([0, 1], 200)
    answers = np.where(np.arange(400) // 10 % 5 == 0, 1 - labels, labels)
    half = 1.96 * 2 * np.sqrt(0.8 * 0.2 / 400)
    assert bootstrap(labels, answers, np.arange(400), 2).kappa == pytest.approx((0.6 - half, 0.6 + half), abs=0.015)
    low, high = bootstrap(labels, answers, np.arange(400) // 10, 2).kappa
    assert high - low > 2.5 * 2 * half


def test_a_model_without_a_count_is_not_drawn_as_the_smallest(given):
    right, biased = compare(SAMPLES, TWO).entries
    axes, values = radar([replace(right, parameters=None), biased])
    assert "Few parameters" not in axes
    assert np.shape(values) == (2, len(axes))


def test_a_faultless_run_claims_no_certainty():
    labels = np.arange(20) % 2
    intervals = bootstrap(labels, labels, np.arange(20), 2)
    assert intervals.macro_f1 == pytest.approx((0.84, 1), abs=0.03)  # the exact limit for 20 of 20 is 0.83
    assert intervals.kappa == pytest.approx((0.68, 1), abs=0.05)
