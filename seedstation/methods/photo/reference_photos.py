"""Reference photos, checked and described by the pretrained DenseNet."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seedstation.arrays import Floats
from seedstation.findings import Finding
from seedstation.methods.health import health_findings, twins
from seedstation.methods.photo import graphs, pretrained
from seedstation.methods.photo.backdrops import backdrop_colour, backdrop_findings
from seedstation.methods.photo.descriptors import DENSENET, Describer, Descriptors, stacked
from seedstation.methods.photo.feature_cache import FeatureCache
from seedstation.methods.photo.head import Reduction
from seedstation.methods.photo.measurement import for_each, frames_of, measure
from seedstation.methods.references import References, check_count, left_out
from seedstation.photos.quality import Quality, check_photo
from seedstation.progress import Progress
from seedstation.samples import Sample


@dataclass(frozen=True, eq=False)
class ReferencePhotos:
    references: References
    worst: Quality
    weights: pretrained.Weights  # the DenseNet's
    graph: bytes  # the DenseNet as it was pretrained ...
    textures: Floats  # ... and its descriptor of each reference
    outlines: Floats  # the same in fewer numbers
    flaws: tuple[Finding, ...]

    def all_findings(self, error_rate: float) -> tuple[Finding, ...]:
        return (*self.flaws, *health_findings(self.references, self.outlines, error_rate))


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
    graph = graphs.densenet_graph(graphs.densenet(weights, 1, graphs.PLAIN, seed=0))
    textures = describe(kept, {DENSENET: graph}, [DENSENET], progress.part(0.2, 1))[DENSENET]
    outlines = Reduction.fit(DENSENET, textures)(textures).astype(np.float64)
    references = References.of(kept, twins(outlines))
    flaws += backdrop_findings(references, np.array(colours))
    return ReferencePhotos(references, worst, weights, graph, textures, outlines, tuple(flaws))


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
