"""What tells or asks the user without taking the keyboard: notices, messages, progress, findings, a batch's unit."""

import math
import re
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QCoreApplication, QModelIndex, QPersistentModelIndex, QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QLabel,
    QListView,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from seedstation.common.errors import Finding, Severity
from seedstation.common.progress import Update
from seedstation.common.wording import sentences
from seedstation.gui.jobs import Job
from seedstation.gui.messages import Announcement, route
from seedstation.gui.theme import allow_tints, on_theme_change, set_role, severity_mark
from seedstation.gui.widgets import ElidedLabel, Label, button, row
from seedstation.spectra.spectrum import Unit

_ROLES = {None: "good", Severity.NOTE: "info", Severity.WARNING: "caution", Severity.FAILURE: "bad"}
NEWS_MS = 6000
MOST_WAITING = 50
LONGEST_MESSAGE = 600  # characters; the log has the rest
QUIET_MS = 250  # a job that ends sooner never shows its strip

MOST_SHOWN = 200
# In brackets, the command line's name for a control that is on the same page.
_OPTION = re.compile(r" ?[(（][^()（）>]*?(?<![\w-])--[a-z][^()（）]*[)）]", re.ASCII)
_GRAVEST_FIRST = (Severity.FAILURE, Severity.WARNING, Severity.NOTE)

_CHOICES = [unit for unit in Unit if unit.known]


def without_options(text: str) -> str:
    return _OPTION.sub("", text)


class Notice(QFrame):
    """A tinted strip with a mark, a sentence and perhaps buttons. Hidden until it has something to say."""

    def __init__(self, *buttons: QWidget) -> None:
        super().__init__()
        self.severity: Severity | None = None
        self.label = Label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setMinimumWidth(1)  # a long path must not widen the window
        self._mark = QLabel()
        layout = row(self._mark, (self.label, 1), *buttons)
        layout.setContentsMargins(10, 6, 6, 6)
        self.setLayout(layout)
        self.hide()
        allow_tints(self)
        on_theme_change(self._draw_mark)

    def say(self, severity: Severity | None, text: str) -> None:
        self.severity = severity
        self.label.setText(text)
        self.setAccessibleName(f"{severity_mark(severity).word}: {text}")
        set_role(self, _ROLES[severity])
        self._draw_mark()
        self.setVisible(bool(text))

    def _draw_mark(self) -> None:
        self._mark.setPixmap(severity_mark(self.severity).icon.pixmap(18))


class MessageBar(Notice):
    """Shows what comes down the route, the newest first. Problems stay until dismissed; good news fades."""

    def __init__(self) -> None:
        self.dismiss_button = button("", self.dismiss)
        super().__init__(self.dismiss_button)
        self.messages: list[Announcement] = []
        self._fade = QTimer(self, singleShot=True, interval=NEWS_MS)
        self._fade.timeout.connect(self.dismiss)
        route().posted.connect(self._receive)
        route().retracted.connect(self._retract)

    def dismiss(self) -> None:
        del self.messages[-1:]
        self._show_newest()

    def _receive(self, message: Announcement) -> None:
        problems = [each for each in self.messages if each.severity and each.cause != message.cause]
        self.messages = [*problems[-MOST_WAITING:], message]
        self._show_newest()

    def _retract(self, cause: str) -> None:
        if (kept := [each for each in self.messages if each.cause != cause]) != self.messages:
            self.messages = kept
            self._show_newest()

    def _show_newest(self) -> None:
        self._fade.stop()
        if not self.messages:
            self.hide()
            return
        *waiting, newest = self.messages
        cause = newest.cause if len(newest.cause) <= LONGEST_MESSAGE else f"{newest.cause[:LONGEST_MESSAGE]}…"
        self.say(newest.severity, sentences(cause, newest.remedy))
        more = self.tr("Next ({count} more)").format(count=len(waiting))
        self.dismiss_button.setText(more if waiting else self.tr("Dismiss"))
        if newest.severity is None:
            self._fade.start()


