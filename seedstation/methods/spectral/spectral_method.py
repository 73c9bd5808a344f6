"""Classifying samples with a method for spectra."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seedstation.common.arrays import Floats, nest, unnest
from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.language import tr
from seedstation.common.progress import Progress
from seedstation.common.wording import Message
from seedstation.instruments.samples import Sample
from seedstation.methods.card import MethodCard
from seedstation.methods.method import Method, MethodFile, StoredModel, fingerprint_arrays, pack
from seedstation.methods.novelty import Novelty
from seedstation.methods.results import Result
from seedstation.methods.spectral import learners
from seedstation.methods.spectral.pipeline import ClassProfiles, NoveltyView, Pipeline
from seedstation.methods.spectral.standardisation import Correction
from seedstation.spectra.peaks import characteristic_peaks
from seedstation.spectra.preprocessing import Step
from seedstation.spectra.quality import QualityLimits, check_scans
from seedstation.spectra.spectrum import absorbance_on, point_spacing

BATCH = 64
COARSEST = 1.6  # times the references' point spacing; validation tries 1.5, and at 2 classes flip with confidence
CASE_TOLERANCE = 2e-3  # in probability, and as a share of the distance limit


@dataclass(frozen=True, eq=False)
class Measurement:
    scans: Floats  # absorbance, a row for each accepted scan; none if the sample is rejected
    accepted: tuple[int, ...]  # their positions in the sample's scans
    findings: tuple[Finding, ...]

    @property
    def spectrum(self) -> Floats:
        return self.scans.mean(axis=0)


def resample(sample: Sample, axis: Floats, spacing: float | None = None) -> Measurement:
    """The scans that import accepted and that cover the axis. `spacing` is the references' widest, in cm⁻¹."""
    findings, rows = list(sample.findings), {}
    refused = any(finding.failed for finding in sample.findings)
    for position, scan in enumerate(sample.scans):
        findings += scan.findings
        if refused or any(finding.failed for finding in scan.findings):
            continue
        try:
            absorbance, own = absorbance_on(axis, scan.spectrum), abs(point_spacing(scan.spectrum.wavenumbers))
            if spacing and own > COARSEST * spacing:
                raise SeedStationError("fit.point_spacing", used=float(f"{own:.3g}"), made_for=spacing)
            rows[position] = absorbance
        except SeedStationError as error:
            findings.append(Finding("range and unit", Severity.FAILURE, error.message, scan.name))
    if not sample.scans and not refused:
        findings.append(Finding("scans", Severity.FAILURE, Message("scan.none"), sample.name))
    return Measurement(np.reshape(list(rows.values()), (len(rows), len(axis))), tuple(rows), tuple(findings))


def checked(sample: Sample, measurement: Measurement, axis: Floats, limits: QualityLimits) -> Measurement:
    """Only the scans that pass the quality checks."""
    if not measurement.accepted:
        return measurement
    names = [sample.scans[position].name for position in measurement.accepted]
    checks = check_scans(axis, measurement.scans, names, limits)
    kept = list(checks.accepted)
    return Measurement(
        measurement.scans if len(kept) == len(names) else measurement.scans[kept],
        tuple(measurement.accepted[row] for row in kept),
        (*measurement.findings, *checks.findings),
    )


@dataclass(frozen=True)
class _Settings:
    model: StoredModel
    steps: tuple[Step, ...]
    limits: QualityLimits
    corrected: bool = False  # scans are converted to another instrument before the model sees them


