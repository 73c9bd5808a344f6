"""Whether a method is fit for use: one plain judgement, what it can certify, and what would help most."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from seedstation.common.errors import Severity
from seedstation.common.wording import NOTHING, Message, joined
from seedstation.methods.card import MethodCard
from seedstation.methods.decision import Caveat
from seedstation.methods.library import recorded_tests
from seedstation.methods.upkeep.testing import MethodTest, Outcome, disqualification, last_outcome
from seedstation.sessions.conformity import seeds_needed
from seedstation.sessions.records import MethodRecord
from seedstation.sessions.specifications import Specification

LIMITS = (0.3, 0.2, 0.1, 0.05, 0.02, 0.01)  # "at most this share of a class", the loosest first
USUAL_LIMIT = 0.1
MOST_SEEDS = 400  # as many as a seed test usually takes
MOST_CLASSES = 24  # with more, only those recalled worst are planned for
MUCH_UNDECIDED = 0.25
FEWEST_ORIGINS = 5  # in a class; with fewer, a faultless validation is too easily luck
STILL_LEARNING = 0.85  # of its error, at most, that the last doubling of the references left
SMALL_ERROR = 0.02
OFTEN_CONFUSED = 0.05


class Grade(StrEnum):
    FIT = "fit"
    LIMITED = "limited"
    UNFIT = "unfit"


@dataclass(frozen=True)
class Capability:
    """The tightest "at most `limit` of this class" that a lot free of it is likely to be shown to meet."""

    class_name: str
    limit: float | None
    seeds: int | None


@dataclass(frozen=True)
class Judgement:
    grade: Grade
    reason: Message
    certifies: Message
    advice: tuple[Message, ...]  # what would help most comes first
    capabilities: tuple[Capability, ...]

    @property
    def severity(self) -> Severity | None:
        return {Grade.FIT: None, Grade.LIMITED: Severity.WARNING, Grade.UNFIT: Severity.FAILURE}[self.grade]

    @property
    def statement(self) -> Message:
        return joined([Message("fitness.grade", grade=self.grade), self.reason, self.certifies])


def judge(card: MethodCard, tests: Sequence[MethodTest] = ()) -> Judgement:
    """`tests` are the method's, the oldest first."""
    capabilities = tuple(_capability(card, name) for name in _planned_for(card))
    last, (grade, reason) = last_outcome(tests), _grade(card, capabilities, tests)
    certifies = (
        NOTHING if grade is Grade.UNFIT and any(each.limit for each in capabilities) else _certifies(capabilities)
    )
    return Judgement(grade, reason, certifies, tuple(_advice(card, last)), capabilities)


def method_remarks(method: MethodRecord) -> tuple[Message, ...]:
    """What a lot's buyer must be told of its method. Quick, unlike the whole judgement."""
    reason = _unfitness(method.card, recorded_tests(method.sha256))
    return (Message("disclosure.method_unfit", reason=reason),) if reason else ()


def _unfitness(card: MethodCard, tests: Sequence[MethodTest]) -> Message:
    if reason := disqualification(card, tests):
        return reason
    if not any(_capability(card, name, LIMITS[:1]).limit for name in _planned_for(card)):
        return card.validation.tally.statement
    fewest = min(card.rule.group_counts)
    return Message("fitness.few_origins", count=fewest) if fewest < FEWEST_ORIGINS else NOTHING


def _planned_for(card: MethodCard) -> list[str]:
    recalls = dict(zip(card.classes, (rates.recall for rates in card.validation.metrics.per_class), strict=True))
    planned = set(sorted(recalls, key=lambda name: recalls[name])[:MOST_CLASSES])
    return [name for name in card.classes if name in planned]


def _capability(card: MethodCard, name: str, limits: Sequence[float] = LIMITS) -> Capability:
    found = Capability(name, None, None)
    for limit in limits:
        seeds = seeds_needed(card, Specification.at_most([name], limit), most=MOST_SEEDS)
        if seeds is None:
            break
        found = Capability(name, limit, seeds)
    return found


def _grade(card: MethodCard, capabilities: Sequence[Capability], tests: Sequence[MethodTest]) -> tuple[Grade, Message]:
    tally, limits = card.validation.tally, [each.limit or 1.0 for each in capabilities]
    if reason := _unfitness(card, tests):
        return Grade.UNFIT, reason
    fewest = min(card.rule.group_counts)
    # A passed test is the evidence that guessed origins and a transfer lack.
    if card.rule.caveat and last_outcome(tests) is not Outcome.PASSED:
        return Grade.LIMITED, joined([tally.statement, Message("fitness.caveat", caveat=card.rule.caveat)])
    if fewest < card.rule.groups_needed:
        return Grade.LIMITED, joined([tally.statement, Message("fitness.few_origins", count=fewest)])
    limited = tally.undecided > MUCH_UNDECIDED * tally.total or max(limits) > USUAL_LIMIT
    return Grade.LIMITED if limited else Grade.FIT, tally.statement


def _certifies(capabilities: Sequence[Capability]) -> Message:
    """One limit that holds for every class that has any, with the seeds that its hardest class takes."""
    able = [each for each in capabilities if each.limit]
    if not able:
        return Message("fitness.certifies_nothing", limit=100 * LIMITS[0], seeds=MOST_SEEDS)
    hardest = max(able, key=lambda each: (each.limit, each.seeds))
    limit, seeds = 100 * (hardest.limit or 0), hardest.seeds
    if len(able) == len(capabilities):
        return Message("fitness.certifies_all", limit=limit, seeds=seeds)
    return Message("fitness.certifies_some", limit=limit, seeds=seeds, classes=[each.class_name for each in able])


def _advice(card: MethodCard, last: Outcome | None) -> Iterator[Message]:
    rule, validation = card.rule, card.validation
    if last is Outcome.FAILED:
        yield Message("advice.after_failed_test")
    if rule.caveat is Caveat.TRANSFERRED and last is None:
        yield Message("advice.test_transfer")
    if rule.caveat is Caveat.ORIGINS_UNSTATED:
        yield Message("advice.state_origins")
    counts = sorted(zip(rule.group_counts, card.classes, strict=True))
    if short := [(name, rule.groups_needed - count) for count, name in counts if count < rule.groups_needed]:
        yield Message("advice.more_origins", classes=[Message("advice.missing", name=n, count=c) for n, c in short])
    confusion = np.array(validation.metrics.confusion)
    sizes = np.maximum(confusion.sum(axis=1), 1)
    confused = np.triu(confusion + confusion.T, 1) / np.add.outer(sizes, sizes)
    first, second = np.unravel_index(confused.argmax(), confused.shape)
    if confused.max() >= OFTEN_CONFUSED:
        yield Message("advice.confused", first=card.classes[first], second=card.classes[second], share=confused.max())
    yield from _on_more_references(card, enough_origins=not short)
    if last is None and rule.caveat is not Caveat.TRANSFERRED:
        yield Message("advice.test")


def _on_more_references(card: MethodCard, *, enough_origins: bool) -> Iterator[Message]:
    steps = card.validation.learning_curve
    if card.validation.metrics.accuracy >= 1 - SMALL_ERROR or (steps and steps[-1].error < SMALL_ERROR):
        yield from [Message("advice.more_for_tighter_limits")] * enough_origins
    elif len(steps) > 1 and steps[-1].error < STILL_LEARNING * steps[-2].error:
        yield Message("advice.still_learning", before=steps[-2].error, after=steps[-1].error)
    elif len(steps) > 1 and enough_origins:
        yield Message("advice.levelled_off")
