"""The paper's radar chart, as numbers."""

from collections.abc import Sequence

import numpy as np

from seedstation.methods.comparison.results import Entry

AXES = ("Accuracy", "Kappa", "MCC", "Quick training", "Few parameters")
NOTE = (
    "Further out is better. Accuracy, kappa and MCC run from 0 at the centre to 1 at the rim. Training time and "
    "parameters are on a logarithmic scale, from the models' largest near the centre to their smallest at the rim."
)
INNERMOST = 0.1


def radar(entries: Sequence[Entry]) -> tuple[tuple[str, ...], list[list[float]]]:
    """The axes' names, and for each entry a value from 0 to 1 on each axis."""
    merits = np.clip([(each.metrics.accuracy, each.metrics.kappa, each.metrics.mcc) for each in entries], 0, 1)
    costs = np.log([(max(each.training_seconds, 1e-3), each.parameters or 1) for each in entries])
    if any(each.parameters is None for each in entries):  # an uncounted model must not pass for the smallest
        costs = costs[:, :1]
    thrift = 1 - (1 - INNERMOST) * (costs - costs.min(axis=0)) / np.maximum(np.ptp(costs, axis=0), 1e-12)
    return AXES[: merits.shape[1] + costs.shape[1]], np.hstack([merits, thrift]).tolist()
