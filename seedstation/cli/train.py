"""`seedstation train`: a method from references."""

import argparse
import zlib
from collections import Counter
from pathlib import Path

from seedstation.cli.console import console_progress, print_json, wrong_call
from seedstation.cli.references import add_reference_options, take_references
from seedstation.errors import SeedStationError
from seedstation.home import station_home
from seedstation.methods.card import MethodCard
from seedstation.methods.options import MODELS, PRESETS, SWITCHES, TrainingOptions
from seedstation.methods.results import Verdict
from seedstation.methods.training import check_options, train
from seedstation.outputs import check_output
from seedstation.wording import percent


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_reference_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="METHOD")
    parser.add_argument("--model", choices=_all(MODELS), default="auto")
    parser.add_argument("--name", help="the method's name on certificates (default: that of METHOD)")
    parser.add_argument("--subject", default="", metavar="TEXT", help="what is measured or photographed")
    parser.add_argument("--thorough", action="store_true", help="take longer, and let auto try the network too")
    parser.add_argument("--preset", choices=_all(PRESETS), help="a paper's size and recipe for its network")
    parser.add_argument("--without", choices=_all(SWITCHES), action="append", default=[], help="a part of the network")
    parser.add_argument("--error-rate", type=float, default=TrainingOptions.error_rate, metavar="SHARE")
    parser.add_argument("--json", action="store_true", help="print the method's card")


def run(arguments: argparse.Namespace) -> int:
    options = _options(arguments)
    check_output(arguments.out, "method")
    progress = console_progress()
    intake = take_references(arguments, progress.part(0, 0.05))
    method = train(intake.samples, options, progress.part(0.05, 1))
    method.save(arguments.out)
    if arguments.json:
        print_json(method.card)
    else:
        print(summary(method.card))
    return int(intake.failed)


def summary(card: MethodCard) -> str:
    validation, metrics = card.validation, card.validation.metrics
    low, high = map(percent, metrics.accuracy_interval)
    verdicts = Counter(answer.verdict for answer in validation.answers)
    width = max(len(name) for name in (*card.classes, "weighted mean"))
    rows = [*zip(card.classes, metrics.per_class, metrics.confusion, strict=True)]
    rows += [("macro mean", metrics.macro, ()), ("weighted mean", metrics.weighted, ())]
    return "\n".join(
        [
            f"{card.name}{' (simulated example)' if card.simulated else ''}: {card.description}",
            f"{metrics.sample_count} held-out samples. {validation.design}",
            f"Accuracy {percent(metrics.accuracy)} (95 % interval {low} to {high}), kappa {metrics.kappa:.3f}, "
            f"MCC {metrics.mcc:.3f}, calibration error {validation.calibration_error:.3f}",
            f"{'':{width}}  precision  recall     F1   answered as each class, in this order",
            *(
                f"{name:{width}}  {rates.precision:9.3f} {rates.recall:7.3f} {rates.f1:6.3f} "
                + "".join(f"{count:5}" for count in counts)
                for name, rates, counts in rows
            ),
            "Verdicts: " + ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict if verdicts[verdict]),
            card.rule.guarantee,
        ]
    )


def _options(arguments: argparse.Namespace) -> TrainingOptions:
    options = TrainingOptions(
        name=arguments.name or arguments.out.stem,
        model=arguments.model,
        seed=arguments.seed,
        thorough=arguments.thorough,
        preset=arguments.preset,
        without=frozenset(arguments.without),
        error_rate=arguments.error_rate,
        steps=arguments.step and tuple(arguments.step),
        subject=arguments.subject,
        weights=arguments.weights,
        # The same call after a crash finds its checkpoints, and two calls at once leave each other's alone.
        checkpoints=station_home() / "cache" / f"training-{zlib.crc32(bytes(arguments.out.resolve())):08x}",
    )
    try:
        check_options(options)
    except SeedStationError as error:
        raise wrong_call(str(error)) from error
    return options


def _all(names: dict) -> list[str]:
    return list(dict.fromkeys(name for each in names.values() for name in each))
