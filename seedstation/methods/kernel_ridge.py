"""Kernel ridge regression on class indicators: leave-one-group-out answers in closed form, and a blend of them.

`labels` and `groups` are (samples,). A kernel is (samples, samples); scores and duals are (samples, classes).
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from seedstation.common.arrays import Floats, Integers, blocks, spaced_rows
from seedstation.common.language import tr
from seedstation.common.progress import SILENT, Progress, in_threads, side_by_side
from seedstation.common.stored_prose import recorded, reworded
from seedstation.methods.card import Trial
from seedstation.methods.decision import fit_temperature, log_softmax
from seedstation.methods.kernel_model import (
    BLOCK,
    KernelModel,
    Member,
    Projection,
    Rounded,
    fit_projection,
    fit_projections,
    root_mean_length,
    squared_distances,
)
from seedstation.methods.splits import grouped_split

PENALTIES = np.logspace(-5, 1, 10)
QUICK_PENALTY = 0.1
INTERCEPT = 10.0  # a constant added to the kernel, so that the class shares are held out too
GROUP_EFFECT = 0.01  # each group may have an offset of its own, which then is not learned as class

TOLERANCE = 1.5  # standard errors of held-out loss, over which a model's share falls by a factor e
MIXING_PENALTY = 0.25
STACKING_PENALTY, LEAST_WEIGHT = 10.0, 0.01
STACKED_MIXING_PENALTY = 2.0
LARGE_GROUP = 5  # samples
ENOUGH_GROUPS = 20  # a class

SCALINGS = ("leading components damped", "whitened", "standardised")
# Gamma, for references of mean squared length 1; 0 stands for the linear kernel.
KERNELS = {recorded("linear"): 0.0, recorded("wide RBF"): 0.15, recorded("narrow RBF"): 0.6}
PILOT_GAMMA = 0.12
EMPHASIS_POWERS = (0.5, 0.25)
MOST_MODELS = 24
# Choosing costs the cube of this; only the chosen models are fitted to all the references.
MOST_SAMPLES_TO_CHOOSE_ON = 720
KERNEL_BYTES = 64 * 2**20  # for the half kernels that are solved side by side


@dataclass(frozen=True, eq=False)
class Solution:
    penalty: float
    duals: Floats
    held_out: Floats  # each sample's scores from the model fitted without its group


class Ridge:
    """One set of references, for any number of kernels."""

    def __init__(self, labels: Integers, groups: Integers, class_count: int) -> None:
        self.targets = np.eye(class_count)[labels] - 1 / class_count
        _, self._groups, counts = np.unique(groups, return_inverse=True, return_counts=True)
        self._offsets = GROUP_EFFECT * (counts > 1)[self._groups]
        members = [np.flatnonzero(self._groups == group) for group in range(len(counts))]
        # Groups of one size are solved in one call.
        sizes = sorted({len(rows) for rows in members})
        self.blocks = [np.stack([rows for rows in members if len(rows) == size]) for size in sizes]

    def tuned(self, kernel: Floats) -> Solution:
        """With the penalty of least PRESS, by block leave-one-out (An et al. 2007). Overwrites the kernel."""
        energies, vectors = np.linalg.eigh(self._completed(kernel))
        inverses = 1 / (np.maximum(energies, 0) + PENALTIES[:, None])
        duals = vectors @ (inverses[:, :, None] * (vectors.T @ self.targets))
        misses = np.empty_like(duals)
        for rows in self.blocks:
            own = vectors[rows]
            if rows.shape[1] == 1:
                misses[:, rows] = duals[:, rows] / (inverses @ (own[:, 0] ** 2).T)[:, :, None, None]
            else:
                corners = np.stack([(own * inverse) @ own.transpose(0, 2, 1) for inverse in inverses])
                misses[:, rows] = np.linalg.solve(corners, duals[:, rows])
        best = int((misses**2).sum(axis=(1, 2)).argmin())
        return Solution(float(PENALTIES[best]), duals[best], self.targets - misses[best])

    def duals(self, features: Floats, gamma: float, penalty: float) -> Floats:
        """For (samples, features) under an RBF kernel, or the linear one if `gamma` is 0."""
        if not gamma and features.shape[1] < len(features):
            return self._duals_by_woodbury(features, penalty)

        def strip(columns: slice) -> Floats:
            below, own = features[columns.start :], features[columns]
            kernel = np.exp(-gamma * squared_distances(below, own)) if gamma else below @ own.T
            kernel[np.diag_indices(len(own))] += penalty
            return self._completed(kernel, columns.start)

        return _solved(in_threads(strip, blocks(len(features), BLOCK)), self.targets)

    def _duals_by_woodbury(self, features: Floats, penalty: float) -> Floats:
        def whitened(columns: Floats) -> Floats:
            """Times the inverse root of what the penalty and the groups' offsets add to the kernel. In place."""
            for rows in self.blocks:
                if (size := rows.shape[1]) > 1:
                    removed = 1 - np.sqrt(penalty / (penalty + GROUP_EFFECT * size))
                    columns[rows] -= removed * columns[rows].mean(axis=1, keepdims=True)
            columns /= np.sqrt(penalty)
            return columns

        inputs = whitened(np.column_stack([features, np.full(len(features), np.sqrt(INTERCEPT))]))
        targets = whitened(self.targets.copy())
        slopes = np.linalg.solve(inputs.T @ inputs + np.eye(inputs.shape[1]), inputs.T @ targets)
        return whitened(targets - inputs @ slopes)

    def _completed(self, kernel: Floats, start: int = 0) -> Floats:
        """With the intercept and the groups' offsets. Its rows and columns both begin at the sample `start`."""
        columns = slice(start, start + kernel.shape[1])
        kernel += INTERCEPT
        same_group = self._groups[start:, None] == self._groups[columns]
        return np.asarray(np.add(kernel, self._offsets[columns], out=kernel, where=same_group))


