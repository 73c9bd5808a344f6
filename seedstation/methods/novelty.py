"""How far a sample lies from the references: a k-nearest-neighbour distance after within-class whitening.

`features` is (samples, features), of any kind. Distances are in the same unit.
"""

from dataclasses import dataclass

import numpy as np

from seedstation.common.arrays import Arrays, Floats, Integers, nest, unnest
from seedstation.methods.kernel_model import Projection, damping, principal_components, squared_distances

NEIGHBOURS = 3
# Directions in which a class varies count for less, down to this share of all such variance.
FLOOR = 0.005
OUTLIER = 4.0  # times the usual distance from the middle of the class


@dataclass(frozen=True, eq=False)
class Novelty:
    projection: Projection
    references: Floats
    class_sizes: Integers  # of each reference's class

    @classmethod
    def fit(cls, features: Floats, labels: Integers, nuisances: Floats | None = None) -> "Novelty":
        """`labels` is (samples,). Moving along a row of `nuisances`, (directions, features), adds no distance."""
        within = features.astype(np.float64)
        for label in np.unique(labels):
            within[labels == label] -= np.median(within[labels == label], axis=0)
        blind = within[:0] if nuisances is None else np.linalg.qr(nuisances.T)[0].T
        within -= within @ blind.T @ blind
        # An outlier among the references must not make its own direction count as usual.
        lengths = np.linalg.norm(within, axis=1)
        directions, variances = principal_components(within[lengths <= OUTLIER * np.median(lengths)], count=40)
        removed = np.append(np.ones(len(blind)), damping(variances, FLOOR * variances.sum()))
        projection = Projection(
            features.mean(axis=0), np.ones(features.shape[1]), np.vstack([blind, directions]), removed
        )
        return cls(projection, projection(features), np.bincount(labels)[labels])

    @classmethod
    def restore(cls, arrays: Arrays) -> "Novelty":
        projection = Projection(**unnest("projection", arrays))
        return cls(projection, arrays["references"].astype(np.float64), arrays["class_sizes"])

    def distances(self, features: Floats) -> Floats:
        """The root mean square distance to the nearest references, (samples,)."""
        return self.distances_and_nearest(features)[0]

    def distances_and_nearest(self, features: Floats) -> tuple[Floats, Floats]:
        """With the distance to the one nearest reference, (samples,)."""
        squares = squared_distances(self.projection(features.astype(np.float64)), self.references)
        count = min(NEIGHBOURS, len(self.references))
        nearest = np.sort(np.partition(squares, count - 1, axis=1)[:, :count], axis=1)
        # A class too small to fill the count would be measured by its distance from the other classes.
        counts = np.minimum(count, self.class_sizes[squares.argmin(axis=1)])
        return np.sqrt(nearest.cumsum(axis=1)[np.arange(len(nearest)), counts - 1] / counts), np.sqrt(nearest[:, 0])

    def arrays(self) -> Arrays:
        own = {"references": self.references.astype(np.float32), "class_sizes": self.class_sizes}
        return nest("projection", self.projection.arrays()) | own
