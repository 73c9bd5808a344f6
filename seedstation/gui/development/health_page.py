"""What is doubtful about the references, before any time goes into training."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from seedstation.common.child_process import in_child_process
from seedstation.common.errors import Finding, Severity
from seedstation.common.progress import Progress
from seedstation.gui.development.page_parts import ReadyReferences, ReferenceViewer, footer
from seedstation.gui.jobs import Job, Jobs
from seedstation.gui.messages import report_error
from seedstation.gui.notices import FindingsList, Notice, ProgressStrip
from seedstation.gui.widgets import STRETCH, button, column, row
from seedstation.instruments.samples import Kind
from seedstation.methods.training import check_references


class HealthPage(QWidget):
    went_on = Signal()
    left_out = Signal(list)  # names of samples

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._references: ReadyReferences | None = None
        self._job: Job | None = None
        self._owners: dict[str, str] = {}  # the sample that each sample's or scan's name stands for
        self.again_button = button(self.tr("Check &again"), self._check)
        self.notice, self.strip = Notice(self.again_button), ProgressStrip()
        self.findings, self.viewer = FindingsList(), ReferenceViewer(jobs, as_means=True)
        self.leave_button = button(self.tr("Leave this reference o&ut"), lambda: self.left_out.emit(self._concerned()))
        self.leave_button.setToolTip(
            self.tr("Only for one that you know to be wrong: dropping hard cases flatters the validation.")
        )
        self.next_button = button(self.tr("&Next: train"), self.went_on.emit, primary=True)
        self._side = QWidget()
        self._side.setLayout(column(self.findings, row(self.leave_button, STRETCH)))
        middle = row((self._side, 2), (self.viewer, 3))
        self.setLayout(column(self.notice, (middle, 1), footer(self.strip, self.next_button)))
        self.findings.currentRowChanged.connect(self._show_concerned)

    def use(self, references: ReadyReferences | None) -> None:
        """The check waits until the page is seen, since for photos it takes a while."""
        self._references, self._job = references, None
        self._jobs.discard(self)
        samples = references.samples if references else ()
        self._owners = {scan.name: sample.name for sample in samples for scan in sample.scans}
        self._owners |= {sample.name: sample.name for sample in samples}
        self.findings.show_findings(())
        self.leave_button.setEnabled(False)
        if references:
            self.viewer.show_samples(samples)
        if self.isVisible():
            self._check()

    def showEvent(self, _event: QShowEvent) -> None:
        if self._job is None:
            self._check()

    def _check(self) -> None:
        if (references := self._references) is None:
            return
        self.again_button.hide()
        self.notice.say(
            Severity.NOTE, self.tr("Looking for duplicates, outliers, wrong labels and classes that are too small…")
        )
        check: Callable[[Progress], Sequence[Finding]]
        check = partial(check_references, references.samples, weights=references.weights)
        if references.kind is Kind.PHOTOS:  # which takes torch
            check = partial(in_child_process, check)
        self._job = self._jobs.latest(self, check, self._show, self._refuse)
        self._job.finished.connect(self._notice_cancelling)
        self.strip.follow(self._job, self.tr("Checking"))

    def _notice_cancelling(self) -> None:
        if self._job and self._job.ended and self._job.cancelled:
            self.notice.say(Severity.NOTE, self.tr("The check was stopped. Training makes it too."))
            self.again_button.show()

    def _show(self, findings: Sequence[Finding]) -> None:
        self.findings.show_findings(findings)
        self._side.setVisible(bool(findings))
        if count := sum(finding.severity is not Severity.NOTE for finding in findings):
            text = self.tr("Findings to look at: {count}. You can still train; they go into the validation report.")
            self.notice.say(Severity.WARNING, text.format(count=count))
        else:
            self.notice.say(
                None, self.tr("No duplicates, outliers or doubtful labels were found, and no class is too small.")
            )
        self.findings.setCurrentRow(0)
        self._show_concerned()

    def _refuse(self, error: Exception) -> None:
        self.notice.say(Severity.FAILURE, self.tr("The references could not be checked."))
        self.again_button.show()
        report_error(error)

    def _concerned(self) -> list[str]:
        position, findings = self.findings.currentRow(), self.findings.findings
        name = self._owners.get(findings[position].subject) if 0 <= position < len(findings) else None
        return [name] if name else []

    def _show_concerned(self) -> None:
        self.viewer.select(self._concerned())
        self.leave_button.setEnabled(bool(self._concerned()))
