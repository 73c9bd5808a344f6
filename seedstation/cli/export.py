"""`seedstation export`: a session's results or spectra, for other programs."""

import argparse
from pathlib import Path

from seedstation.cli.console import print_json, say, wrong_call
from seedstation.sessions import exporting
from seedstation.sessions.session import read_session


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", type=Path, metavar="SESSION")
    parser.add_argument("--out", type=Path, metavar="FILE", help="results: .csv or .xlsx; spectra: .csv or .jdx")
    parser.add_argument("--spectra", action="store_true", help="write each sample's spectrum instead of its result")
    parser.add_argument("--lot", metavar="ID", help="this lot only")
    parser.add_argument("--json", action="store_true", help="print one object for each sample")


def run(arguments: argparse.Namespace) -> int:
    out = arguments.out
    if out is None and (arguments.spectra or not arguments.json):
        raise wrong_call("give --out, or --json for the results")
    suffixes = exporting.SPECTRUM_SUFFIXES if arguments.spectra else exporting.RESULT_SUFFIXES
    if out and out.suffix.lower() not in suffixes:
        raise wrong_call(f"--out has to end in {' or '.join(suffixes)}")
    if out and out.resolve() == arguments.session.resolve():
        raise wrong_call("--out is the session itself")
    state = read_session(arguments.session)
    lots = [state.lot(arguments.lot)] if arguments.lot else list(state.lots.values())
    if arguments.spectra:
        if without := exporting.export_spectra(lots, out):
            say(f"Left out, having no spectrum: {', '.join(without)}.")
    elif out:
        exporting.export_results(lots, out)
    if arguments.json:
        for lot in lots:
            for record in lot.records.values():
                print_json(exporting.export_record(lot, record))
    return 0
