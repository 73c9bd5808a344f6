"""The technician's corrections to a grouping, before or after it is accepted."""

from collections.abc import Sequence
from dataclasses import replace

from seedstation.errors import SeedStationError
from seedstation.instruments.duplicates import Originals
from seedstation.instruments.grouping import GROUPING, count_findings
from seedstation.instruments.intake import Intake, renamed, settled
from seedstation.instruments.numbering import Names
from seedstation.samples import Sample, Scan


def move_scan(intake: Intake, scan: Scan, to_name: str) -> Intake:
    """To the sample of that name, or to a new one."""
    home = next(sample for sample in intake.samples if scan in sample.scans)
    target = next((each for each in intake.samples if each.name.casefold() == to_name.strip().casefold()), None)
    if target is home:
        return intake
    size = intake.scans_per_sample
    remaining = _without(home, scan, size)
    if target is None:
        new = replace(home, name=_free_name(intake, to_name), findings=())
        return _replacing(intake, {home: [*remaining, with_scans(new, [scan], size)]})
    return _replacing(intake, {home: remaining, target: [with_scans(target, [*target.scans, scan], size)]})


def rename_sample(intake: Intake, old: str, new: str) -> Intake:
    sample = next(each for each in intake.samples if each.name == old)
    return _replacing(intake, {sample: [renamed(sample, _free_name(leave_out(intake, sample), new))]})


def leave_out(intake: Intake, item: Sample | Scan) -> Intake:
    if isinstance(item, Sample):
        return _replacing(intake, {item: []})
    home = next(sample for sample in intake.samples if item in sample.scans)
    return _replacing(intake, {home: _without(home, item, intake.scans_per_sample)})


def add_scans(sample: Sample, scans: Sequence[Scan], known: Sequence[Sample] = ()) -> Sample:
    """A seed measured again: its earlier scans stay, in their places. `known` is what the lot holds."""
    if sample.photo is not None:
        raise SeedStationError(f"{sample.name} is a photo, so it cannot take scans.")
    if unconfirmed := [scan.name for scan in scans if not scan.spectrum.unit.known]:
        raise SeedStationError(f"{unconfirmed[0]} does not state its unit.", "Confirm the unit.")
    fresh = Originals([*known, sample]).admit(Sample(sample.name, tuple(scans))).scans
    return with_scans(sample, [*sample.scans, *fresh], len(sample.scans) + len(fresh))


def with_scans(sample: Sample, scans: Sequence[Scan], size: int) -> Sample:
    """The sample with other scans, and with findings to match."""
    findings = [finding for finding in sample.findings if finding.check != GROUPING]
    findings += count_findings(sample.name, len(scans), size)
    return settled(replace(sample, scans=tuple(scans), findings=tuple(findings)))


def _without(sample: Sample, scan: Scan, size: int) -> list[Sample]:
    """No sample is left where no scan is."""
    scans = [each for each in sample.scans if each is not scan]
    return [with_scans(sample, scans, size)] if scans else []


def _replacing(intake: Intake, changes: dict[Sample, list[Sample]]) -> Intake:
    return replace(intake, samples=tuple(new for old in intake.samples for new in changes.get(old, [old])))


def _free_name(intake: Intake, name: str) -> str:
    name = name.strip()
    if not name:
        raise SeedStationError("A sample needs a name.")
    if name in Names([*intake.taken, *(sample.name for sample in intake.samples)]):
        raise SeedStationError(f"There is already a sample named {name}.", "Choose another name.")
    return name
