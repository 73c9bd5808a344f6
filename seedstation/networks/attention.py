"""Channel attention, in any number of dimensions.

Each gate is twice a sigmoid that starts at zero, so a fresh one passes pretrained features unchanged.
"""

import torch
from torch import Tensor, nn


class _ChannelGate(nn.Module):
    def logits(self, means: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, features: Tensor) -> Tensor:
        means = features.mean(dim=tuple(range(2, features.ndim)), keepdim=True)
        return features * (2 * torch.sigmoid(self.logits(means.flatten(1)))).view_as(means)


class Eca(_ChannelGate):
    """Efficient channel attention: each channel is weighed by its own mean and its two neighbours'."""

    def __init__(self, _channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv1d(1, 1, 3, padding=1)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def logits(self, means: Tensor) -> Tensor:
        return self.conv(means.unsqueeze(1))


class SqueezeExcitation(_ChannelGate):
    def __init__(self, channels: int, reduction: int = 16) -> None:
        super().__init__()
        self.squeeze = nn.Linear(channels, channels // reduction, bias=False)
        self.excite = nn.Linear(channels // reduction, channels, bias=False)
        nn.init.zeros_(self.excite.weight)

    def logits(self, means: Tensor) -> Tensor:
        return self.excite(torch.relu(self.squeeze(means)))
