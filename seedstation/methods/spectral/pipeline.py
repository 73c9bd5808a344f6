"""All that is learned from reference spectra: the steps, the model and the distance to the references."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seedstation.arrays import Floats, Integers
from seedstation.methods.novelty import Novelty
from seedstation.methods.options import TrainingOptions
from seedstation.methods.spectral.model import Fit, Learner, Model, TrainingSet
from seedstation.methods.spectral.views import Viewer, novelty_view
from seedstation.progress import Progress
from seedstation.spectra.filters import gaussian_smooth
from seedstation.spectra.preprocessing import Exclude, Step, fit_steps, preprocess

EVIDENCE_SMOOTHING = 6.0  # cm⁻¹; people read bands, not points


class Outline:
    """A coarse view of the whole spectrum, whatever the steps crop: foreign material may differ anywhere."""

    def __init__(self, axis: Floats) -> None:
        carbon_dioxide = Exclude()
        outside = (axis < carbon_dioxide.low) | (axis > carbon_dioxide.high)
        self._kept = outside if outside.mean() > 0.5 else np.ones_like(outside)
        self._viewer = Viewer(novelty_view(axis), axis[self._kept])

    def __call__(self, spectra: Floats) -> Floats:
        return self._viewer(spectra[:, self._kept])

    def fit_novelty(self, spectra: Floats, labels: Integers) -> Novelty:
        return Novelty.fit(self(spectra), labels, nuisances=self._viewer.nuisances(spectra[:, self._kept]))


@dataclass(frozen=True, eq=False)
class Pipeline:
    axis: Floats
    steps: tuple[Step, ...]
    model: Model
    outline: Outline
    novelty: Novelty

    def scores(self, spectra: Floats) -> Floats:
        return self.model.scores(preprocess(self.steps, self.axis, spectra)[1])

    def distances(self, spectra: Floats) -> Floats:
        return self.novelty.distances(self.outline(spectra))

    def explained_scores(self, spectra: Floats) -> tuple[Floats, Floats]:
        """The scores, and on the method's axis what speaks for the best class against the next, from -1 to 1."""
        axis, prepared = preprocess(self.steps, self.axis, spectra)
        scores, evidence_for = self.model.explained_scores(prepared)
        ranking = np.argsort(-scores, axis=1, kind="stable")
        evidence = np.zeros(spectra.shape, dtype=np.float32)
        evidence[:, np.searchsorted(self.axis, axis)] = evidence_for(ranking[:, 0], ranking[:, 1])
        evidence = gaussian_smooth(self.axis, evidence, EVIDENCE_SMOOTHING)
        return scores, evidence / np.maximum(np.abs(evidence).max(axis=1, keepdims=True), 1e-30)


def fit_pipeline(
    data: TrainingSet, steps: Sequence[Step], learn: Learner, options: TrainingOptions, progress: Progress
) -> tuple[Pipeline, Fit]:
    """`data` holds raw absorbance on the method's axis."""
    fitted, axis, spectra = fit_steps(steps, data.axis, data.spectra)
    fit = learn(replace(data, axis=axis, spectra=spectra), options, progress)
    outline = Outline(data.axis)
    return Pipeline(data.axis, fitted, fit.model, outline, outline.fit_novelty(data.spectra, data.labels)), fit
