"""What can be compared, and what a method developer chooses."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations
from pathlib import Path

from seedstation.errors import SeedStationError
from seedstation.methods.options import SWITCHES
from seedstation.samples import Kind
from seedstation.spectra.preprocessing import Step

MOST_REPEATS = 100
PART_TITLES = {"bcn": "BCN", "acmix": "ACMix", "eca": "ECA", "se": "SE", "leaky-relu": "Leaky ReLU"}


class Family(StrEnum):
    OWN = "own"  # auto and the paper's network
    CLASSICAL = "classical"
    STOCK = "stock"  # the published networks that the paper measures itself against
    ABLATION = "ablation"  # the paper's network with parts left out


@dataclass(frozen=True)
class Contender:
    model: str
    title: str
    family: Family
    without: frozenset[str] = frozenset()


def _family(family: Family, titles: dict[str, str]) -> list[Contender]:
    return [Contender(model, title, family) for model, title in titles.items()]


CONTENDERS = {
    Kind.SPECTRA: [
        *_family(Family.OWN, {"auto": "Auto", "eca-densenet": "ECA-DenseNet"}),
        *_family(
            Family.CLASSICAL,
            {
                "pls-da": "PLS-DA",
                "svm": "SVM",
                "random-forest": "Random forest",
                "gradient-boosting": "Gradient boosting",
                "xgboost": "XGBoost",
                "bp": "BP network",
            },
        ),
        *_family(
            Family.STOCK,
            {
                "densenet121": "DenseNet121",
                "resnet50": "ResNet50",
                "mobilenetv3": "MobileNetV3",
                "inceptionv3": "InceptionV3",
                "ghostnet": "GhostNet",
                "googlenet": "GoogLeNet",
            },
        ),
    ],
    Kind.PHOTOS: [
        *_family(Family.OWN, {"auto": "Auto", "seca-l-densenet": "SECA-L-DenseNet"}),
        *_family(
            Family.STOCK,
            {"densenet201": "DenseNet201", "resnet50": "ResNet50", "googlenet": "GoogLeNet", "vgg16": "VGG16"},
        ),
    ],
}


@dataclass(frozen=True)
class ComparisonOptions:
    models: tuple[str, ...] = ()  # none stands for all but the stock networks
    stock_networks: bool = False
    ablation: bool = False
    paper_split: bool = False  # 70/30 for spectra and 7:2:1 for photos, in place of cross-validation
    paper_recipe: bool = False  # the networks get the paper's size and recipe
    repeats: int = 1  # each with its own splits and seed
    seed: int = 0
    steps: tuple[Step, ...] | None = None  # spectra; None gives each model its default
    weights: Path | None = None  # photos: a folder of pretrained weights, on an offline PC

    def contenders(self, kind: Kind) -> list[Contender]:
        known = {contender.model: contender for contender in CONTENDERS[kind]}
        if strange := [model for model in self.models if model not in known]:
            raise SeedStationError(f"{strange[0]} is not a model for {kind}.", f"Choose from {', '.join(known)}.")
        if not 1 <= self.repeats <= MOST_REPEATS:
            raise SeedStationError(f"The number of repeats must be from 1 to {MOST_REPEATS}.")
        network = next(contender for contender in known.values() if contender.model in SWITCHES)
        wanted = {*self.models} or {model for model, each in known.items() if each.family is not Family.STOCK}
        if self.stock_networks:
            wanted |= {model for model, each in known.items() if each.family is Family.STOCK}
        if self.ablation:
            wanted.add(network.model)
        return [each for model, each in known.items() if model in wanted] + (
            _ablations(network) if self.ablation else []
        )


def _ablations(network: Contender) -> list[Contender]:
    """The seven that, with the whole network, make the eight-way ablation."""
    parts = SWITCHES[network.model]
    return [
        Contender(
            network.model,
            f"{network.title} without {', '.join(PART_TITLES[part] for part in without)}",
            Family.ABLATION,
            frozenset(without),
        )
        for count in range(1, len(parts) + 1)
        for without in combinations(parts, count)
    ]
