"""Between a lot and the station's log: a check goes into the log, and from there into each lot of its day."""

import hashlib
import logging
import math
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from statistics import median

from seedstation.common.errors import Finding, SeedStationError
from seedstation.instruments.formats.details import instrument_name, scanned_at
from seedstation.instruments.samples import Scan
from seedstation.sessions import events, trail
from seedstation.sessions.batches import batch_checks, stated_by
from seedstation.sessions.control_charts import check_control
from seedstation.sessions.control_log import ControlLog, LoggedCheck, LoggedLot
from seedstation.sessions.records import CheckKind, InstrumentCheck, Lot
from seedstation.sessions.stored import Packer
from seedstation.spectra.instrument_checks import check_blank, check_polystyrene, scale_shift
from seedstation.spectra.spectrum import Spectrum


def judge(log: ControlLog, kind: CheckKind, spectrum: Spectrum) -> list[Finding]:
    if kind is CheckKind.CONTROL:
        return check_control(log, spectrum)
    return (check_blank if kind is CheckKind.BLANK else check_polystyrene)(spectrum)


def log_check(log: ControlLog, kind: CheckKind, scan: Scan, by: str) -> LoggedCheck:
    """A scan that is given twice in a day, as for two lots, is logged once."""
    if scan.spectrum.simulated:
        raise SeedStationError("controls.simulated", scan=scan.name)
    values = Packer().scan(scan).values
    for check in log.checks([trail.now().date()]):
        same = (check.kind, check.scan.values, check.scan.unit) == (kind, values, scan.spectrum.unit)
        if same and not check.withdrawal and check.when.date() == trail.now().date():
            return check
    findings = judge(log, kind, scan.spectrum)
    value = findings[0].value if kind is CheckKind.BLANK else None
    if kind is CheckKind.SCALE and findings[0].value is not None:
        value = scale_shift(scan.spectrum)
    return log.add_check(kind, scan, findings, value, by)


def days_of(lot: Lot) -> set[date]:
    """On which its scans were made or taken in."""
    scanned = [
        (record.when, scanned_at(stated))
        for record in lot.records.values()
        if (stated := stated_by(record)) is not None
    ]
    return {moment.date() for moments in scanned for moment in moments if moment}


def news_for(lot: Lot, log: ControlLog, packer: Packer) -> list[events.Checked | events.CheckWithdrawn]:
    """The withdrawals that the lot has not heard of, and the logged checks that its samples were measured under.

    A check that passed is no reason to take an approval away, so an approved lot hears only of trouble.
    """
    if lot.simulated or not (lot.records or lot.checks):
        return []
    logged = {check.id: check for check in log.checks(days_of(lot) | {check.when.date() for check in lot.checks})}
    changes: list[events.Checked | events.CheckWithdrawn] = []
    standing = []
    for position, check in enumerate(lot.checks):
        entry = logged.get(check.station_id)
        if entry and entry.withdrawal and not check.withdrawal:
            changes.append(events.CheckWithdrawn(lot.id, position, entry.withdrawal))
        else:
            standing.append(check)
    held = {check.station_id for check in lot.checks}
    unheard = [check for check in logged.values() if check.id not in held and not check.withdrawal]
    wanted = _wanted(lot, standing, unheard)
    if lot.approval and not changes and not any(check.failed for check in wanted):
        return []
    for entry in wanted:
        scan = packer.scan(log.scan(entry))
        changes.append(events.Checked(lot.id, entry.kind, scan, entry.findings, entry.id, (entry.by, entry.when)))
    return changes


def _wanted(lot: Lot, held: Sequence[InstrumentCheck], logged: Sequence[LoggedCheck]) -> list[LoggedCheck]:
    if not (logged and lot.method):
        return []
    contents = lot.method.contents
    offered = [
        InstrumentCheck(each.kind, each.scan, each.findings, each.by, each.when, contents, each.id, copied=True)
        for each in logged
    ]
    linked = {
        check.station_id
        for record in lot.records.values()
        for check in batch_checks([*held, *offered], record).values()
    }
    return [check for check in logged if check.id in linked]


def note_lot(log: ControlLog, lot: Lot, session: Path) -> None:
    """For the chart, and so that a later check finds the lot. The lot itself is saved whether or not this works."""
    if lot.simulated or not (lot.method and lot.records):
        return
    records = list(lot.records.values())
    latest = max(records, key=lambda record: record.when)
    counted = [record.summary for record in records if not record.exclusion]
    distances = [each.distance for each in counted if each.distance is not None and math.isfinite(each.distance)]
    entry = LoggedLot(
        lot.id,
        str(session),
        lot.method.card.name,
        lot.method.sha256,
        instrument_name(stated_by(latest) or {}),
        latest.when,
        tuple(sorted(days_of(lot))),
        median(distances) if distances else None,
    )
    # Its first sample outlasts renaming the lot and moving the session.
    first = records[0].versions[0].stored_sample
    hashes = [lot.method.sha256, *(scan.values.sha256 for scan in first.scans), *(file.sha256 for file in first.files)]
    try:
        log.note_lot(hashlib.sha256("".join(hashes).encode()).hexdigest()[:16], entry)
    except SeedStationError as error:
        logging.getLogger(__name__).warning("Lot %s is left off the control chart: %s", lot.id, error)
