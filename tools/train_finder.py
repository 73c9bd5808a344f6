"""Train the seed finder's network on generated trays alone, and write resources/seed_finder.onnx.

python -m tools.train_finder
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from seedstation import RESOURCES
from tools.varied_trays import spread, varied_tray

SIDE, CROP, BATCH = 160, 128, 8
USUAL_WIDTH = 16  # pixels; the network gives a seed's width as the log2 of its ratio to this
CHANNELS = (16, 32, 64, 64)


class Layer(nn.Module):
    """Convolution, batch norm, ReLU. The weights are a matrix, as the Muon optimiser needs."""

    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.shape, self.stride, self.padding = (outputs, size, size, inputs), stride, (size - 1) // 2
        self.matrix = nn.Parameter(torch.randn(outputs, size * size * inputs) / (size * inputs**0.5))
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        weights = self.matrix.view(self.shape).permute(0, 3, 1, 2)
        return self.norm(functional.conv2d(x, weights, None, self.stride, self.padding)).relu_()


class Residual(Layer):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class UNet(nn.Module):
    """Ronneberger et al. 2015. From RGB 0-255 to maps at half its size: seed, depth, coin, heap (logits) and width."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(
                Layer(before, width, 4 if level == 0 else 3, 2), *(Residual(width, width) for _ in range(more))
            )
            for level, (before, width, more) in enumerate(zip((6, *CHANNELS), CHANNELS, (1, 2, 2, 2), strict=False))
        )
        self.narrow = nn.ModuleList(Layer(CHANNELS[at + 1], CHANNELS[at], 1) for at in range(3))
        self.up = nn.ModuleList(Residual(width, width) for width in CHANNELS[:3])
        self.head = nn.Conv2d(CHANNELS[0], 5, 1)
        self.head.bias.data = torch.tensor([-1.0, -2, -4, -3, 0])

    def forward(self, pixels: Tensor) -> Tensor:
        return self.maps(with_local_contrast(pixels))

    def maps(self, x: Tensor) -> Tensor:
        levels = []
        for stage in self.down:
            levels.append(x := stage(x))
        for at in (2, 1, 0):
            x = self.up[at](levels[at] + functional.interpolate(self.narrow[at](x), scale_factor=2.0))
        return self.head(x)


def with_local_contrast(pixels: Tensor) -> Tensor:
    """The picture beside a copy scaled to its neighbourhood, in which dim seeds look like well-lit ones."""

    def around(x: Tensor) -> Tensor:
        coarse = functional.avg_pool2d(functional.avg_pool2d(x, 16), 5, 1, 2, count_include_pad=False)
        return functional.interpolate(coarse, scale_factor=16.0, mode="bilinear")

    root = (pixels + 8).sqrt()
    detail = root - around(root)
    contrast = (around((detail * detail).mean(1, keepdim=True)) + 0.03).sqrt()
    return torch.cat([root / 4 - 2.5, detail / contrast], 1)


def example(number: int) -> tuple[np.ndarray, np.ndarray]:
    """Pixels, and the five true maps as bytes. A few have seeds too small or large, so that it can tell."""
    rng = np.random.default_rng([1, number])
    heaped = rng.random() < 0.08
    low, high = (3.5, 24) if heaped else [(3, 9), (10, 22), (22, 80)][rng.choice(3, p=[0.08, 0.79, 0.13])]
    tray = varied_tray(rng, (SIDE, SIDE), spread(rng, low, high), heaped=heaped)
    width = np.full((SIDE, SIDE), np.log2(tray.width / USUAL_WIDTH) / 6 + 0.5)
    maps = np.stack([tray.numbers > 0, tray.depth, tray.coin, tray.heap, width], -1, dtype=np.float32)
    halved = (maps[::2, ::2] + maps[1::2, ::2] + maps[::2, 1::2] + maps[1::2, 1::2]) / 4
    return tray.pixels, (255 * halved).round().astype(np.uint8)


def batch(rng: np.random.Generator, examples: list[tuple[np.ndarray, np.ndarray]]) -> tuple[Tensor, Tensor]:
    pictures, truths = [], []
    for index in rng.integers(len(examples), size=BATCH):
        pixels, maps = examples[index]
        top, left = rng.choice([0, (SIDE - CROP) // 2, rng.integers((SIDE - CROP) // 2)], 2)
        pair = [
            each[top * by :, left * by :][: CROP // 2 * by, : CROP // 2 * by] for each, by in ((pixels, 2), (maps, 1))
        ]
        turns, flip = rng.integers(4), rng.choice([-1, 1])
        pixels, maps = (np.rot90(each, turns)[::flip] for each in pair)
        colours = np.eye(3) + rng.normal(0, 0.04, (3, 3))
        colours = colours[rng.permutation(3)] if rng.random() < 0.15 else colours
        pictures.append(pixels.astype(np.float32) @ (colours * rng.uniform(0.7, 1.2)).astype(np.float32))
        truths.append(maps)
    pixels, maps = (torch.from_numpy(np.stack(each)).permute(0, 3, 1, 2) for each in (pictures, truths))
    return pixels.clamp_(0, 255), maps / 255


def loss_of(maps: Tensor, truth: Tensor) -> Tensor:
    seed = truth[:, 0]
    entropy = functional.binary_cross_entropy_with_logits(maps[:, :4], truth[:, :4], reduction="none")
    width = functional.smooth_l1_loss(maps[:, 4], (truth[:, 4] - 0.5) * 6, reduction="none", beta=0.2)
    depth = entropy[:, 1] * (1 + 4 * seed)
    return (entropy[:, 0] + depth + 0.7 * entropy[:, 2] + 0.25 * entropy[:, 3] + 0.3 * width * seed).mean()


def train(network: UNet, examples: list[tuple[np.ndarray, np.ndarray]], steps: int, after_step=None) -> None:
    matrices = [each for name, each in network.named_parameters() if name.endswith("matrix")]
    others = [each for name, each in network.named_parameters() if not name.endswith("matrix")]
    optimisers = [
        torch.optim.Muon(matrices, lr=0.006, weight_decay=0.03, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, lr=0.008, weight_decay=0, fused=True),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: min((step + 1) / 40, 1, 1.4 * (1 - step / steps)))
        for each in optimisers
    ]
    rng, losses = np.random.default_rng(steps), []
    for step in range(1, steps + 1):
        pixels, truth = batch(rng, examples)
        inputs = with_local_contrast(pixels).contiguous(memory_format=torch.channels_last)
        with torch.autocast("cpu", torch.bfloat16):
            maps = network.maps(inputs)
        loss = loss_of(maps.float(), truth)
        network.zero_grad()
        loss.backward()
        for each in (*optimisers, *schedules):
            each.step()
        losses.append(loss.item())
        if step % 250 == 0:
            print(f"step {step}: loss {np.mean(losses[-250:]):.4f}, {time.process_time():.0f} s", flush=True)
        if after_step:
            after_step(step)


def export(network: UNet, path: Path) -> None:
    sides = {2: "rows", 3: "columns"}
    names = {"input_names": ["input"], "output_names": ["maps"], "dynamic_axes": {"input": sides}}
    torch.onnx.export(network.eval(), (torch.zeros(1, 3, CROP, CROP),), path, dynamo=False, **names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trays", type=int, default=8500)
    parser.add_argument("--steps", type=int, default=11500)
    parser.add_argument("--out", type=Path, default=RESOURCES / "seed_finder.onnx")
    options = parser.parse_args()
    torch.manual_seed(0)
    network = UNet()
    train(network, [example(number) for number in range(options.trays)], options.steps)
    export(network, options.out)


if __name__ == "__main__":
    main()
