"""GoogLeNet (with batch normalisation) and InceptionV3, without their auxiliary classifiers."""

from torch import nn

from seedstation.networks.dense import Stem
from seedstation.networks.parts import Parts
from seedstation.networks.stock.joints import GlobalMean, SideBySide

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
