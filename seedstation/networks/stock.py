"""The published networks that the tea-seed paper measures itself against, in 1-D and without auxiliary classifiers."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from seedstation.networks.layers import Parts, SqueezeExcitation, Stem, dense_stages

# For each module: the 1-wide path, the two widths of the 3-wide and of the 5-wide path, and the pooled path.
GOOGLENET_STAGES = [
    [(64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64)],
    [
        (192, 96, 208, 16, 48, 64),
        (160, 112, 224, 24, 64, 64),
        (128, 128, 256, 24, 64, 64),
        (112, 144, 288, 32, 64, 64),
        (256, 160, 320, 32, 128, 128),
    ],
    [(256, 160, 320, 32, 128, 128), (384, 192, 384, 48, 128, 128)],
]

# Kernel, inner width, outputs, stride, and whether there is squeeze-and-excitation.
Block = tuple[int, int, int, int, bool]

MOBILENET_RELU: list[Block] = [
    (3, 16, 16, 1, False),
    (3, 64, 24, 2, False),
    (3, 72, 24, 1, False),
    (5, 72, 40, 2, True),
    *[(5, 120, 40, 1, True)] * 2,
]
SHARED_MIDDLE: list[Block] = [
    (3, 240, 80, 2, False),
    (3, 200, 80, 1, False),
    *[(3, 184, 80, 1, False)] * 2,
    (3, 480, 112, 1, True),
    (3, 672, 112, 1, True),
    (5, 672, 160, 2, True),
]
MOBILENET_HARDSWISH: list[Block] = [*SHARED_MIDDLE, *[(5, 960, 160, 1, True)] * 2]
GHOSTNET: list[Block] = [
    (3, 16, 16, 1, False),
    (3, 48, 24, 2, False),
    (3, 72, 24, 1, False),
    (5, 72, 40, 2, True),
    (5, 120, 40, 1, True),
    *SHARED_MIDDLE,
    *[(5, 960, 160, 1, False), (5, 960, 160, 1, True)] * 2,
]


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


def densenet121(parts: Parts, channels: int, classes: int) -> nn.Module:
    stages, width = dense_stages(parts, 64, (6, 12, 24, 16), growth=32)
    return nn.Sequential(Stem(parts, channels, 64), stages, GlobalMean(), nn.Linear(width, classes))


def resnet50(parts: Parts, channels: int, classes: int) -> nn.Module:
    blocks, width = [], 64
    for inner, count, stride in ((64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)):
        for number in range(count):
            blocks.append(_bottleneck(parts, width, inner, 1 if number else stride))
            width = 4 * inner
    return nn.Sequential(Stem(parts, channels, 64), *blocks, GlobalMean(), nn.Linear(width, classes))


def _bottleneck(parts: Parts, inputs: int, inner: int, stride: int) -> nn.Module:
    outputs = 4 * inner
    path = nn.Sequential(
        parts.unit(inputs, inner), parts.unit(inner, inner, 3, stride), parts.unit(inner, outputs, linear=True)
    )
    shortcut = nn.Identity() if inputs == outputs else parts.unit(inputs, outputs, 1, stride, linear=True)
    return nn.Sequential(Sum(path, shortcut), parts.activation())


def googlenet(parts: Parts, channels: int, classes: int) -> nn.Module:
    layers, width = [Stem(parts, channels, 64), _chain(parts, 64, (64, 1), (192, 3))], 192
    for stage in GOOGLENET_STAGES:
        layers.append(parts.max_pool())
        for one, into_three, three, into_five, five, pooled in stage:
            layers.append(
                SideBySide(
                    parts.unit(width, one),
                    _chain(parts, width, (into_three, 1), (three, 3)),
                    _chain(parts, width, (into_five, 1), (five, 5)),
                    nn.Sequential(parts.max_pool(stride=1), parts.unit(width, pooled)),
                )
            )
            width = one + three + five + pooled
    return nn.Sequential(*layers, GlobalMean(), nn.Dropout(0.4), nn.Linear(width, classes))


def inception_v3(parts: Parts, channels: int, classes: int) -> nn.Module:
    """1-D only. A spectrum is taken as an image one point high, so a 1×7 kernel is 7 wide and a 7×1 kernel 1."""
    return nn.Sequential(
        _chain(parts, channels, (32, 3, 2), (32, 3), (64, 3)),
        parts.max_pool(),
        _chain(parts, 64, (80, 1), (192, 3)),
        parts.max_pool(),
        *(_plain_module(parts, inputs, pooled) for inputs, pooled in ((192, 32), (256, 64), (288, 64))),
        SideBySide(parts.unit(288, 384, 3, 2), _chain(parts, 288, (64, 1), (96, 3), (96, 3, 2)), parts.max_pool()),
        *(_factored_module(parts, inner) for inner in (128, 160, 160, 192)),
        SideBySide(
            _chain(parts, 768, (192, 1), (320, 3, 2)),
            _chain(parts, 768, (192, 1), (192, 7), (192, 1), (192, 3, 2)),
            parts.max_pool(),
        ),
        *(_forked_module(parts, inputs) for inputs in (1280, 2048)),
        GlobalMean(),
        nn.Dropout(0.5),
        nn.Linear(2048, classes),
    )


def _plain_module(parts: Parts, inputs: int, pooled: int) -> nn.Module:
    return SideBySide(
        parts.unit(inputs, 64),
        _chain(parts, inputs, (48, 1), (64, 5)),
        _chain(parts, inputs, (64, 1), (96, 3), (96, 3)),
        _averaged(parts, inputs, pooled),
    )


def _factored_module(parts: Parts, inner: int) -> nn.Module:
    return SideBySide(
        parts.unit(768, 192),
        _chain(parts, 768, (inner, 1), (inner, 7), (192, 1)),
        _chain(parts, 768, (inner, 1), (inner, 1), (inner, 7), (inner, 1), (192, 7)),
        _averaged(parts, 768, 192),
    )


def _forked_module(parts: Parts, inputs: int) -> nn.Module:
    def forked(*units: tuple[int, ...]) -> nn.Module:
        return nn.Sequential(_chain(parts, inputs, *units), SideBySide(parts.unit(384, 384, 3), parts.unit(384, 384)))

    return SideBySide(
        parts.unit(inputs, 320), forked((384, 1)), forked((448, 1), (384, 3)), _averaged(parts, inputs, 192)
    )


def _averaged(parts: Parts, inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.AvgPool1d(3, 1, padding=1), parts.unit(inputs, outputs))


def _chain(parts: Parts, inputs: int, *units: tuple[int, ...]) -> nn.Module:
    """Each unit is its outputs, its kernel and perhaps its stride."""
    widths = [inputs, *(unit[0] for unit in units)]
    return nn.Sequential(*(parts.unit(width, *unit) for width, unit in zip(widths, units, strict=False)))


def mobilenet_v3(parts: Parts, channels: int, classes: int) -> nn.Module:
    swish = replace(parts, activation=nn.Hardswish)
    blocks, width = [], 16
    for own_parts, stage in ((parts, MOBILENET_RELU), (swish, MOBILENET_HARDSWISH)):
        for block in stage:
            blocks.append(_inverted_residual(own_parts, width, block))
            width = block[2]
    return _around(swish, channels, blocks, classes)


def ghostnet(parts: Parts, channels: int, classes: int) -> nn.Module:
    widths = [16, *(block[2] for block in GHOSTNET)]
    blocks = [_ghost_bottleneck(parts, width, block) for width, block in zip(widths, GHOSTNET, strict=False)]
    return _around(parts, channels, blocks, classes)


def _around(parts: Parts, channels: int, blocks: list[nn.Module], classes: int) -> nn.Module:
    head = [GlobalMean(), nn.Linear(960, 1280), parts.activation(), nn.Dropout(0.2), nn.Linear(1280, classes)]
    return nn.Sequential(parts.unit(channels, 16, 3, 2), *blocks, parts.unit(160, 960), *head)


def _inverted_residual(parts: Parts, inputs: int, block: Block) -> nn.Module:
    kernel, inner, outputs, stride, squeezed = block
    path = nn.Sequential(
        parts.unit(inputs, inner) if inner != inputs else nn.Identity(),
        parts.unit(inner, inner, kernel, stride, groups=inner),
        SqueezeExcitation(inner, reduction=4) if squeezed else nn.Identity(),
        parts.unit(inner, outputs, linear=True),
    )
    return Sum(path, nn.Identity()) if (stride, inputs) == (1, outputs) else path


def _ghost_bottleneck(parts: Parts, inputs: int, block: Block) -> nn.Module:
    kernel, inner, outputs, stride, squeezed = block
    path = nn.Sequential(
        _ghost(parts, inputs, inner, linear=False),
        parts.unit(inner, inner, kernel, stride, groups=inner, linear=True) if stride > 1 else nn.Identity(),
        SqueezeExcitation(inner, reduction=4) if squeezed else nn.Identity(),
        _ghost(parts, inner, outputs, linear=True),
    )
    if (stride, inputs) == (1, outputs):
        return Sum(path, nn.Identity())
    by_channel = parts.unit(inputs, inputs, kernel, stride, groups=inputs, linear=True)
    return Sum(path, nn.Sequential(by_channel, parts.unit(inputs, outputs, linear=True)))


def _ghost(parts: Parts, inputs: int, outputs: int, *, linear: bool) -> nn.Module:
    """Half the channels are computed in full, and the other half cheaply from those."""
    half = outputs // 2
    cheap = parts.unit(half, half, 3, groups=half, linear=linear)
    return nn.Sequential(parts.unit(inputs, half, linear=linear), SideBySide(nn.Identity(), cheap))


STOCK = {
    "densenet121": densenet121,
    "resnet50": resnet50,
    "mobilenetv3": mobilenet_v3,
    "inceptionv3": inception_v3,
    "ghostnet": ghostnet,
    "googlenet": googlenet,
}


def stock_network(name: str, channels: int, classes: int) -> nn.Module:
    return STOCK[name](Parts(1, nn.BatchNorm1d), channels, classes)
