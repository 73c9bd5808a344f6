"""`certify`, `classes`, `verify` and `keys`: issuing and checking certificates."""

import argparse
import getpass
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from seedstation.certificates import certificate_languages, keys
from seedstation.certificates.amendments import last_language
from seedstation.certificates.certificate import draft_pdf
from seedstation.certificates.class_names import class_names, name_classes
from seedstation.certificates.content import with_customer
from seedstation.certificates.paper_code import looks_like_code
from seedstation.certificates.pdf_files import save_certificate
from seedstation.certificates.verification import Verification, verify_code, verify_file, verify_paper
from seedstation.cli.console import print_json, say, wrong_call
from seedstation.cli.credentials import at_keyboard
from seedstation.common.errors import SeedStationError
from seedstation.common.files import station_home
from seedstation.common.language import SOURCE, in_language, languages, tr
from seedstation.common.wording import labelled
from seedstation.methods.library import load_method
from seedstation.reporting import LIMS_FILE
from seedstation.sessions.session import Session, read_session

PASSWORD_VARIABLE = "SEEDSTATION_KEY_PASSWORD"

T = TypeVar("T")


def keys_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = tr("Without an option, show the signing key and the trusted keys.")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--export", type=Path, metavar="FILE.cer", help=tr("write the public key, for buyers"))
    action.add_argument("--trust", type=Path, metavar="FILE.cer", help=tr("trust a laboratory's exported key"))
    action.add_argument("--distrust", metavar="FINGERPRINT", help=tr("stop trusting a key"))
    action.add_argument("--use", type=Path, metavar="FILE.p12", help=tr("sign with the laboratory's PKCS#12 key"))
    action.add_argument("--use-station-key", action="store_true", help=tr("sign with the station's own key again"))
    action.add_argument("--new-station-key", action="store_true", help=tr("make a new station key, and sign with it"))


def run_keys(arguments: argparse.Namespace) -> int:
    if arguments.trust:
        key = keys.read_public_key(arguments.trust)
        keys.trust(key)
        _show(tr("Trusted"), key)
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
        role = tr("Signs with the laboratory's key") if keys.uses_lab_key() else tr("Signs with the station's key")
        _show(role, current)
        if not keys.is_trusted(current):
            say(tr("That key is not trusted here, so nothing is issued with it. Make another with --new-station-key."))
        for key in keys.trusted_keys():
            _show(tr("Trusts"), key)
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
    return job(getpass.getpass(tr("Password of the key: ")))


def _show(role: str, key: keys.PublicKey) -> None:
    print(f"{labelled(role, key.name)}\n  {key.fingerprint}")


def certify_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", type=Path, metavar="SESSION")
    parser.add_argument("--lot", required=True, metavar="ID")
    parser.add_argument("--out", required=True, type=Path, metavar="PDF")
    parser.add_argument("--customer", metavar="TEXT", help=tr("in place of the lot's; saved only when issuing"))
    parser.add_argument("--approved-by", metavar="NAME", help=tr("approve and issue; without it, a draft is written"))
    parser.add_argument("--issue", action="store_true", help=tr("issue a lot that is approved already"))
    parser.add_argument("--reason", default="", metavar="TEXT", help=tr("why the lot's last certificate is replaced"))
    parser.add_argument(
        "--language",
        type=str.lower,
        choices=certificate_languages(),
        help=tr("of the pages (default: that of the lot's last certificate, or else English)"),
    )


def run_certify(arguments: argparse.Namespace) -> int:
    if arguments.approved_by is None and not arguments.issue:
        if arguments.reason:
            raise wrong_call(tr("--reason needs --approved-by or --issue"))
        _write_draft(arguments)
    elif arguments.approved_by is None or arguments.approved_by.strip():
        try:
            _issue(arguments)
        finally:  # the certificate may exist though its PDF could not be written
            _tell_lims()
    else:
        raise wrong_call(tr("--approved-by needs a name"))
    return 0


def _write_draft(arguments: argparse.Namespace) -> None:
    lot = with_customer(read_session(arguments.session).lot(arguments.lot), arguments.customer)
    save_certificate(arguments.out, draft_pdf(lot, language=arguments.language or last_language(lot)))
    say(tr("Wrote a draft to {path}. To issue the certificate, add --approved-by NAME.").format(path=arguments.out))


