"""The 1-D ECA-DenseNet for spectra."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from seedstation.networks.layers import Eca, Parts, Stem, dense_stages, keeping_the_end

DROPOUT = 0.3
DEEP_GAIN, DIRECT_GAIN = 8, 4  # how quickly the head learns from the dense features, and from the input
HIDDEN_UNITS = 64
HEADS = 2
STRETCH = 8  # each place attends to the means of this many, which costs that much less


@dataclass(frozen=True)
class Size:
    stem: int
    layers: tuple[int, ...]  # in each dense block
    growth: int
    keeps_position: bool  # False pools over the whole spectrum, as published


LIGHT = Size(stem=16, layers=(2, 2, 2), growth=8, keeps_position=True)
# The paper gives no depths or widths, only the size of its weights. These depths are DenseNet121's.
PAPER = Size(stem=128, layers=(6, 12, 24), growth=44, keeps_position=False)


class BatchChannelNorm(nn.BatchNorm1d):
    """A learned blend of two normalisations: of each channel over the batch, and of each sample over its channels."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels)
        self.blend = nn.Parameter(torch.zeros(channels))

    def forward(self, features: Tensor) -> Tensor:
        batch_weight = self.weight * torch.sigmoid(self.blend)
        over_batch = functional.batch_norm(
            features, self.running_mean, self.running_var, batch_weight, self.bias, self.training
        )
        # Mixed precision would widen it to float32, which takes a card a sixth of the whole step.
        with torch.autocast("cuda", enabled=False):
            return over_batch + functional.group_norm(features, 1, (self.weight - batch_weight).type_as(features))


