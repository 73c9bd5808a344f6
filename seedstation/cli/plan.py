"""`seedstation plan`: how many seeds a specification needs."""

import argparse
from pathlib import Path

from seedstation.cli.lot import add_specification_options
from seedstation.methods.loading import load_method
from seedstation.sessions.details import Specification
from seedstation.sessions.statistics import seeds_advice


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("method", type=Path, metavar="METHOD")
    add_specification_options(parser, required=True)


def run(arguments: argparse.Namespace) -> int:
    card = load_method(arguments.method).card
    print(seeds_advice(card, Specification(tuple(arguments.of), arguments.at_most).within(card)))
    return 0
