"""Page one, for a buyer: which lot, what was found, how sure, against what limit, who approved it, how to check it."""

from datetime import date

from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.platypus import Flowable, HRFlowable, Spacer

from seedstation.certificates.content import Content
from seedstation.certificates.lot_outcome import class_table, outcome_box
from seedstation.certificates.method_sections import NOT_STATED, accuracy_sentence, subject_label
from seedstation.certificates.typesetting.blocks import (
    ACCENT,
    CELL,
    HEADING,
    LABEL,
    SMALL,
    STRONG,
    TITLE,
    Cell,
    box,
    grid,
    lead_in,
    padding,
    text,
)
from seedstation.certificates.typesetting.pictures import Logo
from seedstation.methods.card import MethodCard
from seedstation.samples import Kind
from seedstation.sessions.laboratory import Laboratory

_LAB_NAME = ParagraphStyle("laboratory", STRONG, fontSize=11.5, leading=15, spaceAfter=1)
_TITLE = ParagraphStyle("right title", TITLE, fontSize=17, leading=20, alignment=TA_RIGHT, spaceAfter=2)
_NUMBER = ParagraphStyle("number", STRONG, fontSize=10, alignment=TA_RIGHT, spaceAfter=1)
_ISSUED = ParagraphStyle("issued", LABEL, alignment=TA_RIGHT)
_NOTE = ParagraphStyle("note", CELL, spaceAfter=3)
_LOT = ParagraphStyle("lot", STRONG, fontSize=13, leading=17, spaceAfter=3)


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
        *class_table(content),
        text("How sure is the method?", HEADING),
        text(f"{accuracy_sentence(card)} {card.rule.guarantee}"),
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
    return [box([[notice]], [1]), Spacer(0, 2 * mm)]


def _particulars(content: Content, card: MethodCard) -> Flowable:
    details = content.details
    each = "one photo each" if card.kind is Kind.PHOTOS else "one seed each"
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
        ("Samples", f"{len(content.samples):,}, {each}"),
        (subject_label(card), card.subject),
        ("Method", card.name),
    ]
    rows = [[*_particular(*one), "", *_particular(*other)] for one, other in zip(left, right, strict=True)]
    return grid(rows, [22, 66, 4, 23, 59], padding(0, 1.8), spaceAfter=3)


def _particular(label: str, value: str | date | None) -> list[Cell]:
    return [text(label, LABEL), text(str(value), CELL) if value else text(NOT_STATED, LABEL)]


def _approval(content: Content) -> list[Flowable]:
    if content.stamp is None:
        return [text("Approval", HEADING), text("None. This draft may still change.", _NOTE)]
    approval = content.stamp.approval
    when = f"{approval.when:%Y-%m-%d %H:%M %Z}"
    return [text("Approved by", HEADING), text(approval.by, STRONG), text(when, LABEL)]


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
