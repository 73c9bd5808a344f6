import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from seedstation.methods import kernel_ridge
from seedstation.methods.kernel_model import KernelModel, squared_distances
from seedstation.methods.kernel_ridge import Ridge, blend, stack


def rings(count, seed):
    """Classes that no linear model separates, and a second view that is only noise."""
    random = np.random.default_rng(seed)
    labels, angles = np.arange(count) % 2, random.uniform(0, 7, count)
    points = (1 + labels[:, None]) * np.column_stack([np.cos(angles), np.sin(angles)])
    return {"rings": points + random.normal(0, 0.1, points.shape), "noise": random.normal(size=(count, 9))}, labels


def test_closed_form_scores_are_those_of_refitting_without_the_group():
    random = np.random.default_rng(0)
    features, labels, groups = random.normal(size=(30, 6)), np.arange(30) % 3, random.integers(14, size=30)
    solution = Ridge(labels, groups, 3).tuned(features @ features.T)
    for group in set(groups):
        held = groups == group
        duals = Ridge(labels[~held], groups[~held], 3).duals(features[~held], 0, solution.penalty)
        refitted = (features[held] @ features[~held].T + kernel_ridge.INTERCEPT) @ duals
        np.testing.assert_allclose(solution.held_out[held], refitted, atol=1e-6)


@pytest.mark.parametrize(("most", "group_size"), [(720, 1), (50, 1), (50, 20)])
def test_validation_finds_the_telling_view_and_kernel(monkeypatch, most, group_size):
    monkeypatch.setattr(kernel_ridge, "MOST_SAMPLES_TO_CHOOSE_ON", most)
    views, labels = rings(120, seed=0)
    fit = kernel_ridge.fit_kernels(views.items(), labels, np.arange(120) // group_size, 2)
    assert all("RBF" in trial.model and "rings" in trial.model for trial in fit.trials if trial.weight)
    views, labels = rings(200, seed=1)
    assert np.mean(KernelModel.restore(fit.model.arrays()).scores(list(views.values())).argmax(1) == labels) > 0.98


def test_gradients_are_the_slopes_of_the_scores():
    random = np.random.default_rng(0)
    features, labels = random.normal(size=(40, 12)), np.arange(40) % 3
    model = kernel_ridge.fit_kernels([("x", features + labels[:, None])], labels, np.arange(40), 3, banded=True).model
    point, contrast = features[:1], np.array([[1.0, -1, 0]])
    for member in model.members:
        slopes = (member.scores(point + 1e-6 * np.eye(12)) - member.scores(point)) @ contrast[0] / 1e-6
        np.testing.assert_allclose(member.gradients(point, contrast)[0], slopes, atol=1e-4)


def test_a_few_large_groups_do_not_teach_the_blend_to_reverse_its_models():
    labels, groups = np.arange(120) // 60, np.arange(120) // 20
    # What leaving out a large group does to a weak model: its scores lean to the other class.
    held_out = -0.1 * (np.eye(2)[labels] - 0.5) + np.random.default_rng(0).normal(0, 0.02, (1, 120, 2))
    blended = blend(held_out, labels, groups, most=1)
    assert (blended.weights[0] * np.array([1, -1]) @ blended.mixing + blended.bias).argmax() == 0


@pytest.mark.parametrize("penalty", [1e-5, 1.0])
@pytest.mark.parametrize(("gamma", "width"), [(0, 6), (0, 40), (0.15, 6)])
@pytest.mark.parametrize("block", [7, 10, 256])
def test_the_short_ways_to_the_duals_agree_with_the_whole_kernel(monkeypatch, penalty, gamma, width, block):
    monkeypatch.setattr(kernel_ridge, "BLOCK", block)
    random = np.random.default_rng(0)
    features, groups = random.normal(size=(30, width)), random.integers(14, size=30)
    ridge, together = Ridge(np.arange(30) % 3, groups, 3), groups[:, None] == groups
    kernel = np.exp(-gamma * squared_distances(features, features)) if gamma else features @ features.T
    kernel += kernel_ridge.INTERCEPT + kernel_ridge.GROUP_EFFECT * together * (together.sum(axis=0) > 1)
    whole = np.linalg.solve(kernel + penalty * np.eye(30), ridge.targets)
    np.testing.assert_allclose(ridge.duals(features, gamma, penalty), whole, atol=1e-7 * np.abs(whole).max())


def test_relevance_is_the_mean_squared_slope_of_the_pilot_model():
    features = np.random.default_rng(0).normal(size=(30, 12)) / 3
    ridge = Ridge(np.digitize(features[:, 2], [-0.1, 0.1]), np.arange(30), 3)
    duals = ridge.tuned(kernel_ridge._kernel(features @ features.T, kernel_ridge.PILOT_GAMMA)).duals

    def scores(points):
        return np.exp(-kernel_ridge.PILOT_GAMMA * squared_distances(points, features)) @ duals

    slopes = np.array([(scores(features + step) - scores(features - step)) / 2e-5 for step in 1e-5 * np.eye(12)])
    expected = gaussian_filter1d((slopes**2).sum(axis=2).mean(axis=1), 2) / (2 * kernel_ridge.PILOT_GAMMA) ** 2
    np.testing.assert_allclose(kernel_ridge._relevance(features, ridge), expected, rtol=1e-4)


def test_a_stored_model_holds_its_references_once_and_answers_the_same():
    random = np.random.default_rng(0)
    labels = np.arange(60) % 3
    features = np.column_stack([random.normal(size=(60, 199)) + 0.3 * labels[:, None], np.ones(60)])
    model = kernel_ridge.fit_kernels([("x", features)], labels, np.arange(60), 3, banded=True).model
    arrays = model.arrays()
    assert sum(len(member.gammas) > 0 for member in model.members) > 1
    large = [array.nbytes for array in arrays.values() if array.size > features.size / 2]
    assert sorted(large) == [2 * features.size, 4 * 59 * 200]  # the references, and their components
    new = [features + random.normal(size=features.shape)]
    np.testing.assert_allclose(KernelModel.restore(arrays).scores(new), model.scores(new), atol=1e-4)


def test_a_stack_joins_models_that_know_different_things_and_drops_one_that_knows_nothing():
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=300)
    halves = [labels[:, None] // 2 == np.arange(4) // 2, labels[:, None] % 2 == np.arange(4) % 2, np.zeros((300, 4))]
    scores = np.array(halves) + rng.normal(0, 0.3, (3, 300, 4))
    stacked = stack(scores, labels, np.arange(300))
    logits = np.tensordot(stacked.weights, scores, 1) @ stacked.mixing + stacked.bias
    assert np.mean(logits.argmax(axis=1) == labels) > 0.9
    assert stacked.shares[2] < 0.1 and stacked.shares.sum() == pytest.approx(1)
