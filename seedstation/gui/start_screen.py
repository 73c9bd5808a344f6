"""The first screen: the four ways to begin."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QLabel, QPushButton, QSizePolicy, QStackedLayout, QWidget

from seedstation import RESOURCES
from seedstation.gui import memory
from seedstation.gui.memory import RecentWork
from seedstation.gui.table import Column, Table
from seedstation.gui.theme import application_icon
from seedstation.gui.widgets import STRETCH, Card, EmptyHint, Label, button, column, row

WIDEST = 1040


class Choice(QPushButton):
    """A large button that says what it leads to."""

    def __init__(self, icon: str, title: str, advice: str) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setAccessibleDescription(advice)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAutoDefault(True)  # so that Enter presses it
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        picture = QLabel()
        picture.setPixmap(QIcon(str(RESOURCES / "icons" / f"{icon}.svg")).pixmap(36))
        words = column(Label(title, "heading"), Label(advice, "muted", wrap=True), STRETCH, gap=3)
        self.setLayout(row(column(picture, STRETCH), (words, 1), margin=16, gap=14))

    def sizeHint(self) -> QSize:
        return QSize(300, 4 * self.fontMetrics().height() + 42)


class StartScreen(QWidget):
    reopen = Signal(object)  # a session's Path

    def __init__(self) -> None:
        super().__init__()
        self.start_lot = Choice(
            "lot", self.tr("Start a lot"), self.tr("Classify a customer's seeds and issue their certificate.")
        )
        self.open_example = Choice(
            "example", self.tr("Open the example"), self.tr("Look round a finished lot of simulated tea seeds.")
        )
        self.make_method = Choice(
            "method", self.tr("Make a method"), self.tr("Train and validate on seeds whose class is known.")
        )
        self.browse = QPushButton(self.tr("Open a session…"))
        self.recent = Table(self.tr("Recent work"), self._columns())
        self.recent.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.recent.opened.connect(self._reopen)
        self.reopen_button = button(self.tr("Reopen"), self._reopen)
        self._recent_pages = QStackedLayout()
        self._recent_pages.addWidget(
            EmptyHint(
                self.tr("Nothing yet"), self.tr("Start a lot, or drop a folder of scans or photos anywhere here.")
            )
        )
        self._recent_pages.addWidget(self.recent)

        logo = QLabel()
        logo.setPixmap(application_icon().pixmap(56))
        purpose = Label(self.tr("From FTIR scans or photos of seeds to quality certificates"), "muted")
        heading = row(Label(self.tr("Recent work"), "heading"), STRETCH, self.reopen_button, self.browse)
        page = QWidget(maximumWidth=WIDEST, maximumHeight=680)
        page.setLayout(
            column(
                row(logo, column(Label("SeedStation", "title"), purpose, gap=0), STRETCH, gap=14),
                row(self.start_lot, self.open_example, self.make_method, gap=12),
                (Card(heading, (self._recent_pages, 1)), 1),
                gap=18,
            )
        )
        self.setLayout(row(STRETCH, (page, 100), STRETCH, margin=20))

    def showEvent(self, _event: QShowEvent) -> None:
        recent = memory.recent_work()
        self.recent.show_rows(recent)
        self.recent.select(map(id, recent[:1]))
        self._recent_pages.setCurrentIndex(bool(recent))
        self.reopen_button.setVisible(bool(recent))

    def _columns(self) -> list[Column[RecentWork]]:
        def state(work: RecentWork) -> str:
            if work.simulated:
                return self.tr("Simulated example")
            return (
                self.tr("Issued as {number}").format(number=work.certificate) if work.certificate else self.tr("Open")
            )

        return [
            Column(self.tr("Lot"), lambda work: work.lot_id),
            Column(self.tr("Customer"), lambda work: work.customer),
            Column(self.tr("Samples"), lambda work: str(work.samples), 90),
            Column(self.tr("State"), state, 230),
            Column(self.tr("Last changed"), lambda work: work.changed, 120),
        ]

    def _reopen(self) -> None:
        for work in self.recent.selected:
            self.reopen.emit(Path(work.path))
