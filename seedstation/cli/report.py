"""`seedstation report`: a method's validation report."""

import argparse
from pathlib import Path

from seedstation.certificates.method_report import method_report
from seedstation.files import write_atomically
from seedstation.home import station_home
from seedstation.methods.loading import load_method
from seedstation.outputs import check_output
from seedstation.sessions.laboratory import load_laboratory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("method", type=Path, metavar="METHOD")
    parser.add_argument("--out", type=Path, required=True, metavar="PDF")


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments.out)
    write_atomically(
        arguments.out, method_report(load_method(arguments.method).card, load_laboratory(station_home()).paper)
    )
    return 0
