"""`seedstation check`: a blank pellet for wet KBr, or a polystyrene film for the wavenumber scale."""

import argparse
from dataclasses import replace
from pathlib import Path

from seedstation.cli.console import add_unit_option, print_json, say
from seedstation.errors import SeedStationError
from seedstation.instruments.inputs import read_inputs
from seedstation.instruments.intake import unit_problems
from seedstation.samples import Kind
from seedstation.spectra.instrument_checks import check_blank, check_polystyrene

CHECKS = {"blank": check_blank, "polystyrene": check_polystyrene}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=CHECKS, help="what was scanned")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    add_unit_option(parser)
    parser.add_argument("--json", action="store_true", help="print one object for each scan")


def run(arguments: argparse.Namespace) -> int:
    inputs = read_inputs(arguments.files, kind=Kind.SPECTRA).with_unit(arguments.unit)
    problems = [*inputs.problems, *unit_problems(inputs)]
    for problem in problems:
        say(problem)
    failed = any(problem.failed for problem in problems)
    for scan in (scan for entry in inputs.entries for scan in entry.sample.scans if scan.spectrum.unit.known):
        try:
            findings = [replace(finding, subject="") for finding in CHECKS[arguments.what](scan.spectrum)]
        except SeedStationError as error:
            say(f"{scan.name}: {error}")
            failed = True
            continue
        passed = not any(finding.failed for finding in findings)
        failed |= not passed
        if arguments.json:
            print_json({"scan": scan.name, "passed": passed, "findings": findings})
        else:
            print(scan.name, *(f"  {finding.severity}: {finding}" for finding in findings), sep="\n")
    return int(failed)
