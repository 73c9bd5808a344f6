"""Recording and withdrawing the station's checks, and passing that on to the lots that were already measured.

`session` is the one that the caller has open, if any. The messages returned say what became of which lots.
"""

from collections.abc import Collection
from contextlib import nullcontext
from datetime import date
from pathlib import Path

from seedstation.common.authority import Duty, authorise
from seedstation.common.errors import SeedStationError
from seedstation.common.files import station_home
from seedstation.common.wording import Message
from seedstation.instruments.formats.details import scanned_at
from seedstation.instruments.samples import Scan
from seedstation.sessions import trail
from seedstation.sessions.control_copies import log_check
from seedstation.sessions.control_log import ControlLog, LoggedCheck
from seedstation.sessions.records import CheckKind, InstrumentCheck, SessionState
from seedstation.sessions.session import Session


def record_check(kind: CheckKind, scan: Scan, session: Session | None = None) -> tuple[LoggedCheck, list[Message]]:
    check = log_check(ControlLog(station_home()), kind, scan, authorise(Duty.RECORD).name)
    return check, pass_on(check.days, session)


def check_lot(session: Session, lot_id: str, kind: CheckKind, scan: Scan) -> tuple[InstrumentCheck, list[Message]]:
    """A check that is given for one lot, and so for the day's others too."""
    session.add_check(lot_id, kind, scan)
    check = session.state.lot(lot_id).checks[-1]
    days = {moment.date() for moment in (check.when, scanned_at(scan.spectrum.details)) if moment}
    return check, pass_on(days, session) if check.station_id else []


def todays_checks() -> list[LoggedCheck]:
    return [check for check in ControlLog(station_home()).checks([trail.now().date()]) if not check.withdrawal]


def withdraw_check(check_id: str, *, by: str, reason: str, session: Session | None = None) -> list[Message]:
    """One of the station's, or one that only the session holds."""
    log, check_id = ControlLog(station_home()), check_id.strip().lower()
    by, reason = _signed(by, reason)
    logged = next((check for check in log.checks() if check.id == check_id), None)
    if logged and logged.withdrawal:
        raise SeedStationError("controls.already_withdrawn", scan=logged.scan.name, by=logged.withdrawal.by)
    if logged:
        log.withdraw(logged, by, reason)
        return pass_on(logged.days, session)
    if session and (lots := session.withdraw_check(check_id, by=by, reason=reason)):
        return [Message("controls.lot_updated", lot=lot) for lot in lots]
    raise SeedStationError("controls.no_such_check", id=check_id)


def restart_limits(instrument: str | None, *, by: str, reason: str) -> None:
    """`instrument` may be None where the log knows only one."""
    log = ControlLog(station_home())
    known = list(
        dict.fromkeys([*(check.instrument for check in log.checks()), *(lot.instrument for lot in log.lots())])
    )
    if not known:
        raise SeedStationError("controls.none")
    if instrument is None and len(known) == 1:
        instrument = known[0]
    if instrument is None or instrument not in known:
        raise SeedStationError("controls.which_instrument", known=[Message("list.quoted", text=each) for each in known])
    log.restart(instrument, *_signed(by, reason))


def pass_on(days: Collection[date], session: Session | None = None) -> list[Message]:
    """To the sessions with lots of those days. One that is out of reach catches up before it is approved or issued."""
    lots = ControlLog(station_home()).lots()
    paths = [Path(lot.session) for lot in lots if not set(days).isdisjoint(lot.days)]
    told = []
    for path in dict.fromkeys([*([session.path] if session else []), *paths]):
        try:
            with nullcontext(session) if session and session.path == path else Session(path) as each:
                for lot in list(each.state.lots.values()):
                    if each.take_station_checks(lot.id):
                        void = Message("controls.approval_void", lot=lot.id)
                        told.append(void if lot.approval else Message("controls.lot_updated", lot=lot.id))
        except (SeedStationError, OSError):
            told.append(Message("controls.out_of_reach", session=path.name))
    return told


def all_checks(state: SessionState, but: Collection[LoggedCheck] = ()) -> list[InstrumentCheck]:
    """Of a session's lots, each once."""
    checks = {check.id: check for lot in state.lots.values() for check in lot.checks}
    left_out = {check.id for check in but}
    return [check for check in checks.values() if check.id not in left_out]


def _signed(by: str, reason: str) -> tuple[str, str]:
    if not by.strip():
        raise SeedStationError("needed.name")
    if not reason.strip():
        raise SeedStationError("needed.reason")
    return authorise(Duty.RECORD, by).name, reason.strip()
