"""`seedstation register`: search or reprint the station's certificates."""

import argparse
from pathlib import Path

from seedstation.cli.console import print_json, say, wrong_call
from seedstation.files import write_atomically
from seedstation.home import station_home
from seedstation.sessions.dates import parse_date
from seedstation.sessions.register import Register

TEXT_FILTERS = ("lot", "customer", "method", "blank")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Text matches any part of a name, in any letter case."
    for name in TEXT_FILTERS:
        parser.add_argument(f"--{name}", default="", metavar="TEXT")
    parser.add_argument("--since", default="", metavar="DATE", help="issued on or after")
    parser.add_argument("--until", default="", metavar="DATE", help="issued on or before")
    parser.add_argument("--reprint", nargs=2, metavar=("NUMBER", "PDF"), help="write a certificate as it was issued")
    parser.add_argument("--json", action="store_true", help="print one object for each certificate")


def run(arguments: argparse.Namespace) -> int:
    register = Register(station_home())
    if arguments.reprint:
        number, out = arguments.reprint[0], Path(arguments.reprint[1])
        if out.suffix.lower() != ".pdf":
            raise wrong_call(f"{out} has to end in .pdf")
        write_atomically(out, register.pdf(number))
        if (reprinted := register.find(number)) and reprinted.superseded_by:
            say(f"It has been superseded by {reprinted.superseded_by}.")
        return 0
    texts = {name: getattr(arguments, name) for name in TEXT_FILTERS}
    entries = register.search(**texts, since=parse_date(arguments.since), until=parse_date(arguments.until))
    for entry in entries:
        if arguments.json:
            print_json(entry)
        else:
            status = f"superseded by {entry.superseded_by}" if entry.superseded_by else "current"
            print(
                entry.number,
                entry.issued.date(),
                entry.lot,
                entry.customer,
                entry.method,
                status,
                entry.session,
                sep="\t",
            )
    if not entries:
        say("No certificate matches.")
    return 0
