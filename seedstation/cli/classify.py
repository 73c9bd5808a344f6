"""`seedstation classify`: a method's verdicts, printed or saved in a session."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from seedstation.cli.console import add_import_options, console_progress, print_json, say, wrong_call
from seedstation.findings import Severity
from seedstation.instruments.intake import Intake, gather_samples
from seedstation.methods.loading import load_method
from seedstation.methods.method import Method
from seedstation.methods.results import Result, Verdict
from seedstation.progress import Progress
from seedstation.samples import Sample
from seedstation.wording import percent


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("method", type=Path, metavar="METHOD")
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="files, folders or a table")
    parser.add_argument("--session", type=Path, metavar="FILE", help="save in this session, which is made if need be")
    parser.add_argument("--lot", metavar="ID", help="the lot of the session that the samples belong to")
    parser.add_argument("--again", action="store_true", help="samples named like the lot's are those seeds again")
    add_import_options(parser)
    parser.add_argument("--json", action="store_true", help="print one object for each sample")


def run(arguments: argparse.Namespace) -> int:
    if bool(arguments.session) != bool(arguments.lot and arguments.lot.strip()):
        raise wrong_call("--session and --lot go together")
    if arguments.again and not arguments.session:
        raise wrong_call("--again needs --session")
    method = load_method(arguments.method)
    classify = _classify_and_save if arguments.session else _classify
    intake, results = classify(arguments, method, console_progress())
    for sample, result in zip(intake.samples, results, strict=True):
        show_result(result, sample.simulated or method.card.simulated, as_json=arguments.json)
    if not results and not intake.failed:
        say("There was nothing to classify.")
    return int(intake.failed or not results)


def show_result(result: Result, simulated: bool, *, as_json: bool = False) -> None:
    if as_json:
        print_json(result.as_record() | {"simulated": simulated})
        return
    if result.verdict is Verdict.CLASSIFIED:
        answer = f"{result.class_name}, confidence {percent(result.confidence or 0)}"
    elif result.verdict is Verdict.AMBIGUOUS:
        answer = f"ambiguous: {' or '.join(result.candidates)}"
    else:
        answer = f"{result.verdict}: {result.reason}"
    print(f"{result.sample}: {answer}{' [simulated example]' * simulated}")


def _classify(
    arguments: argparse.Namespace, method: Method, progress: Progress, known: Sequence[Sample] = ()
) -> tuple[Intake, list[Result]]:
    intake = gather_samples(
        arguments.inputs,
        kind=method.card.kind,
        unit=arguments.unit,
        scans_per_sample=arguments.scans_per_sample,
        usual_scans=method.card.scans_per_sample,
        known=known,
        progress=progress.part(0, 0.4),
    )
    problems = intake.problems
    for problem in problems:
        say(problem)
    results = method.classify(intake.samples, progress.part(0.4, 1)) if intake.samples else []
    told = set(problems)
    for finding in (finding for result in results for finding in result.findings):
        if finding not in told and finding.value is not None and finding.severity is not Severity.NOTE:
            say(finding)
    return intake, results


def _classify_and_save(
    arguments: argparse.Namespace, method: Method, progress: Progress
) -> tuple[Intake, list[Result]]:
    """Nothing is printed as a result until it has been saved."""
    from seedstation.sessions.importing import known_samples
    from seedstation.sessions.session import Session

    with Session(arguments.session, create=True) as session:
        session.check_method(arguments.lot, method)
        known = known_samples(session.state.find_lot(arguments.lot), again=arguments.again)
        intake, results = _classify(arguments, method, progress, known)
        if results:
            session.add_results(arguments.lot, method, intake.samples, results, again=arguments.again)
    return intake, results