class SpectralMethod(Method):
    def __init__(self, file: MethodFile) -> None:
        super().__init__(file)
        settings = file.settings(_Settings)
        self.axis: Floats = file.arrays["axis"]
        self.steps = settings.steps
        self.limits = settings.limits
        self.profiles = ClassProfiles(**unnest("atlas", file.arrays))
        model = learners.restore(settings.model, unnest("model", file.arrays))
        novelty = Novelty.restore(unnest("novelty", file.arrays))
        self.pipeline = Pipeline(self.axis, self.steps, model, NoveltyView(self.axis), novelty)
        self.correction = Correction(**unnest("correction", file.arrays)) if settings.corrected else None

    @property
    def device(self) -> str:
        return self.pipeline.model.device

    @classmethod
    def assemble(
        cls,
        card: MethodCard,
        pipeline: Pipeline,
        limits: QualityLimits,
        profiles: ClassProfiles,
        cases: Floats,
        references: Sequence[Sample],
    ) -> "SpectralMethod":
        """`cases` are a few spectra whose answers every PC must reproduce."""
        answers = {"spectra": cases, "scores": pipeline.scores(cases), "distances": pipeline.distances(cases)}
        arrays = {"axis": pipeline.axis} | nest("cases", answers) | nest("atlas", vars(profiles))
        arrays |= nest("model", pipeline.model.arrays()) | nest("novelty", pipeline.novelty.arrays())
        return cls(
            pack(
                card, _Settings(pipeline.model.stored, pipeline.steps, limits), arrays | fingerprint_arrays(references)
            )
        )

    def behind(self, correction: Correction, card: MethodCard, limits: QualityLimits) -> MethodFile:
        """The same model, for an instrument whose scans need this correction and these limits."""
        settings = replace(self.file.settings(_Settings), limits=limits, corrected=True)
        return pack(card, settings, self.file.arrays | nest("correction", vars(correction)))

    def corrected(self, spectra: Floats) -> Floats:
        return self.correction(spectra) if self.correction else spectra

    def reproduces_stored_cases(self) -> bool:
        cases, rule = unnest("cases", self.file.arrays), self.card.rule
        drift = rule.probabilities(self.pipeline.scores(cases["spectra"])) - rule.probabilities(cases["scores"])
        distance_drift = (self.pipeline.distances(cases["spectra"]) - cases["distances"]) / rule.distance_limit
        return bool(np.abs(np.append(drift, distance_drift)).max() <= CASE_TOLERANCE)

    def _classify(self, samples: Sequence[Sample], progress: Progress) -> list[Result]:
        results: list[Result] = []
        for start in range(0, len(samples), BATCH):
            progress.report(start / len(samples), tr("Classifying"))
            results += self._classify_batch(samples[start : start + BATCH])
        return results

    def _classify_batch(self, samples: Sequence[Sample]) -> list[Result]:
        spacing = max((each.point_spacing or 0 for each in self.card.instruments), default=None)
        measurements = [
            checked(sample, resample(sample, self.axis, spacing), self.axis, self.limits) for sample in samples
        ]
        usable = [(sample.name, each) for sample, each in zip(samples, measurements, strict=True) if each.accepted]
        answers = iter(self._answer(usable) if usable else ())
        return [
            next(answers) if each.accepted else Result.rejected(sample.name, each.findings)
            for sample, each in zip(samples, measurements, strict=True)
        ]

    def _answer(self, usable: list[tuple[str, Measurement]]) -> list[Result]:
        spectra = self.corrected(np.stack([measurement.spectrum for _, measurement in usable]))
        scores, evidence = self.pipeline.explained_scores(spectra)
        novelty_features = self.pipeline.novelty_viewer(spectra)
        distances, nearest = self.pipeline.novelty.distances_and_nearest(novelty_features)
        positions, nearest = self.profiles.place(novelty_features).tolist(), nearest / self.card.rule.distance_limit
        results = []
        for row, (name, measurement) in enumerate(usable):
            result = self.card.rule.decide(name, scores[row], distances[row])
            # Evidence for a class means nothing when the sample is unlike them all.
            own_evidence = evidence[row] if result.candidates else None
            results.append(
                replace(
                    result,
                    findings=measurement.findings,
                    accepted_scans=measurement.accepted,
                    peaks=characteristic_peaks(self.axis, spectra[row], own_evidence),
                    spectrum=spectra[row],
                    evidence=own_evidence,
                    nearest_reference=float(nearest[row]),
                    map_position=tuple(positions[row]),
                )
            )
        return results
