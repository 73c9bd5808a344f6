"""A certificate before it is issued: what its lot still lacks, and its pages as pictures for the window."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from threading import Lock

import pypdfium2
from PIL import Image

from seedstation.common.errors import SeedStationError
from seedstation.common.files import station_home
from seedstation.common.language import tr
from seedstation.sessions.laboratory import load_laboratory
from seedstation.sessions.records import Lot
from seedstation.sessions.session import check_dates

_ONE_AT_A_TIME = Lock()  # PDFium is not thread-safe, even across documents


@dataclass(frozen=True)
class Gap:
    label: str
    blocks: bool = False  # otherwise it prints as "not stated"


def gaps(lot: Lot, *, but_approval: bool = False) -> list[Gap]:
    """Those that stop the issue come first. Whether all its text can be printed shows when the draft is set."""
    laboratory, details = load_laboratory(station_home()), lot.details
    found = []
    try:
        check_dates(lot)
    except SeedStationError as error:
        found.append(Gap(str(error), blocks=True))
    if lot.approval is None and not but_approval:
        found.append(Gap(tr("Approval"), blocks=True))
    particulars = {
        tr("Laboratory's name"): laboratory.name,
        tr("Laboratory's address"): laboratory.address,
        tr("Customer"): details.customer,
        tr("Customer's contact"): details.customer_contact,
        tr("Species"): details.species,
        tr("Origin"): details.origin,
        tr("Sampler"): details.sampler,
        tr("Date sampled"): details.sampled_on,
        tr("Date received"): details.received_on,
        tr("Condition on receipt"): details.condition,
    }
    return found + [Gap(label) for label, value in particulars.items() if not value]


def page_count(pdf: bytes) -> int:
    with _opened(pdf) as document:
        return len(document)


def page_image(pdf: bytes, index: int, width: int) -> Image.Image:
    """One page in RGB, that many pixels wide. It can be called from any thread."""
    with _opened(pdf) as document, closing(document[index]) as page:
        scale = (width - 0.5) / page.get_width()  # PDFium rounds the size up
        with closing(page.render(scale=scale)) as bitmap:
            return bitmap.to_pil().convert("RGB")


def first_page_image(pdf: bytes, longest: int) -> Image.Image:
    """Of anyone's PDF, whose page may have any shape."""
    with _opened(pdf) as document, closing(document[0]) as page:
        width, height = page.get_size()
    return page_image(pdf, 0, max(1, round(longest * width / max(width, height))))


@contextmanager
def _opened(pdf: bytes) -> Iterator[pypdfium2.PdfDocument]:
    with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(pdf)) as document:
        yield document
