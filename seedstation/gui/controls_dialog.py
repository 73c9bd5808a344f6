"""Station > Controls: the day's checks of the instrument, and their charts beside the lots'."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QGridLayout, QWidget

from seedstation.common.errors import Severity
from seedstation.common.files import station_home
from seedstation.common.progress import Progress
from seedstation.common.wording import SHOWN, Message, sentences, word_for
from seedstation.gui import dialogs
from seedstation.gui.dialogs import Dialog, form, suggestions
from seedstation.gui.jobs import Failed, Job
from seedstation.gui.lot.importer import UnitDialog
from seedstation.gui.notices import Notice
from seedstation.gui.plots.control_plot import ControlPlot
from seedstation.gui.signing_in import NameField
from seedstation.gui.table import Column, Table
from seedstation.gui.theme import Mark, severity_mark
from seedstation.gui.widgets import STRETCH, Choices, Label, button, named, row
from seedstation.gui.work import Work
from seedstation.instruments.formats.table_model import ReadOptions
from seedstation.instruments.formats.units import suggest_unit
from seedstation.instruments.samples import Scan
from seedstation.sessions import controls
from seedstation.sessions.control_charts import LOTS, ControlChart, control_charts
from seedstation.sessions.control_log import ControlLog, LoggedCheck
from seedstation.sessions.lot_import import read_check_scan
from seedstation.sessions.records import CheckKind, InstrumentCheck
from seedstation.sessions.session import Session
from seedstation.spectra.spectrum import Unit

Check = LoggedCheck | InstrumentCheck
News = tuple[Severity | None, Sequence[Message]]
Change = Callable[[Session | None], News]


def _gravest(check: Check) -> Severity | None:
    severities = {finding.severity for finding in check.findings}
    return next((each for each in (Severity.FAILURE, Severity.WARNING) if each in severities), None)


class ControlsDialog(Dialog):
    def __init__(self, parent: QWidget, work: Work) -> None:
        advice = self.tr("A check recorded here goes to every lot that is measured on that instrument that day.")
        super().__init__(parent, self.tr("Controls"), advice, width=1060)
        self._work = work
        self._checks: list[Check] = []
        self._charts: list[ControlChart] = []
        self.instrument = named(Choices(), self.tr("Instrument"))
        self.method = named(Choices(), self.tr("Method"))
        self.instrument.activated.connect(self._show_instrument)
        self.method.activated.connect(self._show_lots)
        self.instrument.setMinimumWidth(200)
        self.method.setMaximumWidth(150)
        self.plots: dict[str, ControlPlot] = {
            CheckKind.CONTROL: ControlPlot(
                self.tr("Control sample"),
                self.tr("Measure one stable sample each day. Its chart starts with the second scan."),
            ),
            LOTS: ControlPlot(
                self.tr("Lots"), self.tr("Each lot's distance from its method's references appears here.")
            ),
            CheckKind.BLANK: ControlPlot(self.tr("Blank"), self.tr("No blank pellet has been recorded.")),
            CheckKind.SCALE: ControlPlot(self.tr("Polystyrene"), self.tr("No polystyrene film has been recorded.")),
        }
        self.plots[LOTS].add_tool(self.method)
        grid = QGridLayout()
        for at, plot in enumerate(self.plots.values()):
            grid.addWidget(plot, *divmod(at, 2))
            grid.setColumnStretch(at % 2, 1)
            grid.setRowStretch(at // 2, 1)
        self.checks = Table(self.tr("Checks"), self._columns(), key=lambda check: check.id)
        self.checks.setFixedHeight(110)
        self.checks.picked.connect(self._enable)
        self.news = Notice()
        self.withdraw_button = button(self.tr("Withdraw…"), self._withdraw)
        self.restart_button = button(self.tr("Start new limits…"), self._restart)
        recording = [
            button(text, partial(self._choose, kind))
            for kind, text in (
                (CheckKind.CONTROL, self.tr("Record the control sample…")),
                (CheckKind.BLANK, self.tr("Record a blank…")),
                (CheckKind.SCALE, self.tr("Record polystyrene…")),
            )
        ]
        self.lay_out(
            row(*recording, STRETCH, Label(self.tr("Instrument"), "muted"), self.instrument),
            (grid, 1),
            self.checks,
            self.news,
            buttons=(self.withdraw_button, self.restart_button, STRETCH, self.close_button()),
        )
        self.resize(self.minimumWidth(), parent.window().height() - 30)
        self._enable()
        self._change(lambda _: (None, ()))

    def _columns(self) -> list[Column[Check]]:
        def outcome(check: Check) -> str:
            if check.withdrawal:
                return self.tr("Withdrawn by {by}: {reason}").format(
                    by=check.withdrawal.by, reason=check.withdrawal.reason
                )
            return sentences(
                *(each.cause for each in check.findings if each.severity is (_gravest(check) or Severity.NOTE))
            )

        def mark(check: Check) -> Mark:
            return severity_mark(Severity.NOTE if check.withdrawal else _gravest(check))

        return [
            Column(self.tr("Recorded"), lambda check: f"{check.when:%Y-%m-%d %H:%M}", 130),
            Column(self.tr("Check"), lambda check: word_for("Check", check.kind), 120),
            Column(self.tr("Scan"), lambda check: check.name, 160),
            Column(self.tr("By"), lambda check: check.by, 100),
            Column(self.tr("Outcome"), outcome, mark=mark),
        ]

    def _change(self, change: Change, asking: Dialog | None = None) -> None:
        """Then everything is read again. `asking` is the dialog that shows a refusal, and closes on success."""

        def work(session: Session | None, _progress: Progress) -> tuple[News, list[Check], list[ControlChart]]:
            news, log = change(session), ControlLog(station_home())
            logged = log.checks()
            own = controls.all_checks(session.state, but=logged) if session else []
            return news, sorted([*logged, *own], key=lambda check: check.when), control_charts(log)

        def done(found: tuple[News, list[Check], list[ControlChart]]) -> None:
            if asking:
                asking.accept()
            self._show(*found)

        def start(failed: Failed) -> Job:
            if self._work.session:
                return self._work.change(work, done, failed)
            return self._work.jobs.in_order(partial(work, None), done, failed)

        (asking or self).wait_for(start)

    def _show(self, news: News, checks: list[Check], charts: list[ControlChart]) -> None:
        arrived = checks[-1].instrument if len(checks) > len(self._checks) else None
        chosen = self.instrument.currentData() if arrived is None else arrived
        self._checks, self._charts = checks, charts
        self.news.say(news[0], sentences(*map(SHOWN.in_full, news[1])))
        self.instrument.clear()
        for name in dict.fromkeys([*(check.instrument for check in checks), *(chart.instrument for chart in charts)]):
            self.instrument.addItem(name or self.tr("Not stated"), name)
        self.instrument.setCurrentIndex(max(0, self.instrument.findData(chosen)))
        self._show_instrument()

    def _show_instrument(self) -> None:
        instrument = self.instrument.currentData()
        self.checks.show_rows([check for check in reversed(self._checks) if check.instrument == instrument])
        charts = {chart.subject: chart for chart in self._charts if chart.instrument == instrument}
        for kind in CheckKind:
            self._plot(kind, charts.get(kind))
        self.method.clear()
        for at, chart in enumerate(self._charts):
            if (chart.instrument, chart.subject) == (instrument, LOTS):
                self.method.insertItem(0, chart.method, at)
        self.method.setCurrentIndex(0)
        self.method.setVisible(self.method.count() > 1)
        self._show_lots()
        self._enable()

    def _show_lots(self) -> None:
        self._plot(LOTS, self._charts[self.method.currentData()] if self.method.count() else None)

    def _plot(self, subject: str, chart: ControlChart | None) -> None:
        self.plots[subject].show_points(str(chart.title) if chart else "", chart.points if chart else ())

    def _enable(self) -> None:
        self.withdraw_button.setEnabled(len(self.checks.selected) == 1 and not self.checks.selected[0].withdrawal)
        self.restart_button.setEnabled(bool(self._charts))
        self.instrument.setEnabled(self.instrument.count() > 1)

    def _choose(self, kind: CheckKind) -> None:
        def confirm(scan: Scan) -> None:
            if scan.spectrum.unit.known:
                record(None)
            else:
                UnitDialog(self, 1, suggest_unit(scan.spectrum), record).open()

        def record(unit: Unit | None) -> None:
            assert path
            self._change(partial(_record, kind, path, unit))

        if path := dialogs.open_file(self, self.tr("Choose the scan"), "scans"):
            self._work.jobs.latest(self, lambda _: read_check_scan(path), confirm, self.refuse)
            self.finished.connect(lambda: self._work.jobs.discard(self))

    def _withdraw(self) -> None:
        (check,) = self.checks.selected

        def withdraw(by: str, reason: str, session: Session | None) -> News:
            told = controls.withdraw_check(check.id, by=by, reason=reason, session=session)
            return Severity.NOTE, [Message("controls.withdrawn", scan=check.name), *told]

        advice = self.tr("It stays on record, and no longer speaks for any sample. Its lots need approving again.")
        title = self.tr("Withdraw {scan}").format(scan=check.name)
        self._ask(title, advice, self.tr("Withdraw"), [self.tr("The wrong file was chosen")], withdraw)

    def _restart(self) -> None:
        instrument = self.instrument.currentData()

        def restart(by: str, reason: str, _session: Session | None) -> News:
            controls.restart_limits(instrument, by=by, reason=reason)
            return Severity.NOTE, [Message("controls.restarted")]

        advice = self.tr("Earlier points stay on this instrument's charts, and no longer set their limits.")
        reasons = [self.tr("The instrument was repaired"), self.tr("A new control sample")]
        self._ask(self.tr("Start new limits"), advice, self.tr("Start"), reasons, restart)

    def _ask(
        self,
        title: str,
        advice: str,
        action: str,
        reasons: list[str],
        change: Callable[[str, str, Session | None], News],
    ) -> None:
        def confirm() -> None:
            signature, decide = name.signature(), partial(change, name.currentText(), reason.currentText())

            def signed(session: Session | None) -> News:
                with signature():
                    return decide(session)

            self._change(signed, question)

        question, name, reason = Dialog(self, title, advice), NameField(), suggestions(reasons)
        fields = form((self.tr("Reason"), reason), (self.tr("Your name"), name))
        question.lay_out(fields, buttons=question.confirm_or_cancel(action, confirm))
        question.open()


def _record(kind: CheckKind, path: Path, unit: Unit | None, session: Session | None) -> News:
    check, told = controls.record_check(kind, read_check_scan(path, ReadOptions(unit)), session)
    severity = _gravest(check)
    return severity, [*(each.message for each in check.findings if severity in (None, each.severity)), *told]