def _solved(strips: Iterable[Floats], targets: Floats) -> Floats:
    """Left-looking block Cholesky. Each strip is some columns of a positive definite matrix, from the diagonal down.

    SciPy's needs the whole matrix, which is twice the memory, and stops all other threads while it runs.
    """
    factor: list[tuple[slice, Floats, Floats]] = []  # columns, the inverse of their corner, and all below it
    solution = targets.copy()
    for strip in strips:
        height, width = strip.shape
        for _, _, below in factor:
            strip -= below[-height:] @ below[-height:][:width].T
        columns = slice(len(targets) - height, len(targets) - height + width)
        inverse = np.linalg.inv(np.linalg.cholesky(strip[:width]))
        factor.append((columns, inverse, below := strip[width:] @ inverse.T))
        solution[columns] = inverse @ solution[columns]
        solution[columns.stop :] -= below @ solution[columns]
    for columns, inverse, below in reversed(factor):
        solution[columns] = inverse.T @ (solution[columns] - below.T @ solution[columns.stop :])
    return solution


def quick_held_out_scores(features: Floats, labels: Integers, groups: Integers, class_count: int) -> Floats:
    """Linear ridge regression's leave-one-group-out scores, from (samples, features). For screening, not figures."""
    ridge = Ridge(labels, groups, class_count)
    projected = fit_projection(features, "leading components damped")(features)
    with_intercept = np.column_stack([projected, np.full(len(labels), np.sqrt(INTERCEPT))])
    vectors, lengths, _ = np.linalg.svd(with_intercept, full_matrices=False)
    shrinkage = lengths**2 / (lengths**2 + QUICK_PENALTY)
    misses = ridge.targets - (vectors * shrinkage) @ (vectors.T @ ridge.targets)
    for rows in ridge.blocks:
        leverage = (vectors[rows] * shrinkage) @ vectors[rows].transpose(0, 2, 1)
        misses[rows] = np.linalg.solve(np.eye(rows.shape[1]) - leverage, misses[rows])
    return ridge.targets - misses


