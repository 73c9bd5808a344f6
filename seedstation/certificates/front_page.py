"""Page one, for a buyer: which lot, what was found, how sure, against what limit, who approved it, how to check it."""

from datetime import date
from itertools import zip_longest

from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.platypus import Flowable, HRFlowable, Spacer

from seedstation.certificates.content import Content, Difference
from seedstation.certificates.method_report import NOT_STATED, accuracy_sentence, subject_label
from seedstation.certificates.typesetting.illustrations import Logo, ShareBar
from seedstation.certificates.typesetting.text_and_tables import (
    ACCENT,
    BODY,
    CELL,
    HEADING,
    INK,
    LABEL,
    MUTED,
    SMALL,
    STRONG,
    TITLE,
    Cell,
    box,
    grid,
    lead_in,
    padding,
    spelled_out,
    table,
    text,
)
from seedstation.common.wording import counted, percent
from seedstation.instruments.samples import Kind
from seedstation.methods.card import MethodCard
from seedstation.methods.results import Verdict
from seedstation.photos.trays import Sight
from seedstation.sessions.conformity import Conformity, LimitResult, LotResult, Outcome, Share, bounds_statement
from seedstation.sessions.laboratory import Laboratory

NOT_FOR_THIS_LOT = "That figure does not hold for this lot."
FIRST_CHANGES = 4
SHORT_VALUE = 80  # characters
MOST_EMPTY_CLASSES = 5  # more share one row
UNDECIDED = {
    Verdict.AMBIGUOUS: "Ambiguous: several classes fit",
    Verdict.UNKNOWN: "Unknown: unlike the references",
    Verdict.REJECTED: "Rejected: unusable measurement",
}

_OUTCOME = ParagraphStyle("outcome", TITLE, fontSize=17, leading=22, textColor=INK, spaceAfter=0)
_LAST = ParagraphStyle("last", BODY, spaceAfter=1)

_LAB_NAME = ParagraphStyle("laboratory", STRONG, fontSize=11.5, leading=15, spaceAfter=1)
_TITLE = ParagraphStyle("right title", TITLE, fontSize=17, leading=20, alignment=TA_RIGHT, spaceAfter=2)
_NUMBER = ParagraphStyle("number", STRONG, fontSize=10, alignment=TA_RIGHT, spaceAfter=1)
_ISSUED = ParagraphStyle("issued", LABEL, alignment=TA_RIGHT)
_NOTE = ParagraphStyle("note", CELL, spaceAfter=3)
_LOT = ParagraphStyle("lot", STRONG, fontSize=13, leading=17, spaceAfter=3)


# Ink and tint. The word says the same, so a photocopy loses nothing.
_COLOURS = {
    Outcome.CONFORMS: (ACCENT, HexColor("#e4f1e8")),
    Outcome.DOES_NOT_CONFORM: (HexColor("#9b1c1c"), HexColor("#fbe9e7")),
    Outcome.INCONCLUSIVE: (HexColor("#7a5200"), HexColor("#fdf3d7")),
    None: (MUTED, HexColor("#f1f2f1")),
}


def outcome_box(content: Content) -> Flowable:
    result, conformity = content.result, content.result.conformity
    outcome = conformity.outcome if conformity else Outcome.INCONCLUSIVE if result.obstacles else None
    if conformity:
        headline = conformity.outcome.capitalize()
        lines = [text(_meaning(result, conformity)), lead_in("Specification:", f"{conformity.specification}.", _LAST)]
    else:
        decided = sum(share.count for share in result.classes)
        headline = "No result" if result.obstacles else f"{decided:,} of {result.total:,} classified"
        lines = [
            text(_obstacle(result) or _summary(content)),
            text("No specification was set, so the lot is not judged against one.", _LAST),
        ]
    grade = [lead_in("Grade:", result.grade, _LAST)] if result.grade else []
    return box([[[text("Result", LABEL), text(headline, _OUTCOME), *grade], lines]], [1, 1.7], *_COLOURS[outcome])


