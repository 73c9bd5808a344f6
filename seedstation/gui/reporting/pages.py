"""A PDF's pages, drawn as they scroll into view."""

from functools import partial

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from seedstation.common.progress import Progress
from seedstation.gui.jobs import Jobs
from seedstation.gui.theme import colours

GAP = 14
WIDEST = 900
A4 = 297 / 210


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
        width = max(100, min(WIDEST, self.viewport().width() - 2 * GAP))
        return QSize(width, round(width * self._aspect))

    def _place(self, index: int) -> QRect:
        size = self._page_size()
        top = GAP + index * (size.height() + GAP) - self.verticalScrollBar().value()
        return QRect((self.viewport().width() - size.width()) // 2, top, size.width(), size.height())

    def _in_view(self) -> range:
        pitch, top = self._page_size().height() + GAP, self.verticalScrollBar().value()
        return range(top // pitch, min(self.page_count, (top + self.viewport().height()) // pitch + 1))

    def _lay_out(self) -> None:
        height = GAP + self.page_count * (self._page_size().height() + GAP)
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
