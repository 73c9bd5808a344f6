"""Pages as PDF/A-2b. Every one carries the document's name, "page x of y" and any warning that applies to it."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from threading import Lock

import pikepdf
from lxml import etree
from reportlab import rl_config
from reportlab.lib.colors import Color
from reportlab.lib.pagesizes import A4, LETTER
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Flowable, Frame, PageTemplate, Spacer

from seedstation import SOFTWARE
from seedstation.certificates.typesetting.text_and_tables import (
    BOLD,
    INK,
    MARGIN,
    MUTED,
    REGULAR,
    RULE,
    font_runs,
    load_font,
    text_width,
)
from seedstation.common.errors import SeedStationError
from seedstation.common.progress import SILENT, Progress

PAPERS = {"A4": A4, "Letter": LETTER}
DRAFT_NOTICE = "DRAFT: not issued, and not a certificate."
SIMULATED_NOTICE = "This is a simulated example and describes no real material."
SCALES = (1.0, 0.95, 0.9, 0.85, 0.8)
_NO_PADDING = (0, 0, 0, 0)
_FOOTER_HEIGHT = 10.5 * mm

rl_config.useA85 = 0  # ASCII streams are a quarter larger and slow to write
# reportlab's fonts keep a read position, so two documents cannot be written at once.
_ONE_AT_A_TIME = Lock()

LARGEST_DATA = 9_000_000  # bytes; XML parsers give up at ten million
NAMESPACE = "urn:seedstation:certificate:1#"
_DESCRIPTIONS_END = b"</rdf:RDF>"
_DATA = """\
<rdf:Description rdf:about="" xmlns:seedstation="{namespace}"><seedstation:Results>{data}</seedstation:Results>
</rdf:Description>
<rdf:Description rdf:about="" xmlns:pdfaExtension="http://www.aiim.org/pdfa/ns/extension/"
 xmlns:pdfaSchema="http://www.aiim.org/pdfa/ns/schema#" xmlns:pdfaProperty="http://www.aiim.org/pdfa/ns/property#">
