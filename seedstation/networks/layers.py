"""What the networks are built from, for spectra (1-D) and photos (2-D): channel attention and DenseNet's blocks.

The names inside the blocks are those of the published weights. Each gate is twice a sigmoid that starts at zero,
so a fresh one passes pretrained features unchanged.
"""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

# Makes a module for that many channels: a normalisation or an attention. nn.Identity leaves it out.
ForChannels = Callable[[int], nn.Module]

BOTTLENECK = 4


def keeping_the_end(size: int) -> nn.Module:
    """Means of that many points, and of those left over at the end."""
    # With count_include_pad, the ONNX Runtime on Windows divides the last mean by the full size, and torch does not.
    return nn.AvgPool1d(size, ceil_mode=True, count_include_pad=False)


@dataclass(frozen=True)
class Parts:
    dimensions: int
    norm: ForChannels
    activation: Callable[[], nn.Module] = nn.ReLU

    def conv(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> nn.Module:
        """Padded to keep the size at stride 1. It has no bias, since a normalisation follows."""
        convolution = (nn.Conv1d, nn.Conv2d)[self.dimensions - 1]
        return convolution(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)

    def max_pool(self, stride: int = 2) -> nn.Module:
        return (nn.MaxPool1d, nn.MaxPool2d)[self.dimensions - 1](3, stride, padding=1)

    def halve(self) -> nn.Module:
        # A spectrum keeps its odd last point, so that a short one never pools down to nothing.
        return keeping_the_end(2) if self.dimensions == 1 else nn.AvgPool2d(2)

    def unit(
        self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1, *, linear: bool = False
    ) -> nn.Module:
        """Convolution, normalisation and, unless linear, activation."""
        activation = nn.Identity() if linear else self.activation()
        return nn.Sequential(self.conv(inputs, outputs, kernel, stride, groups), self.norm(outputs), activation)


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


class Stem(nn.Sequential):
    def __init__(self, parts: Parts, inputs: int, outputs: int, *, pooled: bool = True) -> None:
        super().__init__(
            OrderedDict(
                conv0=parts.conv(inputs, outputs, 7, stride=2),
                norm0=parts.norm(outputs),
                act0=parts.activation(),
                pool0=parts.max_pool() if pooled else nn.Identity(),
            )
        )


class DenseLayer(nn.Sequential):
    """Gives only the `growth` new channels."""

    def __init__(self, parts: Parts, inputs: int, growth: int, attention: ForChannels = nn.Identity) -> None:
        super().__init__(
            OrderedDict(
                norm1=parts.norm(inputs),
                act1=parts.activation(),
                conv1=parts.conv(inputs, BOTTLENECK * growth),
                norm2=parts.norm(BOTTLENECK * growth),
                act2=parts.activation(),
                conv2=parts.conv(BOTTLENECK * growth, growth, 3),
                attention=attention(growth),
            )
        )


class DenseBlock(nn.ModuleDict):
    """Each layer sees the input and all the layers before it."""

    def __init__(
        self, parts: Parts, inputs: int, layers: int, growth: int, attention: ForChannels = nn.Identity
    ) -> None:
        super().__init__(
            {f"denselayer{at + 1}": DenseLayer(parts, inputs + at * growth, growth, attention) for at in range(layers)}
        )
        self.outputs = inputs + layers * growth

    def forward(self, features: Tensor) -> Tensor:
        for layer in self.values():
            features = torch.cat([features, layer(features)], dim=1)
        return features


class Transition(nn.Sequential):
    """Halves the channels and, if pooled, the size."""

    def __init__(self, parts: Parts, inputs: int, attention: ForChannels = nn.Identity, *, pooled: bool = True) -> None:
        super().__init__(
            OrderedDict(
                norm=parts.norm(inputs),
                act=parts.activation(),
                # Averaging commutes with a 1×1 convolution, and is the cheaper of the two to do first.
                pool=parts.halve() if pooled else nn.Identity(),
                conv=parts.conv(inputs, inputs // 2),
                attention=attention(inputs // 2),
            )
        )
        self.outputs = inputs // 2


def dense_stages(
    parts: Parts,
    inputs: int,
    blocks: Sequence[int],
    growth: int,
    *,
    in_layers: ForChannels = nn.Identity,
    in_transitions: ForChannels = nn.Identity,
    pooled: bool = True,
) -> tuple[nn.Sequential, int]:
    """All that follows the stem, and how many channels it gives. `blocks` has the number of layers in each."""
    stages, width = nn.Sequential(), inputs
    for number, layers in enumerate(blocks, 1):
        stages.add_module(f"denseblock{number}", block := DenseBlock(parts, width, layers, growth, in_layers))
        width = block.outputs
        if number < len(blocks):
            stages.add_module(f"transition{number}", join := Transition(parts, width, in_transitions, pooled=pooled))
            width = join.outputs
    stages.add_module("norm5", parts.norm(width))
    stages.add_module("act5", parts.activation())
    return stages, width
