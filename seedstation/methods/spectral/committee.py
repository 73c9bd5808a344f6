"""Models of different kinds, weighted by how they do on held-out groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from seedstation.arrays import Arrays, Floats, Integers, nest, unnest
from seedstation.methods.blending import blend
from seedstation.methods.card import Trial
from seedstation.methods.options import TrainingOptions
from seedstation.methods.spectral.model import Evidence, Fit, Learner, Model, TrainingSet
from seedstation.methods.splits import grouped_folds
from seedstation.progress import Progress

FOLDS = 3


@dataclass(frozen=True, eq=False)
class Committee:
    models: Sequence[Model]
    weights: Floats

    @property
    def device(self) -> str:
        return " and ".join(dict.fromkeys(model.device for model in self.models))

    def scores(self, spectra: Floats) -> Floats:
        return np.tensordot(self.weights, [model.scores(spectra) for model in self.models], 1)

    def explained_scores(self, spectra: Floats) -> tuple[Floats, Evidence]:
        scores, parts = zip(*(model.explained_scores(spectra) for model in self.models), strict=True)

        def evidence(classes: Integers, rivals: Integers) -> Floats:
            return np.tensordot(self.weights, [part(classes, rivals) for part in parts], 1)

        return np.tensordot(self.weights, scores, 1), evidence

    def arrays(self) -> Arrays:
        arrays: Arrays = {"weights": self.weights}
        for number, model in enumerate(self.models):
            arrays |= nest(str(number), model.arrays())
        return arrays


def restore(arrays: Arrays, restore_member: Callable[[Arrays], Model]) -> Committee:
    weights = arrays["weights"]
    return Committee([restore_member(unnest(str(number), arrays)) for number in range(len(weights))], weights)


def learn(learners: Sequence[Learner], data: TrainingSet, options: TrainingOptions, progress: Progress) -> Fit:
    folds = grouped_folds(data.labels, data.groups, options.seed, FOLDS)
    runs = folds.max() + 2
    held_out = np.zeros((len(learners), len(folds), data.class_count))
    fits = []
    for number, learner in enumerate(learners):
        own = progress.step(number, len(learners))
        for fold in range(runs - 1) if folds.max() else ():
            held = folds == fold
            model = learner(data.rows(~held), options, own.step(fold, runs)).model
            held_out[number, held] = model.scores(data.spectra[held])
        fits.append(learner(data, options, own.step(runs - 1, runs)))

    blended = blend(held_out, data.labels, data.groups, len(learners))
    trials: list[Trial] = []
    for fit, scores, share in zip(fits, held_out, blended.shares.tolist(), strict=True):
        whole = Trial(fit.description, float(np.mean(scores.argmax(axis=1) != data.labels)), 1.0)
        trials += [replace(trial, weight=trial.weight * share) for trial in fit.trials or [whole]]
    kept = np.flatnonzero(blended.shares)
    description = "; ".join(f"{100 * blended.shares[at]:.0f} % {fits[at].description}" for at in kept)
    return Fit(Committee([fits[at].model for at in kept], blended.weights[kept]), description, tuple(trials))
