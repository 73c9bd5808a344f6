"""A table of ready-made text with a note above it."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem, QTabWidget, QWidget

from seedstation.gui.widgets import GAP, Label, column, named


def _cell(text: str, side: Qt.AlignmentFlag) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
    return item


class TextTable(QWidget):
    """The first column names the row, and the others hold figures."""

    def __init__(self, title: str, note: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        super().__init__()
        self.title = title
        self.table = table = named(QTableWidget(len(rows), len(header)), title)
        table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        table.setTabKeyNavigation(False)
        table.setShowGrid(False)
        table.setAlternatingRowColors(True)
        table.verticalHeader().hide()
        for position in range(len(header)):
            side = Qt.AlignmentFlag.AlignRight if position else Qt.AlignmentFlag.AlignLeft
            table.setHorizontalHeaderItem(position, _cell(header[position], side))
            for number, cells in enumerate(rows):
                table.setItem(number, position, _cell(cells[position], side))
        table.horizontalHeader().setHighlightSections(False)
        table.horizontalHeader().setMinimumSectionSize(110)
        table.resizeColumnsToContents()
        for position in range(len(header)):
            table.setColumnWidth(position, table.columnWidth(position) + 2 * GAP)
        layout = column(Label(note, "muted", wrap=True), table)
        layout.setContentsMargins(0, GAP, 0, 0)
        self.setLayout(layout)


def replace_tables(tabs: QTabWidget, tables: Sequence[TextTable]) -> None:
    """A tab for each, after the tabs that hold something else."""
    for old in tabs.findChildren(TextTable):
        tabs.removeTab(tabs.indexOf(old))
        old.deleteLater()
    for table in tables:
        tabs.addTab(table, table.title)
