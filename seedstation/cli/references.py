"""What `train` and `compare` share: the references, and the choices that apply to any model."""

import argparse
from pathlib import Path

from seedstation.cli.console import add_import_options, say
from seedstation.errors import SeedStationError
from seedstation.instruments.intake import Intake, gather_references
from seedstation.progress import Progress
from seedstation.spectra.preprocessing import Step
from seedstation.spectra.step_text import STEP_NAMES, parse_step


def add_reference_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("references", type=Path, metavar="REFERENCES", help="a folder for each class, or a table")
    add_import_options(parser)
    parser.add_argument("--seed", type=seed, default=0, metavar="N")
    about = f"preprocessing, in order, in place of the default: {', '.join(STEP_NAMES)}"
    parser.add_argument("--step", type=_step, action="append", metavar="NAME[:KEY=VALUE,...]", help=about)
    parser.add_argument("--weights", type=Path, metavar="DIR", help="pretrained weights for photos, on an offline PC")


def take_references(arguments: argparse.Namespace, progress: Progress) -> Intake:
    """Tells their problems at once, since training may take long."""
    intake = gather_references(
        arguments.references, unit=arguments.unit, scans_per_sample=arguments.scans_per_sample, progress=progress
    )
    for problem in intake.problems:
        say(problem)
    return intake


def seed(text: str) -> int:
    """Any whole number, brought into the range that the libraries take."""
    return int(text) % 2**32


def _step(text: str) -> Step:
    try:
        return parse_step(text)
    except SeedStationError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
