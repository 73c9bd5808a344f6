"""A lot's certificate as an unsigned PDF: page one, the evidence, the conditions, and the list of samples."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from msgspec import structs
from reportlab.platypus import Flowable

from seedstation.certificates import front_page, photo_pages, spectrum_pages, tray_pages
from seedstation.certificates.amendments import differences
from seedstation.certificates.annex import annex
from seedstation.certificates.class_names import class_names
from seedstation.certificates.conditions import conditions_pages
from seedstation.certificates.content import Content, Report, Stamp, lot_content, method_of
from seedstation.certificates.typesetting.bilingual import beside, run_in, worded_in
from seedstation.certificates.typesetting.fonts import REGULAR, Unprintable, font_runs
from seedstation.certificates.typesetting.pdf_pages import Document
from seedstation.certificates.typesetting.text_and_tables import end_mark
from seedstation.common.errors import SeedStationError
from seedstation.common.files import station_home
from seedstation.common.language import SOURCE, Phrase
from seedstation.common.progress import SILENT, Progress
from seedstation.common.wording import Message
from seedstation.instruments.samples import Kind
from seedstation.sessions.laboratory import Laboratory, load_laboratory
from seedstation.sessions.records import Lot

CONTINUED = Phrase("Continued on the next page. Read on before you rely on this result.")
_PRINTED_DETAILS = ("customer", "customer_contact", "species", "variety", "origin", "sampler", "condition", "notes")


class Certificate:
    """Making one checks that all of the lot's text can be printed, so that no number is spent on one that cannot.

    `language` is one of `certificate_languages`, whatever the language that people are shown.
    """

    def __init__(self, lot: Lot, laboratory: Laboratory, language: str = SOURCE) -> None:
        self.content = lot_content(lot, laboratory, language)
        for name in lot.records:
            if problem := _unprintable(name):
                raise SeedStationError("certificate.sample_name_unprintable", problem=problem)
        self._draft = Report(lot, self.content, laboratory, class_names(method_of(lot).card, language.split("+")))
        with _naming_the_field(lot, laboratory), worded_in(language.split("+")):
            front_page.page_one(self._draft, front_page.no_picture, 1)
            front_page.continuation(self._draft)
            self._last_pages = [*conditions_pages(self._draft), *annex(self._draft)]

    def pdf(self, stamp: Stamp | None, progress: Progress = SILENT, replaced: bytes | None = None) -> bytes:
        """A draft, without a stamp. Setting the pages uses them up, so call this once.

        `replaced` is the certificate that this one amends.
        """
        changes = differences(replaced, self.content, stamp.approval.by) if stamp and replaced else None
        report = replace(self._draft, content=structs.replace(self.content, stamp=stamp, changes=changes))
        with worded_in(self.content.language.split("+")):
            document, (picture, evidence) = _document(report.content, report.laboratory), _evidence(report)
            story = [
                *document.first_page(partial(front_page.page_one, report, picture), run_in(CONTINUED)),
                *front_page.continuation(report),
                *evidence,
                *self._last_pages,
            ]
            return document.pdf([*story, end_mark(beside(Phrase("End of document")))], progress)


def draft_pdf(lot: Lot, progress: Progress = SILENT, language: str = SOURCE) -> bytes:
    """Watermarked, unnumbered and unsigned. Changes nothing."""
    return Certificate(lot, load_laboratory(station_home()), language).pdf(None, progress)


def check_printable(field: str, text: str) -> None:
    """`field` is a key of the messages' section [field]."""
    if problem := _unprintable(text):
        raise SeedStationError("certificate.field_unprintable", field=field, problem=problem)


def _unprintable(text: str) -> Message | None:
    try:
        font_runs(text, REGULAR)
    except SeedStationError as error:
        return error.message
    return None


@contextmanager
def _naming_the_field(lot: Lot, laboratory: Laboratory) -> Iterator[None]:
    """The typesetter knows only the line that it could not print, and not where someone typed it."""
    try:
        yield
    except Unprintable:
        check_printable("lot_id", lot.id)
        for field in _PRINTED_DETAILS:
            check_printable(field, lot.details.text(field))
        for grade in lot.specifications:
            check_printable("specification", grade.name)
        _check_laboratory(laboratory)
        _check_decisions(lot)
        raise


def _check_laboratory(laboratory: Laboratory) -> None:
    for field in ("name", "address", "contact"):
        if problem := _unprintable(getattr(laboratory, field)):
            raise SeedStationError("certificate.laboratory_unprintable", field=f"laboratory_{field}", problem=problem)


def _check_decisions(lot: Lot) -> None:
    for record in lot.records.values():
        decision = record.exclusion or record.override
        if decision and (problem := _unprintable(decision.reason) or _unprintable(decision.by)):
            raise SeedStationError("certificate.decision_unprintable", sample=record.name, problem=problem)


def _document(content: Content, laboratory: Laboratory) -> Document:
    name = " ".join([beside(front_page.title(content)), *([content.stamp.number] if content.stamp else [])])
    name = f"{name}  ·  {beside(Phrase('Lot'))} {content.lot}"
    return Document(
        title=name,
        footer=name,
        paper=laboratory.paper,
        simulated=content.simulated,
        draft=content.stamp is None,
        author=content.laboratory,
        data=content.as_json(),
    )


def _evidence(report: Report) -> tuple[front_page.Picture, list[Flowable]]:
    """Page one's picture, and the sections that show the rest."""
    if report.card.kind is Kind.SPECTRA:
        return spectrum_pages.evidence(report)
    return tray_pages.evidence(report) if report.lot.tray_seeds else photo_pages.evidence(report)
