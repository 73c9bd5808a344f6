"""`seedstation report`: a method's validation report."""

import argparse
from pathlib import Path

from seedstation.certificates.method_report import save_method_report
from seedstation.methods.loading import load_method


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("method", type=Path, metavar="METHOD")
    parser.add_argument("--out", type=Path, required=True, metavar="PDF")


def run(arguments: argparse.Namespace) -> int:
    save_method_report(load_method(arguments.method).card, arguments.out)
    return 0
