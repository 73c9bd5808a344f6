"""A sum of linear and RBF kernel models, each on one view of the samples. This is all that classifying needs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seedstation.arrays import Arrays, Floats, Integers, nest, unnest
from seedstation.methods.projection import Projection, squared_distances


@dataclass(frozen=True, eq=False)
class Member:
    """The models that share one view and one projection of it."""

    view: int
    projection: Projection
    emphasis: Floats  # a factor for each projected feature
    linear: Floats  # features × classes
    support: Floats  # projected references; empty without an RBF kernel
    gammas: Floats
    duals: Floats  # kernels × references × classes

    def scores(self, features: Floats) -> Floats:
        projected = self.projection(features) * self.emphasis
        return projected @ self.linear + (self._kernels(projected) @ self.duals).sum(axis=0)

    def gradients(self, features: Floats, contrast: Floats) -> Floats:
        """Of each row's scores weighted by its row of `contrast`, with respect to its features."""
        projected = self.projection(features) * self.emphasis
        weights = self._kernels(projected) * (contrast @ self.duals.transpose(0, 2, 1))
        pull = np.tensordot(2 * self.gammas, weights, 1)
        towards = pull @ self.support - pull.sum(axis=1, keepdims=True) * projected
        return self.projection.back((contrast @ self.linear.T + towards) * self.emphasis)

    def _kernels(self, projected: Floats) -> Floats:
        return np.exp(-self.gammas[:, None, None] * squared_distances(projected, self.support))


@dataclass(frozen=True, eq=False)
class KernelModel:
    """`views` is indexed by `Member.view`; views that no member uses are never looked at."""

    members: tuple[Member, ...]
    bias: Floats

    @classmethod
    def restore(cls, arrays: Arrays) -> "KernelModel":
        members = []
        for number, view in enumerate(arrays["views"].tolist()):
            own = {name: array.astype(np.float64) for name, array in unnest(str(number), arrays).items()}
            plain = {name: array for name, array in own.items() if "/" not in name}
            members.append(Member(view, Projection(**unnest("projection", own)), **plain))
        return cls(tuple(members), arrays["bias"])

    @property
    def used_views(self) -> list[int]:
        return sorted({member.view for member in self.members})

    def scores(self, views: "Views") -> Floats:
        return sum((member.scores(views[member.view]) for member in self.members), self.bias)

    def contributions(self, views: "Views", classes: Integers, rivals: Integers) -> dict[int, Floats]:
        """For each view, how much each feature's departure from the references' mean favours class over rival."""
        one_hot = np.eye(len(self.bias))
        contrast = one_hot[classes] - one_hot[rivals]
        found: dict[int, Floats] = {}
        for member in self.members:
            features = views[member.view]
            own = member.gradients(features, contrast) * (features - member.projection.centre)
            found[member.view] = found.get(member.view, 0) + own
        return found

    def arrays(self) -> Arrays:
        arrays: Arrays = {"views": np.array([member.view for member in self.members]), "bias": self.bias}
        for number, member in enumerate(self.members):
            own = {"emphasis": member.emphasis, "linear": member.linear, "gammas": member.gammas, "duals": member.duals}
            own |= {"support": member.support.astype(np.float32)} | nest("projection", member.projection.arrays())
            arrays |= nest(str(number), own)
        return arrays


Views = Sequence[Floats] | dict[int, Floats]
