"""Showing, saving and printing a PDF."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QCoreApplication, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QAbstractScrollArea, QWidget

from seedstation.common.errors import SeedStationError
from seedstation.common.progress import Progress
from seedstation.gui import dialogs
from seedstation.gui.jobs import Jobs
from seedstation.gui.messages import inform, say_saved
from seedstation.gui.theme import colours
from seedstation.gui.work import Work

PAGE_GAP = 14
WIDEST = 900
A4 = 297 / 210

DOTS_ACROSS = 2480  # 300 to the inch on A4


def page_picture(pdf: bytes, index: int, width: int) -> QImage:
    from seedstation.certificates.drafts import page_image

    image = page_image(pdf, index, width)
    return QImage(image.tobytes(), image.width, image.height, 3 * image.width, QImage.Format.Format_RGB888).copy()


class PdfPages(QAbstractScrollArea):
    """Only the pages in view are kept, so a certificate of any length costs the same."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.setAccessibleName(self.tr("Certificate preview"))
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(40)
        self.verticalScrollBar().valueChanged.connect(self._draw_pages_in_view)
        self.pdf, self.page_count = b"", 0
        self.pictures: dict[int, QImage] = {}
        self._current: set[tuple[int, int]] = set()  # page and width of the pictures that show this PDF
        self._aspect = A4
        self._jobs = jobs

    def show_pdf(self, pdf: bytes, page_count: int) -> None:
        """The old pages stay until the new ones are drawn, so that a live preview does not blink."""
        self.pdf, self.page_count = pdf, page_count
        self._current.clear()
        self._lay_out()

    def clear(self) -> None:
        self.pictures = {}
        self.show_pdf(b"", 0)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), QColor(colours().border))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for index in self._in_view():
                painter.fillRect(self._place(index), Qt.GlobalColor.white)
                if index in self.pictures:
                    painter.drawImage(self._place(index), self.pictures[index])

    def _page_size(self) -> QSize:
        width = max(100, min(WIDEST, self.viewport().width() - 2 * PAGE_GAP))
        return QSize(width, round(width * self._aspect))

    def _place(self, index: int) -> QRect:
        size = self._page_size()
        top = PAGE_GAP + index * (size.height() + PAGE_GAP) - self.verticalScrollBar().value()
        return QRect((self.viewport().width() - size.width()) // 2, top, size.width(), size.height())

    def _in_view(self) -> range:
        pitch, top = self._page_size().height() + PAGE_GAP, self.verticalScrollBar().value()
        return range(top // pitch, min(self.page_count, (top + self.viewport().height()) // pitch + 1))

    def _lay_out(self) -> None:
        height = PAGE_GAP + self.page_count * (self._page_size().height() + PAGE_GAP)
        self.verticalScrollBar().setRange(0, max(0, height - self.viewport().height()))
        self.verticalScrollBar().setPageStep(self.viewport().height())
        self._draw_pages_in_view()

    def _draw_pages_in_view(self) -> None:
        self.viewport().update()
        width = round(self._page_size().width() * self.devicePixelRatio())
        wanted = [index for index in self._in_view() if (index, width) not in self._current]
        if wanted:
            self._jobs.latest(self, partial(_draw, self.pdf, wanted, width), self._receive)
        else:
            self._jobs.discard(self)

    def _receive(self, drawn: dict[int, QImage]) -> None:
        self.pictures = {index: each for index, each in (self.pictures | drawn).items() if index in self._in_view()}
        self._current |= {(index, each.width()) for index, each in drawn.items()}
        self._current &= {(index, each.width()) for index, each in self.pictures.items()}
        first = next(iter(drawn.values()))
        if abs(first.height() / first.width() - self._aspect) > 0.01:
            self._aspect = first.height() / first.width()
            self._lay_out()
        self.viewport().update()


def _draw(pdf: bytes, indices: list[int], width: int, _progress: Progress) -> dict[int, QImage]:
    return {index: page_picture(pdf, index, width) for index in indices}


def print_pdf(pdf: bytes, page_count: int, printer: QPrinter, progress: Progress) -> None:
    """Runs in a worker, which Qt allows for painting on a printer."""
    printer.setFullPage(True)
    painter = QPainter()
    if not painter.begin(printer):
        raise SeedStationError("certificate.printer_refused")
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


@dataclass(frozen=True, eq=False)
class Document:
    name: str  # for its file
    pdf: bytes = field(repr=False)
    page_count: int

    @classmethod
    def of(cls, name: str, pdf: bytes) -> "Document":
        from seedstation.certificates.drafts import page_count

        return cls(name, pdf, page_count(pdf))


def save_pdf(parent: QWidget, jobs: Jobs, name: str, read: Callable[[], bytes]) -> None:
    def write(_progress: Progress) -> None:
        from seedstation.certificates.pdf_files import save_certificate

        assert path
        save_certificate(path, read())

    title = QCoreApplication.translate("Report", "Save the PDF")
    if path := dialogs.save_file(parent, title, "certificates", "PDF (*.pdf)", f"{name}.pdf"):
        jobs.in_order(write, lambda _: say_saved(path))


def print_document(parent: QWidget, work: Work, document: Document) -> None:
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName(document.name)
    dialog = QPrintDialog(printer, parent)
    dialog.setMinMax(1, document.page_count)
    if dialog.exec():
        sent = QCoreApplication.translate("Report", "Sent to the printer.")
        printing = partial(print_pdf, document.pdf, document.page_count, printer)
        job = work.jobs.alongside(printing, lambda _: inform(sent))
        work.started.emit(job, QCoreApplication.translate("Report", "Printing"))
    dialog.deleteLater()
