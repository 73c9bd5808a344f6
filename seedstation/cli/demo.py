"""seedstation demo"""

import argparse
from pathlib import Path

from seedstation.cli.console import console_progress
from seedstation.example.demo import make_example


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")


def run(args: argparse.Namespace) -> int:
    example = make_example(args.out, console_progress())
    print("Simulated example:")
    for name, path in vars(example).items():
        print(f"  {name:12}{path}")
    return 0
