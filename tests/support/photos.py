"""Small generated photos and weights, and a method trained on them."""

import io
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from seedstation.common.files import SourceFile
from seedstation.instruments.samples import Sample
from seedstation.photos.decoding import photo_from

COLOURS = {"amber": (190, 135, 50), "olive": (105, 130, 60)}


def seed_picture(label, number, size=(128, 96), centre=None):
    """A speckled seed on a plain backdrop. Each number gives another."""
    rng = np.random.default_rng([number, *label.encode()])
    x, y = np.multiply(size, centre or rng.uniform(0.4, 0.6, 2))
    across, down = size[1] * rng.uniform((0.2, 0.12), (0.26, 0.16))
    mask = Image.new("1", size)
    ImageDraw.Draw(mask).ellipse((x - across, y - down, x + across, y + down), fill=1)
    seed = COLOURS[label] + rng.normal(0, 4, 3) + rng.normal(0, 14, (size[1], size[0], 1))
    pixels = np.where(np.asarray(mask)[..., None], seed, rng.uniform(205, 220))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def foreign_picture():
    """Sharp and well lit, but no seed."""
    rng = np.random.default_rng(0)
    return Image.fromarray(rng.integers(20, 250, (24, 32, 3), dtype=np.uint8)).resize(
        (128, 96), Image.Resampling.NEAREST
    )


def encoded(picture, kind="JPEG", **settings):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **({"quality": 92} if kind == "JPEG" else {}) | settings)
    return buffer.getvalue()


def photo_sample(name, picture, label=None, group=None):
    return Sample(name, photo=photo_from(SourceFile.holding(f"{name}.jpg", encoded(picture))), label=label, group=group)


def photo_samples(count=10, start=0):
    """`count` of each class, with their labels. The tiny method was trained on the numbers below 100."""
    return [
        photo_sample(f"{label}{number}", seed_picture(label, number), label)
        for label in COLOURS
        for number in range(start, start + count)
    ]


def write_photos(folder, count=10, start=0):
    """As references: a subfolder for each class."""
    for sample in photo_samples(count, start):
        (folder / sample.label).mkdir(parents=True, exist_ok=True)
        (folder / sample.label / f"{sample.name}.jpg").write_bytes(sample.photo.source.read())
    return folder


def tiny_weights():
    """A folder for `TrainingOptions.weights` or `--weights`."""
    return Path(_weights_folder().name)


@cache
def tiny_photo_method():
    """Call it inside a test, so that its feature cache goes to that test's station."""
    from seedstation.methods.options import TrainingOptions
    from seedstation.methods.training import train

    options = TrainingOptions(name="Tiny photos", subject="single seeds on a tray", weights=tiny_weights())
    return train(photo_samples(), options)


@cache
def _weights_folder():
    import torch
    from safetensors.torch import save_file

    from seedstation.networks.seca_l_densenet import Design, SecaLDenseNet, Size

    folder = tempfile.TemporaryDirectory()
    torch.manual_seed(0)
    densenet = SecaLDenseNet(1, Design(se=False, eca=False), Size(blocks=(2, 2, 2, 2), growth=16))
    for parameter in densenet.parameters():
        if parameter.ndim == 4:
            torch.nn.init.kaiming_normal_(parameter)
    save_file(densenet.state_dict(), f"{folder.name}/densenet121.tv_in1k.safetensors")
    save_file(tiny_dinov2(), f"{folder.name}/dinov2-small.safetensors")
    return folder


def tiny_dinov2(width=64, depth=2):
    import torch

    weights = {
        "embeddings.cls_token": torch.randn(1, 1, width),
        "embeddings.position_embeddings": 0.1 * torch.randn(1, 1 + 4 * 4, width),
    }
    shapes = {"embeddings.patch_embeddings.projection": (width, 3, 14, 14), "layernorm": (width,)}
    for layer in (f"encoder.layer.{at}" for at in range(depth)):
        weights |= {f"{layer}.layer_scale{at}.lambda1": torch.rand(width) for at in (1, 2)}
        shapes |= {f"{layer}.norm{at}": (width,) for at in (1, 2)}
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            shapes[f"{layer}.attention.{part}"] = (width, width)
        shapes |= {f"{layer}.mlp.fc1": (2 * width, width), f"{layer}.mlp.fc2": (width, 2 * width)}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = torch.randn(shape) / shape[-1] ** 0.5 if len(shape) > 1 else torch.ones(shape)
        weights[f"{name}.bias"] = 0.1 * torch.randn(shape[0])
    return weights
