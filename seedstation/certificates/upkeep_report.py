"""The report of a method's test, and what its validation report says of its fitness, revision, transfer and tests."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from reportlab.platypus import Flowable

from seedstation.certificates.typesetting.pdf_pages import Document
from seedstation.certificates.typesetting.text_and_tables import (
    SMALL,
    STRONG,
    TITLE,
    box,
    end_mark,
    facts,
    heading,
    spelled_out,
    table,
    text,
)
from seedstation.common.files import check_output, station_home, write_atomically
from seedstation.common.wording import percent
from seedstation.methods.card import MethodCard, Tally
from seedstation.methods.results import Verdict
from seedstation.methods.upkeep.adjusting import trade
from seedstation.methods.upkeep.testing import MethodTest
from seedstation.sessions.fitness import MOST_SEEDS, Judgement
from seedstation.sessions.laboratory import load_laboratory

MOST_LISTED = 200
OUTCOMES = ("Samples", "Right", "Wrong", "Undecided")


def _cells(tally: Tally) -> list[str]:
    counts = (tally.right, tally.wrong, tally.undecided)
    return [f"{tally.total:,}", *(f"{count:,} ({percent(count / tally.total)})" for count in counts)]


def _tallies(first: str, rows: Sequence[tuple[str, Tally]]) -> Flowable:
    cells = [[name, *_cells(tally)] for name, tally in rows if tally.total]
    return table([first, *OUTCOMES], cells, [3, 1, 1.4, 1.4, 1.4], figures=range(1, 5))


def fitness_section(card: MethodCard, judgement: Judgement) -> list[Flowable]:
    plans = [
        [each.class_name, f"{100 * each.limit:g} %" if each.limit else "none", f"{each.seeds or '·'}"]
        for each in judgement.capabilities
    ]
    story = [
        *heading("What it can certify"),
        text(
            "The tightest limit on each class that a lot free of it is likely to be shown to meet, "
            f"with up to {MOST_SEEDS} seeds."
        ),
        table(["Class", "At most", "Seeds"], plans, [4, 1, 1], figures=(1, 2)),
    ]
    if judgement.advice:
        story += [*heading("What would help most"), *(text(spelled_out(str(each))) for each in judgement.advice)]
    if steps := card.validation.learning_curve:
        header = ["References learned from", *(f"{step.references:,}" for step in steps)]
        errors = ["Error of a quick linear model", *(percent(step.error) for step in steps)]
        story.append(table(header, [errors], [3, *[1] * len(steps)], figures=range(1, len(header))))
    if cuts := trade(card):
        own = card.rule.least_confidence
        rows = [(f"{100 * cut:g} %{' (this method)' * (cut == own)}", tally) for cut, tally in cuts.items()]
        story += [*heading("Undecided against wrong"), _tallies("A class is given from", rows)]
    return story


def history_section(card: MethodCard, tests: Sequence[MethodTest]) -> list[Flowable]:
    story = []
    if revision := card.revision:
        (old_before, old_after), (new_before, new_after) = revision.on_earlier, revision.on_added
        rows = [
            ("Earlier references, last version", old_before),
            ("Earlier references, this version", old_after),
            ("Added references, last version", new_before),
            ("Added references, this version", new_after),
        ]
        story += [*heading("Against the last version"), text(str(revision.statement)), _tallies("Held out", rows)]
    if transfer := card.transfer:
        trials = [[form.capitalize(), percent(left)] for form, left in transfer.trials]
        story += [
            *heading("Transfer"),
            text(str(transfer.statement)),
            table(["Correction tried", "Difference left"], trials, [4, 1], figures=(1,)),
        ]
    if tests:
        rows = [
            (f"{each.when.astimezone():%Y-%m-%d} {spelled_out(each.source)}: {each.outcome}", each.tally)
            for each in tests
        ]
        story += [*heading("Tests on new samples"), _tallies("Test", rows[-MOST_LISTED:])]
    return story


def save_test_report(card: MethodCard, test: MethodTest, path: Path) -> None:
    check_output(path)
    title = f"Test report: {card.name}"
    about = [
        ("Method", f"{card.name}, version {card.version}"),
        ("Its SHA-256", test.method_sha256),
        ("Samples", spelled_out(test.source)),
        ("Tested", f"{test.when.astimezone():%Y-%m-%d %H:%M} with {test.software}"),
    ]
    by_class = [(spelled_out(label), tally) for label, tally in test.by_class(card).items()]
    missed = [each for each in test.answers if (each.verdict, each.best_class) != (Verdict.CLASSIFIED, each.label)]
    missed.sort(key=lambda each: each.verdict is not Verdict.CLASSIFIED)
    verdicts = Counter(each.verdict for each in test.answers)
    story = [
        text("Method test report", TITLE),
        facts(about),
        box([[[text(spelled_out(str(test.statement)), STRONG)]]], [1]),
        *(text(spelled_out(str(finding))) for finding in test.findings),
        *heading("Verdicts"),
        _tallies("Known class", [*by_class, ("All classes", test.tally), ("In validation", card.validation.tally)]),
        text(f"Verdicts: {', '.join(f'{count:,} {verdict}' for verdict, count in verdicts.items())}.", SMALL),
    ]
    if missed:
        rows = [
            [*map(spelled_out, (each.sample, each.label)), each.verdict.capitalize(), each.best_class or "·"]
            for each in missed[:MOST_LISTED]
        ]
        story += [
            *heading("Samples not given their class"),
            table(["Sample", "Known class", "Verdict", "Most probable"], rows, [2, 2, 1, 2]),
        ]
        if len(missed) > MOST_LISTED:
            story.append(text(f"The first {MOST_LISTED} of {len(missed):,} are shown.", SMALL))
    document = Document(title, footer=title, paper=load_laboratory(station_home()).paper, simulated=card.simulated)
    write_atomically(path, document.pdf([*story, end_mark("End of report")]))
