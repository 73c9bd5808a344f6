"""DenseNet121 and ResNet50."""

from torch import nn

from seedstation.networks.dense import Stem, dense_stages
from seedstation.networks.parts import Parts
from seedstation.networks.stock.joints import GlobalMean, Sum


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
