"""Reference samples as checked, averaged spectra on one axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.language import tr
from seedstation.common.progress import Progress
from seedstation.common.wording import Message
from seedstation.instruments.samples import Sample
from seedstation.methods.health import Health, health_findings, near_duplicates
from seedstation.methods.kernel_model import fit_projection
from seedstation.methods.origins import find_groups
from seedstation.methods.references import References, check_count, left_out
from seedstation.methods.separation import class_differences
from seedstation.methods.spectral.pipeline import NoveltyView, matched
from seedstation.methods.spectral.spectral_method import checked, resample
from seedstation.methods.spectral.spectral_model import TrainingSet
from seedstation.spectra.quality import QualityLimits, learn_limits, looser_limits
from seedstation.spectra.spectrum import common_axis

IMPLAUSIBLE_ABSORBANCE = 8.0
# More values than this are held in single precision, which rounds a thousand times finer than an instrument's noise.
MOST_DOUBLES = 8_000_000


@dataclass(frozen=True, eq=False)
class ReferenceSpectra:
    references: References
    data: TrainingSet  # raw absorbance
    limits: QualityLimits
    novelty_features: Floats
    flaws: tuple[Finding, ...]

    def all_findings(self, error_rate: float) -> tuple[Finding, ...]:
        return (
            *self.flaws,
            *self._doubtful_unit(),
            *health_findings(self.references, self.novelty_features, error_rate),
        )

    def health(self, error_rate: float) -> Health:
        axis, spectra = self.data.axis, self.data.spectra
        differences = class_differences(matched(spectra, spectra.mean(axis=0)), self.data.labels)
        return Health.of(self.references, self.novelty_features, self.all_findings(error_rate), axis, differences)

    def _doubtful_unit(self) -> list[Finding]:
        """The quality limits are learned from the references, so they miss a wrong unit that many of them share."""
        rows = np.flatnonzero(np.median(self.data.spectra, axis=1) > IMPLAUSIBLE_ABSORBANCE)
        if not len(rows):
            return []
        return [
            Finding(
                "unit",
                Severity.WARNING,
                Message("health.doubtful_unit", count=len(rows) - 1),
                self.references.samples[rows[0]].name,
            )
        ]


def measure_references(
    samples: Sequence[Sample], progress: Progress, at_least: QualityLimits | None = None
) -> ReferenceSpectra:
    """The quality limits are never tighter than `at_least`."""
    check_count(samples)
    spectra = [scan.spectrum for sample in samples for scan in sample.scans]
    if not any(spectrum.unit.known for spectrum in spectra):
        raise SeedStationError("references.unit_unstated")
    axis = common_axis(spectra)
    # Each scan is resampled twice, since holding them all in between would double the memory that references take.
    usable = (each.scans for sample in samples if (each := resample(sample, axis)).accepted)
    if (first := next(usable, None)) is None:
        raise SeedStationError("references.none_usable", problem=resample(samples[0], axis).findings[0].statement)
    progress.report(0.1, tr("Checking the references"))
    limits = learn_limits(axis, chain([first], usable))
    limits = looser_limits(limits, at_least) if at_least else limits
    kept: list[Sample] = []
    precision = np.float32 if len(samples) * len(axis) > MOST_DOUBLES else np.float64
    absorbance, findings = np.empty((len(samples), len(axis)), precision), []
    for sample in samples:
        progress.report(0.5 + 0.5 * len(kept) / len(samples), tr("Checking the references"))
        measurement = checked(sample, resample(sample, axis), axis, limits)
        if measurement.accepted:
            absorbance[len(kept)] = measurement.spectrum
            kept.append(sample)
        findings += [left_out(finding) for finding in measurement.findings if finding.failed]
    if not kept:
        raise SeedStationError("references.none_usable", problem=findings[0].statement)
    absorbance = absorbance[: len(kept)]
    novelty_features = NoveltyView(axis)(absorbance)
    try:
        references = References.of(kept, near_duplicates(novelty_features))
    except SeedStationError as error:  # those left out may be why too few remain
        examples = [finding.statement for finding in findings[:3]]
        raise SeedStationError("references.too_few_left", problem=error.message, left_out=examples) from error
    references, grouping = find_groups(references, fit_projection(novelty_features, "standardised")(novelty_features))
    data = TrainingSet(axis, absorbance, references.labels, references.groups, len(references.classes))
    return ReferenceSpectra(references, data, limits, novelty_features, (*findings, *grouping))
