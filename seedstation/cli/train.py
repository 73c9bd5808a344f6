"""seedstation train"""

import argparse
import zlib
from collections import Counter
from pathlib import Path

from seedstation.cli.console import add_import_options, add_step_option, console_progress, print_json, say, wrong_call
from seedstation.errors import SeedStationError
from seedstation.home import station_home
from seedstation.instruments.intake import gather_references
from seedstation.methods.card import MethodCard
from seedstation.methods.options import MODELS, PRESETS, SWITCHES, TrainingOptions
from seedstation.methods.results import Verdict
from seedstation.methods.training import check_options, train
from seedstation.outputs import check_output
from seedstation.wording import percent


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("references", type=Path, metavar="REFERENCES", help="a folder for each class, or a table")
    parser.add_argument("--out", type=Path, required=True, metavar="METHOD")
    parser.add_argument("--model", choices=_all(MODELS), default="auto")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    add_import_options(parser)
    parser.add_argument("--name", help="the method's name on certificates (default: that of METHOD)")
    parser.add_argument("--subject", default="", metavar="TEXT", help="what is measured or photographed")
    parser.add_argument("--thorough", action="store_true", help="take longer, and let auto try the network too")
    parser.add_argument("--preset", choices=_all(PRESETS), help="a paper's size and recipe for its network")
    parser.add_argument("--without", choices=_all(SWITCHES), action="append", default=[], help="a part of the network")
    parser.add_argument("--error-rate", type=float, default=TrainingOptions.error_rate, metavar="SHARE")
    add_step_option(parser)
    parser.add_argument("--weights", type=Path, metavar="DIR", help="pretrained weights for photos, on an offline PC")
    parser.add_argument("--json", action="store_true", help="print the method's card")


def run(args: argparse.Namespace) -> int:
    options = _options(args)
    check_output(args.out, "method")
    progress = console_progress()
    intake = gather_references(
        args.references, unit=args.unit, scans_per_sample=args.scans_per_sample, progress=progress.part(0, 0.05)
    )
    for problem in intake.problems:
        say(problem)
    method = train(intake.samples, options, progress.part(0.05, 1))
    method.save(args.out)
    if args.json:
        print_json(method.card)
    else:
        print(summary(method.card))
    return int(any(problem.failed for problem in intake.problems))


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


def _options(args: argparse.Namespace) -> TrainingOptions:
    options = TrainingOptions(
        name=args.name or args.out.stem,
        model=args.model,
        seed=args.seed % 2**32,
        thorough=args.thorough,
        preset=args.preset,
        without=frozenset(args.without),
        error_rate=args.error_rate,
        steps=args.step and tuple(args.step),
        subject=args.subject,
        weights=args.weights,
        # The same call after a crash finds its checkpoints, and two calls at once leave each other's alone.
        checkpoints=station_home() / "cache" / f"training-{zlib.crc32(bytes(args.out.resolve())):08x}",
    )
    try:
        check_options(options)
    except SeedStationError as error:
        raise wrong_call(str(error)) from error
    return options


def _all(names: dict) -> list[str]:
    return list(dict.fromkeys(name for each in names.values() for name in each))
