"""A page that trains models on the references, beside whatever else the window does."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from seedstation.common.progress import Progress
from seedstation.gui.jobs import Job, Jobs
from seedstation.gui.making.live_curves import LiveCurves
from seedstation.gui.making.parts import ReadyReferences
from seedstation.gui.notices import ProgressStrip


class LongJobPage(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.curves, self.strip = LiveCurves(), ProgressStrip()
        self._jobs = jobs
        self._job: Job | None = None
        self._references: ReadyReferences | None = None

    @property
    def busy(self) -> bool:
        return self._job is not None and not self._job.ended

    def _begin(self, title: str, work: Callable[[Progress], Any], done: Callable[[Any], object]) -> Job:
        self._job = self._jobs.alongside(work, done)
        self._job.progressed.connect(self.curves.follow)
        self.strip.follow(self._job, title)
        advice = self.tr("You can go back to your lots meanwhile. If a network is trained, its curves appear here.")
        self.curves.start_over(f"{title}…", advice)
        return self._job
