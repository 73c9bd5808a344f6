"""Combining models, from their held-out scores."""

from dataclasses import dataclass

import numpy as np

from seedstation.arrays import Floats, Integers
from seedstation.methods.decision import fit_sharpness, log_softmax

TOLERANCE = 1.5  # standard errors of held-out loss, over which a model's share falls by a factor e
MIXING_PENALTY = 0.25
LARGE_GROUP = 5  # samples
ENOUGH_GROUPS = 20  # a class


@dataclass(frozen=True, eq=False)
class Blend:
    """Logits are the models' scores times `weights`, summed, times `mixing`, plus `bias`."""

    shares: Floats
    weights: Floats
    mixing: Floats
    bias: Floats


def blend(scores: Floats, labels: Integers, groups: Integers, most: int) -> Blend:
    """`scores` is models × samples × classes.

    A few hundred references cannot tell the best model from the next twenty, so all that might be best share.
    """
    group_numbers = np.unique(groups, return_inverse=True)[1]
    group_count = int(group_numbers.max()) + 1
    sharpness = np.array([fit_sharpness(each, labels, group_count) for each in scores])
    losses = -log_softmax(sharpness[:, None, None] * scores)[:, np.arange(len(labels)), labels]
    excess = losses - losses[losses.sum(axis=1).argmin()]
    by_group = np.array([np.bincount(group_numbers, each) for each in excess])
    standard_error = np.median(by_group.std(axis=1)) * np.sqrt(group_count)
    shares = np.exp(-excess.sum(axis=1) / (TOLERANCE * standard_error + 1e-12))
    shares[np.argsort(-shares, kind="stable")[most:]] = 0
    shares[shares < 0.02] = 0
    shares /= shares.sum()
    weights = shares * sharpness
    class_count = scores.shape[2]
    if len(labels) > LARGE_GROUP * group_count and group_count < ENOUGH_GROUPS * class_count:
        # Holding out one of a few large groups starves its own class, and a correction would learn that as a rule.
        return Blend(shares, weights, np.eye(class_count), np.zeros(class_count))
    return Blend(shares, weights, *_mixing(np.tensordot(weights, scores, 1), labels))


def _mixing(logits: Floats, labels: Integers) -> tuple[Floats, Floats]:
    """Least squares shortchanges small classes and those between others; a logistic correction gives it back."""
    from scipy.optimize import minimize

    class_count, spread = logits.shape[1], logits.std() or 1.0
    inputs, targets = np.column_stack([logits / spread, np.ones(len(labels))]), np.eye(class_count)[labels]

    def loss(flat: Floats) -> tuple[float, Floats]:
        logs = log_softmax(logits + inputs @ flat.reshape(-1, class_count))
        slope = (inputs.T @ (np.exp(logs) - targets)).ravel()
        return float(MIXING_PENALTY * flat @ flat - (logs * targets).sum()), slope + 2 * MIXING_PENALTY * flat

    start = np.zeros((class_count + 1) * class_count)
    correction = minimize(loss, start, jac=True, method="L-BFGS-B").x.reshape(-1, class_count)
    return np.eye(class_count) + correction[:-1] / spread, correction[-1]
