"""SECA-L-DenseNet121: DenseNet121 with SE in each transition, ECA after each dense layer, and Leaky ReLU."""

from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass

from torch import Tensor, nn

from seedstation.networks.layers import Eca, Parts, SqueezeExcitation, Stem, Transition, dense_stages


@dataclass(frozen=True)
class Design:
    se: bool = True
    eca: bool = True
    leaky_relu: bool = True
    pooled: bool = True  # the published form has no pooling, and takes 30 times the arithmetic

    @property
    def name(self) -> str:
        """As the paper's ablation names its rows."""
        attention = "SECA-" if self.se and self.eca else "SE-" * self.se + "ECA-" * self.eca
        return f"{attention}{'L-' * self.leaky_relu}DenseNet121"


@dataclass(frozen=True)
class Size:
    """The defaults are DenseNet121's."""

    blocks: tuple[int, ...] = (6, 12, 24, 16)
    growth: int = 32

    @classmethod
    def of(cls, weights: Mapping[str, Tensor]) -> "Size":
        layers = [name.split(".")[1] for name in weights if name.endswith(".conv2.weight")]
        growth = len(weights["features.denseblock1.denselayer1.conv2.weight"])
        return cls(tuple(layers.count(block) for block in sorted(set(layers))), growth)


class SecaLDenseNet(nn.Module):
    def __init__(self, class_count: int, design: Design, size: Size) -> None:
        super().__init__()
        parts = Parts(2, nn.BatchNorm2d, nn.LeakyReLU if design.leaky_relu else nn.ReLU)
        stem = Stem(parts, 3, 2 * size.growth, pooled=design.pooled)
        stages, width = dense_stages(
            parts,
            2 * size.growth,
            size.blocks,
            size.growth,
            in_layers=Eca if design.eca else nn.Identity,
            in_transitions=SqueezeExcitation if design.se else nn.Identity,
            pooled=design.pooled,
        )
        self.features = nn.Sequential(OrderedDict([*stem.named_children(), *stages.named_children()]))
        self.classifier = nn.Linear(width, class_count)

    @classmethod
    def pretrained(cls, weights: Mapping[str, Tensor], class_count: int, design: Design) -> "SecaLDenseNet":
        """Everything but the gates and the classifier comes from `weights`; a missing one is a KeyError."""
        network = cls(class_count, design, Size.of(weights))
        fresh = ("classifier.", ".attention.", ".num_batches_tracked")
        wanted = [name for name in network.state_dict() if not any(part in name for part in fresh)]
        network.load_state_dict({name: weights[name] for name in wanted}, strict=False)
        return network

    def forward(self, pictures: Tensor) -> Tensor:
        return self.classifier(self.features(pictures).mean(dim=(2, 3)))

    def steps(self) -> list[nn.Module]:
        """The features' modules in order, with each transition taken apart."""
        return [step for stage in self.features for step in (stage if isinstance(stage, Transition) else [stage])]
