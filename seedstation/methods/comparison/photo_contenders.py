"""The models for photos, as a comparison trains and times them."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from seedstation.common.arrays import Floats, Integers
from seedstation.common.language import tr
from seedstation.common.progress import Progress
from seedstation.common.stored_prose import recorded
from seedstation.instruments.samples import Sample
from seedstation.methods.comparison.contenders import Benchmark, ComparisonOptions, Contender, Family, Trained
from seedstation.methods.neural.device import count_flops, count_parameters, training_device
from seedstation.methods.neural.loop import train_network
from seedstation.methods.neural.runtime import Runner
from seedstation.methods.options import TrainingOptions
from seedstation.methods.photo.backbones import halved_graph, stock_network
from seedstation.methods.photo.descriptors import (
    Describer,
    Done,
    as_input,
    descriptors_of,
    for_each,
    stacked,
)
from seedstation.methods.photo.fine_tuning import FULL_RECIPE, PAPER_RECIPE, told
from seedstation.methods.photo.photo_learners import Learner
from seedstation.methods.photo.photo_training import learner
from seedstation.methods.photo.reference_photos import ReferencePhotos, measure_references
from seedstation.methods.photo.training_pictures import Pictures, dataset_for
from seedstation.methods.splits import Split
from seedstation.photos.framing import Frames


def photo_benchmark(samples: Sequence[Sample], options: ComparisonOptions, progress: Progress) -> Benchmark:
    photos = measure_references(samples, options.weights, progress)
    return Benchmark(photos.references, _Trainer(photos, options).train, photos.flaws)


class _Trainer:
    """Every contender is timed the same way: from pixels to scores, in ONNX Runtime, a photo to a core."""

    def __init__(self, photos: ReferencePhotos, options: ComparisonOptions) -> None:
        self._photos, self._options = photos, options
        self._learners: dict[Contender, Learner] = {}  # the latest contender's, for all its splits

    def train(self, contender: Contender, split: Split, progress: Progress) -> Trained:
        return (self._stock if contender.family is Family.STOCK else self._own)(contender, split, progress)

    def _own(self, contender: Contender, split: Split, progress: Progress) -> Trained:
        if contender not in self._learners:
            self._learners = {contender: learner(self._photos, self._choices(contender), progress.part(0, 0.5))}
            progress = progress.part(0.5, 1)
        fit = self._learners[contender].fit(split, contender.title, progress)
        describer = Describer(fit.graphs(), fit.looks, self._photos.shots[0].frames().subject)

        def scores(rows: Integers) -> Floats:
            described = self._on_each(rows, lambda frames: descriptors_of(describer.pools(frames)), progress)
            return fit.head.scorer.scores(stacked(described))

        return Trained(scores, fit.description, fit.parameters, fit.flops, fit.curve)

    def _choices(self, contender: Contender) -> TrainingOptions:
        options, preset = self._options, None
        if options.paper_recipe and contender.model != "auto":
            preset = "paper" if training_device().type == "cuda" else "paper-pooled"
        return TrainingOptions(
            model=contender.model, seed=options.seed, preset=preset, without=contender.without, weights=options.weights
        )

    def _stock(self, contender: Contender, split: Split, progress: Progress) -> Trained:
        references, recipe = self._photos.references, PAPER_RECIPE if self._options.paper_recipe else FULL_RECIPE
        torch.manual_seed(split.seed)
        network = stock_network(contender.model, len(references.classes), self._options.weights, progress.part(0, 0))
        pictures = Pictures(self._photos.shots, progress.part(0, 0.02))
        dataset = dataset_for(split, references.labels, pictures.plain, pictures.varied)
        curve = train_network(network, dataset, recipe, progress.part(0.02, 1), run=contender.title, seed=split.seed)
        runner = Runner(halved_graph(network, ["scores"]), as_input(pictures.pixels[0]), threads=1)
        return Trained(
            lambda rows: np.vstack(self._on_each(rows, lambda frames: runner(as_input(frames.subject))[0], progress)),
            recorded(
                "{title} from torchvision, pretrained on ImageNet; all layers trained with {recipe}",
                title=contender.title,
                recipe=told(recipe),
            ),
            count_parameters(network),
            count_flops(network, pictures.plain(split.training[:1])),
            curve,
        )

    def _on_each(self, rows: Integers, work: Callable[[Frames], Done], progress: Progress) -> list[Done]:
        shots = [self._photos.shots[row] for row in rows]
        return list(for_each(lambda shot: work(shot.frames()), shots, progress.part(1, 1), tr("Classifying")))
