"""The PDF that the Report panel shows, and saving or printing it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QCoreApplication
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QWidget

from seedstation.common.files import write_atomically
from seedstation.common.progress import Progress
from seedstation.gui import choosing
from seedstation.gui.jobs import Jobs
from seedstation.gui.messages import inform
from seedstation.gui.reporting.printing import print_pdf
from seedstation.gui.work import Work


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
        from seedstation.common.files import check_output, is_signed

        assert path
        pdf = read()
        check_output(path, signed=is_signed(pdf))
        write_atomically(path, pdf)

    title = QCoreApplication.translate("Report", "Save the PDF")
    if path := choosing.save_file(parent, title, "certificates", "PDF (*.pdf)", f"{name}.pdf"):
        saved = QCoreApplication.translate("Report", "Saved {path}.").format(path=path)
        jobs.in_order(write, lambda _: inform(saved))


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
