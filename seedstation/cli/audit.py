"""`seedstation audit`: check every byte of a session, and print its trail."""

import argparse
from pathlib import Path

from seedstation.cli.console import console_progress, print_json, say
from seedstation.sessions.rerun import rerun
from seedstation.sessions.session import read_session


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", type=Path, metavar="SESSION")
    parser.add_argument("--rerun", action="store_true", help="also work out each result again from the original bytes")
    parser.add_argument("--json", action="store_true", help="print one object for each entry")


def run(arguments: argparse.Namespace) -> int:
    state = read_session(arguments.session, check_all=True)
    for entry in state.trail:
        if arguments.json:
            print_json(entry)
        else:
            lot = f"lot {entry.lot_id}: " if entry.lot_id else ""
            print(f"{entry.number:4} {entry.when.isoformat(' ')}  {entry.by}  {lot}{entry.description}")
    say("The checksums and the audit trail are intact.")
    reproduced = True
    for lot_record in state.lots.values() if arguments.rerun else ():
        differences = rerun(lot_record, console_progress())
        total = len(lot_record.records)
        say(
            "\n  ".join(
                [f"Lot {lot_record.id}: {total - len(differences)} of {total} results reproduced.", *differences]
            )
        )
        reproduced &= not differences
    return int(not reproduced)
