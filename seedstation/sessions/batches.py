"""Which check of the bench a sample was measured under."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import lru_cache

from seedstation.instruments.formats import details
from seedstation.instruments.formats.details import scanned_at
from seedstation.sessions.records import CheckKind, InstrumentCheck, SampleRecord

Details = Mapping[str, str]  # of a spectrum


def same_instrument(one: Details, other: Details) -> bool:
    """As far as both files tell. Each export format spells a model's name in its own way."""

    def plain(key: str) -> list[str]:
        return sorted((re.sub(r"[\W_]", "", each.get(key, "").casefold()) for each in (one, other)), key=len)

    serials, models = plain(details.SERIAL), plain(details.INSTRUMENT)
    return serials[0] == serials[1] if serials[0] else models[0] in models[1]


def stated_by(record: SampleRecord) -> Details | None:
    """Its latest scan's details. None for a photo."""
    scans = record.stored_sample.scans
    return scans[-1].details if scans else None


def batch_checks(checks: Sequence[InstrumentCheck], record: SampleRecord) -> Mapping[CheckKind, InstrumentCheck]:
    """Of each kind, the day's last check before the sample, or else its first one after.

    The instrument's clock decides where both files carry the same day. Otherwise it is when they were taken in, and
    there a sample keeps the check that it has, unless a copy tells of one that came between.
    """
    stated, found = stated_by(record), {}
    scanned = scanned_at(stated or {})
    for kind in CheckKind:
        standing = [
            check
            for check in checks
            if check.kind is kind
            and not check.withdrawal
            and (not check.copied or (stated is not None and same_instrument(stated, check.stored_scan.details)))
        ]
        timed = [(time, check) for check in standing if check.station_id and (time := _same_day(check, scanned))]
        if scanned and timed:
            found[kind] = _last_before(timed, scanned)
            continue
        if (held := record.checks.get(kind)) in standing:
            standing = [check for check in standing if check is held or (check.copied and check.when < record.when)]
        if timed := [(check.when, check) for check in standing if check.when.date() == record.when.date()]:
            found[kind] = _last_before(timed, record.when)
    return _shared(tuple(found.values()))


@lru_cache(16)
def _shared(checks: tuple[InstrumentCheck, ...]) -> Mapping[CheckKind, InstrumentCheck]:
    """A batch's samples hold one mapping between them."""
    return {check.kind: check for check in checks}


def _same_day(check: InstrumentCheck, scanned: datetime | None) -> datetime | None:
    own = scanned_at(check.stored_scan.details)
    return own if own and scanned and own.date() == scanned.date() else None


def _last_before(timed: list[tuple[datetime, InstrumentCheck]], moment: datetime) -> InstrumentCheck:
    timed = sorted(timed, key=lambda each: each[0])
    return next((check for time, check in reversed(timed) if time <= moment), timed[0][1])
