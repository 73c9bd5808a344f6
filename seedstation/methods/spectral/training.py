"""Making a method for spectra: validate the whole procedure on held-out groups, then run it on all references."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seedstation.arrays import Mask, spaced_rows
from seedstation.methods.options import TrainingOptions
from seedstation.methods.spectral import learners
from seedstation.methods.spectral.atlas import Atlas
from seedstation.methods.spectral.method import SpectralMethod
from seedstation.methods.spectral.model import TrainingSet
from seedstation.methods.spectral.pipeline import fit_pipeline
from seedstation.methods.spectral.reference_spectra import measure_references
from seedstation.methods.spectral.robustness import answer_disturbed, disturbances
from seedstation.methods.splits import FOLDS, grouped_folds, grouped_split
from seedstation.methods.validation import HeldOut, cross_validation_design, make_card
from seedstation.progress import Progress
from seedstation.samples import Sample

NETWORK_FOLDS = 3
STORED_CASES = 5


def train_spectra(samples: Sequence[Sample], options: TrainingOptions, progress: Progress) -> SpectralMethod:
    measured = measure_references(samples, progress.part(0, 0.04))
    findings = measured.all_findings(options.error_rate)
    progress.report(0.04, "Validating", findings=findings)
    data, learn = measured.data, learners.learner(options.model)
    steps = learners.default_steps(options.model, data.axis) if options.steps is None else options.steps
    design, held_masks = _design(data, options)
    fitting, runs = progress.part(0.04, 0.98), len(held_masks) + 1

    rows, scores, distances, stressed = [], [], [], []
    for run, held in enumerate(held_masks):
        pipeline, _ = fit_pipeline(data.rows(~held), steps, learn, options, fitting.step(run, runs))
        rows.append(np.flatnonzero(held))
        scores.append(pipeline.scores(data.spectra[held]))
        distances.append(pipeline.distances(data.spectra[held]))
        stressed.append(answer_disturbed(pipeline, data.spectra[held], options.seed))
    held_out = HeldOut(design, np.concatenate(rows), np.concatenate(scores), np.concatenate(distances))

    pipeline, fit = fit_pipeline(data, steps, learn, options, fitting.step(runs - 1, runs))
    progress.report(0.98, "Writing the method")
    card = make_card(
        measured.references,
        held_out,
        options,
        description=fit.description,
        preprocessing=tuple(step.describe() for step in steps),
        trials=fit.trials,
        findings=findings,
    )
    card = replace(card, validation=replace(card.validation, disturbances=disturbances(card.rule, stressed)))
    atlas = Atlas.of(data.spectra, measured.outlines, data.labels)
    cases = data.spectra[spaced_rows(len(data.spectra), STORED_CASES)]
    return SpectralMethod.assemble(card, pipeline, measured.limits, atlas, cases)


def _design(data: TrainingSet, options: TrainingOptions) -> tuple[str, list[Mask]]:
    """How samples are held out, in words and as a mask for each validation run."""
    if options.preset == "paper":
        held = grouped_split(data.labels, data.groups, [0.7, 0.3], options.seed) == 1
        return "One stratified 70/30 split of whole groups.", [held]
    count = NETWORK_FOLDS if learners.trains_network(options) else FOLDS
    folds = grouped_folds(data.labels, data.groups, options.seed, count)
    return (
        cross_validation_design(folds),
        [folds == fold for fold in range(folds.max() + 1)],
    )
