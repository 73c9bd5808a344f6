"""DINOv2 (Oquab et al. 2023), a vision transformer whose features are used as they are."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

HEAD_WIDTH = 64


class Dinov2(nn.Module):
    """Takes its width, depth and patch size from the weights, which are named as their publisher names them."""

    def __init__(self, weights: Mapping[str, Tensor], side: int) -> None:
        super().__init__()
        width, _, patch, _ = weights["embeddings.patch_embeddings.projection.weight"].shape
        self.grid = side // patch
        self.patches = nn.Conv2d(3, width, patch, patch)
        self.patches.load_state_dict(_part(weights, "embeddings.patch_embeddings.projection"))
        positions = weights["embeddings.position_embeddings"]
        self.summary = nn.Parameter(weights["embeddings.cls_token"] + positions[:, :1])
        self.positions = nn.Parameter(_resampled(positions[:, 1:], self.grid))
        depth = sum(name.endswith(".norm1.weight") for name in weights)
        self.layers = nn.ModuleList(_Layer(_part(weights, f"encoder.layer.{at}")) for at in range(depth))
        self.norm = _norm(_part(weights, "layernorm"))

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """Each layer's tokens, normalised: the summary token, then the patches row by row."""
        patches = self.patches(pictures).flatten(2).transpose(1, 2) + self.positions
        tokens = torch.cat([self.summary.expand(patches.shape[0], -1, -1), patches], dim=1)
        depths = []
        for layer in self.layers:
            tokens = layer(tokens)
            depths.append(self.norm(tokens))
        return depths


class _Layer(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.norm1, self.norm2 = _norm(_part(weights, "norm1")), _norm(_part(weights, "norm2"))
        self.query, self.key, self.value = (
            _linear(_part(weights, f"attention.attention.{name}")) for name in ("query", "key", "value")
        )
        self.mix = _linear(_part(weights, "attention.output.dense"), weights["layer_scale1.lambda1"])
        self.widen = _linear(_part(weights, "mlp.fc1"))
        self.narrow = _linear(_part(weights, "mlp.fc2"), weights["layer_scale2.lambda1"])
        self.heads = self.mix.out_features // HEAD_WIDTH

    def forward(self, tokens: Tensor) -> Tensor:
        normalised = self.norm1(tokens)
        query, key, value = (
            part(normalised).unflatten(2, (self.heads, HEAD_WIDTH)).transpose(1, 2)
            for part in (self.query, self.key, self.value)
        )
        tokens = tokens + self.mix(
            functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        )
        return tokens + self.narrow(functional.gelu(self.widen(self.norm2(tokens))))


def _part(weights: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(f"{prefix}."): value for name, value in weights.items() if name.startswith(f"{prefix}.")}


def _linear(weights: Mapping[str, Tensor], scale: Tensor | None = None) -> nn.Linear:
    """A layer scale is folded into the weights before it."""
    outputs, inputs = weights["weight"].shape
    scale = torch.ones(outputs) if scale is None else scale
    linear = nn.Linear(inputs, outputs)
    linear.load_state_dict({"weight": weights["weight"] * scale[:, None], "bias": weights["bias"] * scale})
    return linear


def _norm(weights: Mapping[str, Tensor]) -> nn.LayerNorm:
    norm = nn.LayerNorm(len(weights["weight"]), eps=1e-6)
    norm.load_state_dict(weights)
    return norm


def _resampled(positions: Tensor, grid: int) -> Tensor:
    stored = round(positions.shape[1] ** 0.5)
    square = positions.transpose(1, 2).unflatten(2, (stored, stored))
    return functional.interpolate(square, (grid, grid), mode="bicubic").flatten(2).transpose(1, 2)
