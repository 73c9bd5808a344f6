"""Text and tables in the house style. Everything here takes plain text, never markup.

A PDF drops a missing glyph silently, so every string is checked against the fonts.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import cache
from html import escape
from itertools import groupby
from typing import Any, TypeAlias

from reportlab.lib.colors import Color, HexColor
from reportlab.lib.enums import TA_CENTER, TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import CondPageBreak, Flowable, Paragraph, Table

from seedstation import RESOURCES
from seedstation.common.errors import SeedStationError

REGULAR = "NotoSans-Regular.ttf"
BOLD = "NotoSans-Bold.ttf"
FALLBACK = "wqy-microhei.ttc"  # Chinese, Japanese, Korean and mathematical signs; one weight
LONGEST_TEXT = 10_000

_LINE_BREAK = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")
_PLAIN = re.compile("[ -~]*")
_TALL_LETTERS = "bdfhijklt"
_ABOVE = 230  # Unicode's combining class for accents over a letter

INK = HexColor("#1a1f1c")
MUTED = HexColor("#565f5a")
ACCENT = HexColor("#1d4d3b")
RULE = HexColor("#bfc7c2")
TINT = HexColor("#eef3f0")

MARGIN = 18 * mm
NARROWEST_TEXT = A4[0] - 2 * MARGIN
CELL_PADDING = 4

BODY = ParagraphStyle("body", fontName=REGULAR, fontSize=9, leading=12.4, textColor=INK, spaceAfter=4)
STRONG = ParagraphStyle("strong", BODY, fontName=BOLD)
SMALL = ParagraphStyle("small", BODY, fontSize=7.5, leading=10.2, textColor=MUTED, spaceBefore=3, spaceAfter=0)
TITLE = ParagraphStyle("title", STRONG, fontSize=18, leading=23, textColor=ACCENT)
HEADING = ParagraphStyle("heading", TITLE, fontSize=11, leading=15, spaceBefore=11, spaceAfter=3)
CELL = ParagraphStyle("cell", BODY, fontSize=8.2, leading=11, spaceAfter=0)
LABEL = ParagraphStyle("label", CELL, textColor=MUTED)
CAPTION = ParagraphStyle("caption", CELL, fontSize=7, leading=9, alignment=TA_CENTER, spaceBefore=2)
_FIGURE = ParagraphStyle("figure", CELL, alignment=TA_RIGHT)
STRONG_FIGURE = ParagraphStyle("strong figure", _FIGURE, fontName=BOLD)
_HEAD = ParagraphStyle("head", CELL, fontName=BOLD, fontSize=7.5, leading=10, textColor=ACCENT)
_FIGURE_HEAD = ParagraphStyle("figure head", _HEAD, alignment=TA_RIGHT)

Cell: TypeAlias = str | Flowable | list[Flowable]
Command = tuple[Any, ...]
WHOLE = ((0, 0), (-1, -1))


class Unprintable(SeedStationError):
    def __init__(self, text: str, position: int) -> None:
        character = text[position]
        name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
        around = "".join(filter(str.isprintable, text[max(position - 30, 0) : position + 30].replace("\n", " ")))
        super().__init__("certificate.unprintable", character=name, around=around)


@cache
def load_font(font: str) -> TTFont:
    """Loaded on first use, since few documents need the large fallback."""
    loaded = TTFont(font, RESOURCES / "fonts" / font)
    pdfmetrics.registerFont(loaded)
    return loaded


def font_runs(text: str, font: str) -> list[tuple[str, str]]:
    """The text as (font, characters) pairs. Raises Unprintable rather than print anything but what was typed."""
    if len(text) > LONGEST_TEXT:
        raise SeedStationError("certificate.text_too_long", start=text[:30], limit=LONGEST_TEXT)
    if _PLAIN.fullmatch(text):
        return [(font, text)]
    text = _LINE_BREAK.sub("\n", unicodedata.normalize("NFC", text)).replace("\t", " ")
    # Pasted text often brings invisible direction marks and soft hyphens.
    text = "".join(character for character in text if unicodedata.category(character) != "Cf")
    positions = groupby(range(len(text)), lambda position: _font_at(text, position, font))
    return [(name, "".join(text[position] for position in group)) for name, group in positions]


def printable(text: str) -> bool:
    try:
        font_runs(text, REGULAR)
    except SeedStationError:
        return False
    return True


def spelled_out(text: str) -> str:
    """For stored text that nobody can retype, such as a file's name: what cannot be printed is given by its code."""
    if printable(text):
        return text
    return "".join(each if printable(each) else f"[U+{ord(each):04X}]" for each in text)


def markup(text: str, font: str) -> str:
    """The text in reportlab's paragraph markup, with nothing in it read as markup."""
    text = text.replace(" %", "\N{NO-BREAK SPACE}%")
    parts = ((name, escape(part, quote=False).replace("\n", "<br/>")) for name, part in font_runs(text, font))
    return "".join(part if name == font else f'<font name="{name}">{part}</font>' for name, part in parts)


def text_width(text: str, font: str, size: float) -> float:
    return float(sum(load_font(name).stringWidth(part, size) for name, part in font_runs(text, font)))


