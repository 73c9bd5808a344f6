"""`seedstation review`: a lot's exceptions, and the reviewer's decisions."""

import argparse
from pathlib import Path

from seedstation.cli.classify import show_result
from seedstation.cli.console import console_progress, say, wrong_call
from seedstation.methods.loading import load_method
from seedstation.sessions.review import concerns, review_order
from seedstation.sessions.session import Session, read_session


def add_arguments(parser: argparse.ArgumentParser) -> None:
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


def run(arguments: argparse.Namespace) -> int:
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
