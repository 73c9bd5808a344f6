"""Reference photos as a network's lessons. Groups are split first: a row is augmented only once it is drawn."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from seedstation.arrays import Integers
from seedstation.methods.comparison.field import HELD_OUT_ACCURACY, Split
from seedstation.methods.neural.device import training_device
from seedstation.methods.neural.loop import Lessons
from seedstation.methods.neural.recipe import Recipe
from seedstation.methods.photo.measurement import for_each, frames_of
from seedstation.photos.augmentation import augmented
from seedstation.progress import Progress
from seedstation.samples import Sample

FULL_RECIPE = Recipe("adamw", 3e-4, 0.05, epochs=20, batch_size=16, schedule="cosine")
PAPER_RECIPE = Recipe("sgd", 0.01, 1e-4, epochs=100, batch_size=16)
CHUNK = 4  # photos at a time, where nothing is learned: few enough for the form without pooling


class Pictures:
    """The references' framed subjects."""

    def __init__(self, samples: Sequence[Sample], progress: Progress) -> None:
        self.pixels = np.stack(list(for_each(lambda each: frames_of(each).subject, samples, progress, "Framing")))

    def plain(self, rows: Integers) -> Tensor:
        return torch.from_numpy(self.pixels[rows]).to(training_device()).permute(0, 3, 1, 2).float()

    def varied(self, rows: Integers, _rng: np.random.Generator) -> Tensor:
        return augmented(self.plain(rows))


def lessons_for(
    split: Split,
    labels: Integers,
    plain: Callable[[Integers], Tensor],
    varied: Callable[[Integers, np.random.Generator], Tensor],
) -> Lessons:
    def batch(drawn: Integers, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        rows = split.training[drawn]
        return varied(rows, rng), torch.from_numpy(labels[rows]).long()

    def validate(network: nn.Module) -> dict[str, float]:
        answers = torch.cat([network(plain(rows)).argmax(dim=1) for rows in chunks(split.watched)])
        return {HELD_OUT_ACCURACY: float(np.mean(answers.cpu().numpy() == labels[split.watched]))}

    return Lessons(len(split.training), batch, validate if len(split.watched) else None)


def chunks(rows: Integers) -> list[Integers]:
    return [rows[start : start + CHUNK] for start in range(0, len(rows), CHUNK)]


def told(recipe: Recipe) -> str:
    optimiser = "SGD" if recipe.optimiser == "sgd" else "AdamW"
    return f"{optimiser}, rate {recipe.learning_rate:g}, decay {recipe.weight_decay:g}, {recipe.epochs} epochs"
