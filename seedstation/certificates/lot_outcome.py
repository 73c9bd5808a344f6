"""The lot's result in a box, and its classes in a table."""

from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Flowable

from seedstation.certificates.content import Content
from seedstation.certificates.typesetting.blocks import (
    BODY,
    CELL,
    INK,
    LABEL,
    SMALL,
    TITLE,
    Cell,
    box,
    lead_in,
    table,
    text,
)
from seedstation.certificates.typesetting.charts import ShareBar
from seedstation.methods.results import Verdict
from seedstation.sessions.statistics import Conformity, LotResult, Outcome, Share, stated_limits
from seedstation.wording import counted, percent

MOST_EMPTY_CLASSES = 5  # more share one row
UNDECIDED = {
    Verdict.AMBIGUOUS: "Ambiguous: several classes fit",
    Verdict.UNKNOWN: "Unknown: unlike the references",
    Verdict.REJECTED: "Rejected: unusable measurement",
}

_OUTCOME = ParagraphStyle("outcome", TITLE, fontSize=17, leading=22, textColor=INK, spaceAfter=0)
_LAST = ParagraphStyle("last", BODY, spaceAfter=1)


def outcome_box(content: Content) -> Flowable:
    result = content.result
    if result.conformity:
        headline = result.conformity.outcome.capitalize()
        lines = [
            lead_in("Specification:", f"{result.conformity.specification}."),
            lead_in("Found:", _finding(result.conformity, result.total)),
            text(_meaning(result.conformity), _LAST),
        ]
    else:
        decided = sum(share.count for share in result.classes)
        headline = f"{decided:,} of {result.total:,} classified"
        lines = [
            text(_summary(content)),
            text("No specification was set, so the lot is not judged against one.", _LAST),
        ]
    return box([[[text("Result", LABEL), text(headline, _OUTCOME)], lines]], [1, 1.7])


def class_table(content: Content) -> list[Flowable]:
    result = content.result
    lowest: dict[str, float] = {}
    for line in content.samples:
        if line.class_name and line.confidence and not (line.override or line.exclusion):
            lowest[line.class_name] = min(line.confidence, lowest.get(line.class_name, 1.0))
    rows = [_row(name, share, lowest.get(share.name)) for name, share in _classes_shown(result)]
    rows += [_row(text(UNDECIDED[Verdict(each.name)], LABEL), each, None) for each in result.undecided if each.count]
    rows.append([lead_in("Total", "", CELL), f"{result.total:,}", "", "", "", ""])
    header = ["Class", "Samples", "Share", "95 % limits for the lot", "", "Lowest confidence"]
    return [table(header, rows, [54, 16, 17, 33, 34, 20], figures=(1, 2, 3, 5)), text(_footnote(result), SMALL)]


def _finding(conformity: Conformity, total: int) -> str:
    undecided = f", with {conformity.undecided:,} more undecided" if conformity.undecided else ""
    return f"{conformity.found:,} of {counted(total, 'sample')} ({percent(conformity.found / total)}){undecided}."


def _meaning(conformity: Conformity) -> str:
    low, high = stated_limits(conformity)
    allowing = "Allowing for sampling and for the method's errors, the lot's share"
    if conformity.outcome is Outcome.CONFORMS:
        return f"{allowing} is at most {high}."
    if conformity.outcome is Outcome.DOES_NOT_CONFORM:
        return f"{allowing} is at least {low}."
    return f"{allowing} could be anywhere from {low} to {high}, so this test neither passes nor fails it."


def _summary(content: Content) -> str:
    result = content.result
    most = max(share.count for share in result.classes)
    names = [share.name for share in result.classes if share.count == most]
    if not most:
        return "No sample could be given a class."
    if len(names) > 1:
        return f"{len(names)} classes are equally frequent, with {counted(most, 'sample')} each."
    if result.total == 1:
        return f"The sample's class is {names[0]}. One sample says little about a lot."
    return f"The most frequent class is {names[0]}, with {most:,} of {result.total:,} samples."


def _classes_shown(result: LotResult) -> list[tuple[str, Share]]:
    if not any(share.count for share in result.classes):
        return []  # limits would suggest that the method had ruled the classes out
    specified = result.conformity.specification.classes if result.conformity else ()
    empty = [share for share in result.classes if not share.count and share.name not in specified]
    if len(empty) <= MOST_EMPTY_CLASSES:
        return [(share.name, share) for share in result.classes]
    found = [(share.name, share) for share in result.classes if share not in empty]
    return [*found, (f"Each of {len(empty)} other classes", empty[0])]


def _row(name: Cell, share: Share, confidence: float | None) -> list[Cell]:
    return [
        name,
        f"{share.count:,}",
        percent(share.share),
        f"{percent(share.low).removesuffix(' %')} to {percent(share.high)}",
        ShareBar(share.share, (share.low, share.high)),
        percent(confidence) if confidence else "",
    ]


def _footnote(result: LotResult) -> str:
    sentences = ["The limits allow for sampling only. Confidence is the method's probability for one sample's class."]
    if any(share.count for share in result.undecided):
        sentences.append("Samples without a class could belong to any of the classes, or to none.")
    if result.overridden:
        sentences.append(f"A reviewer set the class of {counted(result.overridden, 'sample')}.")
    if result.excluded:
        sentences.append(f"A reviewer excluded {counted(result.excluded, 'further sample')} from these counts.")
    return " ".join(sentences)
