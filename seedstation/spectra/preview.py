"""Steps tried on a handful of spectra, so that the answer is as quick for 3,000 samples as for ten."""

from collections.abc import Collection, Sequence

import numpy as np

from seedstation.arrays import Floats
from seedstation.progress import SILENT, Progress
from seedstation.spectra.preprocessing import Step, preprocess

MOST_EXAMPLES = 6


def example_positions(names: Sequence[str], selected: Collection[str]) -> list[int]:
    """The selected samples, and then others spread evenly over the rest."""
    chosen = [position for position, name in enumerate(names) if name in selected][:MOST_EXAMPLES]
    others = np.setdiff1d(np.arange(len(names)), chosen)
    count = min(MOST_EXAMPLES - len(chosen), len(others))
    return chosen + others[np.linspace(0, len(others) - 1, count).round().astype(int)].tolist()


def preview(
    steps: Sequence[Step], axis: Floats, spectra: Floats, *, fitted: bool, progress: Progress = SILENT
) -> tuple[Floats, Floats]:
    """A method's steps are `fitted` already; a draft's learn from the examples."""
    spectra = spectra.astype(np.float64)
    for done, step in enumerate(steps):
        progress.report(done / len(steps))
        axis, spectra = preprocess([step if fitted else step.fitted(spectra)], axis, spectra)
    return axis, spectra
