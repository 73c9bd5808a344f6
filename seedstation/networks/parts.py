"""The small parts that a network is built from, so that one block serves spectra (1-D) and photos (2-D)."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import nn

# Makes a module for that many channels: a normalisation or an attention. nn.Identity leaves it out.
ForChannels = Callable[[int], nn.Module]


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
