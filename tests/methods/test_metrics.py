import numpy as np
import pytest
from sklearn import metrics as reference

from seedstation.methods.metrics import calibration_error, measure
from seedstation.methods.splits import grouped_folds, grouped_split


@pytest.mark.parametrize("seed", range(4))
def test_metrics_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    labels = random.integers(4, size=60)
    answers = np.where(random.random(60) < 0.6, labels, random.integers(4, size=60)).clip(max=2 + seed % 2)
    ours = measure(labels, answers, np.arange(60), 4)
    assert np.array_equal(ours.confusion, reference.confusion_matrix(labels, answers))
    assert ours.accuracy == pytest.approx(reference.accuracy_score(labels, answers))
    assert ours.kappa == pytest.approx(reference.cohen_kappa_score(labels, answers))
    assert ours.mcc == pytest.approx(reference.matthews_corrcoef(labels, answers))
    for mean in ("macro", "weighted"):
        theirs = reference.precision_recall_fscore_support(labels, answers, average=mean, zero_division=0)
        assert tuple(vars(getattr(ours, mean)).values()) == pytest.approx(theirs[:3])


def test_a_faultless_run_is_only_as_sure_as_its_groups_allow():
    labels = np.arange(100) % 2
    assert measure(labels, labels, np.arange(100) % 10, 2).accuracy_interval == pytest.approx((0.6915, 1), abs=1e-4)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    assert calibration_error(np.full(10, 0.95), np.arange(10) < 7) == pytest.approx(0.25)


@pytest.mark.parametrize("seed", range(10))
def test_folds_keep_groups_whole_and_spread_each_class(seed):
    random = np.random.default_rng(seed)
    sizes, classes = random.integers(1, 6, 42), np.append(np.arange(40) % 4, [4, 4])
    groups, labels = np.repeat(np.arange(42) * 7, sizes), np.repeat(classes, sizes)
    folds = grouped_folds(labels, groups, seed)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert [len(set(folds[labels == label])) for label in range(5)] == [5, 5, 5, 5, 2]


def test_the_papers_split_is_stratified():
    labels = np.repeat(np.arange(4), 90)
    held = grouped_split(labels, np.arange(360), [0.7, 0.3], seed=0) == 1
    assert np.bincount(labels[held]).tolist() == [27] * 4
