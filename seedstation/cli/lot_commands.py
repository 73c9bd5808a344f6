"""`lot`, `plan` and `review`: a lot's details, specification and result, and the reviewer's decisions."""

import argparse
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from seedstation.cli.classify_commands import show_result
from seedstation.cli.console import add_unit_option, console_progress, print_json, say, wrong_call
from seedstation.common.wording import percent
from seedstation.instruments.formats.cells import number
from seedstation.methods.library import load_method
from seedstation.sessions.conformity import Outcome, lot_result, seeds_advice
from seedstation.sessions.lot_details import LotDetails, Specification
from seedstation.sessions.lot_import import read_check_scan
from seedstation.sessions.records import CheckKind, Lot
from seedstation.sessions.review import concerns, review_order
from seedstation.sessions.sample_sheet import DATES, parse_date, read_sample_sheet
from seedstation.sessions.session import Session, read_session

DETAILS = [field.name for field in fields(LotDetails)]


def lot_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Without a change, show the lot, or every lot."
    parser.add_argument("session", type=Path, metavar="SESSION")
    parser.add_argument("--lot", metavar="ID")
    parser.add_argument("--sheet", type=Path, metavar="FILE", help="take lots' details from a sample sheet")
    for name in DETAILS:
        parser.add_argument(f"--{name.replace('_', '-')}", metavar="DATE" if name in DATES else "TEXT")
    add_specification_options(parser, required=False)
    parser.add_argument("--no-specification", action="store_true", help="remove the specification")
    parser.add_argument("--blank", type=Path, metavar="FILE", help="record today's blank pellet")
    parser.add_argument("--polystyrene", type=Path, metavar="FILE", help="record today's check of the scale")
    add_unit_option(parser)
    parser.add_argument("--rename", metavar="ID", help="correct the lot's ID")
    parser.add_argument("--json", action="store_true", help="print one object for each lot")


def add_specification_options(parser: argparse.ArgumentParser, *, required: bool) -> None:
    parser.add_argument("--at-most", type=_percent, required=required, metavar="PERCENT", help="the specified limit")
    parser.add_argument("--of", nargs="+", required=required, metavar="CLASS", help="the classes that it counts")


def run_lot(arguments: argparse.Namespace) -> int:
    if (arguments.at_most is None) != (arguments.of is None):
        raise wrong_call("--at-most and --of go together")
    typed = {name: getattr(arguments, name) for name in DETAILS if getattr(arguments, name) is not None}
    others = (arguments.of, arguments.no_specification, arguments.blank, arguments.polystyrene, arguments.rename)
    changes_lot = bool(typed) or any(others)
    if changes_lot and not arguments.lot:
        raise wrong_call("say which lot to change with --lot")
    passed = True
    if changes_lot or arguments.sheet:
        with Session(arguments.session, create=True) as session:
            if arguments.sheet:
                sheet = read_sample_sheet(arguments.sheet, session.state)
                session.describe_lots(sheet.lots)
                if sheet.passed_over:
                    say(f"{sheet.passed_over} {sheet.passed_over.remedy}")
            if changes_lot:
                passed = _change(session, arguments, typed)
            state = session.state
    else:
        state = read_session(arguments.session)
    for lot in [state.lot(arguments.rename or arguments.lot)] if arguments.lot else state.lots.values():
        (_print_record if arguments.json else _show)(lot)
    return int(not passed)


def _change(session: Session, arguments: argparse.Namespace, typed: dict[str, str]) -> bool:
    """All input is read before the first change. Returns whether the checks passed."""
    held = session.state.find_lot(arguments.lot)
    values: dict[str, Any] = {name: parse_date(text) if name in DATES else text.strip() for name, text in typed.items()}
    details = replace(held.details if held else LotDetails(), **values)
    specification = Specification(tuple(arguments.of), arguments.at_most) if arguments.of else None
    if specification and held and held.method:
        specification.within(held.method.card)
    files = {CheckKind.BLANK: arguments.blank, CheckKind.SCALE: arguments.polystyrene}
    scans = {kind: read_check_scan(path, arguments.unit) for kind, path in files.items() if path}
    if arguments.rename:
        session.rename_lot(arguments.lot, arguments.rename)
    lot_id = arguments.rename or arguments.lot
    session.describe_lots({lot_id: details})
    if specification or arguments.no_specification:
        session.set_specification(lot_id, specification)
    passed = True
    for kind, scan in scans.items():
        session.add_check(lot_id, kind, scan)
        check = session.state.lot(lot_id).checks[-1]
        passed &= not check.failed
        for finding in check.findings:
            say(finding)
    return passed


