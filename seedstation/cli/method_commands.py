"""`health`, `train`, `report` and `compare`: making methods, and measuring them."""

import argparse
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from seedstation.cli.console import (
    add_import_options,
    console_progress,
    positive_integer,
    print_json,
    read_options,
    say,
    wrong_call,
)
from seedstation.common.errors import SeedStationError
from seedstation.common.files import check_output, station_home, write_atomically
from seedstation.common.language import SOURCE, in_language, tr
from seedstation.common.progress import Progress
from seedstation.common.stored_prose import reworded
from seedstation.common.wording import columns_taken, labelled, listed, padded, percent, sentences, word_for
from seedstation.instruments.intake import Intake, gather_references
from seedstation.instruments.samples import Sample
from seedstation.instruments.tray_intake import reference_seeds
from seedstation.methods.card import MethodCard
from seedstation.methods.comparison.comparing import compare
from seedstation.methods.comparison.contenders import CONTENDERS, ComparisonOptions
from seedstation.methods.comparison.figures import Table, tables
from seedstation.methods.corrections import read_corrections, sheet_rows
from seedstation.methods.library import load_method, recorded_tests
from seedstation.methods.neural.checkpoints import discard_checkpoints, has_checkpoints
from seedstation.methods.options import MODELS, PRESETS, SWITCHES, TrainingOptions
from seedstation.methods.origins import as_independent
from seedstation.methods.results import Verdict
from seedstation.methods.training import check_options, check_references, train
from seedstation.methods.upkeep.adjusting import trade
from seedstation.methods.upkeep.kept_references import Kept, keep_references
from seedstation.methods.upkeep.testing import MethodTest
from seedstation.sessions.fitness import judge
from seedstation.spectra.preprocessing import STEP_NAMES, Step, parse_step

COMPARED_MODELS = list(dict.fromkeys(contender.model for contenders in CONTENDERS.values() for contender in contenders))


def add_source_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("references", type=Path, metavar="REFERENCES", help=tr("a folder for each class, or a table"))
    add_import_options(parser)
    parser.add_argument("--trays", action="store_true", help=tr("each picture holds many seeds of its folder's class"))
    add_correction_options(parser)
    parser.add_argument(
        "--weights", type=Path, metavar="DIR", help=tr("pretrained weights for photos, on an offline PC")
    )


def add_reference_options(parser: argparse.ArgumentParser) -> None:
    add_source_options(parser)
    parser.add_argument("--seed", type=seed, default=0, metavar="N")
    about = tr("preprocessing, in order, in place of the default: {step_names}").format(step_names=listed(STEP_NAMES))
    parser.add_argument("--step", type=_step, action="append", metavar="NAME[:KEY=VALUE,...]", help=about)


def add_correction_options(parser: argparse.ArgumentParser) -> None:
    about = tr("a sheet of classes, groups and samples to leave out, as `health --out` writes it")
    parser.add_argument("--corrections", type=Path, metavar="FILE", help=about)
    about = tr("state that each reference without a group has an origin of its own")
    parser.add_argument("--independent", action="store_true", help=about)


def corrected(arguments: argparse.Namespace, samples: Sequence[Sample]) -> tuple[Sample, ...]:
    if arguments.corrections:
        kept, left_out = read_corrections(arguments.corrections, samples).apply(samples)
        samples = (*kept, *left_out)
    return as_independent(samples) if arguments.independent else tuple(samples)


def take_references(arguments: argparse.Namespace, progress: Progress) -> Intake:
    """Tells their problems at once, since training may take long."""
    intake = gather_references(
        arguments.references,
        options=read_options(arguments),
        scans_per_sample=arguments.scans_per_sample,
        progress=progress,
    )
    if arguments.trays:
        intake = reference_seeds(intake, progress)
    for problem in intake.problems:
        say(problem)
    return intake


def seed(text: str) -> int:
    """Any whole number, brought into the range that the libraries take."""
    return int(text) % 2**32


def _step(text: str) -> Step:
    try:
        return parse_step(text)
    except SeedStationError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def health_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_options(parser)
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help=tr("a new sheet to correct, for --corrections"))
    parser.add_argument("--json", action="store_true", help=tr("print the findings, groups and pairs of classes"))


def run_health(arguments: argparse.Namespace) -> int:
    if arguments.out and (arguments.out.exists() or arguments.out.suffix.lower() != ".csv"):
        raise wrong_call(tr("--out needs a new file name that ends in .csv; an earlier sheet is never replaced"))
    progress = console_progress()
    intake = take_references(arguments, progress.part(0, 0.3))
    samples = corrected(arguments, intake.samples)
    health = check_references(samples, progress.part(0.3, 1), arguments.weights)
    if arguments.out:
        from seedstation.sessions.exporting import csv_bytes

        write_atomically(arguments.out, csv_bytes(sheet_rows(samples, health.groups)))
    if arguments.json:
        print_json({"findings": health.findings, "groups": health.groups, "pairs": health.pairs})
        return int(intake.failed)
    for finding in health.findings:
        print(finding)
    for pair in health.pairs:
        said = (
            tr("{first} and {second}: a quick model confuses {share}; they differ most at {bands} cm⁻¹.")
            if pair.bands
            else tr("{first} and {second}: a quick model confuses {share}.")
        )
        bands = listed(f"{at:.0f}" for at in pair.bands)
        print(said.format(first=pair.first, second=pair.second, share=percent(pair.confused), bands=bands))
    return int(intake.failed)


