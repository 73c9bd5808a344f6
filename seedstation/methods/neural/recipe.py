"""How a network is trained."""

import math
from dataclasses import dataclass
from typing import Literal

WARM_UP_SHARE = 0.1


@dataclass(frozen=True)
class Recipe:
    optimiser: Literal["adamw", "adam", "sgd"]  # SGD has momentum 0.9
    learning_rate: float
    weight_decay: float
    epochs: int
    batch_size: int
    schedule: Literal["constant", "cosine"] = "constant"  # the cosine follows a short warm-up
    averaged_share: float = 0.0  # the result is the mean of the weights after this last share of the epochs

    def rate_at(self, done: float) -> float:
        """The learning rate when that share of the steps is done."""
        if self.schedule == "constant":
            return self.learning_rate
        return self.learning_rate * min(done / WARM_UP_SHARE, 1) * (1 + math.cos(math.pi * done)) / 2

    def averaged_count(self, epochs_done: int) -> int:
        """How many of the epochs done are in the mean."""
        return max(0, epochs_done - self.epochs + round(self.averaged_share * self.epochs))
