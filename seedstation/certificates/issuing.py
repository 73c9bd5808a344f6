"""Issuing, amending and reprinting.

Whatever can be refused is refused before anything changes. The certificate exists from the moment its session has saved
it, and only then do the register and the output file show it. If either fails, issuing again completes them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from seedstation.certificates import keys
from seedstation.certificates.amendments import last_language
from seedstation.certificates.certificate import Certificate, check_printable
from seedstation.certificates.content import Stamp, with_customer
from seedstation.certificates.pades import sign
from seedstation.certificates.paper_code import signed_code
from seedstation.certificates.pdf_files import check_certificate_output
from seedstation.common.authority import authorise_approval
from seedstation.common.errors import SeedStationError
from seedstation.common.files import station_home, write_atomically
from seedstation.common.progress import SILENT, Progress
from seedstation.sessions.counted_elsewhere import refuse_other_lots_seeds
from seedstation.sessions.laboratory import load_laboratory
from seedstation.sessions.records import IssuedCertificate, Lot
from seedstation.sessions.register import Register
from seedstation.sessions.session import Issue, Session

EXAMPLE_KEY_NAME = "SeedStation simulated example"


class ReasonNeeded(SeedStationError):
    """The lot has a certificate, which a new one would replace."""


def issue(
    session: Session,
    lot_id: str,
    *,
    out: Path | None = None,
    reason: str = "",
    password: str = "",
    approved_by: str = "",
    customer: str | None = None,
    language: str | None = None,
    progress: Progress = SILENT,
) -> IssuedCertificate:
    """The lot's certificate: the one that it has if nothing has changed, and otherwise a new one.

    A new `reason` replaces the last certificate. `approved_by` and `customer` are saved in the lot just before it is
    issued; without `approved_by` it must be approved already. Without a `language`, it is that of the lot's last
    certificate, or English.
    """
    lot, reason = session.state.lot(lot_id), reason.strip()
    wanted = with_customer(lot, customer)
    current = lot.current_certificate
    if out:
        check_certificate_output(out, lot.id, [each.number for each in lot.certificates])
    with _register(lot) as register:
        if lot.simulated:
            register.enter(lot)
        else:
            session.repair_register(register, keys.own_fingerprints())
        replaced = current and register.replacement_of(current.number)
        changed = not current or replaced or wanted.details != lot.details or reason not in ("", current.reason)
        translated = language not in (None, held := last_language(lot))
        if current and translated and not (changed or reason):
            raise ReasonNeeded("certificate.other_language", number=current.number, language=held)
        if not current or changed or translated:
            language = language or held
            current = _issue_new(session, wanted, register, language, reason, password, approved_by.strip(), progress)
    if out:
        pdf = current.pdf()
        try:
            write_atomically(out, pdf)
        except SeedStationError as error:
            raise _undelivered(current, error) from error
    return current


def _issue_new(
    session: Session,
    lot: Lot,
    register: Register,
    language: str,
    reason: str,
    password: str,
    approved_by: str,
    progress: Progress,
) -> IssuedCertificate:
    approver = approved_by or (lot.approval.by if lot.approval else "")
    laboratory = load_laboratory(station_home())
    certificate = Certificate(lot, laboratory, language)
    if not approver or not (approved_by or lot.details == session.state.lot(lot.id).details):
        raise SeedStationError("lot.not_approved", lot=lot.id)
    if (amends := register.to_be_amended(lot)) and not reason:
        if amends in (each.number for each in lot.certificates):
            raise ReasonNeeded("certificate.lot_changed", lot=lot.id, number=amends)
        rival = register.find(amends)
        assert rival
        raise ReasonNeeded("certificate.issued_elsewhere", lot=lot.id, number=amends, session=rival.session)
    if approved_by:
        approver = authorise_approval(approved_by, lot.analysts).name
    refuse_other_lots_seeds(session.state, lot, register)
    check_printable("approver", approver)
    check_printable("reason", reason)
    key = keys.new_key(EXAMPLE_KEY_NAME) if lot.simulated else keys.signing_key(password)
    progress.report(0, "Issuing")

    session.describe_lots({lot.id: lot.details})
    if approved_by:
        session.approve(lot.id, by=approved_by)

    def render(terms: Issue) -> bytes:
        assert terms.lot.approval
        stamp = Stamp(
            terms.number, terms.issued, terms.lot.approval, key.public.fingerprint, terms.amends, terms.reason
        )
        # The pages that were checked serve only if they are those of the lot as approved.
        pages = certificate if terms.lot.revision == lot.revision else Certificate(terms.lot, laboratory, language)
        stamp = replace(stamp, paper_code=signed_code(pages.content, stamp, key))
        return sign(pages.pdf(stamp, progress, _replaced(terms, register)), key)

    try:
        return session.issue(lot.id, register, render, key_fingerprint=key.public.fingerprint, reason=reason)
    except SeedStationError as error:
        for saved in session.state.lot(lot.id).certificates[len(lot.certificates) :]:
            raise _undelivered(saved, error) from error
        raise


def _replaced(terms: Issue, register: Register) -> bytes | None:
    """The PDF that is amended. Another session's may be known here only by its number."""
    for certificate in terms.lot.certificates:
        if certificate.number == terms.amends:
            return certificate.pdf()
    try:
        return register.pdf(terms.amends) if terms.amends else None
    except SeedStationError:
        return None


@contextmanager
def _register(lot: Lot) -> Iterator[Register]:
    if lot.simulated:
        with TemporaryDirectory() as throwaway:
            yield Register(Path(throwaway))
    else:
        # One issue at a time, or two copies of a session could each find that the lot has no certificate yet.
        station_home().mkdir(parents=True, exist_ok=True)
        with FileLock(station_home() / "issuing.lock"):
            yield Register(station_home())


def _undelivered(certificate: IssuedCertificate, error: SeedStationError) -> SeedStationError:
    return SeedStationError("certificate.undelivered", number=certificate.number, problem=error.message)