def train_arguments(parser: argparse.ArgumentParser) -> None:
    add_reference_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="METHOD")
    about = tr("auto by default; eca-densenet is the tea-seed paper's network, and seca-l-densenet the wheat paper's")
    parser.add_argument("--model", type=str.lower, choices=_all(MODELS), default="auto", help=about)
    parser.add_argument("--name", help=tr("the method's name on certificates (default: that of METHOD)"))
    parser.add_argument("--subject", default="", metavar="TEXT", help=tr("what is measured or photographed"))
    parser.add_argument("--fixed-light", action="store_true", help=tr("photos: do not correct light and backdrop"))
    about = tr("take longer: auto for spectra adds ECA-DenseNet, and seca-l-densenet trains every layer")
    parser.add_argument("--thorough", action="store_true", help=about)
    parser.add_argument("--preset", choices=_all(PRESETS), help=tr("a paper's size and recipe for its network"))
    about = tr("a part of the network")
    parser.add_argument("--without", type=str.lower, choices=_all(SWITCHES), action="append", default=[], help=about)
    about = tr("of samples that may get a wrong class (default: {share})").format(share=TrainingOptions.error_rate)
    parser.add_argument("--error-rate", type=float, default=TrainingOptions.error_rate, metavar="SHARE", help=about)
    parser.add_argument("--json", action="store_true", help=tr("print the method's card"))


def run_train(arguments: argparse.Namespace) -> int:
    options = _options(arguments)
    check_output(arguments.out, "method")
    progress = console_progress()
    intake = take_references(arguments, progress.part(0, 0.05))
    samples = corrected(arguments, intake.samples)
    try:
        method = train(samples, options, progress.part(0.05, 1))
        method.save(arguments.out)
    except KeyboardInterrupt:
        if options.checkpoints and has_checkpoints(options.checkpoints):
            say(tr("The network's training so far is kept. To carry on, give the same command again."))
        raise
    if options.checkpoints:
        discard_checkpoints(options.checkpoints)
    keep_references(method.sha256, Kept(samples, options))
    show_method(method.card, as_json=arguments.json)
    return int(intake.failed)


def show_method(card: MethodCard, tests: Sequence[MethodTest] = (), *, as_json: bool = False) -> None:
    judgement = judge(card, tests)
    if as_json:
        print_json(card)
        say(judgement.statement)
        return
    history = [str(each.statement) for each in (card.revision, card.transfer) if each]
    history += [
        tr("Test of {when:%Y-%m-%d}: {statement}").format(when=test.when.astimezone(), statement=test.statement)
        for test in tests
    ]
    print(summary(card), *history, judgement.statement, *(f"- {each}" for each in judgement.advice), sep="\n")


def summary(card: MethodCard) -> str:
    validation, metrics = card.validation, card.validation.metrics
    low, high = map(percent, metrics.accuracy_interval)
    verdicts = Counter(answer.verdict for answer in validation.answers)
    rows = [*zip(card.classes, metrics.per_class, metrics.confusion, strict=True)]
    rows += [(tr("macro mean"), metrics.macro, ()), (tr("weighted mean"), metrics.weighted, ())]
    width = max(columns_taken(name) for name, _, _ in rows)
    name = tr("{name} (simulated example)").format(name=card.name) if card.simulated else card.name
    counted = (f"{verdicts[each]} {word_for('verdict', each)}" for each in Verdict if verdicts[each])
    headings = padded(tr("precision"), 9, right=True), padded(tr("recall"), 7, right=True), "    F1  "
    return "\n".join(
        [
            labelled(
                tr("{name}, version {version}").format(name=name, version=card.version), reworded(card.description)
            ),
            tr("{sample_count} held-out samples. {design}").format(
                sample_count=metrics.sample_count, design=reworded(validation.design)
            ),
            tr(
                "Accuracy {accuracy} (95 % interval {low} to {high}), kappa {kappa:.3f}, MCC {mcc:.3f}, "
                "calibration error {calibration_error:.3f}"
            ).format(
                accuracy=percent(metrics.accuracy),
                low=low,
                high=high,
                kappa=metrics.kappa,
                mcc=metrics.mcc,
                calibration_error=validation.calibration_error,
            ),
            " ".join([" " * (width + 1), *headings, tr("answered as each class, in this order")]),
            *(
                f"{padded(name, width)}  {rates.precision:9.3f} {rates.recall:7.3f} {rates.f1:6.3f} "
                + "".join(f"{count:5}" for count in counts)
                for name, rates, counts in rows
            ),
            labelled(tr("Verdicts"), listed(counted)),
            card.rule.guarantee,
        ]
    )


