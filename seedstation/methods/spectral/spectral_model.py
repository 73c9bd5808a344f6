"""What a model for spectra is given and gives back; the kernel model on views; and the committee of several models."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import reduce
from typing import Protocol

import numpy as np

from seedstation.common.arrays import Arrays, Floats, Integers, Mask, nest, unnest
from seedstation.common.progress import Progress
from seedstation.common.stored_prose import recorded
from seedstation.methods.card import Trial
from seedstation.methods.kernel_model import KernelModel
from seedstation.methods.kernel_ridge import fit_kernels
from seedstation.methods.method import ModelType, StoredModel
from seedstation.methods.options import TrainingOptions
from seedstation.methods.spectral.views import View, Viewer, standard_views


@dataclass(frozen=True, eq=False)
class TrainingSet:
    axis: Floats  # rising; it has gaps where a range was excluded, and may be unevenly spaced
    spectra: Floats  # a row for each sample, after the method's steps
    labels: Integers  # a class may be missing from a small fold
    groups: Integers
    class_count: int

    def rows(self, chosen: Mask | Integers) -> "TrainingSet":
        return replace(self, spectra=self.spectra[chosen], labels=self.labels[chosen], groups=self.groups[chosen])


# Given a class and a rival for each spectrum: how much each of its points speaks for the one and against the other.
Evidence = Callable[[Integers, Integers], Floats]


class Model(Protocol):
    @property
    def device(self) -> str:
        """Where it runs, in the user's words."""

    @property
    def stored(self) -> StoredModel: ...

    def scores(self, spectra: Floats) -> Floats:
        """From (samples, points) to (samples, classes). The decision rule turns them into probabilities."""

    def explained_scores(self, spectra: Floats) -> tuple[Floats, Evidence]:
        """The same scores, and their evidence without running the model again."""

    def arrays(self) -> Arrays:
        """All that the model's `restore` needs."""


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    description: str
    trials: tuple[Trial, ...] = ()


# Called once for each validation fold, and once more with all the references. Every choice is made inside it.
Learner = Callable[[TrainingSet, TrainingOptions, Progress], Fit]


class ViewModel:
    """A kernel model on views of the spectra."""

    device = "CPU"
    stored = StoredModel(ModelType.KERNELS)

    def __init__(self, viewers: Sequence[Viewer], kernels: KernelModel) -> None:
        self._viewers = viewers
        self._kernels = kernels

    def scores(self, spectra: Floats) -> Floats:
        return self._kernels.scores(self._views(spectra))

    def explained_scores(self, spectra: Floats) -> tuple[Floats, Evidence]:
        views = self._views(spectra)

        def evidence(classes: Integers, rivals: Integers) -> Floats:
            contributions = self._kernels.contributions(views, classes, rivals)
            return reduce(np.add, (self._viewers[view].spread(each) for view, each in contributions.items()))

        return self._kernels.scores(views), evidence

    def arrays(self) -> Arrays:
        views = np.array([astuple(viewer.view) for viewer in self._viewers], dtype=np.float64)
        return {"axis": self._viewers[0].axis, "views": views} | nest("kernels", self._kernels.arrays())

    def _views(self, spectra: Floats) -> dict[int, Floats]:
        return {view: self._viewers[view](spectra) for view in self._kernels.used_views}


def learn_ensemble(data: TrainingSet, options: TrainingOptions, progress: Progress) -> Fit:
    viewers = [Viewer(view, data.axis) for view in standard_views(data.axis)]
    views = ((viewer.view.describe(), viewer(data.spectra).astype(np.float32)) for viewer in viewers)
    nuisances = [viewer.nuisances(data.spectra) for viewer in viewers]
    fit = fit_kernels(
        views, data.labels, data.groups, data.class_count, options.seed, progress, nuisances=nuisances, banded=True
    )
    chosen = sum(trial.weight > 0 for trial in fit.trials)
    description = recorded(
        "Blend of {chosen:d} kernel ridge models, chosen from {count:d} by grouped validation",
        chosen=chosen,
        count=len(fit.trials),
    )
    return Fit(ViewModel(viewers, fit.model), description, fit.trials)


def restore_view_model(arrays: Arrays) -> ViewModel:
    viewers = [Viewer(View(int(derivative), width), arrays["axis"]) for derivative, width in arrays["views"].tolist()]
    return ViewModel(viewers, KernelModel.restore(unnest("kernels", arrays)))


@dataclass(frozen=True, eq=False)
class Committee:
    models: Sequence[Model]
    weights: Floats

    @property
    def device(self) -> str:
        return " and ".join(dict.fromkeys(model.device for model in self.models))

    @property
    def stored(self) -> StoredModel:
        return StoredModel(ModelType.COMMITTEE, tuple(model.stored for model in self.models))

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
