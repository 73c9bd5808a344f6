"""What a lot's samples say about the lot. docs/conformity.md explains the rule."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from threading import Lock
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from seedstation.common.arrays import Floats, Mask
from seedstation.common.wording import Message, percent
from seedstation.methods.card import MethodCard
from seedstation.methods.lot_statistics import MOST_SEEDS, RISK, Performance, counting_for, expected_counting
from seedstation.methods.metrics import both_limits
from seedstation.methods.results import Result, Verdict
from seedstation.sessions.disclosures import disclosures, failed_checks, misfits
from seedstation.sessions.records import Lot, MethodRecord, SampleRecord
from seedstation.sessions.specifications import Limit, Specification


class Outcome(StrEnum):
    CONFORMS = "conforms"
    DOES_NOT_CONFORM = "does not conform"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Share:
    """`low` and `high` are the exact two-sided 95 % limits. They allow for sampling only."""

    name: str
    count: int
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class ErrorRates:
    """As expected from the validation, for the seeds that count against a limit."""

    miss: float  # such a seed is not counted
    false_alarm: float  # another seed is


@dataclass(frozen=True)
class LimitResult:
    limit: Limit
    outcome: Outcome
    found: int  # samples more likely than not to be in the limit's classes
    undecided: int  # further samples that were counted against the lot: unknown, rejected or in doubt
    low: float  # one-sided bounds of the lot's true share of those classes
    high: float
    errors: ErrorRates
    cut: float  # the probability from which a sample was counted against the lot


@dataclass(frozen=True)
class Conformity:
    specification: Specification
    limits: tuple[LimitResult, ...]

    also_published: ClassVar[dict[str, str]] = {"outcome": "outcome"} | {
        name: f"deciding.{name}" for name in ("found", "undecided", "low", "high", "errors")
    }

    @property
    def deciding(self) -> LimitResult:
        """The limit that the lot does worst on."""
        order = (Outcome.DOES_NOT_CONFORM, Outcome.INCONCLUSIVE, Outcome.CONFORMS)
        return min(self.limits, key=lambda result: order.index(result.outcome))

    @property
    def outcome(self) -> Outcome:
        return self.deciding.outcome


@dataclass(frozen=True)
class LotResult:
    total: int  # samples counted: all but the excluded
    classes: tuple[Share, ...]  # each of the method's classes; none if the lot does not fit it
    undecided: tuple[Share, ...]  # ambiguous, unknown and rejected; with `classes` they add up to `total`
    overridden: int
    excluded: int
    conformity: Conformity | None  # None without a specification or a counted sample
    fits: bool = True
    obstacles: tuple[Message, ...] = ()  # why no limit can be judged: the lot does not fit, or a check failed
    disclosures: tuple[Message, ...] = ()  # what else a buyer must know, such as results that were changed
    planned_seeds: int | None = None
    grade: str | None = None  # the best of the lot's ordered specifications that it conforms to
    without_changes: Conformity | None = None  # with every valid adverse result kept; None if that changes nothing
    earlier: tuple[Conformity, ...] = ()  # against the specifications that were replaced once results were known


@dataclass(frozen=True, eq=False)
class _Evidence:
    """A row for each sample, in the order measured."""

    probabilities: Floats  # (versions, samples, classes): a sample counts against the lot if any version does
    doubtful: Mask  # unknown or rejected, so it could be anything

    def inside(self, classes: Mask) -> Floats:
        return np.asarray(self.probabilities[:, :, classes].sum(axis=2).max(axis=0))


_KNOWN: WeakKeyDictionary[Lot, LotResult] = WeakKeyDictionary()
_ONE_AT_A_TIME = Lock()


def lot_result(lot: Lot) -> LotResult:
    """A lot never changes, so its result is worked out once, however many threads ask for it."""
    with _ONE_AT_A_TIME:
        if lot not in _KNOWN:
            _KNOWN[lot] = _worked_out(lot)
        return _KNOWN[lot]


def withheld(result: Result) -> Result:
    """A sample's result in a lot that does not fit its method, where no class is a finding."""
    if not result.candidates:
        return result
    return replace(result, verdict=Verdict.UNKNOWN, candidates=(), reason=Message("fit.withheld"), evidence=None)


def _worked_out(lot: Lot) -> LotResult:
    counted = [record for record in lot.records.values() if not record.exclusion]
    total, unfit = len(counted), misfits(lot)
    classes = Counter(record.class_name for record in counted)
    verdicts = Counter(record.summary.verdict for record in counted if record.class_name is None)
    names = lot.method.card.classes if lot.method and not unfit else ()
    result = LotResult(
        total,
        classes=tuple(_share(name, classes[name], total) for name in names),
        undecided=tuple(_share(each, verdicts[each], total) for each in Verdict if each is not Verdict.CLASSIFIED),
        overridden=sum(record.override is not None for record in counted),
        excluded=len(lot.records) - total,
        conformity=None,
        fits=not unfit,
        obstacles=(*unfit, *failed_checks(lot)),
        disclosures=disclosures(lot),
        planned_seeds=lot.planned_seeds,
    )
    return _judged(lot, lot.method, result) if lot.method and total else result


