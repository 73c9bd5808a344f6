"""One sample's verdict, large enough to read from the instrument."""

from collections.abc import Callable

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy

from seedstation.gui import words
from seedstation.gui.marks import Mark, against_mark
from seedstation.gui.plots.bars import ProbabilityBars
from seedstation.gui.theme import set_role
from seedstation.gui.widgets import STRETCH, Card, ElidedLabel, Label, button, row
from seedstation.methods.results import Verdict
from seedstation.sessions.lot_details import Specification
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
        self.again_button = button(self.tr("Measure again…"), measure_again)
        self.sample, self.standing = ElidedLabel(role="figure"), ElidedLabel(role="muted")
        self.standing.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.headline, self.probabilities = Headline(), ProbabilityBars()
        # Under the bars there is room for one line; without them, for the whole reason.
        self.remark, self.reason = ElidedLabel(), Label(wrap=True)
        top, middle = row((self.sample, 2), (self.standing, 3)), row((self.headline, 1), self.again_button)
        super().__init__(top, middle, self.probabilities, self.remark, self.reason, STRETCH, margin=10)
        self.layout().setSpacing(0)  # type: ignore[union-attr]

    def show_record(self, record: SampleRecord | None, specification: Specification | None) -> None:
        counts_against = bool(record and specification and record.class_name in specification.classes)
        self.sample.setText(record.name if record else self.tr("No sample selected"))
        self.headline.mark = words.standing_mark(record) if record else None
        if counts_against:  # from across the bench, a tick reads as a pass
            self.headline.mark = against_mark()
        self.headline.setText(record.class_name or words.standing_mark(record).word if record else "")
        set_role(self.headline, "bad" if counts_against else "")
        self.headline.update()
        self.standing.setText(self._standing(record) if record else "")
        self.probabilities.show_result(record.summary if record else None)
        notes = [against_mark().word] if counts_against else []
        note = " ".join(notes + self._notes(record)) if record else self.tr("Select a sample in the list.")
        self.remark.setText(note)
        self.remark.setVisible(bool(self.probabilities.bars))
        self.reason.setText(note if len(note) <= LONGEST_NOTE else f"{note[:LONGEST_NOTE]}…")
        self.reason.setVisible(not self.probabilities.bars)
        self.again_button.setVisible(bool(record and not (record.class_name or record.exclusion)))

    def _standing(self, record: SampleRecord) -> str:
        if record.override or record.exclusion:
            return self.tr("The model said: {answer}").format(answer=words.model_answer(record.summary))
        if confidence := words.confidence_text(record):
            return self.tr("Classified, confidence {confidence}").format(confidence=confidence)
        return self.tr("No class is given")

    def _notes(self, record: SampleRecord) -> list[str]:
        result = record.summary
        if result.verdict is Verdict.CLASSIFIED:
            return concerns(record)
        others = concerns(record)[1:]  # the first is the verdict itself
        if record.override or record.exclusion:
            return others
        if result.verdict is Verdict.AMBIGUOUS:
            return [self.tr("It could be {candidates}.").format(candidates=words.candidates(result)), *others]
        if result.verdict is Verdict.UNKNOWN:
            return [result.reason, self.tr("Check that it is the right material."), *others]
        return [result.reason, *dict.fromkeys(finding.remedy for finding in result.findings if finding.failed)]
