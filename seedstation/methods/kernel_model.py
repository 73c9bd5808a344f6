"""A sum of linear and RBF kernel models, each on one rescaled view of the samples. Classifying needs no more.

`features` is (samples, features), without a unit. Scores are (samples, classes).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from seedstation.common.arrays import Arrays, Floats, Integers, blocks, nest, unnest
from seedstation.common.progress import in_threads
from seedstation.common.stored_prose import recorded

MAX_COMPONENTS = 150
BLOCK = 256  # rows that are worked on at a time, so that thousands of references need no large intermediates
# Each feature standardised or not, and the share of the variance above which components are damped.
SCALINGS = {
    recorded("as it is"): (False, None),
    recorded("leading components damped"): (False, 0.003),
    recorded("whitened"): (False, 0.0002),
    recorded("standardised"): (True, None),
    recorded("standardised, leading components damped"): (True, 0.003),
}


@dataclass(frozen=True, eq=False)
class Projection:
    """Centres and scales each feature, then removes a share of each of some orthonormal directions."""

    centre: Floats
    scale: Floats
    directions: Floats  # a row for each
    removed: Floats

    def __call__(self, features: Floats) -> Floats:
        return self._damp((features - self.centre) / self.scale)

    def back(self, gradients: Floats) -> Floats:
        """Gradients with respect to the projected features, as gradients with respect to the features."""
        return self._damp(gradients) / self.scale

    def arrays(self) -> Arrays:
        return {name: array.astype(np.float32) for name, array in vars(self).items()}

    def _damp(self, scaled: Floats) -> Floats:
        return scaled - (scaled @ self.directions.T * self.removed) @ self.directions


def fit_projection(features: Floats, scaling: str, nuisances: Floats | None = None) -> Projection:
    return fit_projections(features, [scaling], nuisances)[0]


def fit_projections(features: Floats, scalings: Sequence[str], nuisances: Floats | None = None) -> list[Projection]:
    """Regularised ZCA whitening, with external parameter orthogonalisation (EPO, Roger et al. 2003).

    `nuisances` is (directions, features): the results are blind to each. The references' mean squared length becomes 1.
    Scalings that differ only in how much they damp share their directions.
    """
    centre, deviation = features.mean(axis=0), features.std(axis=0)
    components: dict[bool, tuple[Floats, Floats]] = {}
    projections = []
    for scaling in scalings:
        standardised, floor = SCALINGS[scaling]
        # A feature that hardly varies in the references must not be blown up when it does vary in use.
        scale = deviation + 0.1 * np.median(deviation) + 1e-12 if standardised else np.ones(len(centre))
        directions = features[:0].copy() if nuisances is None else np.linalg.qr((nuisances / scale).T)[0].T
        removed = np.ones(len(directions))
        if floor:
            if standardised not in components:
                leading, variances = principal_components(Projection(centre, scale, directions, removed)(features))
                components[standardised] = np.vstack([directions, leading]), variances
            directions, variances = components[standardised]
            removed = np.append(removed, damping(variances, floor * variances.sum()))
        length = root_mean_length(Projection(centre, scale, directions, removed)(features))
        projections.append(Projection(centre, scale * length, directions, removed))
    return projections


def root_mean_length(rows: Floats) -> float:
    """Never zero, so that it can divide."""
    return float(np.linalg.norm(rows) / np.sqrt(len(rows))) or 1.0


def principal_components(centred: Floats, count: int = MAX_COMPONENTS) -> tuple[Floats, Floats]:
    """PCA: the leading loadings, (components, features), and their variances. From the smaller Gram matrix."""
    wide = centred.shape[0] < centred.shape[1]
    energies, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    energies, vectors = energies[::-1][:count], vectors[:, ::-1][:, :count]
    real = energies > max(energies[0] * 1e-10, 1e-300)
    energies, vectors = energies[real], vectors[:, real]
    directions = (centred.T @ vectors / np.sqrt(energies)).T if wide else vectors.T
    return directions, energies / len(centred)


def damping(variances: Floats, floor: float) -> Floats:
    """The share to remove of each component, (components,), so that none keeps a variance above `floor`."""
    return 1 - np.sqrt(floor / (variances + floor))


def squared_distances(rows: Floats, others: Floats) -> Floats:
    """Squared Euclidean distances, (rows, others)."""
    squares = rows @ others.T
    squares *= -2
    squares += np.einsum("ij,ij->i", rows, rows)[:, None]
    squares += np.einsum("ij,ij->i", others, others)
    return np.maximum(squares, 0, out=squares)


@dataclass(frozen=True, eq=False)
class Rounded:
    """The references in one view, each feature to 16 bits of its range. They are most of a method's file."""

    lowest: Floats
    step: Floats
    steps: Integers  # references × features

    @classmethod
    def of(cls, features: Floats) -> "Rounded":
        lowest, highest = features.min(axis=0).astype(np.float64), features.max(axis=0)
        step = np.where(highest > lowest, highest - lowest, 1) / np.iinfo(np.uint16).max
        return cls(lowest, step, np.rint((features - lowest) / step).astype(np.uint16))

    def projected(self, projection: Projection, emphasis: Floats) -> Floats:
        """(references, features)."""
        result = np.empty(self.steps.shape)
        for rows in blocks(len(result), BLOCK):
            result[rows] = projection(self.lowest + self.step * self.steps[rows]) * emphasis
        return result