def _options(arguments: argparse.Namespace) -> TrainingOptions:
    options = TrainingOptions(
        name=arguments.name or arguments.out.stem,
        model=arguments.model,
        seed=arguments.seed,
        thorough=arguments.thorough,
        fixed_light=arguments.fixed_light,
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


def report_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("method", type=Path, metavar="METHOD")
    parser.add_argument("--out", type=Path, metavar="PDF", help=tr("write the validation report"))
    parser.add_argument("--json", action="store_true", help=tr("print the main figures and the judgement"))


def run_report(arguments: argparse.Namespace) -> int:
    method = load_method(arguments.method)
    card, tests = method.card, recorded_tests(method.sha256)
    if arguments.out:
        from seedstation.certificates.method_report import save_method_report

        save_method_report(card, arguments.out, tests)
    if arguments.json:
        with in_language(SOURCE):
            print_json(_report_record(card, method.sha256, tests))
    elif not arguments.out:
        show_method(card, tests)
    return 0


def _report_record(card: MethodCard, sha256: str, tests: Sequence[MethodTest]) -> dict[str, object]:
    validation, judgement = card.validation, judge(card, tests)
    stated = ("name", "version", "parent", "classes", "instruments", "revision", "transfer")
    return {key: getattr(card, key) for key in stated} | {
        "sha256": sha256,
        "accuracy": validation.metrics.accuracy,
        "accuracy_interval": validation.metrics.accuracy_interval,
        "guaranteed": card.rule.guaranteed,
        "guarantee": card.rule.guarantee,
        "design": validation.design,
        "groups": len({answer.group for answer in validation.answers}),
        "verdicts": validation.tally,
        "confidence": card.rule.least_confidence,
        "grade": judgement.grade,
        "judgement": judgement.statement,
        "certifies": judgement.capabilities,
        "advice": judgement.advice,
        "learning_curve": validation.learning_curve,
        "trade": [{"confidence": cut, **vars(tally)} for cut, tally in trade(card).items()],
        "tests": [{key: getattr(test, key) for key in ("when", "source", "outcome", "tally")} for test in tests],
    }


def compare_arguments(parser: argparse.ArgumentParser) -> None:
    add_reference_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help=tr("for the PDF, CSV and JSON files"))
    parser.add_argument(
        "--model",
        type=str.lower,
        choices=COMPARED_MODELS,
        action="append",
        default=[],
        metavar="NAME",
        help=tr("once for each model to compare, in place of the usual ones: {compared_models}").format(
            compared_models=listed(COMPARED_MODELS)
        ),
    )
    parser.add_argument("--networks", action="store_true", help=tr("add the stock networks (slow without a GPU)"))
    parser.add_argument(
        "--ablation", action="store_true", help=tr("add the network with each choice of its three parts")
    )
    parser.add_argument(
        "--preset", choices=["paper"], help=tr("the paper's split: 70/30 for spectra, 7:2:1 for photos")
    )
    parser.add_argument(
        "--paper-recipe", action="store_true", help=tr("the paper's network size and recipe (for a GPU)")
    )
    parser.add_argument("--repeats", type=positive_integer, default=1, metavar="N", help=tr("runs with other splits"))


def run_compare(arguments: argparse.Namespace) -> int:
    from seedstation.certificates.comparison_report import REPORT_NAME, save_comparison

    options = _comparison_options(arguments)
    if arguments.out.is_file():
        raise wrong_call(tr("{out} is a file; --out names a folder").format(out=arguments.out))
    progress = console_progress()
    intake = take_references(arguments, progress.part(0, 0.02))
    check_output(arguments.out / REPORT_NAME)  # now, rather than after hours of training
    comparison = compare(corrected(arguments, intake.samples), options, progress.part(0.02, 1))
    for finding in comparison.findings:
        say(finding)
    print(sentences(comparison.simulated and tr("Simulated example."), reworded(comparison.design)))
    for table in tables(comparison):
        print(f"\n{_as_text(table)}")
    save_comparison(comparison, arguments.out)
    say(tr("The report and its figures are in {out}.").format(out=arguments.out))
    return int(any(finding.failed for finding in (*intake.problems, *comparison.findings)))


def _comparison_options(arguments: argparse.Namespace) -> ComparisonOptions:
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
    first, *widths = (max(map(columns_taken, column)) for column in zip(table.header, *table.rows, strict=True))
    lines = [
        "  ".join([padded(name, first), *map(partial(padded, right=True), figures, widths)])
        for name, *figures in (table.header, *table.rows)
    ]
    return "\n".join([sentences(tr("{words}.").format(words=table.title), table.note), *lines])
