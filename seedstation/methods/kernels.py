"""Choosing and combining kernel ridge models on any views of the samples.

Ridge regression gives its leave-one-group-out answers in closed form, so hundreds of candidates can be
validated for the price of fitting each once.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from seedstation.arrays import Floats, Integers
from seedstation.methods.blending import blend
from seedstation.methods.card import Trial
from seedstation.methods.kernel_model import KernelModel, Member
from seedstation.methods.projection import SCALINGS, fit_projection, squared_distances
from seedstation.methods.splits import grouped_split
from seedstation.progress import SILENT, Progress

# Gamma times the mean squared distance between references; 0 stands for the linear kernel.
KERNELS = {"linear": 0.0, "wide RBF": 0.25, "narrow RBF": 1.5}
PENALTIES = np.logspace(-5, 1, 10)
QUICK_PENALTY = 0.1
INTERCEPT = 10.0  # a constant added to the kernel, so that the class shares are held out too
# Choosing costs the cube of this; only the chosen models are fitted to all the references.
MOST_SAMPLES_TO_CHOOSE_ON = 720


@dataclass(frozen=True, eq=False)
class KernelFit:
    model: KernelModel
    trials: tuple[Trial, ...]


@dataclass(frozen=True, eq=False)
class Candidate:
    view: int
    scaling: str
    kernel: str
    penalty: float
    held_out: Floats


def fit_kernels(
    views: Mapping[str, Floats],
    labels: Integers,
    groups: Integers,
    class_count: int,
    seed: int = 0,
    progress: Progress = SILENT,
) -> KernelFit:
    """`views` maps a name to a feature matrix. The model takes the same matrices, in the same order."""
    names, matrices = list(views), list(views.values())
    targets = np.eye(class_count)[labels] - 1 / class_count
    rows = _rows_to_choose_on(labels, groups, seed)
    candidates: list[Candidate] = []
    for view, features in enumerate(matrices):
        progress.report(0.9 * view / len(views), f"Trying models on {names[view]}")
        candidates += _candidates(view, features[rows].astype(np.float64), targets[rows], groups[rows])
    weights = blend(np.stack([each.held_out for each in candidates]), labels[rows], groups[rows])

    chosen: dict[tuple[int, str], list[tuple[Candidate, float]]] = {}
    for candidate, weight in zip(candidates, weights, strict=True):
        if weight:
            chosen.setdefault((candidate.view, candidate.scaling), []).append((candidate, weight))
    members, bias = [], np.zeros(class_count)
    for (view, _), parts in chosen.items():
        progress.report(0.9 + 0.1 * len(members) / len(chosen), "Fitting the chosen models")
        member, intercept = _fit_member(parts, matrices[view].astype(np.float64), targets)
        members.append(member)
        bias += intercept
    trials = tuple(
        Trial(
            f"Ridge, {each.kernel} kernel, on {names[each.view]}, {each.scaling}",
            float(np.mean(each.held_out.argmax(axis=1) != labels[rows])),
            float(weight / weights.sum()),
        )
        for each, weight in zip(candidates, weights, strict=True)
    )
    return KernelFit(KernelModel(tuple(members), bias), trials)


def quick_held_out_scores(features: Floats, labels: Integers, groups: Integers, class_count: int) -> Floats:
    """One linear model's scores for each sample, without that sample's group. For screening, not for figures."""
    targets = np.eye(class_count)[labels] - 1 / class_count
    projected = fit_projection(features, "leading components damped")(features)
    with_intercept = np.column_stack([projected, np.full(len(labels), np.sqrt(INTERCEPT))])
    vectors, lengths, _ = np.linalg.svd(with_intercept, full_matrices=False)
    shrinkage = lengths**2 / (lengths**2 + QUICK_PENALTY)
    residuals = targets - (vectors * shrinkage) @ (vectors.T @ targets)
    scores = np.empty_like(targets)
    for rows in _blocks(groups):
        leverage = (vectors[rows] * shrinkage) @ vectors[rows].transpose(0, 2, 1)
        scores[rows] = targets[rows] - np.linalg.solve(np.eye(rows.shape[1]) - leverage, residuals[rows])
    return scores


def _rows_to_choose_on(labels: Integers, groups: Integers, seed: int) -> Integers:
    share = MOST_SAMPLES_TO_CHOOSE_ON / len(labels)
    if share >= 1:
        return np.arange(len(labels))
    return np.flatnonzero(grouped_split(labels, groups, [share, 1 - share], seed) == 0)


def _kernel(projected: Floats, kernel: str) -> Floats:
    if not KERNELS[kernel]:
        return projected @ projected.T + INTERCEPT
    return np.exp(-KERNELS[kernel] / 2 * squared_distances(projected, projected)) + INTERCEPT


def _candidates(view: int, features: Floats, targets: Floats, groups: Integers) -> Iterator[Candidate]:
    blocks = _blocks(groups)
    for scaling in SCALINGS:
        projected = fit_projection(features, scaling)(features)
        for kernel in KERNELS:
            held_out = _held_out_scores(_kernel(projected, kernel), targets, blocks)
            best = int(((held_out - targets) ** 2).sum(axis=(1, 2)).argmin())
            yield Candidate(view, scaling, kernel, float(PENALTIES[best]), held_out[best])


def _blocks(groups: Integers) -> list[Integers]:
    """The groups' rows, stacked by group size so that each size is solved in one call."""
    by_size: dict[int, list[Integers]] = {}
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        by_size.setdefault(len(rows), []).append(rows)
    return [np.stack(rows) for rows in by_size.values()]


def _held_out_scores(kernel: Floats, targets: Floats, blocks: list[Integers]) -> Floats:
    """For each penalty, what ridge regression fitted without a sample's group gives for that sample."""
    energies, vectors = np.linalg.eigh(kernel)
    inverses = 1 / (np.maximum(energies, 0) + PENALTIES[:, None])
    duals = vectors @ (inverses[:, :, None] * (vectors.T @ targets))
    scores = np.empty_like(duals)
    for rows in blocks:
        own = vectors[rows]
        if rows.shape[1] == 1:
            corners = (inverses @ (own[:, 0] ** 2).T)[:, :, None, None]
            scores[:, rows] = targets[rows] - duals[:, rows] / corners
        else:
            corners = np.stack([(own * inverse) @ own.transpose(0, 2, 1) for inverse in inverses])
            scores[:, rows] = targets[rows] - np.linalg.solve(corners, duals[:, rows])
    return scores


def _fit_member(parts: list[tuple[Candidate, float]], features: Floats, targets: Floats) -> tuple[Member, Floats]:
    from scipy.linalg import cho_factor, cho_solve

    first = parts[0][0]
    projection = fit_projection(features, first.scaling)
    projected = projection(features)
    linear, intercept = np.zeros((features.shape[1], targets.shape[1])), np.zeros(targets.shape[1])
    gammas, duals = [], []
    for candidate, weight in parts:
        kernel = _kernel(projected, candidate.kernel)
        kernel[np.diag_indices_from(kernel)] += candidate.penalty
        dual = weight * cho_solve(cho_factor(kernel.T, overwrite_a=True, check_finite=False), targets)
        intercept += INTERCEPT * dual.sum(axis=0)
        if KERNELS[candidate.kernel]:
            gammas.append(KERNELS[candidate.kernel] / 2)
            duals.append(dual)
        else:
            linear += projected.T @ dual
    support = projected if gammas else projected[:0]
    stacked = np.reshape(duals, (len(gammas), len(support), targets.shape[1]))
    return Member(first.view, projection, linear, support, np.array(gammas), stacked), intercept