def _judged(lot: Lot, method: MethodRecord, result: LotResult) -> LotResult:
    records = list(lot.records.values())
    stated = _as_stated([record for record in records if not record.exclusion], method)
    changed = any(record.override or record.exclusion or record.earlier for record in records)
    unchanged = _without_changes(records, method) if changed else None

    def judge(specification: Specification, evidence: _Evidence, also: _Evidence | None = None) -> Conformity:
        specification = specification.within(method.card)
        # Failing any one limit fails the lot, so the limits share the risk of that.
        terms = method, lot.planned_seeds, RISK / len(specification.limits)
        limits = [_judge_limit(limit, evidence, also, *terms) for limit in specification.limits]
        if result.obstacles:
            limits = [_undetermined(each, result) for each in limits]
        return Conformity(specification, tuple(limits))

    earlier = [each for each in lot.earlier_specifications if each and each != lot.specification]
    result = replace(
        result, earlier=tuple(judge(each, stated, unchanged) for each in earlier if _judgeable(each, method.card))
    )
    if lot.specification is None:
        return result
    conformity, grade = judge(lot.specification, stated, unchanged), None
    # From the lowest grade up, stopping at the first that is not met, which spends the risk only once.
    for specification in (lot.specification, *reversed(lot.higher_grades)) if lot.higher_grades else ():
        if judge(specification, stated, unchanged).outcome is not Outcome.CONFORMS:
            break
        grade = specification.name
    original = judge(lot.specification, unchanged) if unchanged and len(unchanged.doubtful) else None
    if original == conformity or result.obstacles:
        original = None
    return replace(result, conformity=conformity, grade=grade, without_changes=original)


def _judge_limit(
    limit: Limit, evidence: _Evidence, also: _Evidence | None, method: MethodRecord, planned: int | None, risk: float
) -> LimitResult:
    """The lot conforms only if it does so on the evidence `also` too. `risk` is that of failing it wrongly."""
    performance, against = method.performance, limit.against(method.card)
    inside, usable = performance.mask(against.classes), ~evidence.doubtful
    composition = evidence.probabilities[0, usable]
    passing = counting_for(performance, inside, against.limit, composition)
    failing = counting_for(performance, ~inside, 1 - against.limit, composition)

    both = [evidence, also] if also and len(also.doubtful) else [evidence]
    chances = [(each.inside(inside), each.doubtful) for each in both]
    counted = [(own > passing.cut) | doubtful for own, doubtful in chances]
    probability = chances[0][0]
    high = max(passing.upper_bound(each, planned) for each in counted)
    low = round(1 - failing.upper_bound((1 - probability > failing.cut) | evidence.doubtful, planned, risk), 12)
    # Allowing for the method's errors must never put a bound on the wrong side of what was actually found.
    adverse = (probability > 0.5) & usable
    high = max(high, *(float(((own > 0.5) & ~doubtful).mean()) for own, doubtful in chances))
    low = min(low, float((adverse | evidence.doubtful).mean()))
    if high <= against.limit:
        outcome = Outcome.CONFORMS
    else:
        outcome = Outcome.DOES_NOT_CONFORM if low >= against.limit else Outcome.INCONCLUSIVE
    return LimitResult(
        limit,
        outcome,
        found=int((usable & ~adverse if limit.at_least else adverse).sum()),
        undecided=int((counted[0] & ~adverse).sum()),
        low=round(1 - high, 12) if limit.at_least else min(low, high),
        high=round(1 - min(low, high), 12) if limit.at_least else high,
        errors=ErrorRates(1 - float(passing.hits.mean()), float(passing.false_alarms.mean())),
        cut=passing.cut,
    )


def _undetermined(each: LimitResult, result: LotResult) -> LimitResult:
    each = replace(each, outcome=Outcome.INCONCLUSIVE, low=0.0, high=1.0)
    return each if result.fits else replace(each, found=0, undecided=result.total)


def _as_stated(records: Sequence[SampleRecord], method: MethodRecord) -> _Evidence:
    probabilities = method.performance.probabilities_of([record.summary for record in records])
    for row, record in zip(probabilities, records, strict=True):
        if record.override:
            row[:] = method.performance.mask([record.override.class_name])
    doubtful = [not (record.override or record.summary.candidates) for record in records]
    return _Evidence(probabilities[None], np.array(doubtful, dtype=bool))


