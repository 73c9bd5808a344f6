"""`seedstation selftest`: try the installation, and write a report that the laboratory can file."""

import argparse
from datetime import datetime
from pathlib import Path

from seedstation.cli.console import say, wrong_call
from seedstation.example.selftest import self_test
from seedstation.example.selftest_report import installation_report
from seedstation.files import write_atomically
from seedstation.home import station_home


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FILE.txt", help="the report (default: in the station's folder)")
    parser.add_argument("--weights", type=Path, metavar="DIR", help="pretrained weights, where none are installed")


def run(arguments: argparse.Namespace) -> int:
    now = datetime.now().astimezone()
    path = arguments.out or station_home() / "reports" / f"installation {now:%Y-%m-%d %H%M%S}.txt"
    if path.suffix.lower() != ".txt":
        raise wrong_call("the report's name must end in .txt")
    outcomes = self_test(say, arguments.weights)
    report = installation_report(outcomes, now)
    print(report)
    write_atomically(path, report.encode("utf-8", "backslashreplace"))
    say(f"The report is saved as {path}")
    return int(not all(outcome.passed for outcome in outcomes))