@dataclass(frozen=True, eq=False)
class Blend:
    """Logits are the models' scores times `weights`, summed, times `mixing`, plus `bias`."""

    shares: Floats
    weights: Floats
    mixing: Floats
    bias: Floats


def blend(scores: Floats, labels: Integers, groups: Integers, most: int = MOST_MODELS) -> Blend:
    """Model averaging by exponential weights of held-out log loss. `scores` is (models, samples, classes).

    A few hundred references cannot tell the best model from the next twenty, so all that might be best share.
    """
    group_numbers = np.unique(groups, return_inverse=True)[1]
    group_count = int(group_numbers.max()) + 1
    temperatures = np.array([fit_temperature(each, labels, group_count) for each in scores])
    losses = -log_softmax(scores / temperatures[:, None, None])[:, np.arange(len(labels)), labels]
    excess = losses - losses[losses.sum(axis=1).argmin()]
    by_group = np.array([np.bincount(group_numbers, each) for each in excess])
    standard_error = np.median(by_group.std(axis=1)) * np.sqrt(group_count)
    shares = np.exp(-excess.sum(axis=1) / (TOLERANCE * standard_error + 1e-12))
    shares[np.argsort(-shares, kind="stable")[most:]] = 0
    shares[shares < 0.02] = 0
    shares /= shares.sum()
    return _mixed(shares, shares / temperatures, scores, labels, group_count, MIXING_PENALTY)


def stack(scores: Floats, labels: Integers, groups: Integers) -> Blend:
    """Stacking (Breiman 1996): positive weights of least held-out log loss. `scores` is (models, samples, classes).

    For models that see different things, where a weak one may still know what the best does not.
    """
    from scipy.optimize import minimize

    group_count, targets = len(np.unique(groups)), np.eye(scores.shape[2])[labels]
    temperatures = np.array([fit_temperature(each, labels, group_count) for each in scores])
    logits = scores / temperatures[:, None, None]

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs = log_softmax(np.tensordot(weights, logits, 1))
        slope = np.tensordot(logits, np.exp(logs) - targets, 2) + 2 * STACKING_PENALTY * weights
        return float(STACKING_PENALTY * weights @ weights - (logs * targets).sum()), slope

    count = len(scores)
    weights = minimize(loss, np.ones(count) / count, jac=True, bounds=[(LEAST_WEIGHT, None)] * count).x
    return _mixed(weights / weights.sum(), weights / temperatures, scores, labels, group_count, STACKED_MIXING_PENALTY)


def _mixed(
    shares: Floats, weights: Floats, scores: Floats, labels: Integers, group_count: int, penalty: float
) -> Blend:
    class_count = scores.shape[2]
    few_and_large = len(labels) > LARGE_GROUP * group_count and group_count < ENOUGH_GROUPS * class_count
    if few_and_large or group_count <= len(np.unique(labels)):
        # Holding out such a group, or a class's only one, starves that class: a correction would learn it as a rule.
        return Blend(shares, weights, np.eye(class_count), np.zeros(class_count))
    return Blend(shares, weights, *_mixing(np.tensordot(weights, scores, 1), labels, penalty))


def _mixing(logits: Floats, labels: Integers, penalty: float) -> tuple[Floats, Floats]:
    """Matrix scaling (Guo et al. 2017): a (classes, classes) matrix and a (classes,) bias.

    Least squares shortchanges small classes and those between others, and this gives it back.
    """
    from scipy.optimize import minimize

    class_count, spread = logits.shape[1], logits.std() or 1.0
    inputs, targets = np.column_stack([logits / spread, np.ones(len(labels))]), np.eye(class_count)[labels]

    def loss(flat: Floats) -> tuple[float, Floats]:
        logs = log_softmax(logits + inputs @ flat.reshape(-1, class_count))
        slope = (inputs.T @ (np.exp(logs) - targets)).ravel()
        return float(penalty * flat @ flat - (logs * targets).sum()), slope + 2 * penalty * flat

    start = np.zeros((class_count + 1) * class_count)
    correction = minimize(loss, start, jac=True, method="L-BFGS-B").x.reshape(-1, class_count)
    return np.eye(class_count) + correction[:-1] / spread, correction[-1]


