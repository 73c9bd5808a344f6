"""Catching a bad pellet: limits learned from a method's references, and scans held against them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seedstation.arrays import Floats
from seedstation.findings import Finding, Severity
from seedstation.spectra.quality_measures import Measures, correlations, measure

ALWAYS_AGREE = 0.995
TAIL = 0.05  # share of the references, at each end, that sets no limit: some may be bad
FLAT = 1e-9  # absorbance; a line without bands fails even if the references are such lines
MOST_COMPARED = 200  # replicates of one reference that are compared in pairs


@dataclass(frozen=True)
class Limit:
    warn: float
    fail: float


@dataclass(frozen=True)
class QualityLimits:
    limits: dict[str, Limit]  # by the keys of CHECKS, for those that the axis allows
    agreement: float  # the lowest correlation between replicates


@dataclass(frozen=True)
class ScanChecks:
    accepted: tuple[int, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Check:
    name: str
    measure: str
    unit: str
    cause: str
    remedy: str
    margins: tuple[float, float]  # to warn and to fail: times the edge of the references
    floors: tuple[float, float] = (0.0, 0.0)  # good practice, which no references tighten
    lower: bool = False
    offset: bool = False  # the measure has no natural zero, so margins count from the references' median


CHECKS = {
    "too little": Check(
        "amount",
        "amount",
        "A",
        "The bands are too weak.",
        "Press a pellet with more sample, or improve the contact with the crystal.",
        (1 / 2.5, 1 / 5),
        (FLAT, FLAT),
        lower=True,
    ),
    "too much": Check(
        "amount", "amount", "A", "The bands are too strong.", "Use less sample, and check the file's unit.", (2.5, 4)
    ),
    "saturation": Check(
        "saturation",
        "highest",
        "A",
        "Too little light passes at the strongest band.",
        "Press a pellet with less sample.",
        (1.25, 1.6),
        (1.5, 2.0),
    ),
    "flat top": Check(
        "saturation",
        "flat_top",
        "points",
        "The strongest band is cut off flat.",
        "Use less sample, and export the scan without clipping it.",
        (3, 5),
        (8, 12),
    ),
    "noise": Check(
        "noise",
        "noise",
        "% of band height",
        "The scan is noisy.",
        "Average more scans, and check the beam's energy.",
        (2.5, 5),
        (0.2, 0.5),
    ),
    "vapour": Check(
        "water vapour",
        "vapour",
        "% of band height",
        "Lines of water vapour lie over the bands.",
        "Purge, take a new background and scan again.",
        (2.2, 4),
        (0.15, 0.4),
    ),
    "co2": Check(
        "carbon dioxide",
        "co2",
        "A",
        "The band of carbon dioxide near 2350 cm⁻¹ is strong.",
        "Close the lid, purge and take a new background.",
        (2.5, 8),
        (0.02, 0.2),
    ),
    "cloudy": Check(
        "scatter",
        "baseline",
        "A",
        "The pellet is cloudy: little light passes near 2000 cm⁻¹.",
        "Dry the powder and press again.",
        (3, 6),
        (0.2, 0.6),
        offset=True,
    ),
    "slope": Check(
        "scatter",
        "slope",
        "A",
        "The baseline climbs from 2000 to 3900 cm⁻¹: coarse particles scatter the light.",
        "Grind finer and press again.",
        (3, 6),
        (0.2, 0.5),
        offset=True,
    ),
}


def learn_limits(axis: Floats, replicate_sets: Sequence[Floats]) -> QualityLimits:
    """`replicate_sets` has each reference's scans, as raw absorbance on the rising axis."""
    measures = Measures(*np.hstack([measure(axis, scans) for scans in replicate_sets]))
    limits = {}
    for key, check in CHECKS.items():
        values = getattr(measures, check.measure)
        if not np.isnan(values).any():
            limits[key] = _limit(check, values)
    return QualityLimits(limits, _agreement(axis, replicate_sets))


def check_scans(axis: Floats, scans: Floats, names: Sequence[str], limits: QualityLimits) -> ScanChecks:
    """One sample's scans, a row each."""
    if not len(scans):
        return ScanChecks((), ())
    findings: list[Finding] = []
    passed = []
    for row, values in enumerate(np.array(measure(axis, scans)).T.tolist()):
        found = _judge(dict(zip(Measures._fields, values, strict=True)), names[row], limits)
        findings += found
        if not any(finding.failed for finding in found):
            passed.append(row)
    odd = _odd_replicates(axis, scans[passed], [names[row] for row in passed], limits.agreement)
    return ScanChecks(tuple(row for at, row in enumerate(passed) if at not in odd), (*findings, *odd.values()))


def _limit(check: Check, values: Floats) -> Limit:
    if check.lower:
        edge = float(np.quantile(values, TAIL, method="higher"))
        return Limit(*(max(m * edge, floor) for m, floor in zip(check.margins, check.floors, strict=True)))
    origin = float(np.median(values)) if check.offset else 0.0
    edge = float(np.quantile(np.abs(values - origin), 1 - TAIL, method="lower"))
    return Limit(*(origin + max(m * edge, floor) for m, floor in zip(check.margins, check.floors, strict=True)))


def _agreement(axis: Floats, replicate_sets: Sequence[Floats]) -> float:
    worst = [1 - correlations(axis, scans[:MOST_COMPARED]).min() for scans in replicate_sets if len(scans) > 1]
    if len(worst) >= 5:
        allowed = 5 * np.quantile(worst, 1 - TAIL, method="lower")
    else:  # without replicates to learn from, a seed's scans must be as alike as different references are
        firsts = np.array([scans[0] for scans in replicate_sets[:: len(replicate_sets) // MOST_COMPARED + 1]])
        allowed = max(np.quantile(1 - correlations(axis, firsts), 1 - TAIL), 0.02)
    return float(np.clip(1 - allowed, 0.5, ALWAYS_AGREE))


def _judge(measured: dict[str, float], name: str, limits: QualityLimits) -> list[Finding]:
    findings = []
    for key, limit in limits.limits.items():
        check = CHECKS[key]
        value, sign = measured[check.measure], -1 if check.lower else 1
        if sign * value > sign * limit.warn:
            failed = sign * value > sign * limit.fail
            severity, passed = (Severity.FAILURE, limit.fail) if failed else (Severity.WARNING, limit.warn)
            findings.append(Finding(check.name, severity, check.cause, check.remedy, name, value, passed, check.unit))
            if failed and check.name == "amount":
                break  # the other figures are relative to the amount, or follow from it
    return findings


def _odd_replicates(axis: Floats, scans: Floats, names: Sequence[str], limit: float) -> dict[int, Finding]:
    """Those that disagree with the most typical scan. Without a majority there is no telling which is right."""
    if len(scans) < 2:
        return {}
    alike = correlations(axis, scans)
    if alike.min() >= limit:
        return {}
    typical = int(np.lexsort((alike.sum(axis=1), (alike >= limit).sum(axis=1)))[-1])
    agreeing = alike[typical] >= limit
    if 2 * agreeing.sum() > len(scans):
        cause, values = "The scan differs from the sample's other scans.", alike[typical]
    else:
        cause, values = "The sample's scans differ from each other.", alike.min(axis=1)
    remedy = "Look for a mix-up of seeds or files, and scan again."
    return {
        row: Finding("replicates", Severity.FAILURE, cause, remedy, names[row], value, limit, "correlation")
        for row, value in enumerate(values.tolist())
        if value < limit
    }
