"""The model `seca-l-densenet`: the pretrained network, trained further on the references."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, product

import numpy as np
import torch
from torch import Tensor, nn

from seedstation.common.arrays import Floats, Integers
from seedstation.common.errors import SeedStationError
from seedstation.common.language import tr
from seedstation.common.progress import CurvePoint, Progress
from seedstation.common.stored_prose import recorded
from seedstation.methods.card import Trial
from seedstation.methods.comparison.contenders import HELD_OUT_ACCURACY
from seedstation.methods.neural.checkpoints import Checkpoint
from seedstation.methods.neural.device import (
    Chance,
    count_flops,
    count_parameters,
    torch_threads,
    training_device,
)
from seedstation.methods.neural.loop import Recipe, train_network
from seedstation.methods.options import TrainingOptions
from seedstation.methods.photo import backbones
from seedstation.methods.photo.descriptors import (
    BY_COLOUR,
    CLASSIFIER,
    COLOUR,
    DENSENET,
    EARLY_TEXTURE,
    FORM,
    SURFACE,
    Descriptors,
    colour_means,
    first_channels,
    for_each,
    texture,
)
from seedstation.methods.photo.head import fit_head
from seedstation.methods.photo.palette import Palette
from seedstation.methods.photo.photo_learners import Fit
from seedstation.methods.photo.reference_photos import ReferencePhotos, describe
from seedstation.methods.photo.training_pictures import Pictures, augmented, chunks, dataset_for
from seedstation.methods.splits import Split
from seedstation.networks.seca_l_densenet import Design, SecaLDenseNet

FULL_RECIPE = Recipe("adamw", 3e-4, 0.05, epochs=20, batch_size=16, schedule="cosine")
PAPER_RECIPE = Recipe("sgd", 0.01, 1e-4, epochs=100, batch_size=16)

LAST_BLOCK_RECIPE = Recipe("adamw", 1e-3, 0.05, epochs=4, batch_size=16, schedule="cosine")
LAST_BLOCK_STEPS = 4  # the last transition's gate, the last dense block, its normalisation and its activation
UNPOOLED_BATCH = 4
PAPER_GRID = tuple(product((0.05, 0.01, 0.001), (1e-3, 1e-4, 1e-5)))  # learning rate, weight decay

SINGLE_VIEWS = {
    recorded("the subject's texture"): (EARLY_TEXTURE,),
    recorded("its texture by colour"): (BY_COLOUR,),
    recorded("colour"): (COLOUR,),
    recorded("size, shape and surface"): (FORM, SURFACE),
}
VIEWS = {recorded("all descriptors"): tuple(chain(*SINGLE_VIEWS.values())), **SINGLE_VIEWS}
FURTHER_LOOKS = (SURFACE, COLOUR)
NETWORK_WEIGHT = 0.4  # of its own scores. Weighing them on the references would take folds inside each fold


def told(recipe: Recipe) -> str:
    optimiser = "SGD" if recipe.optimiser == "sgd" else "AdamW"
    return recorded(
        "{optimiser}, rate {learning_rate:g}, decay {weight_decay:g}, {epochs:d} epochs",
        optimiser=optimiser,
        learning_rate=recipe.learning_rate,
        weight_decay=recipe.weight_decay,
        epochs=recipe.epochs,
    )


@dataclass(frozen=True)
class Plan:
    design: Design
    recipes: tuple[Recipe, ...]  # of several, the one that does best on the watched rows is kept
    whole: bool  # every layer learns, not only the last block
    own_classifier: bool

    @classmethod
    def of(cls, options: TrainingOptions) -> "Plan":
        on_gpu, without = training_device().type == "cuda", options.without
        design = Design(
            "se" not in without, "eca" not in without, "leaky-relu" not in without, options.preset != "paper"
        )
        if not (design.pooled or on_gpu):
            raise SeedStationError("training.needs_cuda")
        whole = on_gpu or options.thorough or options.preset is not None
        recipes = {
            None: (FULL_RECIPE if whole else LAST_BLOCK_RECIPE,),
            "paper": (replace(PAPER_RECIPE, batch_size=UNPOOLED_BATCH),),
            "paper-pooled": (PAPER_RECIPE,),
            "paper-grid": tuple(replace(PAPER_RECIPE, learning_rate=at[0], weight_decay=at[1]) for at in PAPER_GRID),
        }
        return cls(design, recipes[options.preset], whole, own_classifier=options.preset is not None)


class _Learning(nn.Module):
    """The steps of a network that learn, from the first of them to its scores."""

    def __init__(self, network: SecaLDenseNet, whole: bool) -> None:
        super().__init__()
        steps = network.steps()
        self.steps = nn.Sequential(*([backbones.Standardise(), *steps] if whole else steps[-LAST_BLOCK_STEPS:]))
        self.classifier = network.classifier

    def forward(self, features: Tensor) -> Tensor:
        return self.classifier(self.steps(features).mean(dim=(2, 3)))


def _moments(passage: backbones.Passage) -> Floats:
    """(photos, 2, channels): the means, and the mean squares."""
    return torch.stack([passage.means, passage.squares], dim=1).mean(dim=(3, 4)).cpu().numpy()


def _early_descriptors(palette: Palette, pictures: Tensor, passage: backbones.Passage) -> Descriptors:
    sums = palette(pictures, passage.blocks).mean(dim=(1, 2)).cpu().numpy()
    count, colours, width = sums.shape
    return {
        EARLY_TEXTURE: texture(first_channels(_moments(passage).reshape(count, -1), width - 1)),
        BY_COLOUR: colour_means(sums.reshape(count, -1), colours),
    }


def _half_turn(pictures: Tensor) -> Tensor:
    return pictures.flip(2, 3)


def _concatenated(parts: Sequence[Descriptors]) -> Descriptors:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


class _FrozenFeatures:
    """What the layers before the last block give for each reference: as it is, half turned, and once augmented."""

    def __init__(
        self, network: SecaLDenseNet, pictures: Pictures, palette: Palette, seed: int, progress: Progress
    ) -> None:
        steps = nn.Sequential(backbones.Standardise(), *network.steps()[:-LAST_BLOCK_STEPS])

        def prepared(rows: Integers) -> tuple[Tensor, Floats, Descriptors, Descriptors]:
            with torch.no_grad(), torch_threads():
                plain = pictures.plain(rows)
                with Chance(seed + int(rows[0])):
                    varied = augmented(plain)
                upright, turned = (backbones.through(list(steps), each) for each in (plain, _half_turn(plain)))
                return (
                    torch.stack([upright.features, turned.features, steps(varied)], dim=1),
                    _moments(upright),
                    _early_descriptors(palette, plain, upright),
                    _early_descriptors(palette, _half_turn(plain), turned),
                )

        parts = for_each(prepared, chunks(np.arange(len(pictures.pixels))), progress, tr("Preparing the photos"))
        versions, moments, upright, turned = zip(*parts, strict=True)
        self._versions, self.moments = torch.cat(versions), np.concatenate(moments)
        self.upright, self.turned = _concatenated(upright), _concatenated(turned)

    def plain(self, rows: Integers) -> Tensor:
        return self._versions[rows, 0]

    def varied(self, rows: Integers, rng: np.random.Generator) -> Tensor:
        return self._versions[rows, rng.integers(self._versions.shape[1], size=len(rows))]


@dataclass(frozen=True, eq=False)
class _Run:
    recipe: Recipe
    network: SecaLDenseNet
    curve: list[CurvePoint]

    @property
    def error(self) -> float:
        return 1 - self.curve[-1].values[HELD_OUT_ACCURACY]


class FineTuning:
    def __init__(self, photos: ReferencePhotos, options: TrainingOptions, progress: Progress) -> None:
        self._photos, self._options, self._plan = photos, options, Plan.of(options)
        self._pictures = Pictures(photos.shots, progress.part(0, 0.1))
        self._inputs: Pictures | _FrozenFeatures = self._pictures
        self._palette: Palette | None = None
        self._unlearned: Descriptors = {}  # the same whatever the network learns
        if self._plan.own_classifier:
            return
        pixels = self._pictures.pixels
        self._palette = Palette.fit(pixels, options.seed).to(training_device())
        self._unlearned = describe(photos.shots, {}, FURTHER_LOOKS, progress.part(0.1, 0.2))
        if not self._plan.whole:
            network = self._fresh(options.seed)
            self._inputs = _FrozenFeatures(network, self._pictures, self._palette, options.seed, progress.part(0.2, 1))

    def fit(self, split: Split, run: str, progress: Progress) -> Fit:
        plan = self._plan
        best, trials = self._best_run(split, run, progress.part(0, 0.85))
        descriptors, turned = self._describe(best.network, progress.part(0.85, 0.97))
        # Which end of a seed points where is chance. Fitting to both ways round spares classifying a second pass.
        either_way = {name: (descriptors[name] + each) / 2 for name, each in turned.items()}
        head, kernel_trials = fit_head(
            {} if plan.own_classifier else VIEWS,
            descriptors | either_way,
            self._photos.references,
            split.training,
            split.seed,
            progress.part(0.97, 1),
            self._photos.relit,
            stacked=True,
            network_weight=NETWORK_WEIGHT,
        )
        name = plan.design.name
        description = recorded(
            "{network}, from {weights}; {layers} trained with {recipe}",
            network=name if plan.design.pooled else recorded("{network} without pooling", network=name),
            weights=self._photos.weights.origin,
            layers=recorded("all layers") if plan.whole else recorded("the last dense block and its gates"),
            recipe=told(best.recipe),
        )
        if not plan.own_classifier:
            description = recorded(
                "{network}; kernel ridge models on its first two blocks, colour and shape", network=description
            )
        return Fit(
            head,
            descriptors,
            (DENSENET,) if plan.own_classifier else (DENSENET, *FURTHER_LOOKS),
            lambda: {DENSENET: backbones.densenet_graph(best.network, palette=self._palette)},
            description,
            trials + kernel_trials,
            best.curve,
            count_parameters(best.network),
            count_flops(best.network.cpu(), self._pictures.plain(split.training[:1])),
        )

    def _best_run(self, split: Split, name: str, progress: Progress) -> tuple[_Run, tuple[Trial, ...]]:
        recipes = self._plan.recipes
        if len(recipes) == 1:
            return self._train(recipes[0], split, name, progress), ()
        runs = [
            self._train(recipe, split, told(recipe), progress.step(at, len(recipes)))
            for at, recipe in enumerate(recipes)
        ]
        best = min(runs, key=lambda run: run.error)
        return best, tuple(Trial(told(run.recipe), run.error, float(run is best)) for run in runs)

    def _train(self, recipe: Recipe, split: Split, name: str, progress: Progress) -> _Run:
        network, labels = self._fresh(split.seed), self._photos.references.labels
        identity = (
            self._pictures.pixels,
            labels,
            split.training,
            split.watched,
            split.seed,
            self._photos.weights.sha256,
        )
        curve = train_network(
            _Learning(network, self._plan.whole),
            dataset_for(split, labels, self._inputs.plain, self._inputs.varied),
            recipe,
            progress,
            run=name,
            seed=split.seed,
            checkpoint=Checkpoint.of(self._options.checkpoints, *identity, self._plan, recipe),
        )
        return _Run(recipe, network.cpu(), curve)

    def _fresh(self, seed: int) -> SecaLDenseNet:
        return backbones.densenet(self._photos.weights, len(self._photos.references.classes), self._plan.design, seed)

    @torch.no_grad()
    def _describe(self, network: SecaLDenseNet, progress: Progress) -> tuple[Descriptors, Descriptors]:
        """What the network's graph will give, and its early blocks' part of that for the photos half turned."""
        learning = _Learning(network, self._plan.whole).to(training_device()).eval()
        frozen = self._inputs if isinstance(self._inputs, _FrozenFeatures) else None
        steps, count, upright, turned = list(learning.steps), len(self._pictures.pixels), [], []
        for rows in chunks(np.arange(count)):
            progress.report(rows[0] / count, tr("Describing the photos"))
            passage = backbones.through(steps, inputs := self._inputs.plain(rows))
            moments = np.dstack([frozen.moments[rows], _moments(passage)]) if frozen else _moments(passage)
            scores = learning.classifier(passage.features.mean(dim=(2, 3))).cpu().numpy()
            upright.append({DENSENET: texture(moments.reshape(len(rows), -1)), CLASSIFIER: scores})
            if self._palette and not frozen:
                upright[-1] |= _early_descriptors(self._palette, inputs, passage)
                inputs = _half_turn(inputs)
                turned.append(_early_descriptors(self._palette, inputs, backbones.through(steps, inputs)))
        described = self._unlearned | _concatenated(upright)
        return (described | frozen.upright, frozen.turned) if frozen else (described, _concatenated(turned or [{}]))
