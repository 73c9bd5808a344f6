"""What a lot's samples say about the lot. docs/lots.md explains the rule."""

import math
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from seedstation.common.wording import percent
from seedstation.methods.card import HeldOutAnswer, MethodCard
from seedstation.methods.metrics import both_limits, lower_limit, upper_limit
from seedstation.methods.results import Verdict
from seedstation.sessions.lot_details import Specification
from seedstation.sessions.records import Lot

MOST_SEEDS = 100_000

DECISION_RULE = (
    "The lot conforms if the one-sided 95 % upper limit of its share is within the specification, counting every "
    "undecided or rejected sample against it and allowing for seeds that the method misses. It does not conform if the "
    "one-sided 95 % lower limit is above the specification, counting no undecided or rejected sample against it and "
    "allowing for the method's false alarms. Otherwise the result is inconclusive. Limits are exact binomial limits "
    "for randomly drawn seeds; the method's error rates are 95 % upper limits from its validation."
)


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
    """Upper limits, each for the class on which the method did worst."""

    miss: float  # a seed of the specification's classes is classified outside them
    false_alarm: float  # another seed is classified into them


@dataclass(frozen=True)
class Conformity:
    specification: Specification
    outcome: Outcome
    found: int  # samples in the specification's classes
    undecided: int  # ambiguous, unknown or rejected, and not overridden
    low: float  # one-sided limits of the lot's true share, with the allowances of the rule
    high: float
    errors: ErrorRates


@dataclass(frozen=True)
class LotResult:
    total: int  # samples counted: all but the excluded
    classes: tuple[Share, ...]  # each of the method's classes
    undecided: tuple[Share, ...]  # ambiguous, unknown and rejected; with `classes` they add up to `total`
    overridden: int
    excluded: int
    conformity: Conformity | None  # None without a specification or a counted sample


def lot_result(lot: Lot) -> LotResult:
    counted = [record for record in lot.records.values() if not record.exclusion]
    total = len(counted)
    classes = Counter(record.class_name for record in counted)
    verdicts = Counter(record.summary.verdict for record in counted if record.class_name is None)
    conformity = None
    if lot.method and lot.specification and total:
        specification = lot.specification.within(lot.method.card)
        found = sum(classes[name] for name in specification.classes)
        conformity = judge(specification, error_rates(lot.method.card, specification), found, classes[None], total)
    return LotResult(
        total,
        classes=tuple(_share(name, classes[name], total) for name in (lot.method.card.classes if lot.method else ())),
        undecided=tuple(
            _share(each.value, verdicts[each], total) for each in Verdict if each is not Verdict.CLASSIFIED
        ),
        overridden=sum(record.override is not None for record in counted),
        excluded=len(lot.records) - total,
        conformity=conformity,
    )


def judge(specification: Specification, errors: ErrorRates, found: int, undecided: int, total: int) -> Conformity:
    # With a true share p, at least p (1 - miss) of samples are found or undecided,
    # and at most p + (1 - p) false_alarm are found.
    most, least = upper_limit(found + undecided, total), lower_limit(found, total)
    high = most / (1 - errors.miss) if most < 1 - errors.miss else 1.0
    low = (least - errors.false_alarm) / (1 - errors.false_alarm) if least > errors.false_alarm else 0.0
    if high <= specification.limit:
        outcome = Outcome.CONFORMS
    elif low > specification.limit:
        outcome = Outcome.DOES_NOT_CONFORM
    else:
        outcome = Outcome.INCONCLUSIVE
    return Conformity(specification, outcome, found, undecided, low, high, errors)


def stated_limits(conformity: Conformity) -> tuple[str, str]:
    """Rounded outwards, so that 5.04 % does not seem to meet a limit of 5 %."""
    return percent(math.floor(1000 * conformity.low) / 1000), percent(math.ceil(1000 * conformity.high) / 1000)


def error_rates(card: MethodCard, specification: Specification) -> ErrorRates:
    inside = set(specification.within(card).classes)
    outside = set(card.classes) - inside
    return ErrorRates(
        miss=max(_error_limit(card.validation.answers, name, outside) for name in inside),
        false_alarm=max(_error_limit(card.validation.answers, name, inside) for name in outside),
    )


def seeds_needed(card: MethodCard, specification: Specification, allowed: int = 0) -> int | None:
    """The fewest seeds that show conformity when `allowed` of them are found or undecided.

    None if the method's validation is too weak for any practical number to do so.
    """
    errors = error_rates(card, specification)
    sizes = range(allowed + 1, MOST_SEEDS + 1)
    position = bisect_left(
        sizes, True, key=lambda size: judge(specification, errors, allowed, 0, size).high <= specification.limit
    )
    return sizes[position] if position < len(sizes) else None


def seeds_advice(card: MethodCard, specification: Specification) -> str:
    none, one, two = (seeds_needed(card, specification, allowed) for allowed in range(3))
    if two is None:
        return f"No practical number of seeds shows {specification} with this method."
    return (
        f"To show {specification}, measure at least {none} seeds if none is found or undecided, "
        f"{one} if one is, or {two} if two are. Fix the number before measuring."
    )


def _share(name: str, count: int, total: int) -> Share:
    return Share(name, count, count / total if total else 0.0, *both_limits(count, total))


def _error_limit(answers: tuple[HeldOutAnswer, ...], label: str, wrong: set[str]) -> float:
    """References of one origin tend to be right or wrong together, so each group counts as one."""
    groups: dict[str, list[bool]] = {}
    for answer in answers:
        if answer.label == label:
            mistaken = answer.verdict is Verdict.CLASSIFIED and answer.best_class in wrong
            groups.setdefault(answer.group or answer.sample, []).append(mistaken)
    return upper_limit(sum(sum(group) / len(group) for group in groups.values()), len(groups))
