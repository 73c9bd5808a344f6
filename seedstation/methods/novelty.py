"""How far a sample lies from the references, in any features."""

from dataclasses import dataclass

import numpy as np

from seedstation.arrays import Arrays, Floats, Integers, nest, unnest
from seedstation.methods.projection import Projection, damping, principal_components, squared_distances

NEIGHBOURS = 3
# Directions in which a class varies count for less, down to this share of all such variance.
FLOOR = 0.01


@dataclass(frozen=True, eq=False)
class Novelty:
    projection: Projection
    references: Floats

    @classmethod
    def fit(cls, features: Floats, labels: Integers, floor: float = FLOOR) -> "Novelty":
        within = features.astype(np.float64)
        for label in np.unique(labels):
            within[labels == label] -= within[labels == label].mean(axis=0)
        directions, variances = principal_components(within, count=40)
        removed = damping(variances, floor * variances.sum())
        projection = Projection(features.mean(axis=0), np.ones(features.shape[1]), directions, removed)
        return cls(projection, projection(features))

    @classmethod
    def restore(cls, arrays: Arrays) -> "Novelty":
        return cls(Projection(**unnest("projection", arrays)), arrays["references"].astype(np.float64))

    def distances(self, features: Floats) -> Floats:
        """The root mean square distance to the nearest references."""
        squares = squared_distances(self.projection(features.astype(np.float64)), self.references)
        count = min(NEIGHBOURS, len(self.references))
        return np.sqrt(np.partition(squares, count - 1, axis=1)[:, :count].mean(axis=1))

    def arrays(self) -> Arrays:
        return nest("projection", self.projection.arrays()) | {"references": self.references.astype(np.float32)}
