"""`seedstation demo`: the simulated example, from references to certificate."""

import argparse
from pathlib import Path

from seedstation.cli.console import console_progress
from seedstation.example.demo import make_example


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")


def run(arguments: argparse.Namespace) -> int:
    example = make_example(arguments.out, console_progress())
    print("Simulated example:")
    for name, path in vars(example).items():
        print(f"  {name:12}{path}")
    return 0