def _show(lot: Lot) -> None:
    result = lot_result(lot)
    lines = [f"{name.replace('_', ' ').capitalize()}: {value}" for name, value in vars(lot.details).items() if value]
    lines += [f"{check.kind.capitalize()}: {check.name}{', failed' * check.failed}" for check in lot.checks]
    lines.append(f"Samples: {result.total} counted, {result.excluded} excluded, {result.overridden} overridden")
    lines += [
        f"  {each.name}: {each.count}, {percent(each.share)} (95 % limits {percent(each.low)} to {percent(each.high)})"
        for each in (*result.classes, *result.undecided)
        if result.total
    ]
    lines += [f"Refused: {refusal.name}. {refusal.reason}" for refusal in lot.refusals]
    if lot.specification:
        lines.append(f"Specification: {lot.specification}")
    if conformity := result.conformity:
        lines.append(f"Result: {conformity.outcome} (between {percent(conformity.low)} and {percent(conformity.high)})")
        if conformity.outcome is Outcome.INCONCLUSIVE and lot.method:
            lines.append(seeds_advice(lot.method.card, conformity.specification))
    lines.append(f"Approved by {lot.approval.by}" if lot.approval else "Not approved")
    lines += [f"Certificate {each.number}, issued {each.issued:%Y-%m-%d}" for each in lot.certificates]
    print(f"Lot {lot.id}{' [simulated example]' * lot.simulated}", *lines, sep="\n  ")


def _print_record(lot: Lot) -> None:
    print_json(
        {
            "lot": lot.id,
            "details": lot.details,
            "specification": lot.specification,
            "result": lot_result(lot),
            "refusals": lot.refusals,
            "approval": lot.approval,
            "certificates": [certificate.number for certificate in lot.certificates],
            "simulated": lot.simulated,
        }
    )


def _percent(text: str) -> float:
    if not 0 < (value := number(text.strip().removesuffix("%"))) < 100:
        raise argparse.ArgumentTypeError(f"{text} is not a percentage above 0 and below 100")
    return value / 100


def plan_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("method", type=Path, metavar="METHOD")
    add_specification_options(parser, required=True)


def run_plan(arguments: argparse.Namespace) -> int:
    card = load_method(arguments.method).card
    print(seeds_advice(card, Specification(tuple(arguments.of), arguments.at_most).within(card)))
    return 0


def review_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Without a decision, list the lot's samples, exceptions first."
    parser.add_argument("session", type=Path, metavar="SESSION")
    parser.add_argument("--lot", required=True, metavar="ID")
    decision = parser.add_mutually_exclusive_group()
    decision.add_argument("--override", nargs=2, metavar=("SAMPLE", "CLASS"), help="count a sample under this class")
    decision.add_argument("--exclude", metavar="SAMPLE", help="leave a sample out of the counts")
    decision.add_argument("--withdraw", metavar="SAMPLE", help="take back an override or an exclusion")
    decision.add_argument("--reclassify", type=Path, metavar="METHOD", help="classify the lot with another method")
    decision.add_argument("--rename", nargs=2, metavar=("SAMPLE", "NAME"), help="correct a sample's name")
    decision.add_argument("--approve", action="store_true", help="approve the lot as it stands")
    parser.add_argument("--by", default="", metavar="NAME", help="who decides")
    parser.add_argument("--reason", default="", metavar="TEXT")


def run_review(arguments: argparse.Namespace) -> int:
    needs_reason = any((arguments.override, arguments.exclude, arguments.withdraw, arguments.reclassify))
    needs_name = needs_reason or arguments.approve
    if not (needs_name or arguments.rename):
        for record in review_order(read_session(arguments.session).lot(arguments.lot)):
            show_result(record.summary, record.simulated)
            for concern in concerns(record):
                print(f"  {concern}")
        return 0
    if (needs_name and not arguments.by.strip()) or (needs_reason and not arguments.reason.strip()):
        raise wrong_call("this needs --by" + " and --reason" * needs_reason)
    with Session(arguments.session) as session:
        before = len(session.state.trail)
        _decide(session, arguments)
        for entry in session.state.trail[before:]:
            say(entry.description)
    return 0


def _decide(session: Session, arguments: argparse.Namespace) -> None:
    lot, by, reason = arguments.lot, arguments.by, arguments.reason
    if arguments.override:
        sample, class_name = arguments.override
        session.override(lot, sample, class_name, by=by, reason=reason)
    elif arguments.exclude:
        session.exclude(lot, arguments.exclude, by=by, reason=reason)
    elif arguments.withdraw:
        session.withdraw_decision(lot, arguments.withdraw, by=by, reason=reason)
    elif arguments.rename:
        sample, new_name = arguments.rename
        session.rename_sample(lot, sample, new_name, by=by, reason=reason)
    elif arguments.reclassify:
        session.reclassify(lot, load_method(arguments.reclassify), by=by, reason=reason, progress=console_progress())
    else:
        session.approve(lot, by=by)
