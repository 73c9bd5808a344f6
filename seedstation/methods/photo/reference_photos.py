"""Reference photos, checked (also for a backdrop that gives the class away) and described by DenseNet."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import Finding, Severity
from seedstation.common.progress import Progress
from seedstation.common.wording import Message
from seedstation.instruments.samples import Sample
from seedstation.methods.health import health_findings, near_duplicates
from seedstation.methods.kernel_ridge import quick_held_out_scores
from seedstation.methods.origins import find_groups
from seedstation.methods.photo import backbones, pretrained
from seedstation.methods.photo.descriptors import (
    DENSENET,
    Describer,
    Descriptors,
    FeatureCache,
    for_each,
    frames_of,
    measure,
    stacked,
)
from seedstation.methods.photo.head import Reduction
from seedstation.methods.photo.sights import are_seeds, sight_of_references
from seedstation.methods.references import References, check_count, left_out
from seedstation.photos.framing import SIDE, WHOLE, Frames
from seedstation.photos.photo_quality import Quality, check_photo
from seedstation.photos.trays import Sight

STANDARD_ERRORS = 3
SEED_SIDE = 192  # pixels that the network sees of a seed on a tray, where there are hundreds to wait for


def backdrop_colour(frames: Frames) -> Floats:
    """(RGB,), 0 to 255. Not a number where the photo has no plain backdrop."""
    return np.full(3, np.nan) if frames.box == WHOLE else frames.whole[[0, -1]].mean(axis=(0, 1))


def backdrop_findings(references: References, colours: Floats) -> Iterator[Finding]:
    plain = ~np.isnan(colours[:, 0])
    if plain.mean() < 0.5:
        return
    labels, groups = references.labels[plain], references.groups[plain]
    answers = quick_held_out_scores(colours[plain], labels, groups, len(references.classes)).argmax(axis=1)
    right, guessed = np.mean(answers == labels), np.bincount(labels).max() / len(labels)
    if right > guessed + STANDARD_ERRORS * np.sqrt(guessed * (1 - guessed) / len(labels)):
        yield Finding(
            "confounded with backdrop",
            Severity.WARNING,
            Message("health.backdrop", right_percent=100 * right, guessed_percent=100 * guessed),
        )


@dataclass(frozen=True, eq=False)
class ReferencePhotos:
    references: References
    worst: Quality
    weights: pretrained.Weights  # the DenseNet's
    graph: bytes  # the DenseNet as it was pretrained ...
    textures: Floats  # ... and its descriptor of each reference
    novelty_features: Floats  # the same in fewer numbers
    flaws: tuple[Finding, ...]
    sight: Sight

    def all_findings(self, error_rate: float) -> tuple[Finding, ...]:
        return (*self.flaws, *health_findings(self.references, self.novelty_features, error_rate))


def measure_references(samples: Sequence[Sample], folder: Path | None, progress: Progress) -> ReferencePhotos:
    """`folder` is where the user keeps pretrained weights."""
    check_count(samples)
    flaws = [left_out(finding) for sample in samples for finding in sample.findings if finding.failed]
    samples = [sample for sample in samples if not any(finding.failed for finding in sample.findings)]
    labels = References.of(samples).labels  # which also refuses hopeless references before the slow part
    checking = progress.part(0, 0.1)
    qualities, backdrops = zip(*for_each(_glance, samples, checking, "Checking the references"), strict=True)
    worst, kept, colours = Quality.worst_of(qualities, labels), [], []
    for sample, quality, backdrop in zip(samples, qualities, backdrops, strict=True):
        findings = check_photo(sample.name, quality, worst)
        flaws += [left_out(finding) if finding.failed else finding for finding in findings]
        if not any(finding.failed for finding in findings):
            kept.append(sample)
            colours.append(backdrop)

    weights = pretrained.load_weights(pretrained.DENSENET, folder, progress.part(0.1, 0.2))
    side = SEED_SIDE if are_seeds(kept) else SIDE
    graph = backbones.densenet_graph(backbones.densenet(weights, 1, backbones.PLAIN, seed=0), side)
    textures = describe(kept, {DENSENET: graph}, [DENSENET], progress.part(0.2, 1))[DENSENET]
    novelty_features = Reduction.fit(DENSENET, textures)(textures).astype(np.float64)
    references, grouping = find_groups(References.of(kept, near_duplicates(novelty_features)), novelty_features)
    flaws += [*grouping, *backdrop_findings(references, np.array(colours))]
    sight, doubts = sight_of_references(kept)
    return ReferencePhotos(references, worst, weights, graph, textures, novelty_features, (*flaws, *doubts), sight)


def describe(
    samples: Sequence[Sample], graphs: dict[str, bytes], looks: Sequence[str], progress: Progress
) -> Descriptors:
    cache = FeatureCache(Describer(graphs, looks, frames_of(samples[0]).subject))
    try:
        rows = for_each(lambda sample: cache.descriptors(frames_of(sample)), samples, progress, "Describing the photos")
        return stacked(list(rows))
    finally:
        cache.trim()


def _glance(sample: Sample) -> tuple[Quality, Floats]:
    frames, quality = measure(sample)
    return quality, backdrop_colour(frames)