def _font_at(text: str, position: int, font: str) -> str:
    character = text[position]
    if character == "\n":
        return font
    if _needs_no_shaping(text, position):
        for candidate in (font, FALLBACK):
            if load_font(candidate).face.charToGlyph.get(ord(character)):
                return candidate
    raise Unprintable(text, position)


def _needs_no_shaping(text: str, position: int) -> bool:
    """Glyphs are set one after another from left to right, which does not suit every script."""
    character = text[position]
    if unicodedata.combining(character) == _ABOVE:
        # A loose accent is drawn at the height of a small letter, and would run into a tall one.
        base = unicodedata.normalize("NFD", text[max(position - 1, 0) : position])
        accented = any(unicodedata.combining(part) == _ABOVE for part in base)
        return base[:1].islower() and base[0] not in _TALL_LETTERS and not accented
    return unicodedata.category(character)[0] != "C" and unicodedata.bidirectional(character) not in ("R", "AL", "AN")


def text(content: str, style: ParagraphStyle = BODY) -> Paragraph:
    return _paragraph(markup(content, style.fontName), style)


def lead_in(opening: str, content: str, style: ParagraphStyle = BODY) -> Paragraph:
    """A paragraph that opens in bold."""
    bold = f'<font name="{BOLD}">{markup(opening, BOLD)}</font>'
    return _paragraph(f"{bold} {markup(content, style.fontName)}", style)


def heading(title: str, room: float = 30 * mm) -> list[Flowable]:
    """A section's heading, on a new page unless that much room is left."""
    return [CondPageBreak(room), text(title, HEADING)]


def end_mark(words: str) -> Paragraph:
    return text(f"— {words} —", ParagraphStyle("end", SMALL, alignment=TA_CENTER, spaceBefore=14))


def table(
    header: Sequence[str], rows: Sequence[Sequence[Cell]], widths: Sequence[float], figures: Collection[int] = ()
) -> Table:
    """`widths` are relative. The `figures` columns are set flush right. The header repeats on each page."""
    room = [NARROWEST_TEXT * width / sum(widths) - 2 * CELL_PADDING for width in widths]
    styles = [_FIGURE if column in figures else CELL for column in range(len(widths))]
    head = [text(title, _FIGURE_HEAD if column in figures else _HEAD) for column, title in enumerate(header)]
    body = [[_cell(*parts) for parts in zip(row, styles, room, strict=True)] for row in rows]
    commands: list[Command] = [
        *padding(CELL_PADDING, 2),
        ("VALIGN", (0, 0), (-1, 0), "BOTTOM"),
        ("LINEBELOW", *WHOLE, 0.3, RULE),
        ("LINEBELOW", (0, 0), (-1, 0), 0.8, ACCENT),
        *[("ALIGN", (column, 0), (column, -1), "RIGHT") for column in figures],
    ]
    return grid([head, *body], widths, commands, repeatRows=1, spaceAfter=4)


def facts(pairs: Sequence[tuple[str, str]], label_share: float = 0.24) -> Table:
    """Labels with their values."""
    rows = [[text(label, LABEL), text(value, CELL)] for label, value in pairs]
    return grid(rows, [label_share, 1 - label_share], padding(0, 1.3), spaceAfter=4)


def box(rows: Sequence[Sequence[Cell]], widths: Sequence[float], ink: Color = ACCENT, tint: Color = TINT) -> Table:
    """Content set off by a tint and a frame, which survives a photocopier."""
    commands = [*padding(9, 6), ("BACKGROUND", *WHOLE, tint), ("BOX", *WHOLE, 0.7, ink)]
    return grid(rows, widths, commands, spaceBefore=6, spaceAfter=4)


def grid(
    rows: Sequence[Sequence[Cell]], widths: Sequence[float], commands: Sequence[Command] = (), **options: Any
) -> Table:
    """Cells across the full width. Strings in them are not checked, so users' text comes in as `text(...)`."""
    load_font(REGULAR)
    defaults = [
        # A cell without a font of its own would bring in Helvetica, which is not embedded.
        ("FONT", *WHOLE, REGULAR, CELL.fontSize, CELL.leading),
        ("TEXTCOLOR", *WHOLE, INK),
        ("VALIGN", *WHOLE, "TOP"),
        *padding(0, 0),
    ]
    shares = [f"{100 * width / sum(widths):.3f}%" for width in widths]
    return Table(rows, shares, style=[*defaults, *commands], splitInRow=1, **options)


def padding(beside: float, over: float) -> list[Command]:
    sides = {"LEFT": beside, "RIGHT": beside, "TOP": over, "BOTTOM": over}
    return [(f"{side}PADDING", *WHOLE, amount) for side, amount in sides.items()]


def _paragraph(marked_up: str, style: ParagraphStyle) -> Paragraph:
    load_font(REGULAR)
    load_font(BOLD)
    return Paragraph(marked_up, style)


def _cell(content: Cell, style: ParagraphStyle, room: float) -> Cell:
    """A string that fits on one line stays a string, which is set several times faster than a paragraph."""
    if not isinstance(content, str):
        return content
    one_font = font_runs(content, REGULAR) == [(REGULAR, content)]
    if one_font and "\n" not in content and text_width(content, REGULAR, style.fontSize) <= room:
        return content
    return text(content, style)
