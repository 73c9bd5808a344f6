"""Findings in plain words, the gravest first."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem

from seedstation.common.errors import Finding, Severity
from seedstation.gui.marks import severity_mark
from seedstation.gui.theme import on_theme_change

MOST_SHOWN = 200
_OPTION = re.compile(r" \(--[^)]*\)")  # the command line's name for a control that is on the same page
_GRAVEST_FIRST = (Severity.FAILURE, Severity.WARNING, Severity.NOTE)


class FindingsList(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(self.tr("Findings"))
        self.setWordWrap(True)
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.setIconSize(QSize(18, 18))
        self.setSpacing(4)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.findings: list[Finding] = []
        self._all_clear = ""
        on_theme_change(self._fill)

    def show_findings(self, findings: Sequence[Finding], all_clear: str = "") -> None:
        """`all_clear` is said when there is no finding."""
        self.findings = sorted(findings, key=lambda finding: _GRAVEST_FIRST.index(finding.severity))
        self._all_clear = all_clear
        self._fill()

    def _fill(self) -> None:
        self.clear()
        for finding in self.findings[:MOST_SHOWN]:
            self._add(finding.severity, _OPTION.sub("", str(finding)))
        if len(self.findings) > MOST_SHOWN:
            self._add(Severity.NOTE, self.tr("{count} more.").format(count=len(self.findings) - MOST_SHOWN))
        if self._all_clear and not self.findings:
            self._add(None, self._all_clear)

    def _add(self, severity: Severity | None, text: str) -> None:
        mark = severity_mark(severity)
        item = QListWidgetItem(mark.icon, text, self)
        item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{mark.word}: {text}")
