"""The ways in which the stock networks join their paths."""

import torch
from torch import Tensor, nn


class Sum(nn.ModuleList):
    def __init__(self, *paths: nn.Module) -> None:
        super().__init__(paths)

    def forward(self, features: Tensor) -> Tensor:
        first, *others = (path(features) for path in self)
        return sum(others, first)


class SideBySide(Sum):
    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([path(features) for path in self], dim=1)


class GlobalMean(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        return features.flatten(2).mean(dim=2)
