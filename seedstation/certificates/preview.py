"""A PDF's pages as pictures, for the window."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import Lock

import pypdfium2
from PIL import Image

_ONE_AT_A_TIME = Lock()  # PDFium is not thread-safe, even across documents


def page_count(pdf: bytes) -> int:
    with _opened(pdf) as document:
        return len(document)


def page_image(pdf: bytes, index: int, width: int) -> Image.Image:
    """One page in RGB, that many pixels wide. It can be called from any thread."""
    with _opened(pdf) as document, closing(document[index]) as page:
        scale = (width - 0.5) / page.get_width()  # PDFium rounds the size up
        with closing(page.render(scale=scale)) as bitmap:
            return bitmap.to_pil().convert("RGB")


@contextmanager
def _opened(pdf: bytes) -> Iterator[pypdfium2.PdfDocument]:
    with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(pdf)) as document:
        yield document
