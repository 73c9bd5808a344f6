"""Rescaling features so that a few large directions do not drown the rest."""

from dataclasses import dataclass

import numpy as np

from seedstation.arrays import Arrays, Floats

MAX_COMPONENTS = 150
# Each feature standardised or not, and the share of the variance above which components are damped.
SCALINGS = {
    "as it is": (False, None),
    "leading components damped": (False, 0.003),
    "whitened": (False, 0.0002),
    "standardised": (True, None),
    "standardised, leading components damped": (True, 0.003),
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
    """Scaled so that the references' mean squared length is 1, and blind to each row of `nuisances`."""
    standardised, floor = SCALINGS[scaling]
    centre, deviation = features.mean(axis=0), features.std(axis=0)
    # A feature that hardly varies in the references must not be blown up when it does vary in use.
    scale = deviation + 0.1 * np.median(deviation) + 1e-12 if standardised else np.ones(len(centre))
    directions = features[:0] if nuisances is None else np.linalg.qr((nuisances / scale).T)[0].T
    removed = np.ones(len(directions))
    if floor:
        leading, variances = principal_components(Projection(centre, scale, directions, removed)(features))
        directions = np.vstack([directions, leading])
        removed = np.append(removed, damping(variances, floor * variances.sum()))
    length = root_mean_length(Projection(centre, scale, directions, removed)(features))
    return Projection(centre, scale * length, directions, removed)


def root_mean_length(rows: Floats) -> float:
    """Never zero, so that it can divide."""
    return float(np.linalg.norm(rows) / np.sqrt(len(rows))) or 1.0


def principal_components(centred: Floats, count: int = MAX_COMPONENTS) -> tuple[Floats, Floats]:
    """The leading directions, a row each, and their variances. Worked on the smaller of the two Gram matrices."""
    wide = centred.shape[0] < centred.shape[1]
    energies, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    energies, vectors = energies[::-1][:count], vectors[:, ::-1][:, :count]
    real = energies > max(energies[0] * 1e-10, 1e-300)
    energies, vectors = energies[real], vectors[:, real]
    directions = (centred.T @ vectors / np.sqrt(energies)).T if wide else vectors.T
    return directions, energies / len(centred)


def damping(variances: Floats, floor: float) -> Floats:
    """The share to remove of each direction so that none keeps a variance above `floor`."""
    return 1 - np.sqrt(floor / (variances + floor))


def squared_distances(rows: Floats, others: Floats) -> Floats:
    lengths = np.einsum("ij,ij->i", rows, rows)[:, None] + np.einsum("ij,ij->i", others, others)
    return np.maximum(lengths - 2 * rows @ others.T, 0)
