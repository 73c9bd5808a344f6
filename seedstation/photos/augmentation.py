"""Random changes to training pictures, made on the device that holds them."""

import torch
from torch import Tensor
from torch.nn import functional

SMALLEST_CROP = 0.8  # of the side
SHIFT = 0.05  # of the side, beyond what the crop leaves room for
EXPOSURE = 0.15
TINT = 0.03  # small, since colour tells varieties apart
NOISE = 5.0  # grey levels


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