class ProgressStrip(QWidget):
    """Follows jobs, the oldest first: what is being done, the time left, and Cancel. Hidden when there is none."""

    def __init__(self) -> None:
        super().__init__()
        self.label, self.time_left = ElidedLabel(), Label(role="muted")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName(self.tr("Progress"))
        self.cancel_button = button(self.tr("Cancel"), self._cancel)
        self.setLayout(row((self.label, 3), (self.bar, 2), self.time_left, self.cancel_button, gap=12))
        self._titles: dict[Job, str] = {}
        self._delay = QTimer(self, singleShot=True, interval=QUIET_MS)
        self._delay.timeout.connect(self.show)
        self.hide()

    def follow(self, job: Job, title: str) -> None:
        self._titles[job] = title
        job.progressed.connect(self._progressed)
        job.finished.connect(self._move_on)
        if len(self._titles) == 1:
            self._refresh()
            self._delay.start()

    def _move_on(self) -> None:
        self._titles = {job: title for job, title in self._titles.items() if not job.ended}
        if self._titles:
            self._refresh()
        else:
            self._delay.stop()
            self.hide()

    def _progressed(self, update: Update) -> None:
        if self._titles and self.sender() is next(iter(self._titles)):
            self._refresh(update.message)

    def _cancel(self) -> None:
        if self._titles:
            next(iter(self._titles)).cancel()
            self._refresh()

    def _refresh(self, message: str = "") -> None:
        job, title = next(iter(self._titles.items()))
        doing = message if message.startswith(title) else " · ".join(filter(None, [title, message]))
        self.label.setText(self.tr("Stopping…") if job.cancelled else doing)
        self.cancel_button.setEnabled(not job.cancelled)
        self.bar.setRange(0, 1000 if job.fraction else 0)
        self.bar.setValue(round(1000 * job.fraction))
        self.time_left.setText(self._in_words(job.seconds_left()))

    def _in_words(self, seconds: float | None) -> str:
        if seconds is None:
            return ""
        if seconds > 90:
            return self.tr("about {minutes} min left").format(minutes=round(seconds / 60))
        return self.tr("about {seconds} s left").format(seconds=5 * max(1, math.ceil(seconds / 5)))


class _WrappedInFull(QStyledItemDelegate):
    """Qt measures wrapped text a little wider than it draws it, which can cost the last line."""

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        narrower: Any = QStyleOptionViewItem(option)
        narrower.rect = narrower.rect.adjusted(0, 0, -12, 0)
        return super().sizeHint(narrower, index)


class FindingsList(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(self.tr("Findings"))
        self.setWordWrap(True)
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.setItemDelegate(_WrappedInFull(self))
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
            self._add(finding.severity, without_options(str(finding)))
        if len(self.findings) > MOST_SHOWN:
            self._add(Severity.NOTE, self.tr("{count} more.").format(count=len(self.findings) - MOST_SHOWN))
        if self._all_clear and not self.findings:
            self._add(None, self._all_clear)

    def _add(self, severity: Severity | None, text: str) -> None:
        mark = severity_mark(severity)
        item = QListWidgetItem(mark.icon, text, self)
        item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{mark.word}: {text}")


def unit_name(unit: Unit) -> str:
    return {
        Unit.ABSORBANCE: QCoreApplication.translate("Units", "Absorbance"),
        Unit.PERCENT_TRANSMITTANCE: QCoreApplication.translate("Units", "Transmittance (%)"),
        Unit.TRANSMITTANCE: QCoreApplication.translate("Units", "Transmittance (0 to 1)"),
        Unit.REFLECTANCE: QCoreApplication.translate("Units", "Reflectance"),
    }.get(unit, QCoreApplication.translate("Units", "Not stated"))


class UnitQuestion(Notice):
    confirmed = Signal(object)  # a Unit

    def __init__(self) -> None:
        self.choice = QComboBox()
        self.confirm_button = button(QCoreApplication.translate("Units", "Confirm unit"), self._confirm, primary=True)
        super().__init__(self.choice, self.confirm_button)
        self.choice.addItems([unit_name(unit) for unit in _CHOICES])
        self.choice.setAccessibleName(self.tr("Unit"))
        self.choice.setPlaceholderText(self.tr("Choose…"))
        self.choice.currentIndexChanged.connect(self._allow_confirming)

    def ask(self, count: int, suggested: Unit | None) -> None:
        """Hides itself if no scan lacks a unit."""
        self.choice.setCurrentIndex(_CHOICES.index(suggested) if suggested else -1)
        self._allow_confirming()
        question = self.tr("Scans that do not state their unit: {count}.").format(count=count)
        advice = self.tr("Their values look like the unit shown.") if suggested else self.tr("Choose it here.")
        self.say(Severity.WARNING, sentences(question, advice) if count else "")

    def _allow_confirming(self) -> None:
        self.confirm_button.setEnabled(self.choice.currentIndex() >= 0)

    def _confirm(self) -> None:
        self.hide()
        self.confirmed.emit(_CHOICES[self.choice.currentIndex()])
