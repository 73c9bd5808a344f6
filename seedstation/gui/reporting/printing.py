"""Putting a PDF on paper."""

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QPainter
from PySide6.QtPrintSupport import QPrinter

from seedstation.common.errors import SeedStationError
from seedstation.common.progress import Progress
from seedstation.gui.reporting.pages import page_picture

DOTS_ACROSS = 2480  # 300 to the inch on A4


def print_pdf(pdf: bytes, page_count: int, printer: QPrinter, progress: Progress) -> None:
    """Runs in a worker, which Qt allows for painting on a printer."""
    printer.setFullPage(True)
    painter = QPainter()
    if not painter.begin(printer):
        raise SeedStationError("The printer did not take the certificate.", "Check that it is on and connected.")
    try:
        pages = range((printer.fromPage() or 1) - 1, min(page_count, printer.toPage() or page_count))
        for done, index in enumerate(pages):
            progress.report(done / len(pages))
            if done:
                printer.newPage()
            picture = page_picture(pdf, index, DOTS_ACROSS)
            size = picture.size().scaled(painter.viewport().size(), Qt.AspectRatioMode.KeepAspectRatio)
            painter.drawImage(QRect(QPoint(), size), picture)
    except BaseException:
        printer.abort()
        raise
    finally:
        painter.end()
