"""`seedstation recover`: a damaged session's last good state, in a new file."""

import argparse
from pathlib import Path

from seedstation.cli.console import console_progress
from seedstation.sessions.recovery import recover


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", type=Path, metavar="SESSION")
    parser.add_argument("--out", type=Path, metavar="FILE", help="the new session; by default beside the damaged one")


def run(arguments: argparse.Namespace) -> int:
    print(recover(arguments.session, arguments.out, console_progress()))
    return 0
