"""What the commands share: results go to standard output, everything else to standard error."""

import argparse
import json
import math
import sys

import msgspec

from seedstation.common.progress import Progress, Update
from seedstation.common.publishing import published
from seedstation.instruments.samples import MAX_SCANS_PER_SAMPLE
from seedstation.spectra.spectrum import Unit


def say(message: object) -> None:
    print(message, file=sys.stderr)


def print_json(record: object) -> None:
    record = published(record)
    try:
        print(msgspec.json.encode(record).decode())
    except UnicodeEncodeError:  # a file name that is not valid Unicode can only be written as escapes
        print(json.dumps(msgspec.to_builtins(record)))


def wrong_call(message: str) -> argparse.ArgumentError:
    """Raise this to show the usage and exit with 2."""
    return argparse.ArgumentError(None, message)


def console_progress() -> Progress:
    """A line at each tenth of the job, which suits a log as well as a terminal."""
    tenths_shown = 0

    def show(update: Update) -> None:
        nonlocal tenths_shown
        for finding in update.findings:
            say(finding)
        if update.message and int(update.fraction * 10) > tenths_shown:
            tenths_shown = int(update.fraction * 10)
            say(f"{update.fraction:4.0%} {update.message}")

    return Progress(show)


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1 up")
    return int(text)


def positive_number(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number above 0")
    return float(text)


def scan_count(text: str) -> int:
    if positive_integer(text) > MAX_SCANS_PER_SAMPLE:
        raise argparse.ArgumentTypeError(f"a sample can have at most {MAX_SCANS_PER_SAMPLE} scans")
    return int(text)


def add_unit_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--unit", type=Unit, choices=[unit for unit in Unit if unit.known], help="for files that do not state theirs"
    )


def add_import_options(parser: argparse.ArgumentParser) -> None:
    add_unit_option(parser)
    parser.add_argument(
        "--scans-per-sample", type=scan_count, metavar="N", help="take files numbered in a row N at a time"
    )
