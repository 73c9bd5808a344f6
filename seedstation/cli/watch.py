"""`seedstation watch`: classify scans into a session as the instrument saves them."""

import argparse
import sys
import time
from datetime import datetime
from pathlib import Path

from seedstation.cli.classify import show_result
from seedstation.cli.console import add_import_options, say
from seedstation.errors import SeedStationError
from seedstation.findings import Finding
from seedstation.instruments.watching import WatchSettings
from seedstation.methods.loading import load_method
from seedstation.samples import Kind
from seedstation.sessions.session import Session
from seedstation.sessions.watching import STEP_SECONDS, LotWatch, Step


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("method", type=Path, metavar="METHOD")
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="where the instrument saves its files")
    parser.add_argument("--session", type=Path, required=True, metavar="FILE", help="made if it does not exist")
    parser.add_argument("--lot", required=True, metavar="ID")
    add_import_options(parser)
    parser.add_argument(
        "--since", type=time_stamp, metavar="TIME", help='pass over files older than "2027-01-31 08:00"'
    )
    parser.add_argument("--json", action="store_true", help="print one object for each sample")


def time_stamp(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def run(arguments: argparse.Namespace) -> int:
    if not arguments.folder.is_dir():
        raise SeedStationError(f"{arguments.folder} is not a folder.", "Give the folder that the instrument saves to.")
    method = load_method(arguments.method)
    size = arguments.scans_per_sample or method.card.scans_per_sample
    settings = WatchSettings(arguments.folder.absolute(), size, arguments.unit, arguments.since)
    step, failed = Step(), False
    told: set[Finding] = set()
    with Session(arguments.session, create=True) as session:
        watch = LotWatch(session, arguments.lot, method, settings)
        grouping = f" Scans per sample: {size} (--scans-per-sample)." if method.card.kind is Kind.SPECTRA else ""
        say(f"Watching {arguments.folder}.{grouping} Press Ctrl+C to stop.")
        try:
            while True:
                step = watch.step()
                lot = session.state.find_lot(arguments.lot)
                _show(step, told, bool(lot and lot.simulated), arguments.json)
                failed |= step.failed
                time.sleep(STEP_SECONDS)
        except KeyboardInterrupt:
            for sample in step.waiting:
                say(f"{sample.name} has {len(sample.scans)} of {size} scans. Its files wait in the folder.")
    return int(failed)


def _show(step: Step, told: set[Finding], simulated: bool, as_json: bool) -> None:
    """`told` holds the findings of scans whose sample has no result yet, so that they are not repeated with it."""
    for problem in (*step.problems, *step.early_findings):
        say(problem)
    told.update(step.early_findings)
    for result in step.results:
        for finding in result.findings:
            if finding not in told:
                say(finding)
        told.difference_update(result.findings)
        show_result(result, simulated, as_json=as_json)
    sys.stdout.flush()
