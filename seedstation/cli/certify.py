"""`seedstation certify`: a lot's draft, certificate, reprint or amendment."""

import argparse
from pathlib import Path

from seedstation.certificates.certificate import draft_pdf
from seedstation.certificates.issuing import ReasonNeeded, issue, with_customer
from seedstation.cli.console import say, wrong_call
from seedstation.cli.keys import with_password
from seedstation.errors import SeedStationError
from seedstation.files import write_atomically
from seedstation.outputs import check_output
from seedstation.sessions.session import Session, read_session


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", type=Path, metavar="SESSION")
    parser.add_argument("--lot", required=True, metavar="ID")
    parser.add_argument("--out", required=True, type=Path, metavar="PDF")
    parser.add_argument("--customer", metavar="TEXT", help="in place of the lot's; saved only when issuing")
    parser.add_argument("--approved-by", metavar="NAME", help="approve and issue; without it, a draft is written")
    parser.add_argument("--reason", default="", metavar="TEXT", help="why the lot's last certificate is replaced")


def run(arguments: argparse.Namespace) -> int:
    if arguments.approved_by is None:
        if arguments.reason:
            raise wrong_call("--reason needs --approved-by")
        _write_draft(arguments)
    elif arguments.approved_by.strip():
        _issue(arguments)
    else:
        raise wrong_call("--approved-by needs a name")
    return 0


def _write_draft(arguments: argparse.Namespace) -> None:
    lot = with_customer(read_session(arguments.session).lot(arguments.lot), arguments.customer)
    check_output(arguments.out)
    write_atomically(arguments.out, draft_pdf(lot))
    say(f"Wrote a draft to {arguments.out}. To issue the certificate, add --approved-by NAME.")


def _issue(arguments: argparse.Namespace) -> None:
    with Session(arguments.session) as session:
        lot = session.state.lot(arguments.lot)
        options = {name: getattr(arguments, name) for name in ("out", "reason", "approved_by", "customer")}
        try:
            certificate = with_password(lambda password: issue(session, lot.id, password=password, **options))
        except ReasonNeeded as error:
            raise SeedStationError(error.cause, "To replace that certificate, add --reason TEXT.") from error
    reprinted = any(earlier.number == certificate.number for earlier in lot.certificates)
    kind = "simulated example" if lot.simulated else "certificate"
    replacing = f", which replaces {certificate.amends}" if certificate.amends else ""
    say(
        f"{'Reprinted' if reprinted else 'Issued'} {kind} {certificate.number}{replacing}, "
        f"approved by {certificate.approved_by}: {arguments.out}"
    )
