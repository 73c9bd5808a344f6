"""DenseNet's blocks. The names inside them are those of the published weights."""

from collections import OrderedDict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from seedstation.networks.parts import ForChannels, Parts

BOTTLENECK = 4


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
