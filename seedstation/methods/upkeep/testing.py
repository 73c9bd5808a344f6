"""Testing a method on new samples of known class."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from seedstation import SOFTWARE
from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.progress import SILENT, Progress
from seedstation.common.wording import NOTHING, Message
from seedstation.instruments.duplicates import is_usable
from seedstation.instruments.fingerprints import find, readings_of
from seedstation.instruments.grouping import name_key
from seedstation.instruments.inputs import Inputs
from seedstation.instruments.intake import Intake, form_samples
from seedstation.instruments.samples import Sample
from seedstation.instruments.tray_intake import reference_seeds
from seedstation.methods.card import MethodCard, Tally
from seedstation.methods.method import Method
from seedstation.methods.metrics import lower_limit
from seedstation.methods.results import Verdict
from seedstation.photos.trays import Sight

FEWEST_TO_PASS = 20  # samples, or groups where they are stated
MORE_UNDECIDED = 0.1  # than in validation
MOSTLY_UNDECIDED, MUCH_WRONG = 0.5, 0.1  # in validation


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class TestedSample:
    sample: str
    label: str
    verdict: Verdict
    best_class: str | None
    confidence: float | None

    @property
    def class_name(self) -> str | None:
        return self.best_class if self.verdict is Verdict.CLASSIFIED else None


@dataclass(frozen=True)
class MethodTest:
    method_sha256: str
    source: str  # the name of the folder or table
    when: datetime
    software: str
    outcome: Outcome
    reason: Message
    tally: Tally
    accuracy: float  # of the best class, whatever the verdict
    answers: tuple[TestedSample, ...]
    findings: tuple[Finding, ...]

    @property
    def statement(self) -> Message:
        tally = self.tally
        counts = Message("test.counts", total=tally.total, right=tally.right, wrong=tally.wrong, open=tally.undecided)
        return Message("test.statement", outcome=self.outcome, counts=counts, reason=self.reason)

    def by_class(self, card: MethodCard) -> dict[str, Tally]:
        labels = sorted({each.label for each in self.answers})
        return {label: _tally(card, [each for each in self.answers if each.label == label]) for label in labels}


def samples_for(
    card: MethodCard, inputs: Inputs, scans_per_sample: int | None = None, progress: Progress = SILENT
) -> Intake:
    """Formed as the method's references were."""
    intake = form_samples(inputs, scans_per_sample=scans_per_sample, usual_scans=card.scans_per_sample)
    whole_trays = card.takes is Sight.TRAY and not any(sample.tray for sample in intake.samples)
    return reference_seeds(intake, progress) if whole_trays else intake


def try_method(method: Method, samples: Sequence[Sample], source: str, progress: Progress = SILENT) -> MethodTest:
    card = method.card
    spellings = {name_key(name): name for name in card.classes}
    usable = [sample for sample in samples if is_usable(sample)]
    tested = unseen(method, usable)
    if not tested:
        raise SeedStationError("test.nothing_new")
    labels = [spellings.get(name_key(sample.label or ""), sample.label or "") for sample in tested]
    if set(labels).isdisjoint(card.classes):
        raise SeedStationError("method.no_such_class", method=card.name, class_name=labels[0], classes=card.classes)

    results = method.classify(tested, progress)
    answers = tuple(
        TestedSample(result.sample, label, result.verdict, result.best_class, result.confidence)
        for label, result in zip(labels, results, strict=True)
    )
    tally = _tally(card, answers)
    origins = len({sample.group or at for at, sample in enumerate(tested)})
    outcome, reason = _conclusion(card, tally, origins, [name for name in card.classes if name not in labels])
    known = [each for each in answers if each.label in card.classes]
    notes = []
    if len(tested) < len(usable):
        notes.append(Message("test.references_left_out", count=len(usable) - len(tested)))
    if strange := sorted(set(labels).difference(card.classes)):
        notes.append(Message("test.other_classes", classes=strange))
    if shared := {sample.group for sample in tested} & {each.group for each in card.validation.answers}:
        notes.append(Message("test.shared_groups", groups=sorted(filter(None, shared))))
    return MethodTest(
        method.sha256,
        source,
        datetime.now(UTC),
        SOFTWARE,
        outcome,
        reason,
        tally,
        accuracy=sum(each.best_class == each.label for each in known) / len(known),
        answers=answers,
        findings=tuple(Finding("test", Severity.WARNING, note) for note in notes),
    )


def last_outcome(tests: Sequence[MethodTest]) -> Outcome | None:
    """Of the latest test that concluded anything."""
    return next((test.outcome for test in reversed(tests) if test.outcome is not Outcome.INCONCLUSIVE), None)


def disqualification(card: MethodCard, tests: Sequence[MethodTest]) -> Message:
    """Why the method is plainly not fit for use; nothing if it may be."""
    tally = card.validation.tally
    if last_outcome(tests) is Outcome.FAILED:
        return Message("fitness.failed_test")
    most_wrong = max(MUCH_WRONG, 1.5 * card.rule.error_rate)
    poor = tally.undecided > MOSTLY_UNDECIDED * tally.total or tally.wrong > most_wrong * tally.total
    return tally.statement if poor else NOTHING


def unseen(method: Method, samples: Sequence[Sample]) -> list[Sample]:
    """Those that had no part in making the method. Format 1 knows its references only by name and class."""
    if (index := method.reference_fingerprints) is None:
        references = {(each.sample, each.label) for each in method.card.validation.answers}
        return [sample for sample in samples if (sample.name, sample.label) not in references]
    return [sample for sample in samples if not any(find(reading, index) for reading in readings_of(sample))]


def _tally(card: MethodCard, answers: Sequence[TestedSample]) -> Tally:
    """For a class that the method does not have, giving no class is right."""
    return Tally.of((each.label if each.label in card.classes else None, each.class_name) for each in answers)


def _conclusion(card: MethodCard, found: Tally, origins: int, untested: list[str]) -> tuple[Outcome, Message]:
    """It fails only where chance cannot explain the excess: by one-sided Clopper-Pearson limits at 95 %."""
    validated = card.validation.tally
    wrong = max(card.rule.error_rate, validated.wrong / validated.total)
    undecided = min(1.0, validated.undecided / validated.total + MORE_UNDECIDED)
    if lower_limit(found.wrong, found.total) > wrong:
        return Outcome.FAILED, Message("test.too_many_wrong", allowed=wrong)
    if lower_limit(found.undecided, found.total) > undecided:
        return Outcome.FAILED, Message("test.too_many_undecided", allowed=undecided)
    if found.wrong > wrong * found.total or found.undecided > undecided * found.total:
        return Outcome.INCONCLUSIVE, Message("test.may_be_chance")
    if origins < FEWEST_TO_PASS:
        return Outcome.INCONCLUSIVE, Message("test.too_few", fewest=FEWEST_TO_PASS)
    if untested:
        return Outcome.INCONCLUSIVE, Message("test.classes_missing", classes=untested)
    return Outcome.PASSED, Message("test.as_validated")
