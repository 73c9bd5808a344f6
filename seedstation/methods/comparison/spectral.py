"""The contenders for spectra."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from seedstation.arrays import Floats, Integers
from seedstation.errors import SeedStationError
from seedstation.methods.comparison.classical import CLASSIFIERS
from seedstation.methods.comparison.field import Field, Split, Trained
from seedstation.methods.comparison.options import ComparisonOptions, Contender, Family
from seedstation.methods.comparison.smoothing import smoothing_table
from seedstation.methods.options import TrainingOptions
from seedstation.methods.spectral import learners
from seedstation.methods.spectral.model import TrainingSet
from seedstation.methods.spectral.network import BATCH
from seedstation.methods.spectral.reference_spectra import measure_references
from seedstation.methods.spectral.views import Viewer, plain_view
from seedstation.progress import Progress
from seedstation.samples import Sample
from seedstation.spectra.preprocessing import fit_steps, preprocess

Spectra = Callable[[Integers], Floats]  # those references, after the steps


def spectral_field(samples: Sequence[Sample], options: ComparisonOptions, progress: Progress) -> Field:
    measured = measure_references(samples, progress)
    data = measured.data
    train = partial(_train, data, options)
    # A comparison gives no verdicts, so it needs no references for an error rate.
    findings = tuple(each for each in measured.all_findings(TrainingOptions.error_rate) if each.check != "small class")
    return Field(measured.references, train, findings, smoothing_table(data.axis, data.spectra))


def _train(
    raw: TrainingSet, options: ComparisonOptions, contender: Contender, split: Split, progress: Progress
) -> Trained:
    is_network = contender.model == learners.NETWORK or contender.family is Family.STOCK
    steps = options.steps
    if steps is None:
        steps = learners.default_steps(learners.NETWORK if is_network else contender.model, raw.axis)
    fitted, axis, learned_from = fit_steps(steps, raw.axis, raw.spectra[split.training])

    def spectra(rows: Integers) -> Floats:
        return preprocess(fitted, raw.axis, raw.spectra[rows])[1]

    def subset(rows: Integers, prepared: Floats) -> TrainingSet:
        return TrainingSet(axis, prepared, raw.labels[rows], raw.groups[rows], raw.class_count)

    data = subset(split.training, learned_from)
    training = TrainingOptions(model=contender.model, seed=split.seed, without=contender.without)
    if is_network:
        training = replace(training, preset="paper" if options.paper_recipe else None)
        return _network(data, subset(split.watched, spectra(split.watched)), spectra, training, progress)
    if contender.model in CLASSIFIERS:
        return _classifier(data, spectra, training, progress)
    fit = learners.learner(contender.model)(data, training, progress)
    stored = sum(array.size for array in fit.model.arrays().values())
    return Trained(lambda rows: fit.model.scores(spectra(rows)), fit.description, stored)


def _network(
    data: TrainingSet, watched: TrainingSet, spectra: Spectra, options: TrainingOptions, progress: Progress
) -> Trained:
    from seedstation.methods.neural.costs import count_flops, count_parameters
    from seedstation.methods.neural.runtime import Runner
    from seedstation.methods.spectral.network_training import train_on_spectra

    trained = train_on_spectra(data, options, progress, watched)
    runner = Runner(trained.graph(), trained.input(data.spectra[:1]))

    def scores(rows: Integers) -> Floats:
        inputs = trained.input(spectra(rows))
        return np.concatenate([runner(inputs[start : start + BATCH])[0] for start in range(0, len(rows), BATCH)])

    costs = count_parameters(trained.network), count_flops(trained.network, trained.example)
    return Trained(scores, trained.description, *costs, trained.curve)


def _classifier(data: TrainingSet, spectra: Spectra, options: TrainingOptions, progress: Progress) -> Trained:
    viewer = Viewer(plain_view(data.axis, derivative=1), data.axis)
    present, labels = np.unique(data.labels, return_inverse=True)
    if len(present) < 2:
        raise SeedStationError("A split leaves only one class to learn from.", "Add references from more groups.")
    classifier = CLASSIFIERS[options.model](viewer(data.spectra), labels, options.seed, progress)

    def scores(rows: Integers) -> Floats:
        return classifier.probabilities(viewer(spectra(rows))) @ np.eye(data.class_count)[present]

    return Trained(scores, f"{classifier.description}, on {viewer.view.describe()}", classifier.parameters)
