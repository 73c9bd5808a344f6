"""One sample's verdict, large enough to read from the instrument."""

from collections.abc import Callable

from PySide6.QtCore import QCoreApplication, QRect, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy

from seedstation.gui import words
from seedstation.gui.marks import Mark
from seedstation.gui.plots.bars import ProbabilityBars
from seedstation.gui.widgets import STRETCH, Card, ElidedLabel, Label, button, row
from seedstation.methods.results import Verdict
from seedstation.sessions.records import SampleRecord
from seedstation.sessions.review import concerns

LARGEST, SMALLEST = 54, 18  # pixels
MARK = 52
LONGEST_NOTE = 260  # characters; the Import panel has the findings in full


class Headline(Label):
    """A mark and a few words, as large as they fit."""

    def __init__(self) -> None:
        super().__init__()
        self.mark: Mark | None = None
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(0, LARGEST + 16)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, _event: QPaintEvent) -> None:
        room = self.rect().adjusted(MARK + 14 if self.mark else 0, 0, 0, 0)
        font, flags = self.font(), Qt.AlignmentFlag.AlignVCenter.value | Qt.TextFlag.TextWordWrap.value
        font.setWeight(QFont.Weight.DemiBold)
        for size in range(LARGEST, SMALLEST - 1, -4):
            font.setPixelSize(size)
            needed = QFontMetrics(font).boundingRect(room, flags, self.text())
            if needed.width() <= room.width() and needed.height() <= room.height() + size // 4:
                break
        with QPainter(self) as painter:
            if self.mark:
                self.mark.icon.paint(painter, QRect(0, (self.height() - MARK) // 2, MARK, MARK))
            painter.setFont(font)
            painter.drawText(room, flags, self.text())


class VerdictCard(Card):
    def __init__(self, measure_again: Callable[[], object]) -> None:
        self.again_button = button(QCoreApplication.translate("VerdictCard", "Measure again…"), measure_again)
        self.sample, self.standing = ElidedLabel(role="figure"), Label(role="muted")
        self.headline, self.note, self.probabilities = Headline(), Label(wrap=True), ProbabilityBars()
        super().__init__(
            row((self.sample, 1), self.standing),
            self.headline,
            self.probabilities,
            row((self.note, 1), self.again_button),
            STRETCH,
            margin=12,
        )
        self.layout().setSpacing(2)  # type: ignore[union-attr]

    def show_record(self, record: SampleRecord | None) -> None:
        self.sample.setText(record.name if record else self.tr("No sample selected"))
        self.headline.mark = words.standing_mark(record) if record else None
        self.headline.setText(self._headline(record) if record else "")
        self.headline.update()
        self.standing.setText(self._standing(record) if record else "")
        self.probabilities.show_result(record.summary if record else None)
        note = self._note(record) if record else self.tr("Select a sample in the list.")
        self.note.setText(note if len(note) <= LONGEST_NOTE else f"{note[:LONGEST_NOTE]}…")
        self.note.setVisible(bool(note))
        self.again_button.setVisible(bool(record and not (record.class_name or record.exclusion)))

    def _headline(self, record: SampleRecord) -> str:
        return words.counted_as(record) or words.standing_mark(record).word

    def _standing(self, record: SampleRecord) -> str:
        if record.override or record.exclusion:
            return self.tr("The model said: {answer}").format(answer=words.model_answer(record.summary)[:40])
        if confidence := words.confidence_text(record):
            return self.tr("Classified, confidence {confidence}").format(confidence=confidence)
        return self.tr("Ambiguous: no class is given") if record.summary.candidates else self.tr("No class is given")

    def _note(self, record: SampleRecord) -> str:
        result = record.summary
        if result.verdict is Verdict.CLASSIFIED:
            return " ".join(concerns(record))
        decisions = concerns(record)[1:]
        if record.override or record.exclusion:
            return " ".join(decisions)
        if result.verdict is Verdict.REJECTED:
            remedies = dict.fromkeys(finding.remedy for finding in result.findings if finding.failed)
            return " ".join([result.reason, *remedies])
        unknown = self.tr("Check that it is the right material, and measure it again.")
        return " ".join([result.reason, unknown if result.verdict is Verdict.UNKNOWN else "", *decisions]).strip()
