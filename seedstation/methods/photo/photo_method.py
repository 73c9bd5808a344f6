"""Classifying samples with a method for photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from seedstation.common.arrays import Floats, nest, unnest
from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.language import tr
from seedstation.common.progress import MOST_CORES, Progress, in_threads
from seedstation.instruments.samples import Sample
from seedstation.methods.card import MethodCard
from seedstation.methods.method import Method, MethodFile, StoredModel, fingerprint_arrays, pack
from seedstation.methods.photo.descriptors import (
    Describer,
    Descriptors,
    Pool,
    descriptors_of,
    for_each,
    heat_map,
    stacked,
)
from seedstation.methods.photo.head import Head
from seedstation.methods.photo.shots import Shot
from seedstation.methods.photo.sights import check_sight, with_what_was_found
from seedstation.methods.results import Result, Verdict
from seedstation.photos.decoding import Pixels
from seedstation.photos.framing import WHOLE, Frames
from seedstation.photos.lighting import Lighting
from seedstation.photos.photo_quality import Quality

BATCH = 8  # photos that one thread looks at and answers together
CASE_TOLERANCE = 0.02  # in logits, and as a share of the distance limit


@dataclass(frozen=True)
class _Settings:
    model: StoredModel
    looks: tuple[str, ...]
    views: tuple[tuple[str, tuple[str, ...]], ...]
    worst: Quality
    lighting: Lighting | None = None  # None takes photos as they are, as format 1 did
    leeway: float = 0.0  # how far another light may move a photo, in the unit of the distances


@dataclass(frozen=True, eq=False)
class _Seen:
    name: str
    findings: tuple[Finding, ...]
    pools: dict[str, Pool]
    descriptors: dict[str, Floats]
    turn: tuple[float, ...]
    strangeness: float  # of its light


class PhotoMethod(Method):
    def __init__(self, file: MethodFile) -> None:
        super().__init__(file)
        settings = file.settings(_Settings)
        graphs = {name: graph.tobytes() for name, graph in unnest("graphs", file.arrays).items()}
        self._worst, self.lighting, self._leeway = settings.worst, settings.lighting, settings.leeway
        self._describer = Describer(graphs, settings.looks, file.arrays["cases/pictures"][0])
        self._head = Head.restore(settings.model, dict(settings.views), unnest("head", file.arrays))
        self._usual = unnest("usual", file.arrays)

    @property
    def device(self) -> str:
        return self._describer.device

    @classmethod
    def assemble(
        cls,
        card: MethodCard,
        describer: Describer,
        head: Head,
        worst: Quality,
        lighting: Lighting | None,
        leeway: float,
        examples: Sequence[Frames],
        references: Sequence[Sample],
    ) -> "PhotoMethod":
        """`examples` are a few references. They show what is usual, and every PC must answer two of them alike."""
        pools = list(in_threads(describer.pools, examples))
        usual = {name: np.mean([each[name].cells for each in pools], axis=0) for name in pools[0]}
        cases = np.stack([examples[0].subject, examples[-1].subject])
        described = _describe_cases(describer, cases)
        answers = {"pictures": cases, "scores": head.scorer.scores(described), "distances": head.distances(described)}
        arrays = nest("graphs", {name: np.frombuffer(graph, np.uint8) for name, graph in describer.graphs.items()})
        arrays |= (
            nest("head", head.arrays()) | nest("usual", usual) | nest("cases", answers) | fingerprint_arrays(references)
        )
        settings = _Settings(head.stored, describer.looks, tuple(head.views.items()), worst, lighting, leeway)
        return cls(pack(card, settings, arrays))

    def reproduces_stored_cases(self) -> bool:
        cases, rule = unnest("cases", self.file.arrays), self.card.rule
        described = _describe_cases(self._describer, cases["pictures"])
        drift = (self._head.scorer.scores(described) - cases["scores"]) / rule.temperature
        distance_drift = (self._head.distances(described) - cases["distances"]) / rule.distance_limit
        return bool(np.abs(np.append(drift, distance_drift)).max() <= CASE_TOLERANCE)

    def _classify(self, samples: Sequence[Sample], progress: Progress) -> list[Result]:
        check_sight(self.card, samples)
        size, results = min(BATCH, len(samples) // MOST_CORES + 1), list[Result]()
        batches = [samples[start : start + size] for start in range(0, len(samples), size)]
        answered = for_each(partial(self._classify_batch, progress), batches, progress, tr("Classifying"))
        for answers, batch in zip(answered, batches, strict=True):
            results += answers
            progress.report(
                len(results) / len(samples), tr("Classifying"), results=tuple(zip(batch, answers, strict=True))
            )
        return results

    def _classify_batch(self, progress: Progress, samples: Sequence[Sample]) -> list[Result]:
        looked_at = []
        for sample in samples:
            progress.check_cancelled()
            looked_at.append(self._look_at(sample))
        seen = [each for each in looked_at if isinstance(each, _Seen)]
        answers = iter(self._answer(seen) if seen else ())
        results = [next(answers) if isinstance(each, _Seen) else each for each in looked_at]
        return [with_what_was_found(self.card, *pair) for pair in zip(samples, results, strict=True)]

    def _look_at(self, sample: Sample) -> _Seen | Result:
        if any(finding.failed for finding in sample.findings):
            return Result.rejected(sample.name, sample.findings)
        try:
            frames, findings, strangeness = Shot(sample, self.lighting).checked_frames(self._worst)
        except SeedStationError as error:
            failure = Finding("photo", Severity.FAILURE, error.message, sample.name)
            return Result.rejected(sample.name, (*sample.findings, failure))
        pools = self._describer.pools(frames)
        return _Seen(sample.name, (*sample.findings, *findings), pools, descriptors_of(pools), frames.turn, strangeness)

    def _answer(self, seen: list[_Seen]) -> list[Result]:
        described = stacked([each.descriptors for each in seen])
        scores, slopes = self._head.scorer.explained_scores(described)
        distances, nearest = self._head.distances_and_nearest(described)
        # Another lamp brings other shadows and noise, which no correction undoes. They add to a distance in quadrature.
        allowed = np.array([each.strangeness for each in seen]) * self._leeway**2
        distances = distances / np.sqrt(1 + allowed / self.card.rule.distance_limit**2)
        results = []
        for row, each in enumerate(seen):
            result = replace(
                self.card.rule.decide(each.name, scores[row], distances[row]),
                findings=each.findings,
                nearest_reference=float(nearest[row] / self.card.rule.distance_limit),
            )
            if any(finding.failed for finding in each.findings):
                reason = Result.rejected(each.name, each.findings).reason
                result = replace(result, verdict=Verdict.REJECTED, reason=reason, candidates=())
            if result.candidates:  # evidence for a class means nothing where no class is given
                own_slopes = {name: slope[row] for name, slope in slopes.items()}
                result = replace(result, evidence=heat_map(each.pools, own_slopes, self._usual, each.turn))
            results.append(result)
        return results


def _describe_cases(describer: Describer, pictures: Pixels) -> Descriptors:
    return stacked([descriptors_of(describer.pools(Frames(picture, WHOLE, picture))) for picture in pictures])
