"""MobileNetV3 (large) and GhostNet. Both use this project's squeeze-and-excitation."""

from dataclasses import replace

from torch import nn

from seedstation.networks.attention import SqueezeExcitation
from seedstation.networks.parts import Parts
from seedstation.networks.stock.joints import GlobalMean, SideBySide, Sum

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
