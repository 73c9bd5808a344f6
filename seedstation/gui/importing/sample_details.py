"""What the checks found for one sample, and what its files say of the instrument."""

from PySide6.QtWidgets import QTabWidget

from seedstation.gui.findings_list import FindingsList
from seedstation.gui.table import Column, Table
from seedstation.gui.units import unit_name
from seedstation.gui.widgets import Card, ElidedLabel
from seedstation.gui.words import moment
from seedstation.sessions.records import SampleRecord


class SampleDetails(Card):
    def __init__(self) -> None:
        self.tabs = QTabWidget()
        super().__init__(self.tabs, margin=8)
        self.findings = FindingsList()
        columns: list[Column] = [Column("", lambda fact: fact[0], 130), Column("", lambda fact: fact[1])]
        self.facts = Table(self.tr("Instrument and files"), columns)
        self.facts.horizontalHeader().hide()
        self.tabs.addTab(self.findings, self.tr("Findings"))
        self.tabs.addTab(self.facts, self.tr("Instrument and files"))
        self.name = ElidedLabel(role="heading")
        self.name.setMaximumWidth(220)
        self.tabs.setCornerWidget(self.name)

    def show_record(self, record: SampleRecord | None) -> None:
        self.name.setText(record.name if record else "")
        self.facts.show_rows(self._facts(record) if record else [])
        if record is None:
            self.findings.show_findings([])
            return
        of_batch = [finding for check in record.checks.values() for finding in check.findings if finding.remedy]
        self.findings.show_findings([*record.summary.findings, *of_batch], self.tr("Every check was passed."))

    def _facts(self, record: SampleRecord) -> list[tuple[str, str]]:
        stored = record.stored_sample
        stated: dict[str, dict[str, None]] = {}
        for scan in stored.scans:
            for key, value in {self.tr("unit"): unit_name(scan.unit), **scan.details}.items():
                stated.setdefault(key.capitalize(), {})[value] = None
        facts = [(key, ", ".join(values)) for key, values in stated.items()]
        for position, scan in enumerate(stored.scans):
            used = position in record.summary.accepted_scans
            facts.append((self.tr("Scan averaged") if used else self.tr("Scan not used"), scan.name))
        facts += [(self.tr("Photo"), stored.photo.file.path)] if stored.photo else []
        facts += [(kind.capitalize(), check.name) for kind, check in record.checks.items()]
        return [*facts, (self.tr("Classified"), f"{moment(record.when)}, {record.by}")]
