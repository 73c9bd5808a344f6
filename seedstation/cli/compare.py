"""seedstation compare"""

import argparse
import tempfile
from pathlib import Path

from seedstation.certificates.comparison_report import save_comparison
from seedstation.cli.console import (
    add_import_options,
    add_step_option,
    console_progress,
    positive_integer,
    say,
    wrong_call,
)
from seedstation.instruments.intake import gather_references
from seedstation.methods.comparison.options import CONTENDERS, ComparisonOptions
from seedstation.methods.comparison.running import compare
from seedstation.methods.comparison.tables import Table, tables

MODELS = list(dict.fromkeys(contender.model for contenders in CONTENDERS.values() for contender in contenders))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("references", type=Path, metavar="REFERENCES", help="a folder for each class, or a table")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the PDF, CSV and JSON files")
    add_import_options(parser)
    parser.add_argument(
        "--model",
        choices=MODELS,
        action="append",
        default=[],
        metavar="NAME",
        help=f"once for each model to compare, in place of the usual ones: {', '.join(MODELS)}",
    )
    parser.add_argument("--networks", action="store_true", help="add the stock networks (slow without a GPU)")
    parser.add_argument("--ablation", action="store_true", help="add the network with each choice of its three parts")
    parser.add_argument("--preset", choices=["paper"], help="the paper's split: 70/30 for spectra, 7:2:1 for photos")
    parser.add_argument("--paper-recipe", action="store_true", help="the paper's network size and recipe (for a GPU)")
    parser.add_argument("--repeats", type=positive_integer, default=1, metavar="N", help="runs with other splits")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    add_step_option(parser)
    parser.add_argument("--weights", type=Path, metavar="DIR", help="pretrained weights for photos, on an offline PC")


def run(args: argparse.Namespace) -> int:
    options = _options(args)
    if args.out.is_file():
        raise wrong_call(f"{args.out} is a file; --out names a folder")
    progress = console_progress()
    intake = gather_references(
        args.references, unit=args.unit, scans_per_sample=args.scans_per_sample, progress=progress.part(0, 0.02)
    )
    for problem in intake.problems:
        say(problem)
    _check_writable(args.out)
    comparison = compare(intake.samples, options, progress.part(0.02, 1))
    for finding in comparison.findings:
        say(finding)
    print(f"{'Simulated example. ' if comparison.simulated else ''}{comparison.design}")
    for table in tables(comparison):
        print(f"\n{_as_text(table)}")
    save_comparison(comparison, args.out)
    say(f"The report and its figures are in {args.out}.")
    return int(any(finding.failed for finding in (*intake.problems, *comparison.findings)))


def _options(args: argparse.Namespace) -> ComparisonOptions:
    return ComparisonOptions(
        models=tuple(args.model),
        stock_networks=args.networks,
        ablation=args.ablation,
        paper_split=args.preset == "paper",
        paper_recipe=args.paper_recipe,
        repeats=args.repeats,
        seed=args.seed % 2**32,
        steps=args.step and tuple(args.step),
        weights=args.weights,
    )


def _check_writable(folder: Path) -> None:
    """Now, rather than after hours of training."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder):
        pass


def _as_text(table: Table) -> str:
    first, *widths = (max(map(len, column)) for column in zip(table.header, *table.rows, strict=True))
    lines = [
        "  ".join([name.ljust(first), *map(str.rjust, figures, widths)])
        for name, *figures in (table.header, *table.rows)
    ]
    return "\n".join([f"{table.title}. {table.note}", *lines])