def _without_changes(records: Sequence[SampleRecord], method: MethodRecord) -> _Evidence:
    """Every valid answer that a sample has had. Only an unusable measurement can be replaced or excluded for good."""
    rows, doubtful = [], []
    for record in records:
        own = [each.summary for each in record.versions if each.method.sha256 == method.sha256]
        answers = _answers_of(record, method.performance)
        unusable = not any(result.candidates for result in own)
        unknown = any(result.verdict is Verdict.UNKNOWN for result in own)
        if len(answers) or unknown or not record.exclusion:
            rows.append(answers)
            doubtful.append(unknown or unusable)
    probabilities = np.zeros((max([1, *map(len, rows)]), len(rows), len(method.card.classes)))
    for at, answers in enumerate(rows):
        probabilities[: len(answers), at] = answers
    return _Evidence(probabilities, np.array(doubtful, dtype=bool))


def _answers_of(record: SampleRecord, performance: Performance) -> Floats:
    """(answers, classes), the latest first. Another method's answer counts for the classes of the same name."""
    answers: list[Floats] = []
    for version in reversed(record.versions):
        if version.summary.candidates and version.method.sha256 == record.method.sha256:
            answers += list(performance.probabilities_of([version.summary]))
        elif version.summary.class_name in performance.classes:
            answers.append(performance.mask(version.summary.candidates).astype(float))
    # A reviewer's class that lapsed with a format-1 measurement is still a finding.
    lapsed = [version.override for version in record.earlier if version.override and not record.override]
    answers += [performance.mask([override.class_name]).astype(float) for override in lapsed]
    return np.reshape(answers, (len(answers), len(performance.classes)))


def _judgeable(specification: Specification, card: MethodCard) -> bool:
    return all(set(limit.classes) < set(card.classes) for limit in specification.limits)


def _share(name: str, count: int, total: int) -> Share:
    return Share(str(name), count, count / total if total else 0.0, *both_limits(count, total))


def stated_bounds(result: LimitResult) -> tuple[str, str]:
    return rounded_outwards(result.low, result.high)


def rounded_outwards(low: float, high: float) -> tuple[str, str]:
    """So that 5.04 % does not seem to meet a limit of 5 %."""
    low, high = round(1000 * low, 6), round(1000 * high, 6)
    return percent(math.floor(low) / 1000), percent(math.ceil(high) / 1000)


def bounds_statement(result: LimitResult) -> Message:
    """The bound that decided, or both where neither did."""
    low, high = stated_bounds(result)
    if result.outcome is Outcome.INCONCLUSIVE:
        return Message("conformity.between", low=low, high=high)
    if (result.outcome is Outcome.CONFORMS) == result.limit.at_least:
        return Message("conformity.at_least", low=low)
    return Message("conformity.at_most", high=high)


def remarks(result: LotResult) -> list[Message]:
    """All that qualifies the result, in the order in which a buyer should read it."""
    found = [*result.obstacles, *result.disclosures]
    if original := result.without_changes:
        counts = [
            Message("conformity.count", count=each.found, classes=each.limit.classes, undecided=each.undecided)
            for each in original.limits
        ]
        found.append(Message("conformity.without_changes", outcome=original.outcome, counts=counts))
    return found + [
        Message("conformity.earlier", specification=each.specification.statement, outcome=each.outcome)
        for each in result.earlier
    ]


def seeds_needed(
    card: MethodCard,
    specification: Specification,
    *,
    part_of_limit: float = 0.0,
    fixed: bool = True,
    most: int = MOST_SEEDS,
) -> int | None:
    """With which a lot that holds that part of each limit is likely to conform, given the method's own errors.

    None if the method errs too much, or was validated on too little, for up to `most` seeds to do so.
    """
    performance, needed = Performance(card), 0
    for limit in specification.within(card).limits:
        against = limit.against(card)
        terms = performance, performance.mask(against.classes), against.limit
        share, expected = part_of_limit * against.limit, expected_counting(*terms)
        if (seeds := counting_for(*terms).seeds_needed(against.limit, share, expected, fixed=fixed, most=most)) is None:
            return None
        needed = max(needed, seeds)
    return needed


def seeds_advice(card: MethodCard, specification: Specification) -> Message:
    stated = specification.within(card).statement
    if (clean := seeds_needed(card, specification)) is None:
        return Message("plan.hopeless", specification=stated)
    parts = [Message("plan.clean", specification=stated, seeds=clean)]
    if half := seeds_needed(card, specification, part_of_limit=0.5):
        parts.append(Message("plan.half", seeds=half))
    if unplanned := seeds_needed(card, specification, fixed=False):
        parts.append(Message("plan.unplanned", seeds=unplanned))
    return Message("plain.several", parts=parts)
