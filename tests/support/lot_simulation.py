"""Methods and lots whose truth is known. A seed's score is its class's mean, plus its origin's shift, plus noise."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from seedstation.methods.card import HeldOutAnswer
from seedstation.methods.lot_statistics import Performance, counting_for
from seedstation.methods.results import Verdict

CLASSES = ("healthy", "mouldy")
MOULDY = np.array([False, True])


@dataclass(frozen=True)
class World:
    separation: float  # of the classes' means, in standard deviations; 2.56 misses 10 %
    origin_share: float = 0.0  # of the variance; 0.78 makes a 10 % miss rate correlate by 0.5 within an origin
    groups: int = 90  # of each class in the validation
    group_size: int = 1

    def probabilities(self, labels, origins, rng):
        shifts = rng.normal(size=origins.max() + 1)[origins] * np.sqrt(self.origin_share)
        noise = rng.normal(size=len(labels)) * np.sqrt(1 - self.origin_share)
        mouldy = 1 / (1 + np.exp(-self.separation * (self.separation * (labels - 0.5) + shifts + noise)))
        return np.column_stack([1 - mouldy, mouldy])

    def validated(self, rng):
        origins = np.repeat(np.arange(2 * self.groups), self.group_size)
        labels = origins // self.groups
        answers = [
            HeldOutAnswer(
                *("", f"origin {origin}", CLASSES[label], CLASSES[row.argmax()], row.max(), Verdict.CLASSIFIED),
                probabilities=dict(zip(CLASSES, row, strict=True)),
            )
            for origin, label, row in zip(origins, labels, self.probabilities(labels, origins, rng), strict=True)
        ]
        return Performance(SimpleNamespace(classes=CLASSES, validation=SimpleNamespace(answers=answers)))


def wrongly_concluded(world, limit, seeds, runs, *, planned, failing=False, seed=0):
    """The share of one-origin lots, exactly at the limit, that are passed (or failed) at any time up to `seeds`."""
    rng, wrong = np.random.default_rng(seed), 0
    inside, share = (~MOULDY, 1 - limit) if failing else (MOULDY, limit)
    for _ in range(runs):
        labels = (rng.random(seeds) < limit).astype(int)
        counting = counting_for(world.validated(rng), inside, share)
        counted = world.probabilities(labels, labels, rng)[:, inside].sum(axis=1) > counting.cut
        # The best moment to stop is just before a seed that counts, and only if the lot then looks better than it is.
        stops = np.array([*np.flatnonzero(counted), seeds, *([planned] if planned else [])])
        so_far = np.append(0, counted.cumsum())[stops]
        hopeful = stops[so_far < stops * np.quantile(counting.chances(share), 0.3)]
        wrong += any(counting.shows(counted[:stop], share, planned) for stop in hopeful)
    return wrong / runs
