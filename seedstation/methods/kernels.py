"""Choosing and combining kernel ridge models on any views of the samples."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from seedstation.arrays import Floats, Integers, spaced_rows
from seedstation.methods.blending import blend
from seedstation.methods.card import Trial
from seedstation.methods.kernel_model import KernelModel, Member
from seedstation.methods.projection import Projection, fit_projection, root_mean_length, squared_distances
from seedstation.methods.ridge import INTERCEPT, Ridge, Solution
from seedstation.methods.splits import grouped_split
from seedstation.progress import SILENT, Progress

SCALINGS = ("leading components damped", "whitened", "standardised")
# Gamma, for references of mean squared length 1; 0 stands for the linear kernel.
KERNELS = {"linear": 0.0, "wide RBF": 0.15, "narrow RBF": 0.6}
PILOT_GAMMA = 0.12
EMPHASIS_POWERS = (0.5, 0.25)
MOST_MODELS = 24
# Choosing costs the cube of this; only the chosen models are fitted to all the references.
MOST_SAMPLES_TO_CHOOSE_ON = 720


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
    views: Mapping[str, Floats],
    labels: Integers,
    groups: Integers,
    class_count: int,
    seed: int = 0,
    progress: Progress = SILENT,
    *,
    nuisances: Sequence[Floats] | None = None,
    banded: bool = False,
    scalings: Sequence[str] = SCALINGS,
) -> KernelFit:
    """`views` maps a name to a feature matrix. The model takes the same matrices, in the same order.

    `nuisances` gives, for each view, directions to be blind to. `banded` says that neighbouring features
    belong together, so that the telling stretches can be found and emphasised.
    """
    names, matrices = list(views), list(views.values())
    rows = _rows_to_choose_on(labels, groups, seed)
    ridge = Ridge(labels[rows], groups[rows], class_count)
    candidates: list[_Candidate] = []
    for view, matrix in enumerate(matrices):
        features, choosing = matrix[rows].astype(np.float64), progress.part(0, 0.9).step(view, len(views))
        for number, scaling in enumerate(scalings):
            choosing.report(number / len(scalings), f"Trying models on {names[view]}")
            projection = fit_projection(features, scaling, nuisances[view] if nuisances else None)
            projected = projection(features)
            emphasis = _emphasis(projected, ridge) if banded else np.ones(1)
            candidates += _candidates(_Space(view, scaling, projection, emphasis), projected * emphasis, ridge)
    held_out = np.stack([each.solution.held_out for each in candidates])
    blended = blend(held_out, labels[rows], groups[rows], MOST_MODELS)

    chosen: dict[_Space, list[tuple[_Candidate, Floats]]] = {}
    for candidate, weight in zip(candidates, blended.weights, strict=True):
        if weight:
            chosen.setdefault(candidate.space, []).append((candidate, weight * blended.mixing))
    whole = Ridge(labels, groups, class_count) if len(rows) < len(labels) else None
    members: list[Member] = []
    bias = blended.bias
    for space, parts in chosen.items():
        progress.report(0.9 + 0.1 * len(members) / len(chosen), "Fitting the chosen models")
        member, intercept = _member(space, parts, matrices[space.view].astype(np.float64), whole)
        members.append(member)
        bias = bias + intercept

    errors = (held_out.argmax(axis=2) != labels[rows]).mean(axis=1)
    trials = tuple(
        Trial(f"Ridge, {each.kernel} kernel, on {names[each.space.view]}, {each.space.scaling}", error, share)
        for each, error, share in zip(candidates, errors.tolist(), blended.shares.tolist(), strict=True)
    )
    return KernelFit(KernelModel(tuple(members), bias), trials)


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


def _kernel(projected: Floats, gamma: float) -> Floats:
    if not gamma:
        return projected @ projected.T
    squares = squared_distances(projected, projected)
    squares *= -gamma
    return np.exp(squares, out=squares)


def _emphasis(projected: Floats, ridge: Ridge) -> Floats:
    """Found in rounds, each on the features as the last one stressed them, and each trusted less."""
    emphasis = np.ones(projected.shape[1])
    for power in EMPHASIS_POWERS:
        emphasis = emphasis * _relevance(projected * emphasis, ridge) ** power
        emphasis /= root_mean_length(projected * emphasis)
    return emphasis


def _relevance(projected: Floats, ridge: Ridge) -> Floats:
    """The mean squared slope of a pilot model's answers along each stretch of the features."""
    from scipy.ndimage import gaussian_filter1d

    kernel = _kernel(projected, PILOT_GAMMA)
    duals = ridge.tuned(kernel.copy()).duals
    relevance = np.zeros(projected.shape[1])
    for dual in duals.T:
        relevance += ((kernel @ (dual[:, None] * projected) - (kernel @ dual)[:, None] * projected) ** 2).mean(axis=0)
    return np.asarray(gaussian_filter1d(relevance, max(2, len(relevance) / 100)))


def _candidates(space: _Space, projected: Floats, ridge: Ridge) -> Iterator[_Candidate]:
    for name, gamma in KERNELS.items():
        yield _Candidate(space, name, ridge.tuned(_kernel(projected, gamma)))


def _member(
    space: _Space, parts: list[tuple[_Candidate, Floats]], features: Floats, refit: Ridge | None
) -> tuple[Member, Floats]:
    """The candidates of one space as one member, each through its own map to the logits, and their intercept."""
    projected = space.projection(features) * space.emphasis
    by_gamma = {}
    for candidate, to_logits in parts:
        gamma, solution = KERNELS[candidate.kernel], candidate.solution
        duals = refit.duals(_kernel(projected, gamma), solution.penalty) if refit else solution.duals
        by_gamma[gamma] = duals @ to_logits
    total = np.sum(list(by_gamma.values()), axis=0)
    linear = projected.T @ by_gamma.pop(0.0, 0 * total)
    support = projected if by_gamma else projected[:0].copy()
    stacked = np.reshape(list(by_gamma.values()), (len(by_gamma), len(support), total.shape[1]))
    member = Member(space.view, space.projection, space.emphasis, linear, support, np.array(list(by_gamma)), stacked)
    return member, INTERCEPT * total.sum(axis=0)
