"""`certify`, `verify` and `keys`: issuing and checking certificates."""

import argparse
import getpass
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from seedstation.certificates import keys
from seedstation.certificates.certificate import draft_pdf
from seedstation.certificates.issuing import ReasonNeeded, issue, with_customer
from seedstation.certificates.pdf_files import save_certificate
from seedstation.certificates.verification import verify
from seedstation.cli.console import print_json, say, wrong_call
from seedstation.cli.credentials import at_keyboard
from seedstation.common.errors import SeedStationError
from seedstation.common.files import station_home
from seedstation.reporting import LIMS_FILE
from seedstation.sessions.session import Session, read_session

PASSWORD_VARIABLE = "SEEDSTATION_KEY_PASSWORD"

T = TypeVar("T")


def keys_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Without an option, show the signing key and the trusted keys."
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--export", type=Path, metavar="FILE.cer", help="write the public key, for buyers")
    action.add_argument("--trust", type=Path, metavar="FILE.cer", help="trust a laboratory's exported key")
    action.add_argument("--distrust", metavar="FINGERPRINT", help="stop trusting a key")
    action.add_argument("--use", type=Path, metavar="FILE.p12", help="sign with the laboratory's PKCS#12 key")
    action.add_argument("--use-station-key", action="store_true", help="sign with the station's own key again")
    action.add_argument("--new-station-key", action="store_true", help="make a new station key, and sign with it")


def run_keys(arguments: argparse.Namespace) -> int:
    if arguments.trust:
        key = keys.read_public_key(arguments.trust)
        keys.trust(key)
        _show("Trusted", key)
    elif arguments.distrust:
        keys.distrust(arguments.distrust)
    else:
        if arguments.use:
            with_password(lambda password: keys.use_lab_key(arguments.use, password))
        elif arguments.use_station_key:
            keys.use_station_key()
        elif arguments.new_station_key:
            keys.renew_station_key()
        elif arguments.export:
            keys.export_key(arguments.export)
        current = keys.current_key()
        _show("Signs with the laboratory's key" if keys.uses_lab_key() else "Signs with the station's key", current)
        if not keys.is_trusted(current):
            say("That key is not trusted here, so nothing is issued with it. Make another with --new-station-key.")
        for key in keys.trusted_keys():
            _show("Trusts", key)
    return 0


def with_password(job: Callable[[str], T]) -> T:
    """A password never goes on the command line, where other users and the shell's history would see it."""
    try:
        return job(os.environ.get(PASSWORD_VARIABLE, ""))
    except keys.PasswordNeeded as error:
        if not at_keyboard():
            raise SeedStationError(
                "key.password_variable", problem=error.message, variable=PASSWORD_VARIABLE
            ) from error
    return job(getpass.getpass("Password of the key: "))


def _show(role: str, key: keys.PublicKey) -> None:
    print(f"{role}: {key.name}\n  {key.fingerprint}")


def certify_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", type=Path, metavar="SESSION")
    parser.add_argument("--lot", required=True, metavar="ID")
    parser.add_argument("--out", required=True, type=Path, metavar="PDF")
    parser.add_argument("--customer", metavar="TEXT", help="in place of the lot's; saved only when issuing")
    parser.add_argument("--approved-by", metavar="NAME", help="approve and issue; without it, a draft is written")
    parser.add_argument("--issue", action="store_true", help="issue a lot that is approved already")
    parser.add_argument("--reason", default="", metavar="TEXT", help="why the lot's last certificate is replaced")


def run_certify(arguments: argparse.Namespace) -> int:
    if arguments.approved_by is None and not arguments.issue:
        if arguments.reason:
            raise wrong_call("--reason needs --approved-by or --issue")
        _write_draft(arguments)
    elif arguments.approved_by is None or arguments.approved_by.strip():
        try:
            _issue(arguments)
        finally:  # the certificate may exist though its PDF could not be written
            _tell_lims()
    else:
        raise wrong_call("--approved-by needs a name")
    return 0


def _write_draft(arguments: argparse.Namespace) -> None:
    lot = with_customer(read_session(arguments.session).lot(arguments.lot), arguments.customer)
    save_certificate(arguments.out, draft_pdf(lot))
    say(f"Wrote a draft to {arguments.out}. To issue the certificate, add --approved-by NAME.")


def _issue(arguments: argparse.Namespace) -> None:
    with Session(arguments.session) as session:
        lot = session.state.lot(arguments.lot)
        options = {name: getattr(arguments, name) for name in ("out", "reason", "customer")}
        options["approved_by"] = arguments.approved_by or ""
        try:
            certificate = with_password(lambda password: issue(session, lot.id, password=password, **options))
        except ReasonNeeded as error:
            raise SeedStationError("certificate.reason_option", problem=error.message) from error
    reprinted = any(earlier.number == certificate.number for earlier in lot.certificates)
    kind = "simulated example" if lot.simulated else "certificate"
    replacing = f", which replaces {certificate.amends}" if certificate.amends else ""
    say(
        f"{'Reprinted' if reprinted else 'Issued'} {kind} {certificate.number}{replacing}, "
        f"approved by {certificate.approved_by}: {arguments.out}"
    )


def _tell_lims() -> None:
    """A failure leaves the exit code alone, or a script would take the certificate for not issued."""
    if (station_home() / LIMS_FILE).exists():
        from seedstation.reporting.lims_folder import drop_files

        try:
            drop_files()
        except (SeedStationError, OSError) as error:
            say(f"{error} To try now, run: seedstation lims")


def verify_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pdf", type=Path, metavar="PDF")
    parser.add_argument("--json", action="store_true", help="print the finding and the embedded results as JSON")


def run_verify(arguments: argparse.Namespace) -> int:
    found = verify(arguments.pdf)
    if arguments.json:
        print_json(
            {
                "status": found.status,
                "message": found.headline,
                "key_fingerprint": found.key.fingerprint if found.key else None,
                "certificate": msgspec.json.decode(found.data) if found.data else None,
            }
        )
    else:
        print(found.headline)
        for label, value in found.lines:
            print(f"  {label}: {value}")
    return 0 if found.genuine else 1