@dataclass(frozen=True, eq=False)
class KernelFit:
    model: KernelModel
    trials: tuple[Trial, ...]


@dataclass(frozen=True, eq=False)
class _Space:
    view: int
    scaling: str
    projection: Projection
    emphasis: Floats


@dataclass(frozen=True, eq=False)
class _Candidate:
    space: _Space
    kernel: str
    solution: Solution


def fit_kernels(
    views: Iterable[tuple[str, Floats]],
    labels: Integers,
    groups: Integers,
    class_count: int,
    seed: int = 0,
    progress: Progress = SILENT,
    *,
    nuisances: Sequence[Floats] | None = None,
    banded: bool = False,
    scalings: Sequence[str] = SCALINGS,
    kernels: Sequence[str] = tuple(KERNELS),
    blending: Callable[[Floats, Integers, Integers], Blend] = blend,
) -> KernelFit:
    """`views` gives names with their feature matrices. The model takes the same matrices, in the same order.

    `nuisances` gives, for each view, directions to be blind to. `banded` says that neighbouring features
    belong together, so that the telling stretches can be found and emphasised.
    """
    rows = _rows_to_choose_on(labels, groups, seed)
    ridge = Ridge(labels[rows], groups[rows], class_count)
    names, chosen_on, references = zip(*((name, each[rows], Rounded.of(each)) for name, each in views), strict=True)

    def scaled(view: int) -> list[tuple[int, str, Projection]]:
        progress.check_cancelled()
        found = fit_projections(chosen_on[view].astype(np.float64), scalings, nuisances[view] if nuisances else None)
        return [(view, scaling, projection) for scaling, projection in zip(scalings, found, strict=True)]

    def try_space(plain: tuple[int, str, Projection], choosing: Progress) -> list[_Candidate]:
        view, scaling, projection = plain
        choosing.report(0, tr("Trying models on {view}").format(view=reworded(names[view])))
        projected = projection(chosen_on[view].astype(np.float64))
        emphasis = _emphasis(projected, ridge) if banded else np.ones(1)
        return list(_candidates(_Space(view, scaling, projection, emphasis), projected * emphasis, ridge, kernels))

    spaces = list(chain.from_iterable(in_threads(scaled, range(len(names)))))
    candidates = list(chain.from_iterable(side_by_side(try_space, spaces, progress.part(0, 0.8))))
    held_out = np.stack([each.solution.held_out for each in candidates])
    blended = blending(held_out, labels[rows], groups[rows])

    chosen: dict[_Space, list[tuple[_Candidate, Floats]]] = {}
    for candidate, weight in zip(candidates, blended.weights, strict=True):
        if weight:
            chosen.setdefault(candidate.space, []).append((candidate, weight * blended.mixing))
    whole = Ridge(labels, groups, class_count)

    def fit_space(space: _Space, fitting: Progress) -> tuple[Member, Floats]:
        fitting.report(0, tr("Fitting the chosen models"))
        return _member(space, chosen[space], references[space.view], whole)

    most = KERNEL_BYTES // (4 * len(labels) ** 2)
    members, intercepts = zip(*side_by_side(fit_space, list(chosen), progress.part(0.8, 1), most), strict=True)

    errors = (held_out.argmax(axis=2) != labels[rows]).mean(axis=1)
    trials = tuple(
        Trial(_title(each, names[each.space.view]), error, share)
        for each, error, share in zip(candidates, errors.tolist(), blended.shares.tolist(), strict=True)
    )
    return KernelFit(KernelModel(members, sum(intercepts, blended.bias)), trials)