<pdfaExtension:schemas><rdf:Bag><rdf:li rdf:parseType="Resource">
<pdfaSchema:schema>SeedStation certificate</pdfaSchema:schema>
<pdfaSchema:namespaceURI>{namespace}</pdfaSchema:namespaceURI>
<pdfaSchema:prefix>seedstation</pdfaSchema:prefix>
<pdfaSchema:property><rdf:Seq><rdf:li rdf:parseType="Resource">
<pdfaProperty:name>Results</pdfaProperty:name>
<pdfaProperty:valueType>Text</pdfaProperty:valueType>
<pdfaProperty:category>external</pdfaProperty:category>
<pdfaProperty:description>The results of this document, as JSON</pdfaProperty:description>
</rdf:li></rdf:Seq></pdfaSchema:property>
</rdf:li></rdf:Bag></pdfaExtension:schemas>
</rdf:Description>
"""

etree.register_namespace("seedstation", NAMESPACE)  # signing rewrites the metadata, and would invent a prefix


@dataclass(frozen=True)
class Document:
    title: str
    footer: str  # ties the pages together; shortened if it is too long
    paper: str = "A4"
    simulated: bool = False
    draft: bool = False
    author: str = ""
    data: str = ""  # JSON for other programs to read

    @property
    def text_size(self) -> tuple[float, float]:
        width, height = PAPERS[self.paper]
        return width - 2 * MARGIN, height - 2 * MARGIN

    def one_page(self, make: Callable[[], tuple[list[Flowable], list[Flowable]]]) -> list[Flowable]:
        """A page from its top and foot, shrunk a little if need be. What would become hard to read runs on."""
        for scale in SCALES:
            width, height = (side / scale for side in self.text_size)
            top, foot = make()  # afresh, since a table keeps the first width that it is given
            needed = sum(
                part.wrap(width, height)[1] + part.getSpaceBefore() + part.getSpaceAfter() for part in (*top, *foot)
            )
            if needed <= height:
                return [_ScaledPage([*top, Spacer(0, height - needed), *foot], self.text_size, scale)]
        top, foot = make()
        return [*top, *foot]

    def pdf(self, story: Sequence[Flowable], progress: Progress = SILENT) -> bytes:
        """The story as PDF/A-2b."""
        load_font(REGULAR)
        written = io.BytesIO()
        template = BaseDocTemplate(
            written,
            pagesize=PAPERS[self.paper],
            pageTemplates=[
                PageTemplate(frames=[Frame(MARGIN, MARGIN, *self.text_size, *_NO_PADDING)], onPageEnd=self._mark_page)
            ],
            initialFontName=REGULAR,
            title=_one_line(self.title),
            author=_one_line(self.author),
            subject="",
            creator=SOFTWARE,
            lang="en-GB",
        )
        template.setProgressCallBack(
            lambda kind, done: progress.report(max(done, 0) / len(story)) if kind == "PROGRESS" else None
        )
        with _ONE_AT_A_TIME:
            template.build(list(story), canvasmaker=_CountingCanvas)
        return archival(written.getvalue(), self.data)

    def _mark_page(self, canvas: Canvas, _template: BaseDocTemplate) -> None:
        width, height = PAPERS[self.paper]
        canvas.saveState()
        canvas.setStrokeColor(RULE)
        canvas.setLineWidth(0.4)
        canvas.line(MARGIN, 14.5 * mm, width - MARGIN, 14.5 * mm)
        canvas.setFillColor(MUTED)
        draw_text(canvas, MARGIN, _FOOTER_HEIGHT, shortened(self.footer, width - 2 * MARGIN - 30 * mm, 7.5), 7.5)
        canvas.doForm(f"page{canvas.getPageNumber()}")
        notices = [DRAFT_NOTICE] * self.draft + [SIMULATED_NOTICE] * self.simulated
        if notices:
            canvas.setFillColor(INK)
            canvas.setFont(BOLD, 8.5)
            canvas.drawCentredString(width / 2, height - 11.5 * mm, " ".join(notices))
            canvas.translate(width / 2, height / 2)
            canvas.rotate(52)
            canvas.setFillColor(Color(0, 0, 0, alpha=0.1))
            canvas.setFont(BOLD, 150 if self.draft else 62)
            canvas.drawCentredString(0, -50 if self.draft else -20, "DRAFT" if self.draft else "SIMULATED EXAMPLE")
        canvas.restoreState()


def draw_text(canvas: Canvas, x: float, y: float, content: str, size: float) -> None:
    """One line, in whichever fonts its characters need."""
    line = canvas.beginText(x, y)
    for font, part in font_runs(_one_line(content), REGULAR):
        line.setFont(font, size)
        line.textOut(part)
    canvas.drawText(line)


def shortened(content: str, room: float, size: float) -> str:
    content = _one_line(content)
    if text_width(content, REGULAR, size) <= room:
        return content
    content = content[: int(4 * room / size)]
    while text_width(f"{content}…", REGULAR, size) > room:
        content = content[:-1]
    return f"{content}…"


def _one_line(content: str) -> str:
    return " ".join(content.split())


class _ScaledPage(Flowable):
    def __init__(self, parts: list[Flowable], size: tuple[float, float], scale: float) -> None:
        super().__init__()
        self.parts, self.scale = parts, scale
        self.width, self.height = size

    def draw(self) -> None:
        self.canv.scale(self.scale, self.scale)
        Frame(0, 0, self.width / self.scale, self.height / self.scale, *_NO_PADDING).addFromList(self.parts, self.canv)
        assert not self.parts, "what does not fit a frame would be left out silently"


class _CountingCanvas(Canvas):
    """Each page refers to a small drawing of its number, which is made once the pages have been counted."""

    def save(self) -> None:
        pages = self.getPageNumber() - 1
        for page in range(1, pages + 1):
            self.beginForm(f"page{page}")
            self.setFont(REGULAR, 7.5)
            self.setFillColor(MUTED)
            self.drawRightString(self._pagesize[0] - MARGIN, _FOOTER_HEIGHT, f"Page {page} of {pages}")
            self.endForm()
        super().save()


def archival(content: bytes, data: str) -> bytes:
    """PDF/A-2b allows no attachment but another PDF/A, so data travels in the XMP metadata, under a declared schema."""
    from pikepdf import pdfa

    if len(data.encode()) > LARGEST_DATA:
        raise SeedStationError("certificate.data_too_large", megabytes=LARGEST_DATA // 10**6)
    written = io.BytesIO()
    with pikepdf.open(io.BytesIO(content)) as pdf:
        for page in pdf.pages:
            del page.obj["/Trans"]  # reportlab's empty slide transition
        pdfa.prepare(pdf, "2b")
        if data:  # after prepare(), which drops properties that it does not know
            added = _DATA.format(namespace=NAMESPACE, data=escape(data, quote=False)).encode()
            metadata = pdf.Root.Metadata
            metadata.write(metadata.read_bytes().replace(_DESCRIPTIONS_END, added + _DESCRIPTIONS_END))
        pdf.save(written, **pdfa.resolve_save_kwargs("2b"))
    return written.getvalue()


def embedded_data(content: bytes) -> str:
    """The data that `archival` stored, or nothing."""
    with pikepdf.open(io.BytesIO(content)) as pdf:
        return str(pdf.open_metadata().get(f"{{{NAMESPACE}}}Results", ""))