def _meaning(result: LotResult, conformity: Conformity) -> str:
    if result.obstacles:
        return _obstacle(result)
    limits = "every limit" if len(conformity.limits) > 1 else "the limit"
    if conformity.outcome is Outcome.CONFORMS:
        return f"With 95 % confidence, the lot meets {limits}."
    if conformity.outcome is Outcome.DOES_NOT_CONFORM:
        return "With 95 % confidence, the lot does not meet the specification."
    if result.without_changes and result.without_changes.outcome is Outcome.DOES_NOT_CONFORM:
        return "The lot failed on its first results, which were changed afterwards. This test does not pass it."
    return (
        f"This test neither passes nor fails the lot: it cannot show that the lot meets {limits}, or that it does not."
    )


def _obstacle(result: LotResult) -> str:
    if not result.fits:
        return "The lot does not fit the method, so this test neither passes nor fails it, and gives no seed a class."
    return (
        "A check of the instrument failed, so this test neither passes nor fails the lot." if result.obstacles else ""
    )


def remarks_list(content: Content) -> list[Flowable]:
    if not content.remarks:
        return []
    lines = [text(f"• {spelled_out(str(remark))}", _NOTE) for remark in content.remarks]
    return [text("Please note", HEADING), *lines, Spacer(0, 2 * mm)]


def limit_table(result: LotResult) -> list[Flowable]:
    if result.conformity is None or result.obstacles:
        return []

    def row(each: LimitResult) -> list[Cell]:
        found = f"{each.found:,} of {result.total:,} ({percent(each.found / result.total)})"
        statement = str(each.limit.statement)
        cells = [statement[0].upper() + statement[1:], found, f"{each.undecided:,}", str(bounds_statement(each))]
        return [*cells, lead_in(each.outcome.capitalize(), "", CELL)]

    header = ["Limit", "Found", "In doubt", "So the lot holds", "Result"]
    note = (
        "Found includes ambiguous samples that probably belong. What the lot holds allows for sampling and for the "
        "method's errors. "
        "Samples in doubt count against passing it, and not towards failing it."
    )
    rows = [row(each) for each in result.conformity.limits]
    return [table(header, rows, [58, 31, 17, 34, 34], figures=(1, 2, 3)), text(note, SMALL), Spacer(0, 3 * mm)]


def class_table(content: Content) -> list[Flowable]:
    """Beside a limit's bounds, a second interval for the same class would only mislead."""
    result = content.result
    if not result.fits:
        return []
    lowest: dict[str, float] = {}
    for line in content.samples:
        if line.class_name and line.confidence and not (line.override or line.exclusion):
            lowest[line.class_name] = min(line.confidence, lowest.get(line.class_name, 1.0))
    intervals = not (result.conformity or result.obstacles)
    named: list[tuple[Cell, Share]] = [*_classes_shown(result)]
    named += [(text(UNDECIDED[Verdict(each.name)], LABEL), each) for each in result.undecided if each.count]
    rows = [_row(name, share, lowest.get(share.name), intervals) for name, share in named]
    rows.append([lead_in("Total", "", CELL), f"{result.total:,}", "", "", "", ""])
    header = ["Class", "Samples", "Share", "95 % limits for the lot" * intervals, "", "Lowest confidence"]
    widths = [54, 16, 17, 33, 34, 20] if intervals else [58, 16, 17, 5, 48, 30]
    return [table(header, rows, widths, figures=(1, 2, 3, 5)), text(_footnote(result, intervals), SMALL)]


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
    specified = [name for each in result.conformity.limits for name in each.limit.classes] if result.conformity else []
    empty = [share for share in result.classes if not share.count and share.name not in specified]
    if len(empty) <= MOST_EMPTY_CLASSES:
        return [(share.name, share) for share in result.classes]
    found = [(share.name, share) for share in result.classes if share not in empty]
    return [*found, (f"Each of {len(empty)} other classes", empty[0])]


