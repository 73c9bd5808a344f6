"""From descriptors, each (photos, entries), to class scores, (photos, classes), and distances, (photos,)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from seedstation.common.arrays import Arrays, Floats, Integers, nest, thinned, unnest
from seedstation.common.language import tr
from seedstation.common.progress import Progress
from seedstation.methods.card import Trial
from seedstation.methods.kernel_model import (
    KernelModel,
    Projection,
    damping,
    fit_projection,
    principal_components,
    root_mean_length,
)
from seedstation.methods.kernel_ridge import KERNELS, blend, fit_kernels, stack
from seedstation.methods.method import ModelType, StoredModel
from seedstation.methods.novelty import Novelty
from seedstation.methods.photo.descriptors import BY_COLOUR, CLASSIFIER, COLOUR, DENSENET, PATCH_PAIRS, Descriptors
from seedstation.methods.references import References

Views = Mapping[str, tuple[str, ...]]  # for each view's title, the descriptors that it joins with equal weight

ON_ONE_SCALE = (BY_COLOUR, COLOUR, PATCH_PAIRS)  # their entries need no standardising
MOST_COMPONENTS = 512
# A linear model has no bound, so one descriptor that is far out would outvote the rest of a stack.
CURVED_KERNELS = tuple(name for name, gamma in KERNELS.items() if gamma)
MOST_ROWS_FOR_COMPONENTS = 1500
# The most variance that another light may keep in any direction, as a share of all the references' variance.
LIGHT_FLOOR = 2e-4


def _scaling(name: str, rows: Floats, changes: Floats | None) -> Projection:
    """Damps the directions that light moves a descriptor in (generalised least squares weighting).

    They are not removed, since colour also tells classes apart: a difference larger than light makes still counts.
    """
    plain = fit_projection(rows, "as it is" if name in ON_ONE_SCALE else "standardised")
    if changes is None or not changes.any():
        return plain
    directions, variances = principal_components((changes / plain.scale).astype(np.float64))
    damped = Projection(plain.centre, plain.scale, directions.astype(rows.dtype), damping(variances, LIGHT_FLOOR))
    return replace(damped, scale=plain.scale * root_mean_length(damped(rows)))


@dataclass(frozen=True, eq=False)
class Reduction:
    """PCA of one descriptor: far fewer numbers, and up to MOST_COMPONENTS references no loss."""

    scaling: Projection
    basis: Floats

    @classmethod
    def fit(cls, name: str, rows: Floats, changes: Floats | None = None) -> "Reduction":
        rows = thinned(rows, MOST_ROWS_FOR_COMPONENTS).astype(np.float64)
        scaling = _scaling(name, rows, changes)
        basis = principal_components(scaling(rows), MOST_COMPONENTS)[0]
        # The damping goes into the basis, which spares the method's file its directions.
        plain = replace(scaling, directions=scaling.directions[:0], removed=scaling.removed[:0])
        return cls.restore(
            cls(plain, scaling.back(basis) * scaling.scale).arrays()
        )  # rounded now as it will be in the file

    @classmethod
    def restore(cls, arrays: Arrays) -> "Reduction":
        return cls(Projection(**unnest("scaling", arrays)), arrays["basis"].astype(np.float32))

    def __call__(self, rows: Floats) -> Floats:
        return self.scaling(rows) @ self.basis.T

    def back(self, slopes: Floats) -> Floats:
        return self.scaling.back(slopes.astype(np.float32) @ self.basis)

    def arrays(self) -> Arrays:
        return nest("scaling", self.scaling.arrays()) | {"basis": self.basis.astype(np.float16)}


@dataclass(frozen=True, eq=False)
class KernelScorer:
    views: Views
    reductions: dict[str, Reduction]
    model: KernelModel
    network_weight: float = 0.0  # of the network's own scores, which are added to the model's

    def scores(self, descriptors: Descriptors) -> Floats:
        return self._scores(_joined(self.views, self.reductions, descriptors), descriptors)

    def _scores(self, joined: list[Floats], descriptors: Descriptors) -> Floats:
        scores = self.model.scores(joined)
        return scores + self.network_weight * descriptors[CLASSIFIER] if self.network_weight else scores

    def explained_scores(self, descriptors: Descriptors) -> tuple[Floats, Descriptors]:
        """With the slopes of each photo's best score less its second best, with respect to its descriptors."""
        joined, views = _joined(self.views, self.reductions, descriptors), list(self.views.values())
        contrast = _lead(scores := self._scores(joined, descriptors))
        slopes = {name: np.zeros((len(contrast), len(each.basis))) for name, each in self.reductions.items()}
        for member in self.model.members:
            names = views[member.view]
            ends = np.cumsum([slopes[name].shape[1] for name in names])
            parts = np.split(member.gradients(joined[member.view], contrast), ends[:-1], axis=1)
            for name, part in zip(names, parts, strict=True):
                slopes[name] += part
        own = {CLASSIFIER: self.network_weight * contrast} if self.network_weight else {}
        return scores, own | {name: self.reductions[name].back(slope) for name, slope in slopes.items()}

    def arrays(self) -> Arrays:
        arrays = nest("model", self.model.arrays()) | {"network weight": np.array(self.network_weight)}
        for name, reduction in self.reductions.items():
            arrays |= nest(f"reductions/{name}", reduction.arrays())
        return arrays


