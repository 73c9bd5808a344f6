"""What the references look like: each class's envelope, and a map of them all."""

from dataclasses import dataclass

import numpy as np

from seedstation.arrays import Floats, Integers
from seedstation.methods.projection import principal_components


@dataclass(frozen=True, eq=False)
class Atlas:
    """Absorbance on the method's axis, a row for each class; nine references in ten lie between low and high."""

    means: Floats
    lows: Floats
    highs: Floats
    centre: Floats
    directions: Floats
    positions: Floats  # each reference on the map
    labels: Integers

    @classmethod
    def of(cls, spectra: Floats, features: Floats, labels: Integers) -> "Atlas":
        envelopes = []
        for label in range(labels.max() + 1):
            own = spectra[labels == label]
            # Amount and baseline are taken out, or the envelope would show only how pellets differ.
            matched = _matched(own, own.mean(axis=0))
            envelopes.append([matched.mean(axis=0), *np.quantile(matched, [0.05, 0.95], axis=0)])
        centre = features.mean(axis=0)
        leading = principal_components(features - centre, count=2)[0]
        directions = np.pad(leading, ((0, 2 - len(leading)), (0, 0)))
        means, lows, highs = np.stack(envelopes, axis=1)
        return cls(means, lows, highs, centre, directions, (features - centre) @ directions.T, labels)

    def place(self, features: Floats) -> Floats:
        return (features - self.centre) @ self.directions.T

    def envelope_for(self, spectrum: Floats, label: int) -> tuple[Floats, Floats, Floats]:
        """A class's low, mean and high, with this sample's amount and baseline."""
        mean = self.means[label]
        amounts, baselines = _amount_and_baseline(spectrum[None], mean)
        low, middle, high = abs(amounts[0]) * np.stack([self.lows[label], mean, self.highs[label]]) + baselines[0]
        return low, middle, high


def _amount_and_baseline(spectra: Floats, model: Floats) -> tuple[Floats, Floats]:
    line = np.vander(np.linspace(-1, 1, len(model)), 2)
    fitted = spectra @ np.linalg.pinv(np.column_stack([model, line])).T
    return fitted[:, :1], fitted[:, 1:] @ line.T


def _matched(spectra: Floats, model: Floats) -> Floats:
    amounts, baselines = _amount_and_baseline(spectra, model)
    return (spectra - baselines) / np.maximum(amounts, 0.05)
