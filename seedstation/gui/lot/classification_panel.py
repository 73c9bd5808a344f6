"""The Classification panel: the samples to review, one verdict large enough to read from the instrument, the tally."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from seedstation.common.errors import Severity
from seedstation.common.progress import Progress
from seedstation.common.stored_prose import reworded
from seedstation.common.wording import sentences
from seedstation.gui.lot.lot_dialogs import Decision, DecisionDialog
from seedstation.gui.lot.lot_menu import LotCommands
from seedstation.gui.lot.lot_panel import (
    LoadedSamples,
    LotPanel,
    SampleTable,
    candidates,
    confidence_text,
    model_answer,
    standing_mark,
)
from seedstation.gui.lot.tally import LotOutcome, Tally
from seedstation.gui.lot.tray_results import LotTrayView
from seedstation.gui.plots.diagrams import MOST_PROBABILITIES, ProbabilityBars
from seedstation.gui.plots.model_plots import EvidencePlot, MapPlot
from seedstation.gui.plots.photo_views import Gallery, PhotoView
from seedstation.gui.settings import splitter
from seedstation.gui.theme import Mark, against_mark, on_theme_change, set_role
from seedstation.gui.widgets import STRETCH, Card, ElidedLabel, EmptyHint, Label, button, column, row
from seedstation.gui.work import Work
from seedstation.instruments.samples import Kind, Sample
from seedstation.methods.card import MethodCard
from seedstation.methods.results import Result, Verdict
from seedstation.photos.decoding import Photo
from seedstation.sessions.records import Lot, SampleRecord
from seedstation.sessions.review import awaits_review, concerns
from seedstation.sessions.standing import Standing

LARGEST, SMALLEST = 54, 18  # pixels
MARK = 52
MARGIN = 10
NO_LIMIT = 2**24 - 1  # Qt's own for a widget's size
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
        super().__init__(top, middle, self.probabilities, self.remark, self.reason, STRETCH, margin=MARGIN)
        self.layout().setSpacing(0)  # type: ignore[union-attr]
        self._shown: tuple[SampleRecord | None, Collection[str]] = None, ()
        on_theme_change(self._show_again)

    def make_room_for(self, card: MethodCard | None) -> None:
        """Beside a photo it takes no more than its bars need, and the photo gets the rest."""
        if card and card.kind is Kind.PHOTOS:
            lines = min(len(card.classes), MOST_PROBABILITIES) + 1
            above = self.sample.sizeHint().height() + self.headline.sizeHint().height() + 2 * MARGIN
            self.setMaximumHeight(above + lines * (self.fontMetrics().height() + 4))
        else:
            self.setMaximumHeight(NO_LIMIT)

    def show_record(self, record: SampleRecord | None, adverse: Collection[str] = ()) -> None:
        self._shown = record, adverse
        counts_against = bool(record and record.class_name in adverse)
        self.sample.setText(record.name if record else self.tr("No sample selected"))
        self.headline.mark = against_mark() if counts_against else standing_mark(record, adverse) if record else None
        self.headline.setText(record.class_name or standing_mark(record).word if record else "")
        set_role(self.headline, "bad" if counts_against else "")
        self.headline.update()
        self.standing.setText(self._standing(record) if record else "")
        self.probabilities.show_result(record.summary if record else None)
        notes = [against_mark().word] if counts_against else []
        note = sentences(*notes, *self._notes(record)) if record else self.tr("Select a sample in the list.")
        self.remark.setText(note)
        self.remark.setVisible(bool(self.probabilities.bars))
        self.reason.setText(note if len(note) <= LONGEST_NOTE else f"{note[:LONGEST_NOTE]}…")
        self.reason.setVisible(not self.probabilities.bars)
        self.again_button.setVisible(bool(record and not (record.class_name or record.exclusion)))

    def _show_again(self) -> None:
        self.show_record(*self._shown)

    def _standing(self, record: SampleRecord) -> str:
        if record.override or record.exclusion:
            return self.tr("The model said: {answer}").format(answer=model_answer(record.summary))
        if confidence := confidence_text(record):
            return self.tr("Classified, confidence {confidence}").format(confidence=confidence)
        return self.tr("No class is given")

    def _notes(self, record: SampleRecord) -> list[str]:
        result = record.summary
        notes = [str(concern) for concern in concerns(record)]
        if result.verdict is Verdict.CLASSIFIED:
            return notes
        others = notes[1:]  # the first is the verdict itself
        if record.override or record.exclusion:
            return others
        if result.verdict is Verdict.AMBIGUOUS:
            return [self.tr("It could be {candidates}.").format(candidates=candidates(result)), *others]
        if result.verdict is Verdict.UNKNOWN:
            return [str(result.reason), self.tr("Check that it is the right material."), *others]
        return [str(result.reason), *dict.fromkeys(finding.remedy for finding in result.findings if finding.failed)]


class Verdicts(QWidget):
    def __init__(
        self, work: Work, samples: LoadedSamples, commands: LotCommands, go_report: Callable[[], object]
    ) -> None:
        super().__init__()
        self._work, self._samples = work, samples
        self._photos = False
        self._standing: Standing | None = None
        self.exceptions = Label(role="muted")
        self.table = SampleTable(work, self.tr("Samples, exceptions first"), quality=False)
        self.override_button = button(self.tr("Override…"), partial(self._decide, Decision.OVERRIDE))
        self.exclude_button = button(self.tr("Exclude…"), partial(self._decide, Decision.EXCLUDE))
        self.withdraw_button = button(self.tr("Withdraw…"), partial(self._decide, Decision.WITHDRAW))
        self.withdraw_button.setToolTip(self.tr("Take back the override or exclusion"))
        self.leave_button = button(self.tr("Reviewed, leave it…"), partial(self._decide, Decision.LEAVE))
        self.waiting_button = button(self.tr("Select all that wait"), self._select_waiting)
        self.card = VerdictCard(commands.importer.measure_again)
        self.tally = Tally()
        specify = button(self.tr("Specification…"), commands.set_specification)
        self.outcome = LotOutcome(specify, button(self.tr("Go to Report"), go_report, primary=True))
        self.device = ElidedLabel(role="muted")
        self.device.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._why, self._among = QStackedWidget(), QStackedWidget()

        review = Card(
            row(Label(self.tr("Review"), "heading"), self.exceptions, (self.device, 1)),
            self.table,
            row(self.leave_button, self.waiting_button, STRETCH, gap=6),
            row(self.override_button, self.exclude_button, self.withdraw_button, STRETCH, gap=6),
            margin=10,
        )
        middle = splitter("verdict", {self.card: 235, self._why: 280}, vertical=True)
        right = splitter("tally", {self.tally: 270, self._among: 245}, vertical=True)
        sides = splitter("classification", {review: 435, middle: 475, right: 340})
        work.moved.connect(self._forget)
        self.setLayout(column((sides, 1), self.outcome))
        self._forget()

    @cached_property
    def evidence(self) -> EvidencePlot:
        self._why.addWidget(plot := EvidencePlot())
        return plot

    @cached_property
    def photo(self) -> PhotoView:
        self._why.addWidget(view := PhotoView(self._work.jobs))
        return view

    @cached_property
    def map(self) -> MapPlot:
        self._among.addWidget(plot := MapPlot())
        plot.picked.connect(lambda name: self._work.select([name]))
        return plot

    @cached_property
    def gallery(self) -> Gallery:
        self._among.addWidget(gallery := Gallery())
        gallery.picked.connect(lambda name: self._work.select([name]))
        return gallery

    @cached_property
    def trays(self) -> LotTrayView:
        self._among.addWidget(view := LotTrayView(self._work))
        view.picked.connect(lambda name: self._work.select([name]))
        return view

    def show_lot(self, lot: Lot) -> None:
        self._photos = bool(lot.method and lot.method.card.kind is Kind.PHOTOS)
        self.card.make_room_for(lot.method.card if lot.method else None)
        method = self._work.method
        self.device.setText(self.tr("Runs on: {device}").format(device=reworded(method.device)) if method else "")

    def show_standing(self, standing: Standing) -> None:
        self._standing = self.table.standing = standing
        self.table.show_rows(standing.order)
        self.table.select(self._work.selection, reveal=False)
        left = self.tr("{count:,} left to review").format(count=len(standing.waiting))
        self.exceptions.setText(left if standing.waiting else self.tr("nothing left to review"))
        self.waiting_button.setEnabled(bool(standing.waiting))
        self.tally.show_standing(standing)
        self.outcome.show_standing(standing)
        self._work.jobs.discard(self._among)
        if standing.lot.tray_seeds:
            self._among.setCurrentWidget(self.trays)
            self.trays.show_lot(standing.lot)
        elif self._photos:
            self._samples.request(standing.lot, self._show_gallery)
        else:
            self._work.jobs.in_turns(self._among, self._show_map(standing))

    def show_selection(self) -> None:
        if (standing := self._work.standing) is None:
            return  # whether the seed's class is a finding is not known yet
        record = standing.shown.records[self._work.record.name] if self._work.record else None
        self.card.show_record(record, standing.adverse)
        self.table.select(self._work.selection)
        for decision, each in (
            (Decision.OVERRIDE, self.override_button),
            (Decision.EXCLUDE, self.exclude_button),
            (Decision.WITHDRAW, self.withdraw_button),
            (Decision.LEAVE, self.leave_button),
        ):
            each.setEnabled(bool(self._open_to(decision)))
        if isinstance(among := self._among.currentWidget(), MapPlot | Gallery):
            among.select(self._work.selection)
        elif isinstance(among, LotTrayView):
            among.follow_selection()
        photos = self._photos

        def read(_progress: Progress) -> tuple[Result | None, Photo | None]:
            return (record.result, record.sample.photo if photos else None) if record else (None, None)

        self._work.jobs.latest(self._why, read, lambda found: self._show_why(*found))

    def _forget(self) -> None:
        """Another lot's answers must not stand under this one's name."""
        self._standing = None
        self._work.jobs.discard(self._among)
        self.table.show_rows(())
        self.card.show_record(None)
        self.outcome.say(Severity.NOTE, self.tr("Working out the result…"))

    def _show_map(self, standing: Standing) -> Iterator[None]:
        """After the verdict, which should not wait for it."""
        self._among.setCurrentWidget(self.map)
        yield
        self.map.show_results(self._work.method, [record.summary for record in standing.order])
        self.map.select(self._work.selection)

    def _show_gallery(self, samples: list[Sample], results: list[Result]) -> None:
        if standing := self._standing:
            self._among.setCurrentWidget(self.gallery)
            self.gallery.show_samples(samples, list(map(standing.told, results)), standing.adverse)
            self.gallery.select(self._work.selection)

    def _show_why(self, result: Result | None, photo: Photo | None) -> None:
        self._why.setCurrentWidget(self.photo if self._photos else self.evidence)
        if self._photos:
            self.photo.show_photo(photo, result)
        else:
            self.evidence.show_result(result, self._work.method)

    def _open_to(self, decision: Decision) -> list[str]:
        """Those of the selected samples that the decision would change."""
        if (standing := self._standing) is None:
            return []
        records = [standing.lot.records[name] for name in self._work.selection if name in standing.lot.records]
        applies: dict[Decision, Callable[[SampleRecord], object]] = {
            Decision.OVERRIDE: lambda _: True,
            Decision.EXCLUDE: lambda record: not record.exclusion,
            Decision.WITHDRAW: lambda record: record.override or record.exclusion,
            Decision.LEAVE: awaits_review,
        }
        return [record.name for record in records if applies[decision](record)]

    def _select_waiting(self) -> None:
        if self._standing:
            self._work.select(self._standing.waiting)

    def _decide(self, decision: Decision) -> None:
        if (standing := self._standing) and (names := self._open_to(decision)):
            dialog, decided = DecisionDialog(self, self._work, standing, names, decision), set(names)
            following = [name for name in standing.waiting if name not in decided][:1]
            if decision is Decision.LEAVE and following:
                dialog.accepted.connect(lambda: self._work.select(following))
            dialog.open()


class ClassificationPanel(LotPanel):
    def __init__(
        self,
        work: Work,
        samples: LoadedSamples,
        commands: LotCommands,
        go_import: Callable[[], object],
        go_report: Callable[[], object],
    ) -> None:
        super().__init__(work)
        self._samples, self._commands, self._go_report = samples, commands, go_report
        self._import_button = button(self.tr("Go to Import"), go_import, primary=True)
        self.empty = EmptyHint("", "", self._import_button)
        commands.watch.changed.connect(self.refresh)

    @cached_property
    def verdicts(self) -> Verdicts:
        return Verdicts(self.work, self._samples, self._commands, self._go_report)

    def show_lot(self, lot: Lot) -> None:
        if lot.records:
            self.turn_to(self.verdicts)
            self.verdicts.show_lot(lot)
            return
        if folder := self._commands.watch.folder:
            advice = self.tr("Save its scans or its photo in {folder}. The verdict appears here by itself.")
            self.empty.say(self.tr("Waiting for the first seed"), advice.format(folder=folder.folder))
        else:
            self.empty.say(self.tr("No verdicts yet"), self.tr("Import the lot's scans or photos, or watch a folder."))
        self._import_button.setVisible(folder is None)
        self.turn_to(self.empty)

    def show_standing(self, standing: Standing) -> None:
        if standing.lot.records:
            self.verdicts.show_standing(standing)

    def show_selection(self) -> None:
        if isinstance(page := self.pages.currentWidget(), Verdicts):
            page.show_selection()