class AcMix(nn.Module):
    """Convolutions for what is near and self-attention for what is far, mixed by a gate: g·C + (1 − g)·attention."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.narrow = nn.Conv1d(channels, channels, 3, padding=1)
        self.wide = nn.Conv1d(channels, channels, 5, padding=2, bias=False)
        self.pool = keeping_the_end(STRETCH)
        self.query = nn.Linear(channels, channels)
        self.key_and_value = nn.Linear(channels, 2 * channels)
        self.gate = nn.Conv1d(channels, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        # The sum of two convolutions is one convolution with the sum of their kernels, the narrow one padded.
        kernel = self.wide.weight + self.narrow.weight @ torch.eye(5, device=features.device)[1:4]
        near = functional.conv1d(features, kernel, self.narrow.bias, padding=2)
        stretches = self.pool(features)
        queries = self.query(features.transpose(1, 2)).unflatten(2, (HEADS, -1)).transpose(1, 2)
        keys, values = (
            self.key_and_value(stretches.transpose(1, 2)).unflatten(2, (2, HEADS, -1)).permute(2, 0, 3, 1, 4).unbind()
        )
        far = functional.scaled_dot_product_attention(queries, keys, values).transpose(2, 3).flatten(1, 2)
        return far + torch.sigmoid(self.gate(near)) * (near - far)


class EcaDenseNet(nn.Module):
    """Takes (batch, channels, points). `without` names parts to leave out: bcn, acmix, eca."""

    def __init__(
        self, channels: int, points: int, classes: int, size: Size = LIGHT, without: frozenset[str] = frozenset()
    ) -> None:
        super().__init__()
        parts = Parts(1, nn.BatchNorm1d if "bcn" in without else BatchChannelNorm)
        mixing = nn.Identity if "acmix" in without else AcMix
        stages, width = dense_stages(parts, size.stem, size.layers, size.growth, in_layers=mixing)
        attention = nn.Identity() if "eca" in without else Eca(width)
        self.features = nn.Sequential(Stem(parts, channels, size.stem), stages, attention)
        places = math.ceil(points / 2 ** (len(size.layers) + 1))
        self.head = (
            _PlacedHead(width, places, channels, points, classes)
            if size.keeps_position
            else _PooledHead(width, classes)
        )

    def forward(self, spectra: Tensor) -> Tensor:
        return self.head(self.features(spectra), spectra)


class WithMap(nn.Module):
    """Gives the scores, and (batch, classes, points) of what each point adds to them."""

    def __init__(self, network: EcaDenseNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, spectra: Tensor) -> tuple[Tensor, Tensor]:
        features = self.network.features(spectra)
        return self.network.head(features, spectra), self.network.head.by_point(features, spectra)


class _PooledHead(nn.Module):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(DROPOUT)
        self.classifier = nn.Linear(width, classes)

    def forward(self, features: Tensor, _spectra: Tensor) -> Tensor:
        # The published upsampling before this pooling repeats each value, so it leaves the mean as it is.
        return self.classifier(self.dropout(features.mean(dim=2)))

    def by_point(self, features: Tensor, spectra: Tensor) -> Tensor:
        return _upsampled(self.classifier.weight @ features / features.shape[2], spectra)


class _PlacedHead(nn.Module):
    """A weight for each feature at each place, since where a band lies says what it is.

    It is densely connected to the input too, which keeps the narrow bands that pooling blurs.
    """

    def __init__(self, width: int, places: int, channels: int, points: int, classes: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(DROPOUT)
        self.deep = nn.Parameter(torch.zeros(classes, width, places))
        self.shortcut = Shortcut(channels, points, classes)
        self.deep_scale = DEEP_GAIN * (width * places) ** -0.5  # so that one learning rate suits spectra of any length

    def forward(self, features: Tensor, spectra: Tensor) -> Tensor:
        return self.deep_scale * (self.dropout(features).flatten(1) @ self.deep.flatten(1).T) + self.shortcut(spectra)

    def by_point(self, features: Tensor, spectra: Tensor) -> Tensor:
        deep = torch.einsum("bwp,cwp->bcp", features, self.deep)
        return self.deep_scale * _upsampled(deep, spectra) + self.shortcut.by_point(spectra)


class Shortcut(nn.Module):
    """From the input straight to scores: a linear path, and GELU units that let distant bands act together."""

    def __init__(self, channels: int, points: int, classes: int) -> None:
        super().__init__()
        self.direct = nn.Parameter(torch.zeros(classes, channels, points))
        self.bias = nn.Parameter(torch.zeros(classes))
        self.inner = nn.Parameter(torch.randn(HIDDEN_UNITS, channels, points) / 4)
        self.inner_bias = nn.Parameter(torch.randn(HIDDEN_UNITS) / 2)
        self.outer = nn.Parameter(torch.zeros(classes, HIDDEN_UNITS))
        self.direct_scale = DIRECT_GAIN * (channels * points) ** -0.5
        self.inner_scale = self.direct_scale / 2
        self.outer_scale = DIRECT_GAIN * HIDDEN_UNITS**-0.5

    def forward(self, spectra: Tensor) -> Tensor:
        direct = spectra.flatten(1) @ self.direct.flatten(1).T
        hidden = functional.gelu(self._sums(spectra)) @ self.outer.T
        return self.direct_scale * direct + self.outer_scale * hidden + self.bias

    def by_point(self, spectra: Tensor) -> Tensor:
        """GELU passes a share of a unit's sum, and so that share of what each point adds to it."""
        direct = torch.einsum("bwp,cwp->bcp", spectra, self.direct)
        added = self.inner_scale * torch.einsum("bwp,uwp->bup", spectra, self.inner)
        passed = (1 + torch.erf(self._sums(spectra) / 2**0.5)) / 2
        hidden = (self.outer * passed[:, None]) @ (added + self.inner_bias[:, None] / self.inner.shape[2])
        return self.direct_scale * direct + self.outer_scale * hidden

    @torch.no_grad()
    def start_from(self, weights: Tensor, bias: Tensor, channels: slice) -> None:
        """Makes a fresh one this linear model of those channels. `weights` is (classes, channels, points)."""
        self.direct[:, channels] = weights / self.direct_scale
        self.bias.copy_(bias)

    def _sums(self, spectra: Tensor) -> Tensor:
        return self.inner_scale * (spectra.flatten(1) @ self.inner.flatten(1).T) + self.inner_bias


def _upsampled(amounts: Tensor, spectra: Tensor) -> Tensor:
    """Each amount, spread over the points of its place."""
    points = spectra.shape[2]
    return functional.interpolate(amounts, size=points, mode="linear") * (amounts.shape[2] / points)
