"""Whether a check that failed after a certificate was issued speaks for its samples."""

from pathlib import Path

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.sessions import events
from seedstation.sessions.control_copies import news_for
from seedstation.sessions.control_log import ControlLog
from seedstation.sessions.disclosures import failed_checks
from seedstation.sessions.records import IssuedCertificate, Lot
from seedstation.sessions.register import RegisterEntry
from seedstation.sessions.session import read_session
from seedstation.sessions.stored import Packer


def doubts_about(entry: RegisterEntry, log: ControlLog) -> tuple[Message, ...]:
    """The failed checks that the certificate does not tell of. Changes nothing, and needs no lock."""
    try:
        return _by_its_lot(*found, log) if (found := _in_its_session(entry)) else _by_the_log_alone(entry, log)
    except SeedStationError as error:  # a check that cannot be read may have failed
        return (error.message,)


def _in_its_session(entry: RegisterEntry) -> tuple[Lot, IssuedCertificate] | None:
    try:
        lots = read_session(Path(entry.session)).lots.values()
    except SeedStationError:
        return None
    return next(((lot, each) for lot in lots for each in lot.certificates if each.number == entry.number), None)


def _by_its_lot(lot: Lot, certificate: IssuedCertificate, log: ControlLog) -> tuple[Message, ...]:
    """By the samples as certified, since measuring them again does nothing for the old certificate."""
    judged = events.with_checks(certificate.lot, lot.checks)
    context = events.Context("", certificate.issued, {}, certificate.contents, "")
    for news in news_for(judged, log, Packer()):  # which a session that was in use has not heard
        judged, _ = news.apply(judged, context)
    told = failed_checks(certificate.lot)
    return tuple(failure for failure in failed_checks(judged) if failure not in told)


def _by_the_log_alone(entry: RegisterEntry, log: ControlLog) -> tuple[Message, ...]:
    """Without the session, any later failure on one of the lot's days may be its own."""
    days = {day for lot in log.lots() if lot.lot == entry.lot for day in lot.days}
    return tuple(
        Message("controls.may_concern", scan=check.name, day=check.when.date(), session=entry.session)
        for check in log.checks(days or {entry.issued.date()})
        if check.failed and not check.withdrawal and check.when >= entry.issued
    )
