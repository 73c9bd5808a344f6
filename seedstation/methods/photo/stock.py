"""The published networks that the wheat paper compares itself with, from torchvision where that is installed."""

import pickle
from pathlib import Path
from typing import Any

import torch
from torch import nn

from seedstation.errors import SeedStationError
from seedstation.methods.photo.graphs import Standardise
from seedstation.progress import Progress

LAST_LAYERS = {"densenet201": "classifier", "resnet50": "fc", "googlenet": "fc", "vgg16": "classifier.6"}
WEIGHTS = "IMAGENET1K_V1"


def stock_network(model: str, class_count: int, folder: Path | None, progress: Progress) -> nn.Module:
    """Pretrained on ImageNet, like the networks that it is measured against, with a fresh last layer."""
    models = _torchvision_models()
    # GoogLeNet's side classifiers serve only training from nothing, and its weights expect another scaling.
    settings = {"aux_logits": False, "transform_input": True, "init_weights": False} if model == "googlenet" else {}
    published = models.get_model_weights(model)[WEIGHTS]
    file_name = published.url.rsplit("/", 1)[1]
    progress.report(0, f"Fetching {file_name}")
    try:
        if folder and (folder / file_name).is_file():
            weights = torch.load(folder / file_name, map_location="cpu", weights_only=True)
        else:
            weights = published.get_state_dict(progress=False, check_hash=True, weights_only=True)
        network = models.get_model(model, **settings)
        network.load_state_dict({_renamed(name): each for name, each in weights.items() if not name.startswith("aux")})
    except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise SeedStationError(
            f"The pretrained weights {file_name} could not be downloaded or read.",
            f"Save {published.url} in a folder, and name it as the pretrained weights (--weights on the command line).",
        ) from error
    last = LAST_LAYERS[model]
    network.set_submodule(last, nn.Linear(network.get_submodule(last).in_features, class_count))
    return nn.Sequential(Standardise(), network)


def _renamed(name: str) -> str:
    """DenseNet's published file still says `norm.1` for `norm1`."""
    for part in ("norm", "conv"):
        name = name.replace(f".{part}.1.", f".{part}1.").replace(f".{part}.2.", f".{part}2.")
    return name


def _torchvision_models() -> Any:
    try:
        from torchvision import models
    except (ImportError, RuntimeError) as error:  # a RuntimeError when it was built for another torch
        raise SeedStationError(
            "This network comes from torchvision, which is not installed or does not match torch.",
            'In a clone of SeedStation, install it with: pip install ".[stock]"',
        ) from error
    return models