def _row(name: Cell, share: Share, confidence: float | None, interval: bool) -> list[Cell]:
    return [
        name,
        f"{share.count:,}",
        percent(share.share),
        f"{percent(share.low).removesuffix(' %')} to {percent(share.high)}" * interval,
        ShareBar(share.share, (share.low, share.high) if interval else (share.share, share.share)),
        percent(confidence) if confidence else "",
    ]


def _footnote(result: LotResult, intervals: bool) -> str:
    sentences = ["The limits allow for sampling only."] if intervals else []
    sentences.append("Confidence is the method's probability for one sample's class.")
    if any(share.count for share in result.undecided):
        sentences.append("Samples without a class could belong to any of the classes, or to none.")
    return " ".join(sentences)


def front_page(content: Content, card: MethodCard, laboratory: Laboratory) -> tuple[list[Flowable], list[Flowable]]:
    """The top of the page, and its foot."""
    top = [
        _letterhead(content, laboratory),
        HRFlowable("100%", thickness=1.4, color=ACCENT, spaceBefore=8, spaceAfter=12),
        *_amendment(content),
        text(f"Lot {content.lot}", _LOT),
        _particulars(content, card),
        Spacer(0, 3 * mm),
        outcome_box(content),
        Spacer(0, 2 * mm),
        *limit_table(content.result),
        *remarks_list(content),
        *class_table(content),
        text("How sure is the method?", HEADING),
        text(f"{accuracy_sentence(card)} {card.rule.guarantee if content.result.fits else NOT_FOR_THIS_LOT}"),
    ]
    foot = [
        grid([[_approval(content), "", _how_to_check(content)]], [1, 0.1, 2.1], spaceBefore=8),
        Spacer(0, 2 * mm),
        HRFlowable("100%", thickness=0.4, color=ACCENT),
        text(_scope(card), SMALL),
    ]
    return top, foot


def title(content: Content) -> str:
    if content.stamp is None:
        return "Draft certificate"
    return "Example certificate" if content.simulated else "Certificate of analysis"


def span(first: date, last: date) -> str:
    return str(first) if first == last else f"{first} to {last}"


def _letterhead(content: Content, laboratory: Laboratory) -> Flowable:
    sender = [
        text(laboratory.name or f"Laboratory {NOT_STATED}", _LAB_NAME),
        text(laboratory.address or f"Address {NOT_STATED}", LABEL),
        text(laboratory.contact, LABEL),
    ]
    stamp = content.stamp
    identity = [
        text(title(content), _TITLE),
        text(f"No. {stamp.number}" if stamp else "No number", _NUMBER),
        text(f"Issued {stamp.issued:%Y-%m-%d}" if stamp else "Not issued", _ISSUED),
    ]
    if laboratory.logo is None:
        return grid([[sender, identity]], [104, 70])
    logo = Logo(laboratory.logo)
    beside = logo.width / mm + 4
    return grid([[logo, sender, identity]], [beside, 104 - beside, 70])


def _amendment(content: Content) -> list[Flowable]:
    stamp = content.stamp
    if not (stamp and stamp.amends):
        return []
    notice = lead_in(f"This certificate replaces No. {stamp.amends}, which is void.", f"Reason: {stamp.reason}", CELL)
    return [box([[[notice, *_changes(content.changes)]]], [1]), Spacer(0, 2 * mm)]


def _changes(changes: tuple[Difference, ...] | None) -> list[Flowable]:
    if changes is None:
        return []
    if not changes:
        return [text("The lot's details and results are the same as on that certificate.", CELL)]
    lines = [
        f"• {each.what}: was {value_shown(each.before, SHORT_VALUE)}, now {value_shown(each.after, SHORT_VALUE)}"
        for each in changes[:FIRST_CHANGES]
    ]
    rest = [] if changes_fit_page_one(changes) else ["The next page lists every change."]
    return [text(line, CELL) for line in (*lines, *rest)]


def changes_fit_page_one(changes: tuple[Difference, ...]) -> bool:
    longest = max(len(value) for each in changes for value in (each.before, each.after))
    return len(changes) <= FIRST_CHANGES and longest <= SHORT_VALUE


