"""Weights for combining models, from their held-out scores."""

import numpy as np

from seedstation.arrays import Floats, Integers

ROUNDS = 15


def blend(scores: Floats, labels: Integers, groups: Integers) -> Floats:
    """Greedy forward selection; `scores` is models × samples × classes."""
    targets = np.eye(scores.shape[2])[labels] - 1 / scores.shape[2]
    weights, total = np.zeros(len(scores)), np.zeros(scores.shape[1:])
    for size in range(1, ROUNDS + 1):
        best = int((((total + scores) / size - targets) ** 2).sum(axis=(1, 2)).argmin())
        weights[best] += 1 / ROUNDS
        total += scores[best]
    return weights