class NetworkScorer:
    """The network's own last layer, as in the paper."""

    def scores(self, descriptors: Descriptors) -> Floats:
        return descriptors[CLASSIFIER]

    def explained_scores(self, descriptors: Descriptors) -> tuple[Floats, Descriptors]:
        return descriptors[CLASSIFIER], {CLASSIFIER: _lead(descriptors[CLASSIFIER])}

    def arrays(self) -> Arrays:
        return {}


@dataclass(frozen=True, eq=False)
class Head:
    views: Views  # none, where the network's own last layer gives the scores
    scorer: KernelScorer | NetworkScorer
    scaling: Projection  # of the descriptor that distances are measured in
    novelty: Novelty

    @classmethod
    def restore(cls, stored: StoredModel, views: Views, arrays: Arrays) -> "Head":
        scorer: KernelScorer | NetworkScorer = NetworkScorer()
        if stored.type is ModelType.KERNELS:
            reductions = {name: Reduction.restore(unnest(f"reductions/{name}", arrays)) for name in _names(views)}
            model = KernelModel.restore(unnest("model", arrays))
            scorer = KernelScorer(views, reductions, model, float(arrays.get("network weight", 0)))
        return cls(views, scorer, Projection(**unnest("scaling", arrays)), Novelty.restore(unnest("novelty", arrays)))

    @property
    def stored(self) -> StoredModel:
        return StoredModel(ModelType.KERNELS if isinstance(self.scorer, KernelScorer) else ModelType.NETWORK)

    def distances(self, descriptors: Descriptors) -> Floats:
        return self.novelty.distances(self.scaling(descriptors[DENSENET]))

    def apart(self, pair: Descriptors) -> float:
        """How far two photos lie from each other, in the unit of the distances."""
        one, other = self.novelty.projection(self.scaling(pair[DENSENET]))
        return float(np.linalg.norm(one - other))

    def distances_and_nearest(self, descriptors: Descriptors) -> tuple[Floats, Floats]:
        return self.novelty.distances_and_nearest(self.scaling(descriptors[DENSENET]))

    def arrays(self) -> Arrays:
        return self.scorer.arrays() | nest("scaling", self.scaling.arrays()) | nest("novelty", self.novelty.arrays())


def fit_head(
    views: Views,
    descriptors: Descriptors,
    references: References,
    rows: Integers,
    seed: int,
    progress: Progress,
    relit: Integers,
    stacked: bool = False,
    network_weight: float = 0.0,
) -> tuple[Head, tuple[Trial, ...]]:
    """From those rows of the references alone.

    After the references' rows, `descriptors` has one for each of `relit`: that reference in another light.
    `stacked` suits views that see different things; otherwise they are rivals. The more a view has learned of
    these rows' classes, the more its held-out scores flatter it, and the more weight it takes from the others.
    """
    own, labels = rows_of(descriptors, rows), references.labels[rows]
    copies = np.flatnonzero(np.isin(relit, rows))
    changes = {name: each[len(references.labels) + copies] - each[relit[copies]] for name, each in descriptors.items()}
    scaling = _scaling(DENSENET, own[DENSENET], changes[DENSENET])
    novelty = Novelty.fit(scaling(own[DENSENET]), labels)
    if not views:
        return Head(views, NetworkScorer(), scaling, novelty), ()
    reductions = {}
    for name in _names(views):
        progress.report(0, tr("Fitting the classifier"))
        reductions[name] = Reduction.fit(name, own[name], changes[name])
    joined = zip(views, _joined(views, reductions, own), strict=True)
    groups, class_count = references.groups[rows], len(references.classes)
    kernels, blending = (CURVED_KERNELS, stack) if stacked else (tuple(KERNELS), blend)
    fit = fit_kernels(
        joined, labels, groups, class_count, seed, progress, scalings=("as it is",), kernels=kernels, blending=blending
    )
    return Head(views, KernelScorer(views, reductions, fit.model, network_weight), scaling, novelty), fit.trials


def rows_of(descriptors: Descriptors, rows: Integers) -> Descriptors:
    return {name: matrix[rows] for name, matrix in descriptors.items()}


def _lead(scores: Floats) -> Floats:
    """For each photo, 1 at its best class and -1 at its second best."""
    one_hot, ranking = np.eye(scores.shape[1]), np.argsort(-scores, kind="stable")
    return one_hot[ranking[:, 0]] - one_hot[ranking[:, 1]]


def _names(views: Views) -> list[str]:
    return list(dict.fromkeys(name for names in views.values() for name in names))


def _joined(views: Views, reductions: dict[str, Reduction], descriptors: Descriptors) -> list[Floats]:
    reduced = {name: reduction(descriptors[name]) for name, reduction in reductions.items()}
    return [np.hstack([reduced[name] for name in names], dtype=np.float64) for names in views.values()]