@dataclass(frozen=True, eq=False)
class Member:
    """The models that share one view and one projection of it."""

    view: int
    projection: Projection
    emphasis: Floats  # a factor for each projected feature
    linear: Floats  # features × classes
    support: Floats | Rounded  # the references, projected or else the view's own; empty without an RBF kernel
    gammas: Floats
    duals: Floats  # kernels × references × classes

    def scores(self, features: Floats) -> Floats:
        scores = np.empty((len(features), self.linear.shape[1]))
        for rows in blocks(len(features), BLOCK):
            projected = self.projection(features[rows]) * self.emphasis
            scores[rows] = projected @ self.linear + (self._kernels(projected) @ self.duals).sum(axis=0)
        return scores

    def gradients(self, features: Floats, contrast: Floats) -> Floats:
        """Of each row's scores weighted by its row of `contrast`, with respect to its features."""
        projected = self.projection(features) * self.emphasis
        weights = self._kernels(projected) * (contrast @ self.duals.transpose(0, 2, 1))
        pull = np.tensordot(2 * self.gammas, weights, 1)
        towards = pull @ self._projected_support - pull.sum(axis=1, keepdims=True) * projected
        return self.projection.back((contrast @ self.linear.T + towards) * self.emphasis)

    def _kernels(self, projected: Floats) -> Floats:
        return np.exp(-self.gammas[:, None, None] * squared_distances(projected, self._projected_support))

    @cached_property
    def _projected_support(self) -> Floats:
        if isinstance(self.support, Rounded):
            return self.support.projected(self.projection, self.emphasis)
        return self.support


@dataclass(frozen=True, eq=False)
class KernelModel:
    """`views` is indexed by `Member.view`; views that no member uses are never looked at."""

    members: tuple[Member, ...]
    bias: Floats
    restored: bool = False  # then it is in use, and its members keep their references projected

    @classmethod
    def restore(cls, arrays: Arrays) -> "KernelModel":
        members: list[Member] = []
        for number, view in enumerate(arrays["views"].tolist()):
            own: Arrays = {name: array.astype(np.float64) for name, array in unnest(str(number), arrays).items()}
            if "directions of" in own:
                own["projection/directions"] = members[int(own.pop("directions of"))].projection.directions
            support = own.pop("support") if "support" in own else Rounded(**unnest(f"references/{view}", arrays))
            plain = {name: array for name, array in own.items() if "/" not in name}
            members.append(Member(view, Projection(**unnest("projection", own)), support=support, **plain))
        return cls(tuple(members), arrays["bias"], restored=True)

    @property
    def used_views(self) -> list[int]:
        return sorted({member.view for member in self.members})

    def scores(self, views: "Views") -> Floats:
        if self.restored:
            return sum((member.scores(views[member.view]) for member in self.members), self.bias)
        # Training asks only a few times, so a copy of each member answers and then lets go of what it projected.
        return sum(in_threads(lambda member: replace(member).scores(views[member.view]), self.members), self.bias)

    def contributions(self, views: "Views", classes: Integers, rivals: Integers) -> dict[int, Floats]:
        """Gradient × input for each view, (samples, features): what favours each sample's class over its rival."""
        one_hot = np.eye(len(self.bias))
        contrast = one_hot[classes] - one_hot[rivals]
        found: dict[int, Floats] = {}
        for member in self.members:
            features = views[member.view]
            own = member.gradients(features, contrast) * (features - member.projection.centre)
            found[member.view] = found.get(member.view, 0) + own
        return found

    def arrays(self) -> Arrays:
        """What members share is stored once."""
        arrays: Arrays = {"views": np.array([member.view for member in self.members]), "bias": self.bias}
        for number, member in enumerate(self.members):
            own = {"emphasis": member.emphasis, "linear": member.linear, "gammas": member.gammas, "duals": member.duals}
            own |= nest("projection", member.projection.arrays())
            first = [other.projection.directions is member.projection.directions for other in self.members].index(True)
            if first < number:
                del own["projection/directions"]
                own["directions of"] = np.array(first)
            if isinstance(member.support, Rounded):
                arrays |= nest(f"references/{member.view}", vars(member.support))
            else:
                own["support"] = member.support.astype(np.float32)
            arrays |= nest(str(number), own)
        return arrays


Views = Sequence[Floats] | dict[int, Floats]
