"""Strips that tell the user something without taking the keyboard: a notice, the messages and a job's progress."""

import math

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QLabel, QProgressBar, QWidget

from seedstation.common.errors import Severity
from seedstation.common.progress import Update
from seedstation.gui.jobs import Job
from seedstation.gui.marks import severity_mark
from seedstation.gui.messages import Message, route
from seedstation.gui.theme import on_theme_change, set_role
from seedstation.gui.widgets import ElidedLabel, Label, button, row

_ROLES = {None: "good", Severity.NOTE: "info", Severity.WARNING: "caution", Severity.FAILURE: "bad"}
NEWS_MS = 6000
MOST_WAITING = 50
LONGEST_MESSAGE = 600  # characters; the log has the rest
QUIET_MS = 250  # a job that ends sooner never shows its strip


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
        self.messages: list[Message] = []
        self._fade = QTimer(self, singleShot=True, interval=NEWS_MS)
        self._fade.timeout.connect(self.dismiss)
        route().posted.connect(self._receive)

    def dismiss(self) -> None:
        del self.messages[-1:]
        self._show_newest()

    def _receive(self, message: Message) -> None:
        problems = [each for each in self.messages if each.severity and each.cause != message.cause]
        self.messages = [*problems[-MOST_WAITING:], message]
        self._show_newest()

    def _show_newest(self) -> None:
        self._fade.stop()
        if not self.messages:
            self.hide()
            return
        *waiting, newest = self.messages
        cause = newest.cause if len(newest.cause) <= LONGEST_MESSAGE else f"{newest.cause[:LONGEST_MESSAGE]}…"
        self.say(newest.severity, f"{cause} {newest.remedy}".strip())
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
