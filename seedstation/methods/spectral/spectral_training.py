"""Making a method for spectra: validate the whole procedure on held-out groups, then run it on all references."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from seedstation.common.arrays import Floats, spaced_rows, thinned
from seedstation.common.language import tr
from seedstation.common.progress import Progress, side_by_side
from seedstation.common.stored_prose import recorded
from seedstation.instruments.samples import Sample
from seedstation.methods.card import Disturbance
from seedstation.methods.decision import Caveat, DecisionRule
from seedstation.methods.neural.cuda_fallback import cuda_present
from seedstation.methods.options import TrainingOptions
from seedstation.methods.separation import learning_curve
from seedstation.methods.spectral import learners
from seedstation.methods.spectral.pipeline import ClassProfiles, Pipeline, fit_pipeline
from seedstation.methods.spectral.reference_spectra import measure_references
from seedstation.methods.spectral.spectral_method import SpectralMethod
from seedstation.methods.spectral.spectral_model import TrainingSet
from seedstation.methods.spectral.standardisation import Residuals, augmented, in_turn
from seedstation.methods.splits import FOLDS, NETWORK_FOLDS, design_splits
from seedstation.methods.validation import HeldOut, make_card
from seedstation.spectra.air import carbon_dioxide, water_lines
from seedstation.spectra.spectrum import interpolate, point_spacing

AS_MEASURED = "as measured"
MOST_SAMPLES_A_RUN = 100

Answers = dict[str, tuple[Floats, Floats]]  # scores and distances under each condition

STORED_CASES = 5
MANY_REFERENCES = 2000  # two thirds of these teach nearly as much as all, so fewer folds validate as well
VALUES_AT_ONCE = 16_000_000  # of spectra and kernels, in all the runs that go side by side


def disturbed(axis: Floats, spectra: Floats, seed: int) -> Iterator[tuple[str, Floats]]:
    """Simulated faults in (samples, points) absorbance. Each goes one way for half of them, the other for the rest."""
    random = np.random.default_rng(seed)
    signs = np.resize([1.0, -1.0], (len(spectra), 1))
    heights = signs * np.ptp(spectra, axis=1, keepdims=True)
    step = point_spacing(axis)
    up, down = (interpolate(axis + shift, axis, spectra) for shift in (1, -1))
    yield recorded("Wavenumber scale off by 1 cm⁻¹"), np.where(signs > 0, up, down)
    other = np.linspace(axis[0], axis[-1], round(np.ptp(axis) / (1.5 * step)))
    yield recorded("Points 1.5 times as far apart"), interpolate(axis, other, interpolate(other, axis, spectra))
    yield recorded("Pellet 30 % thicker or thinner"), spectra * (1 + 0.3 * signs)
    yield (
        recorded("Baseline sloping by 20 % of the bands' height"),
        spectra + 0.2 * heights * (axis - axis[0]) / np.ptp(axis),
    )
    yield recorded("CO2 at 10 % of the bands' height"), spectra + 0.1 * heights * carbon_dioxide(axis)
    lines = water_lines(axis, max(4.0, 2 * step))
    vapour = random.uniform(0.7, 1.3, (len(spectra), len(lines))) @ lines
    yield recorded("Water vapour at 1 % of the bands' height"), spectra + 0.01 * heights * vapour


def answer_disturbed(pipeline: Pipeline, spectra: Floats, seed: int) -> Answers:
    """`spectra` are references that the pipeline has not seen."""
    spectra = thinned(spectra, MOST_SAMPLES_A_RUN)
    names, conditions = zip((AS_MEASURED, spectra), *disturbed(pipeline.axis, spectra, seed), strict=True)
    scores = np.split(pipeline.scores(np.vstack(conditions)), len(names))
    return {name: (own, pipeline.distances(each)) for name, own, each in zip(names, scores, conditions, strict=True)}


def disturbances(rule: DecisionRule, runs: Sequence[Answers]) -> tuple[Disturbance, ...]:
    """Of the samples that were classified as measured, the shares that change class or lose it."""

    def classes(condition: str) -> np.ndarray:
        results = [rule.decide("", *answer) for run in runs for answer in zip(*run[condition], strict=True)]
        return np.array([each.class_name or "" for each in results])

    before = classes(AS_MEASURED)
    sure = before != ""
    if not sure.any():
        return ()
    after = {name: classes(name)[sure] for name in runs[0] if name != AS_MEASURED}
    return tuple(
        Disturbance(name, float(np.mean((now != "") & (now != before[sure]))), float(np.mean(now == "")))
        for name, now in after.items()
    )


def runs_at_once(data: TrainingSet, *, network: bool, large: bool = False) -> int:
    """How many may be trained side by side. A `large` network fills the memory alone, and any network a card."""
    if large or (network and cuda_present()):
        return 1
    count, points = data.spectra.shape
    return max(1, VALUES_AT_ONCE // (count * (count + points)))


def train_spectra(
    samples: Sequence[Sample], options: TrainingOptions, progress: Progress, residuals: Residuals | None = None
) -> SpectralMethod:
    """With `residuals`, the model learns to ignore some of them and is validated with the others."""
    measured = measure_references(samples, progress.part(0, 0.04), residuals.limits if residuals else None)
    findings = measured.all_findings(options.error_rate)
    progress.report(0.04, tr("Validating"), findings=findings)
    data, learn = measured.data, learners.learner(options.model)
    steps = learners.default_steps(options.model, data.axis) if options.steps is None else options.steps
    folds = NETWORK_FOLDS if learners.trains_network(options) or len(data.labels) > MANY_REFERENCES else FOLDS
    design = design_splits(measured.references, options.seed, folds=folds, paper=options.preset == "paper")
    errors = residuals.on(data.axis) if residuals else data.spectra[:0]

    def with_errors(taught: TrainingSet, learned: Floats) -> TrainingSet:
        if not len(learned):
            return taught
        spectra, sources = augmented(taught.spectra, learned, options.seed)
        return replace(taught.rows(sources), spectra=spectra)

    def fold_or_final(run: int, part: Progress) -> Any:
        if run == len(design.splits):
            return fit_pipeline(with_errors(data, errors), steps, learn, options, part)
        split = design.splits[run]
        spared = np.arange(len(errors)) % max(len(design.splits), 3) == run % max(len(errors), 1)
        pipeline, _ = fit_pipeline(with_errors(data.rows(split.training), errors[~spared]), steps, learn, options, part)
        tested = data.spectra[split.tested] + in_turn(errors[spared], len(split.tested))
        return pipeline.scores(tested), pipeline.distances(tested), answer_disturbed(pipeline, tested, options.seed)

    runs = range(len(design.splits) + 1)
    most = runs_at_once(data, network=learners.trains_network(options), large=options.preset == "paper")
    *answers, (pipeline, fit) = side_by_side(fold_or_final, runs, progress.part(0.04, 0.98), most)
    scores, distances, stressed = zip(*answers, strict=True)
    rows = [split.tested for split in design.splits]
    description = design.description
    if residuals and len(errors):
        description = recorded(
            "{design} References from another instrument were converted to this one, "
            "and given the errors that this left in {count:d} samples measured on both.",
            design=description,
            count=len(errors),
        )
    elif residuals:
        description = recorded(
            "{design} References from another instrument were converted to this one.", design=description
        )
    held_out = HeldOut(description, np.concatenate(rows), np.concatenate(scores), np.concatenate(distances))

    progress.report(0.98, tr("Writing the method"))
    card = make_card(
        measured.references,
        held_out,
        options,
        description=fit.description,
        preprocessing=tuple(step.describe() for step in steps),
        trials=fit.trials,
        findings=findings,
        learning_curve=learning_curve(measured.references, measured.novelty_features, options.seed),
    )
    if residuals:
        card = replace(card, rule=replace(card.rule, caveat=Caveat.TRANSFERRED))
    card = replace(card, validation=replace(card.validation, disturbances=disturbances(card.rule, stressed)))
    profiles = ClassProfiles.of(data.spectra, measured.novelty_features, data.labels)
    cases = data.spectra[spaced_rows(len(data.spectra), STORED_CASES)].astype(np.float64)
    return SpectralMethod.assemble(card, pipeline, measured.limits, profiles, cases, measured.references.samples)
