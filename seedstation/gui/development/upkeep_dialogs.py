"""Testing a method, starting its revision, and transferring it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication, Signal
from PySide6.QtWidgets import QLineEdit, QRadioButton, QWidget

from seedstation.common.errors import Severity
from seedstation.common.progress import Progress
from seedstation.gui import dialogs
from seedstation.gui.dialogs import Dialog, form
from seedstation.gui.jobs import Failed, Job, Jobs
from seedstation.gui.messages import say_saved
from seedstation.gui.notices import FindingsList, Notice, ProgressStrip, UnitQuestion
from seedstation.gui.table import Column, Table
from seedstation.gui.table_step import confirm_tables, remembered_options
from seedstation.gui.widgets import STRETCH, ElidedLabel, button, column, row
from seedstation.instruments.formats.table_model import ReadOptions
from seedstation.instruments.formats.table_outline import Outline
from seedstation.instruments.inputs import Inputs, read_inputs
from seedstation.instruments.intake import UNIT, Intake
from seedstation.instruments.reference_files import NoReferences, read_references
from seedstation.methods import unfinished
from seedstation.methods.card import MethodCard, Tally
from seedstation.methods.library import LibraryEntry
from seedstation.methods.method import MethodFile
from seedstation.methods.unfinished import ReferenceChoice
from seedstation.methods.upkeep.kept_references import are_kept
from seedstation.methods.upkeep.testing import MethodTest, Outcome, samples_for
from seedstation.sessions import SUFFIX as SESSION_SUFFIX
from seedstation.spectra.spectrum import Unit

OUTCOME_SEVERITIES = {Outcome.PASSED: None, Outcome.INCONCLUSIVE: Severity.WARNING, Outcome.FAILED: Severity.FAILURE}
WIDTH = 680


def _ask_for_folder(parent: QWidget) -> Path | None:
    return dialogs.open_folder(parent, QCoreApplication.translate("Upkeep", "Folder of samples"), "references")


def _ask_for_table(parent: QWidget) -> Path | None:
    filters = QCoreApplication.translate("Upkeep", "Tables (*.csv *.csv.gz *.xlsx *.txt *.tsv);;All files (*)")
    return dialogs.open_file(parent, QCoreApplication.translate("Upkeep", "Table of samples"), "references", filters)


def save_test_report(parent: QWidget, jobs: Jobs, card: MethodCard, test: MethodTest) -> None:
    def write(path: Path, _progress: Progress) -> None:
        from seedstation.certificates import upkeep_report

        upkeep_report.save_test_report(card, test, path)

    title = QCoreApplication.translate("Upkeep", "Save the test's report")
    name = QCoreApplication.translate("Upkeep", "{name} test {day}.pdf").format(name=card.name, day=test.when.date())
    if path := dialogs.save_file(parent, title, "methods", "*.pdf", name):
        jobs.in_order(partial(write, path), lambda _: say_saved(path))


class SamplePicker(QWidget):
    """A folder or a table, read as samples for one method."""

    changed = Signal()

    def __init__(self, dialog: Dialog, jobs: Jobs, card: MethodCard, name: str, *, labelled: bool) -> None:
        super().__init__()
        self._dialog, self._jobs, self._card, self._labelled = dialog, jobs, card, labelled
        self.path: Path | None = None
        self.unit: Unit | None = None
        self.tables: ReadOptions | None = None  # None until the table step has been through them
        self.intake: Intake | None = None
        self.summary = ElidedLabel(self.tr("Nothing chosen"), "muted")
        self.unit_question, self.problem = UnitQuestion(), Notice()
        folder = button(self.tr("Folder…"), lambda: self._choose(_ask_for_folder(self)))
        table = button(self.tr("Table…"), lambda: self._choose(_ask_for_table(self)))
        folder.setAccessibleName(self.tr("{name}: folder").format(name=name))
        table.setAccessibleName(self.tr("{name}: table").format(name=name))
        self.setLayout(column(row((self.summary, 1), folder, table), self.unit_question, self.problem))
        self.unit_question.confirmed.connect(self._read)
        dialog.finished.connect(lambda: jobs.discard(self))

    def need_classes(self, labelled: bool) -> None:
        self._labelled = labelled
        self._read(self.unit)

    def _choose(self, path: Path | None) -> None:
        if path:
            self.path, self.tables = path, None
            self._read(None)

    def _read(self, unit: Unit | None) -> None:
        if (path := self.path) is None:
            return
        card, labelled, options = self._card, self._labelled, self.tables or remembered_options()

        def read(progress: Progress) -> tuple[Inputs, Intake]:
            if labelled:
                inputs = read_references(path, progress, options)
            else:
                inputs = read_inputs([path], kind=card.kind, options=options, progress=progress)
            return inputs, samples_for(card, inputs.with_unit(unit), progress=progress)

        self.unit, self.intake = unit, None
        self.summary.setText(self.tr("Reading {name}…").format(name=path.name))
        self._dialog.problem.hide()
        self._jobs.latest(self, read, lambda found: self._show(path, *found), self._refuse)
        self.changed.emit()

    def _show(self, path: Path, inputs: Inputs, intake: Intake) -> None:
        if self._ask_about(inputs.tables):
            return
        unconfirmed = 0 if self.unit else len(inputs.without_unit)
        self.unit_question.ask(unconfirmed, inputs.suggested_unit() if unconfirmed else None)
        self.summary.setText(self.tr("{name}: {count:,} samples").format(name=path.name, count=len(intake.samples)))
        failures = [problem for problem in intake.problems if problem.failed and problem.check != UNIT]
        told = self.tr("Inputs that cannot be used: {count}. {first}")
        self.problem.say(Severity.WARNING, told.format(count=len(failures), first=failures[0]) if failures else "")
        self.intake = intake if intake.samples and not unconfirmed else None
        self.changed.emit()

    def _refuse(self, error: Exception) -> None:
        self.summary.setText(self.tr("Nothing chosen"))
        if not (isinstance(error, NoReferences) and self._ask_about(error.tables)):
            self._dialog.refuse(error)

    def _ask_about(self, tables: Sequence[Outline]) -> bool:
        """Whether the table step has to come first."""

        def go_on(options: ReadOptions, _changed: bool) -> None:
            self.tables = options
            self._read(self.unit)

        if self.tables or not tables:
            return False
        self.summary.setText(self.tr("Nothing chosen"))
        unsorted = all(self.path in (Path(each.path), Path(each.path).parent) for each in tables)
        confirm_tables(self, self._jobs, tables, go_on, needs_classes=self._labelled and unsorted)
        return True


class MethodTestDialog(Dialog):
    tested = Signal()
    revision_wanted = Signal(object)  # a ReferenceChoice

    def __init__(self, parent: QWidget, jobs: Jobs, entry: LibraryEntry) -> None:
        title = self.tr("Test “{name}”, version {version}").format(name=entry.card.name, version=entry.card.version)
        advice = self.tr(
            "Choose 20 or more new samples whose class you know, laid out like references. "
            "The result joins the method's record, whatever it is."
        )
        super().__init__(parent, title, advice, WIDTH)
        self._jobs, self._entry = jobs, entry
        self.test: MethodTest | None = None
        self.samples = SamplePicker(self, jobs, entry.card, self.tr("Samples"), labelled=True)
        self.strip, self.outcome = ProgressStrip(), Notice()
        self.strip.cancel_button.hide()
        columns: list[Column[tuple[str, Tally]]] = [
            Column(self.tr("Known class"), lambda each: each[0]),
            Column(self.tr("Right"), lambda each: str(each[1].right), 90),
            Column(self.tr("Wrong"), lambda each: str(each[1].wrong), 90),
            Column(self.tr("Undecided"), lambda each: str(each[1].undecided), 90),
        ]
        self.classes, self.findings = Table(self.tr("Verdicts by class"), columns), FindingsList()
        self.classes.setMinimumHeight(180)
        self.findings.setMaximumHeight(90)
        self.test_button = button(self.tr("Test"), self._start, primary=True)
        self.report_button = button(self.tr("Save the report…"), self._save_report)
        self.revise_button = button(self.tr("Revise with these samples"), self._revise)
        buttons = (self.report_button, self.revise_button, STRETCH, self.test_button, self.close_button())
        fields = form((self.tr("Samples"), self.samples))
        self.lay_out(fields, self.strip, self.outcome, self.classes, self.findings, buttons=buttons)
        self.samples.changed.connect(lambda: self._show(None))
        self._show(None)

    def _start(self) -> None:
        def start(failed: Failed) -> Job:
            assert self.samples.intake and self.samples.path
            work = partial(
                unfinished.try_and_record, self._entry.path, self.samples.intake.samples, self.samples.path.name
            )
            job = self._jobs.alongside(work, self._done, failed)
            self.strip.follow(job, self.tr("Testing"))
            self.samples.setEnabled(False)
            job.finished.connect(lambda: self.samples.setEnabled(True))
            return job

        self.wait_for(start)

    def _done(self, test: MethodTest) -> None:
        self._show(test)
        self.tested.emit()

    def _show(self, test: MethodTest | None) -> None:
        self.test = test
        self.test_button.setEnabled(self.samples.intake is not None)
        self.test_button.setVisible(test is None)
        for each in (self.outcome, self.classes, self.report_button):
            each.setVisible(test is not None)
        self.revise_button.setVisible(test is not None and are_kept(self._entry.key))
        self.findings.setVisible(bool(test and test.findings))
        if test:
            self.outcome.say(OUTCOME_SEVERITIES[test.outcome], str(test.statement))
            self.classes.show_rows(list(test.by_class(self._entry.card).items()))
            self.findings.show_findings(test.findings)

    def _save_report(self) -> None:
        assert self.test
        save_test_report(self, self._jobs, self._entry.card, self.test)

    def _revise(self) -> None:
        assert self.samples.path
        self.revision_wanted.emit(
            ReferenceChoice.for_revising(self._entry, self.samples.path, self.samples.unit, self.samples.tables)
        )
        self.accept()


class RevisionDialog(Dialog):
    revision_wanted = Signal(object)  # a ReferenceChoice

    def __init__(self, parent: QWidget, entry: LibraryEntry) -> None:
        kept, card = are_kept(entry.key), entry.card
        advice = self.tr(
            "Version {version} learns from the method's {count:,} references and from those that you add, which may "
            "be of a new class. You see how it compares with this version before you save it."
        )
        if not kept:
            advice = self.tr(
                "This station does not have the method's references. For version {version}, choose a folder or "
                "table that holds its {count:,} references together with the new ones."
            )
        advice = advice.format(version=card.version + 1, count=sum(card.reference_counts))
        super().__init__(parent, self.tr("Revise “{name}”").format(name=card.name), advice)
        self._entry = entry
        choices = [
            button(self.tr("Add a folder of references…"), lambda: self._go(_ask_for_folder(self)), primary=True),
            button(self.tr("Add a table of references…"), lambda: self._go(_ask_for_table(self))),
        ]
        if kept:
            choices.append(button(self.tr("Add the reviewed samples of a session…"), self._choose_session))
            choices.append(button(self.tr("Only correct its references"), lambda: self._go(entry.path)))
        self.lay_out(*choices, buttons=(STRETCH, button(self.tr("Cancel"), self.reject)))

    def _choose_session(self) -> None:
        self._go(dialogs.open_file(self, self.tr("Session with reviewed samples"), "sessions", f"*{SESSION_SUFFIX}"))

    def _go(self, path: Path | None) -> None:
        if path:
            self.revision_wanted.emit(ReferenceChoice.for_revising(self._entry, path))
            self.accept()


class TransferDialog(Dialog):
    transferred = Signal(object)  # a MethodFile

    def __init__(self, parent: QWidget, jobs: Jobs, entry: LibraryEntry) -> None:
        advice = self.tr(
            "This makes a method for another, or a repaired, spectrometer. Take about a dozen samples that span "
            "the classes. You see its figures before you save it."
        )
        super().__init__(parent, self.tr("Transfer “{name}”").format(name=entry.card.name), advice, WIDTH)
        self._jobs, self._entry = jobs, entry
        self.both = QRadioButton(self.tr("They were measured on both instruments, under the same names"))
        self.known = QRadioButton(self.tr("The old instrument is gone, but I know their classes"))
        self.both.setChecked(True)
        self.old = SamplePicker(self, jobs, entry.card, self.tr("Old instrument"), labelled=False)
        self.new = SamplePicker(self, jobs, entry.card, self.tr("New instrument"), labelled=False)
        self.name = QLineEdit(placeholderText=self.tr("If empty, the method's name and the new instrument's"))
        self.strip = ProgressStrip()
        self.strip.cancel_button.hide()
        self._fields = form(
            (self.tr("Old instrument"), self.old), (self.tr("New instrument"), self.new), (self.tr("Name"), self.name)
        )
        buttons = self.confirm_or_cancel(self.tr("Transfer"), self._start)
        self.lay_out(self.both, self.known, self._fields, self.strip, buttons=buttons)
        self.known.toggled.connect(self.new.need_classes)
        for signal in (self.known.toggled, self.old.changed, self.new.changed):
            signal.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        self._fields.setRowVisible(self.old, self.both.isChecked())
        self.confirm_button.setEnabled(bool(self.new.intake and (self.old.intake or self.known.isChecked())))

    def _start(self) -> None:
        def done(method: MethodFile) -> None:
            self.transferred.emit(method)
            self.accept()

        def start(failed: Failed) -> Job:
            assert self.new.intake
            old = self.old.intake.samples if self.old.intake and self.both.isChecked() else None
            given = self._entry.path, self.new.intake.samples, old, self.name.text().strip()
            job = self._jobs.alongside(partial(unfinished.transfer_and_keep, *given), done, failed)
            self.strip.follow(job, self.tr("Transferring"))
            return job

        self.wait_for(start)
