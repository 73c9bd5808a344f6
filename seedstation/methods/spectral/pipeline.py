"""All that is learned from reference spectra: steps, model, the distance to them, and each class's envelope.

`spectra` is (samples, points): raw absorbance on the method's rising axis in cm⁻¹.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seedstation.common.arrays import Floats, Integers
from seedstation.common.progress import Progress
from seedstation.methods.kernel_model import principal_components
from seedstation.methods.novelty import Novelty
from seedstation.methods.options import TrainingOptions
from seedstation.methods.spectral.spectral_model import Fit, Learner, Model, TrainingSet
from seedstation.methods.spectral.views import Viewer, novelty_view
from seedstation.spectra.preprocessing import Exclude, Step, fit_steps, preprocess
from seedstation.spectra.spectrum import gaussian_smooth

EVIDENCE_SMOOTHING = 6.0  # cm⁻¹; people read bands, not points


@dataclass(frozen=True, eq=False)
class ClassProfiles:
    """Absorbance on the method's axis, a row for each class; nine references in ten lie between low and high."""

    means: Floats
    lows: Floats
    highs: Floats
    centre: Floats
    directions: Floats
    positions: Floats  # each reference on the map
    labels: Integers

    @classmethod
    def of(cls, spectra: Floats, features: Floats, labels: Integers) -> "ClassProfiles":
        envelopes = []
        for label in range(labels.max() + 1):
            own = spectra[labels == label]
            # Amount and baseline are taken out, or the envelope would show only how pellets differ.
            alike = matched(own, own.mean(axis=0))
            envelopes.append([alike.mean(axis=0), *np.quantile(alike, [0.05, 0.95], axis=0)])
        centre = features.mean(axis=0)
        leading = principal_components(features - centre, count=2)[0]
        directions = np.pad(leading, ((0, 2 - len(leading)), (0, 0)))
        means, lows, highs = np.stack(envelopes, axis=1)
        return cls(means, lows, highs, centre, directions, (features - centre) @ directions.T, labels)

    def place(self, features: Floats) -> Floats:
        """Scores on the first two principal components, (samples, 2)."""
        return (features - self.centre) @ self.directions.T

    def envelope_for(self, spectrum: Floats, label: int) -> tuple[Floats, Floats, Floats]:
        """A class's low, mean and high, with this sample's amount and baseline."""
        mean = self.means[label]
        amounts, baselines = _amount_and_baseline(spectrum[None], mean)
        low, middle, high = abs(amounts[0]) * np.stack([self.lows[label], mean, self.highs[label]]) + baselines[0]
        return low, middle, high


def _amount_and_baseline(spectra: Floats, model: Floats) -> tuple[Floats, Floats]:
    """EMSC of order 1 against `model`, (points,): the scales, (samples, 1), and the baselines, (samples, points)."""
    line = np.vander(np.linspace(-1, 1, len(model)), 2)
    fitted = spectra @ np.linalg.pinv(np.column_stack([model, line])).T
    return fitted[:, :1], fitted[:, 1:] @ line.T


def matched(spectra: Floats, model: Floats) -> Floats:
    """Each with the amount and baseline of `model`, (points,)."""
    amounts, baselines = _amount_and_baseline(spectra, model)
    return (spectra - baselines) / np.maximum(amounts, 0.05)


class NoveltyView:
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
    novelty_viewer: NoveltyView
    novelty: Novelty

    def scores(self, spectra: Floats) -> Floats:
        """(samples, classes)."""
        return self.model.scores(preprocess(self.steps, self.axis, spectra)[1])

    def distances(self, spectra: Floats) -> Floats:
        """(samples,)."""
        return self.novelty.distances(self.novelty_viewer(spectra))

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
    axis, novelty_viewer = data.axis, NoveltyView(data.axis)
    novelty = novelty_viewer.fit_novelty(data.spectra, data.labels)
    fitted, axis_after, spectra = fit_steps(steps, axis, data.spectra)
    data = replace(data, axis=axis_after, spectra=spectra)  # which frees a fold's copy of the raw spectra
    fit = learn(data, options, progress)
    return Pipeline(axis, fitted, fit.model, novelty_viewer, novelty), fit
