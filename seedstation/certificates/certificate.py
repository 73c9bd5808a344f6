"""A lot's certificate as an unsigned PDF."""

from msgspec.structs import replace
from reportlab.platypus import Flowable, PageBreak

from seedstation.certificates import method_sections
from seedstation.certificates.conditions import conditions
from seedstation.certificates.content import Content, Stamp, lot_content, method_of
from seedstation.certificates.front_page import front_page, title
from seedstation.certificates.sample_sections import photos, sample_table
from seedstation.certificates.spectrum_sections import spectra
from seedstation.certificates.typesetting import fonts
from seedstation.certificates.typesetting.blocks import end_mark, facts, heading, text
from seedstation.certificates.typesetting.document import Document
from seedstation.errors import SeedStationError
from seedstation.home import station_home
from seedstation.progress import SILENT, Progress
from seedstation.sessions.laboratory import Laboratory, load_laboratory
from seedstation.sessions.records import Lot
from seedstation.sessions.statistics import DECISION_RULE, stated_limits
from seedstation.wording import percent


class Certificate:
    """Making one checks that all of the lot's text can be printed, so that no number is spent on one that cannot."""

    def __init__(self, lot: Lot, laboratory: Laboratory) -> None:
        self._draft = lot_content(lot, laboratory, None)
        _check_sample_names(lot)
        self._laboratory = laboratory
        self._card = method_of(lot).card
        front_page(self._draft, self._card, laboratory)
        self._later_pages = _later_pages(lot, self._draft)

    def pdf(self, stamp: Stamp | None, progress: Progress = SILENT) -> bytes:
        """A draft, without a stamp. Setting the pages uses them up, so call this once."""
        content = replace(self._draft, stamp=stamp)
        name = f"{title(content)} {stamp.number}" if stamp else title(content)
        document = Document(
            title=f"{name}, lot {content.lot}",
            footer=f"{name}  ·  Lot {content.lot}",
            paper=self._laboratory.paper,
            simulated=content.simulated,
            draft=stamp is None,
            author=content.laboratory,
            data=content.as_json(),
        )
        first_page = document.one_page(lambda: front_page(content, self._card, self._laboratory))
        return document.pdf([*first_page, PageBreak(), *self._later_pages], progress)


def draft_pdf(lot: Lot, progress: Progress = SILENT) -> bytes:
    """Watermarked, unnumbered and unsigned. Changes nothing."""
    return Certificate(lot, load_laboratory(station_home())).pdf(None, progress)


def _check_sample_names(lot: Lot) -> None:
    try:
        for name in lot.records:
            fonts.runs(name, fonts.REGULAR)
    except SeedStationError as error:
        remedy = f"{error.remedy} To do so, rename the sample in the Import panel or with seedstation review --rename."
        raise SeedStationError(error.cause, remedy) from error


def _later_pages(lot: Lot, content: Content) -> list[Flowable]:
    method = method_of(lot)
    card = method.card
    return [
        *spectra(lot, method),
        *photos(lot, content),
        *sample_table(content),
        *_decision_rule(content),
        *heading("Conditions of the test"),
        facts(conditions(lot, card)),
        *heading("Method and validation"),
        facts([*method_sections.method_facts(card), ("Method file, SHA-256", method.sha256)]),
        *method_sections.class_rates(card),
        end_mark("End of document"),
    ]


def _decision_rule(content: Content) -> list[Flowable]:
    conformity = content.result.conformity
    if conformity is None:
        return []
    figures = [
        ("Specification", str(conformity.specification)),
        ("Lower and upper limit", " and ".join(stated_limits(conformity))),
        ("Allowed for misses", percent(conformity.errors.miss)),
        ("Allowed for false alarms", percent(conformity.errors.false_alarm)),
    ]
    return [*heading("Decision rule"), text(DECISION_RULE), facts(figures)]