def _issue(arguments: argparse.Namespace) -> None:
    from seedstation.certificates.issuing import ReasonNeeded, issue

    with Session(arguments.session) as session:
        lot = session.state.lot(arguments.lot)
        options = {name: getattr(arguments, name) for name in ("out", "reason", "customer", "language")}
        options["approved_by"] = arguments.approved_by or ""
        try:
            certificate = with_password(lambda password: issue(session, lot.id, password=password, **options))
        except ReasonNeeded as error:
            raise SeedStationError("certificate.reason_option", problem=error.message) from error
    reprinted = any(earlier.number == certificate.number for earlier in lot.certificates)
    if lot.simulated:
        what = tr("Reprinted simulated example {number}") if reprinted else tr("Issued simulated example {number}")
    else:
        what = tr("Reprinted certificate {number}") if reprinted else tr("Issued certificate {number}")
    news = tr("{what}, approved by {name}: {path}")
    if certificate.amends:
        news = tr("{what}, which replaces {old}, approved by {name}: {path}")
    what = what.format(number=certificate.number)
    say(news.format(what=what, old=certificate.amends, name=certificate.approved_by, path=arguments.out))


def _tell_lims() -> None:
    """A failure leaves the exit code alone, or a script would take the certificate for not issued."""
    if (station_home() / LIMS_FILE).exists():
        from seedstation.reporting.lims_folder import drop_files

        try:
            drop_files()
        except (SeedStationError, OSError) as error:
            say(tr("{problem} To try now, run: seedstation lims").format(problem=error))


def classes_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = tr("Without --name, show what certificates call each class.")
    parser.add_argument("method", type=Path, metavar="METHOD")
    parser.add_argument("--language", type=str.lower, choices=languages(), help=tr("of the names that are given"))
    parser.add_argument(
        "--name",
        nargs=2,
        action="append",
        metavar=("CLASS", "NAME"),
        help=tr('what certificates call that class, or "" for its usual name'),
    )
    parser.add_argument("--json", action="store_true", help=tr("print one object for each class"))


def run_classes(arguments: argparse.Namespace) -> int:
    if arguments.name and not arguments.language:
        raise wrong_call(tr("--name needs --language"))
    card = load_method(arguments.method).card
    if arguments.name:
        name_classes(card, {arguments.language: dict(arguments.name)})
    by_language = class_names(card).by_language
    for class_name in card.classes:
        names = {language: each[class_name] for language, each in by_language.items()}
        if arguments.json:
            print_json({"class": class_name, "names": names})
        else:
            print(class_name, *(f"  {language}: {name}" for language, name in names.items()), sep="\n")
    return 0


def verify_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "given", metavar="PDF|PHOTO|CODE", help=tr("the file, a photo of its page one, or the text of its QR code")
    )
    parser.add_argument("--paper", action="store_true", help=tr("the PDF is a scan: check only its QR code"))
    parser.add_argument("--json", action="store_true", help=tr("print the finding and the embedded results as JSON"))


def run_verify(arguments: argparse.Namespace) -> int:
    found = _verified(arguments.given, paper=arguments.paper)
    if arguments.json:
        with in_language(SOURCE):
            record = {
                "status": found.status,
                "message": found.headline,
                "doubts": found.doubts,
                "checked": "code" if found.of_code else "file",
                "key_fingerprint": found.key.fingerprint if found.key else None,
                "certificate": msgspec.json.decode(found.data) if found.data else None,
                "code": found.code and {name.lower(): value for name, value in found.code.items()},
            }
        print_json(record)
    else:
        print(found.headline)
        for label, value in found.lines:
            print(f"  {labelled(label, value)}")
        if found.may_be_a_scan and not arguments.paper:
            say(tr("If it is a scan of a paper copy, add --paper to check its QR code."))
    return 0 if found.genuine else 1


def _verified(given: str, *, paper: bool) -> Verification:
    if looks_like_code(given) and not os.path.lexists(given):
        return verify_code(given)
    return verify_paper(Path(given)) if paper else verify_file(Path(given))
