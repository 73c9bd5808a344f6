"""Ridge regression on class indicators, with its leave-one-group-out answers in closed form."""

from dataclasses import dataclass

import numpy as np

from seedstation.arrays import Floats, Integers
from seedstation.methods.projection import fit_projection

PENALTIES = np.logspace(-5, 1, 10)
QUICK_PENALTY = 0.1
INTERCEPT = 10.0  # a constant added to the kernel, so that the class shares are held out too
GROUP_EFFECT = 0.01  # each group may have an offset of its own, which then is not learned as class


@dataclass(frozen=True, eq=False)
class Solution:
    penalty: float
    duals: Floats
    held_out: Floats  # each sample's scores from the model fitted without its group


class Ridge:
    """One set of references, for any number of kernels."""

    def __init__(self, labels: Integers, groups: Integers, class_count: int) -> None:
        self.targets = np.eye(class_count)[labels] - 1 / class_count
        members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        # Groups of one size are solved in one call.
        sizes = sorted({len(rows) for rows in members})
        self.blocks = [np.stack([rows for rows in members if len(rows) == size]) for size in sizes]

    def tuned(self, kernel: Floats) -> Solution:
        """With the penalty that gives the least held-out squared error. Overwrites the kernel."""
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

    def duals(self, kernel: Floats, penalty: float) -> Floats:
        """Overwrites the kernel."""
        from scipy.linalg import cho_factor, cho_solve

        self._completed(kernel)[np.diag_indices_from(kernel)] += penalty
        return np.asarray(cho_solve(cho_factor(kernel.T, overwrite_a=True, check_finite=False), self.targets))

    def _completed(self, kernel: Floats) -> Floats:
        kernel += INTERCEPT
        for rows in self.blocks:
            if rows.shape[1] > 1:
                kernel[rows[:, :, None], rows[:, None, :]] += GROUP_EFFECT
        return kernel


def quick_held_out_scores(features: Floats, labels: Integers, groups: Integers, class_count: int) -> Floats:
    """One linear model's scores for each sample, without that sample's group. For screening, not for figures."""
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
