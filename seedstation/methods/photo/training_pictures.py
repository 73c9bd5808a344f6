"""The references as a network is shown them. Groups are split first: a photo is augmented only once it is drawn."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from seedstation.common.arrays import Integers
from seedstation.common.language import tr
from seedstation.common.progress import Progress
from seedstation.methods.comparison.contenders import HELD_OUT_ACCURACY
from seedstation.methods.neural.device import DeviceRows, on_device
from seedstation.methods.neural.loop import Dataset
from seedstation.methods.photo.descriptors import for_each
from seedstation.methods.photo.shots import Shot
from seedstation.methods.splits import Split

SMALLEST_CROP = 0.8  # of the side
SHIFT = 0.05  # of the side, beyond what the crop leaves room for
EXPOSURE = 0.15
TINT = 0.03  # small, since colour tells varieties apart
NOISE = 5.0  # grey levels

CHUNK = 4  # photos at a time, where nothing is learned: few enough for the form without pooling


def augmented(pictures: Tensor) -> Tensor:
    """Flipped, cropped, shifted, relit and noisy. The pictures are batch × RGB × rows × columns, from 0 to 255."""

    def within(reach: float, *shape: int) -> Tensor:
        return reach * (2 * torch.rand(len(pictures), *shape, device=pictures.device) - 1)

    crops = 1 - within(1 - SMALLEST_CROP, 1).abs()
    scales = crops * torch.where(within(1, 2) < 0, -1, 1)
    shifts = within(1, 2) * (1 - crops + 2 * SHIFT)
    maps = torch.cat([torch.diag_embed(scales), shifts.unsqueeze(2)], dim=2)
    grid = functional.affine_grid(maps, list(pictures.shape), align_corners=False)
    moved = functional.grid_sample(pictures, grid, padding_mode="reflection", align_corners=False)
    light = 1 + within(EXPOSURE, 1, 1, 1) + within(TINT, 3, 1, 1)
    return (moved * light + within(NOISE, 1, 1, 1) * torch.randn_like(moved)).clamp(0, 255)


class Pictures:
    """The references' framed subjects."""

    def __init__(self, shots: Sequence[Shot], progress: Progress) -> None:
        self.pixels = np.stack(list(for_each(lambda each: each.frames().subject, shots, progress, tr("Framing"))))
        self._on_device = DeviceRows(self.pixels)

    def plain(self, rows: Integers) -> Tensor:
        return self._on_device[rows].permute(0, 3, 1, 2).float()

    def varied(self, rows: Integers, _rng: np.random.Generator) -> Tensor:
        return augmented(self.plain(rows))


def dataset_for(
    split: Split,
    labels: Integers,
    plain: Callable[[Integers], Tensor],
    varied: Callable[[Integers, np.random.Generator], Tensor],
) -> Dataset:
    def batch(drawn: Integers, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        rows = split.training[drawn]
        return varied(rows, rng), on_device(labels[rows]).long()

    def validate(network: nn.Module) -> dict[str, float]:
        answers = torch.cat([network(plain(rows)).argmax(dim=1) for rows in chunks(split.watched)])
        return {HELD_OUT_ACCURACY: float(np.mean(answers.cpu().numpy() == labels[split.watched]))}

    return Dataset(len(split.training), batch, validate if len(split.watched) else None)


def chunks(rows: Integers) -> list[Integers]:
    return [rows[start : start + CHUNK] for start in range(0, len(rows), CHUNK)]
