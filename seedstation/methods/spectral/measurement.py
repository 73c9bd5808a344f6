"""From a sample's scans to one spectrum on a method's axis."""

from dataclasses import dataclass

import numpy as np

from seedstation.arrays import Floats
from seedstation.errors import SeedStationError
from seedstation.findings import Finding, Severity
from seedstation.samples import Sample
from seedstation.spectra.quality import QualityLimits, check_scans
from seedstation.spectra.resampling import absorbance_on


@dataclass(frozen=True, eq=False)
class Measurement:
    scans: Floats  # absorbance, a row for each accepted scan; none if the sample is rejected
    accepted: tuple[int, ...]  # their positions in the sample's scans
    findings: tuple[Finding, ...]

    @property
    def spectrum(self) -> Floats:
        return self.scans.mean(axis=0)


def resample(sample: Sample, axis: Floats) -> Measurement:
    """The scans that import accepted and that cover the axis."""
    findings, rows = list(sample.findings), {}
    refused = any(finding.failed for finding in sample.findings)
    for position, scan in enumerate(sample.scans):
        findings += scan.findings
        if refused or any(finding.failed for finding in scan.findings):
            continue
        try:
            rows[position] = absorbance_on(axis, scan.spectrum)
        except SeedStationError as error:
            findings.append(Finding("range and unit", Severity.FAILURE, error.cause, error.remedy, scan.name))
    if not sample.scans and not refused:
        findings.append(Finding("scans", Severity.FAILURE, "The sample has no scan.", "Measure it.", sample.name))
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
