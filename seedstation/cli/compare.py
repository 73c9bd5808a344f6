"""`seedstation compare`: models side by side on the same held-out references."""

import argparse
from pathlib import Path

from seedstation.certificates.comparison_report import REPORT_NAME, save_comparison
from seedstation.cli.console import console_progress, positive_integer, say, wrong_call
from seedstation.cli.references import add_reference_options, take_references
from seedstation.methods.comparison.options import CONTENDERS, ComparisonOptions
from seedstation.methods.comparison.running import compare
from seedstation.methods.comparison.tables import Table, tables
from seedstation.outputs import check_output

MODELS = list(dict.fromkeys(contender.model for contenders in CONTENDERS.values() for contender in contenders))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_reference_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the PDF, CSV and JSON files")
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


def run(arguments: argparse.Namespace) -> int:
    options = _options(arguments)
    if arguments.out.is_file():
        raise wrong_call(f"{arguments.out} is a file; --out names a folder")
    progress = console_progress()
    intake = take_references(arguments, progress.part(0, 0.02))
    check_output(arguments.out / REPORT_NAME)  # now, rather than after hours of training
    comparison = compare(intake.samples, options, progress.part(0.02, 1))
    for finding in comparison.findings:
        say(finding)
    print(f"{'Simulated example. ' if comparison.simulated else ''}{comparison.design}")
    for table in tables(comparison):
        print(f"\n{_as_text(table)}")
    save_comparison(comparison, arguments.out)
    say(f"The report and its figures are in {arguments.out}.")
    return int(any(finding.failed for finding in (*intake.problems, *comparison.findings)))


def _options(arguments: argparse.Namespace) -> ComparisonOptions:
    return ComparisonOptions(
        models=tuple(arguments.model),
        stock_networks=arguments.networks,
        ablation=arguments.ablation,
        paper_split=arguments.preset == "paper",
        paper_recipe=arguments.paper_recipe,
        repeats=arguments.repeats,
        seed=arguments.seed,
        steps=arguments.step and tuple(arguments.step),
        weights=arguments.weights,
    )


def _as_text(table: Table) -> str:
    first, *widths = (max(map(len, column)) for column in zip(table.header, *table.rows, strict=True))
    lines = [
        "  ".join([name.ljust(first), *map(str.rjust, figures, widths)])
        for name, *figures in (table.header, *table.rows)
    ]
    return "\n".join([f"{table.title}. {table.note}", *lines])
