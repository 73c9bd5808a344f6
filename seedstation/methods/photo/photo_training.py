"""Making a method for photos: validate the whole procedure on held-out groups, then run it on all references."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from seedstation.common.arrays import thinned
from seedstation.common.errors import Finding, SeedStationError
from seedstation.common.progress import Progress
from seedstation.instruments.samples import Sample
from seedstation.methods.comparison.contenders import Split
from seedstation.methods.options import TrainingOptions
from seedstation.methods.photo.descriptors import Describer, frames_of
from seedstation.methods.photo.fine_tuning import FineTuning, Plan
from seedstation.methods.photo.head import rows_of
from seedstation.methods.photo.photo_learners import Ensemble, Learner
from seedstation.methods.photo.photo_method import PhotoMethod
from seedstation.methods.photo.reference_photos import ReferencePhotos, measure_references
from seedstation.methods.references import References
from seedstation.methods.splits import FOLDS, grouped_folds, grouped_split
from seedstation.methods.validation import HeldOut, cross_validation_design, make_card
from seedstation.photos.framing import SIDE

NETWORK_FOLDS = 3
EXAMPLES = 24
PAPER_SHARES = (0.7, 0.2, 0.1)  # trained on, tested, watched
PREPROCESSING = (
    "Turned upright and converted to sRGB",
    "Framed on the subject, where it lies on a plain backdrop",
    f"Resized to {SIDE} × {SIDE} pixels",
)


def train_photos(samples: Sequence[Sample], options: TrainingOptions, progress: Progress) -> PhotoMethod:
    if options.preset:
        Plan.of(options)  # refuses at once what this PC cannot train
    # Describing the photos is most of auto's work, and training most of the network's.
    checked, prepared = (0.2, 0.85) if options.model == "auto" else (0.12, 0.4)
    photos = measure_references(samples, options.weights, progress.part(0, checked))
    references, findings = photos.references, photos.all_findings(options.error_rate)
    progress.report(checked, "Checked the references", findings=findings)
    design, splits = _design(references, options)
    model = learner(photos, options, progress.part(checked, prepared))

    rows, scores, distances = [], [], []
    for at, split in enumerate(splits):
        run = f"fold {at + 1}" if at + 1 < len(splits) else "the final network"
        fit = model.fit(split, run, progress.part(prepared, 0.97).step(at, len(splits)))
        if len(split.tested):
            tested = rows_of(fit.descriptors, split.tested)
            rows.append(split.tested)
            scores.append(fit.head.scorer.scores(tested))
            distances.append(fit.head.distances(tested))

    progress.report(0.97, "Writing the method")
    card = make_card(
        references,
        HeldOut(design, np.concatenate(rows), np.concatenate(scores), np.concatenate(distances)),
        options,
        description=fit.description,
        preprocessing=PREPROCESSING,
        trials=fit.trials,
        findings=findings,
    )
    by_class = np.argsort(references.labels, kind="stable")
    examples = [frames_of(references.samples[row]) for row in thinned(by_class, EXAMPLES)]
    describer = Describer(fit.graphs(), fit.looks, examples[0].subject)
    return PhotoMethod.assemble(card, describer, fit.head, photos.worst, examples)


def check_photo_references(samples: Sequence[Sample], progress: Progress, weights: Path | None) -> tuple[Finding, ...]:
    return measure_references(samples, weights, progress).all_findings(TrainingOptions.error_rate)


def learner(photos: ReferencePhotos, options: TrainingOptions, progress: Progress) -> Learner:
    return (Ensemble if options.model == "auto" else FineTuning)(photos, options, progress)


def _design(references: References, options: TrainingOptions) -> tuple[str, list[Split]]:
    """How samples are held out, in words and as splits. The last split's model is the method's."""
    labels, groups, seed = references.labels, references.groups, options.seed
    if options.preset:
        parts = grouped_split(labels, groups, PAPER_SHARES, seed)
        training, tested, watched = (np.flatnonzero(parts == part) for part in range(len(PAPER_SHARES)))
        if any(len(np.unique(labels[rows])) < len(references.classes) for rows in (training, tested, watched)):
            raise SeedStationError("training.too_few_for_preset")
        design = "One stratified 7:2:1 split of whole groups into training, test and validation; figures from the test."
        return design, [Split(training, watched, tested, seed)]
    folds = grouped_folds(labels, groups, seed, FOLDS if options.model == "auto" else NETWORK_FOLDS)
    # The last round holds nothing out.
    held = [folds == fold for fold in range(folds.max() + 2)]
    return (
        cross_validation_design(folds),
        [Split(np.flatnonzero(~each), np.flatnonzero(each), np.flatnonzero(each), seed) for each in held],
    )