def value_shown(value: str, longest: int) -> str:
    return spelled_out(value if len(value) <= longest else f"{value[:longest]}…") or NOT_STATED


def _particulars(content: Content, card: MethodCard) -> Flowable:
    details = content.details
    each = "one photo each" if card.kind is Kind.PHOTOS else "one seed each"
    each = "each a seed on a tray" if card.takes is Sight.TRAY else each
    excluded = f" ({content.result.excluded:,} more excluded)" if content.result.excluded else ""
    left = [
        ("Customer", details.customer),
        ("Contact", details.customer_contact),
        ("Species *", details.species),
        ("Origin *", details.origin),
        ("Sampled by *", details.sampler),
        ("Sampled *", details.sampled_on),
    ]
    right = [
        ("Received", details.received_on),
        ("Condition", details.condition),
        ("Tested", span(*content.tested)),
        ("Samples", f"{content.result.total:,}, {each}{excluded}"),
        (subject_label(card), card.subject),
        ("Method", card.name),
    ]
    optional = {"Variety *": details.variety, "Lot mass *": details.text("lot_mass_kg")}
    for stated in ((label, value) for label, value in optional.items() if value):
        (left if len(left) == len(right) else right).append(stated)
    rows = [
        [*_particular(*one), "", *(_particular(*other) if other else ["", ""])]
        for one, other in zip_longest(left, right)
    ]
    return grid(rows, [22, 66, 4, 23, 59], padding(0, 1.8), spaceAfter=3)


def _particular(label: str, value: str | date | None) -> list[Cell]:
    return [text(label, LABEL), text(str(value), CELL) if value else text(NOT_STATED, LABEL)]


def _approval(content: Content) -> list[Flowable]:
    names = (spelled_out(each.name) + " (name not checked)" * (not each.name_checked) for each in content.analysts)
    analysts = [Spacer(0, 1.5 * mm), lead_in("Analysed by", ", ".join(names), CELL)]
    if content.stamp is None:
        return [text("Approval", HEADING), text("None. This draft may still change.", _NOTE), *analysts]
    approval = content.stamp.approval
    when = f"{approval.when:%Y-%m-%d %H:%M %Z}"
    how = "Confirmed with the approver's PIN." if approval.name_checked else "The name was typed, and not checked."
    return [text("Approved by", HEADING), text(approval.by, STRONG), text(when, LABEL), text(how, LABEL), *analysts]


def _how_to_check(content: Content) -> list[Flowable]:
    heading = text("How to check this certificate", HEADING)
    if content.stamp is None:
        return [heading, text("A draft is not signed, so it cannot be checked. Do not rely on it.", _NOTE)]
    if content.simulated:
        return [heading, text("An example is signed with a throwaway key and is in no register.", _NOTE)]
    fingerprint = content.stamp.key_fingerprint
    middle = len(fingerprint) // 2
    advice = (
        "The PDF file is the original, and is digitally signed. Open it in a PDF reader that checks signatures, or run "
        '"seedstation verify". Ask the laboratory, by a route you already know, whether this number is current and '
        "whether the key that your reader shows is its own. That key's SHA-256 fingerprint should be:"
    )
    return [heading, text(advice, _NOTE), text(f"{fingerprint[:middle]}\n{fingerprint[middle:].strip()}", CELL)]


def _scope(card: MethodCard) -> str:
    photos = (
        " The results describe only what the photos show: photos of a standing crop are not a test of seed."
        if card.kind is Kind.PHOTOS
        else ""
    )
    return (
        "* As stated by the customer or the sampler, and not checked. Wrong particulars can affect the validity of the "
        "results. The results relate only to the samples tested, as received; limits for the lot hold only if the "
        f"samples were drawn from it at random.{photos} This is an in-house method. It is not a germination, purity, "
        "toxin or phytosanitary test, and no accreditation is claimed. Reproduce this document only in full."
    )