def _title(candidate: _Candidate, view: str) -> str:
    kernel, scaling = candidate.kernel, candidate.space.scaling
    return recorded("Ridge, {kernel} kernel, on {view}, {scaling}", kernel=kernel, view=view, scaling=scaling)


def _rows_to_choose_on(labels: Integers, groups: Integers, seed: int) -> Integers:
    share = MOST_SAMPLES_TO_CHOOSE_ON / len(labels)
    if share >= 1:
        return np.arange(len(labels))
    rows = np.flatnonzero(grouped_split(labels, groups, [share, 1 - share], seed) == 0)
    if len(np.unique(groups[rows])) >= 20 and set(labels[rows]) == set(labels):
        return rows
    # A few large groups, or a rare class: thin each instead of dropping whole ones.
    order = np.lexsort((groups, labels))
    firsts = np.unique(np.column_stack([labels, groups]), axis=0, return_index=True)[1]
    rare = firsts[np.bincount(labels[firsts])[labels[firsts]] < 20]
    return np.union1d(order[spaced_rows(len(order), MOST_SAMPLES_TO_CHOOSE_ON)], rare)


def _kernel(products: Floats, gamma: float) -> Floats:
    """From the samples' inner products, (samples, samples)."""
    lengths = products.diagonal()
    return np.exp(-gamma * np.maximum(lengths[:, None] + lengths - 2 * products, 0)) if gamma else products.copy()


def _emphasis(projected: Floats, ridge: Ridge) -> Floats:
    """A weight for each feature, (features,). Found in rounds, each on the last one's weights and each trusted less."""
    emphasis = np.ones(projected.shape[1])
    for power in EMPHASIS_POWERS:
        emphasis = emphasis * _relevance(projected * emphasis, ridge) ** power
        emphasis /= root_mean_length(projected * emphasis)
    return emphasis


def _relevance(projected: Floats, ridge: Ridge) -> Floats:
    """Sensitivity analysis, (features,): the mean squared slope of a pilot model's scores, smoothed over neighbours."""
    from scipy.ndimage import gaussian_filter1d

    kernel = _kernel(projected @ projected.T, PILOT_GAMMA)
    duals = ridge.tuned(kernel.copy()).duals
    # Summed over samples and classes, the squared slopes are one quadratic form in each feature's column.
    scores = kernel @ duals
    form = (kernel @ kernel.T) * (duals @ duals.T) - 2 * kernel * (scores @ duals.T) + np.diag((scores**2).sum(axis=1))
    relevance = np.maximum(np.einsum("ij,ij->j", projected, form @ projected), 0) / len(projected)
    return np.asarray(gaussian_filter1d(relevance, max(2, len(relevance) / 100)))


def _candidates(space: _Space, projected: Floats, ridge: Ridge, kernels: Sequence[str]) -> Iterator[_Candidate]:
    products = projected @ projected.T
    for name in kernels:
        yield _Candidate(space, name, ridge.tuned(_kernel(products, KERNELS[name])))


def _member(
    space: _Space, parts: list[tuple[_Candidate, Floats]], references: Rounded, ridge: Ridge
) -> tuple[Member, Floats]:
    """The candidates of one space as one member, each through its own map to the logits, and their intercept.

    They are fitted to the references as rounded for the file, since large duals would magnify a rounding made later.
    """
    projected = references.projected(space.projection, space.emphasis)
    by_gamma = {}
    for candidate, to_logits in parts:
        gamma = KERNELS[candidate.kernel]
        by_gamma[gamma] = ridge.duals(projected, gamma, candidate.solution.penalty) @ to_logits
    total = np.sum(list(by_gamma.values()), axis=0)
    linear = projected.T @ by_gamma.pop(0.0, 0 * total)
    support = references if by_gamma else projected[:0].copy()
    stacked = np.stack(list(by_gamma.values())) if by_gamma else np.zeros((0, 0, total.shape[1]))
    member = Member(space.view, space.projection, space.emphasis, linear, support, np.array(list(by_gamma)), stacked)
    return member, INTERCEPT * total.sum(axis=0)
