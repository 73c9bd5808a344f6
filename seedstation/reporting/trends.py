"""How a class's share, or a rate, runs across lots."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum
from typing import NamedTuple

from seedstation.common.errors import SeedStationError
from seedstation.instruments.inputs import natural_order
from seedstation.methods.results import Verdict
from seedstation.reporting.lot_summary import BriefResult, LotSummary, State
from seedstation.sessions.conformity import Outcome


class Rate(StrEnum):
    REJECTED = "rejected"  # of samples
    UNDECIDED = "undecided"  # of samples: ambiguous or unknown
    NOT_CONFORMING = "not-conforming"  # of the lots that have a specification
    INCONCLUSIVE = "inconclusive"


class By(StrEnum):
    WEEK = "week"
    SUPPLIER = "supplier"
    ORIGIN = "origin"
    VARIETY = "variety"


@dataclass(frozen=True)
class ClassShare:
    name: str


Measure = ClassShare | Rate


class Point(NamedTuple):
    lot: LotSummary
    found: int
    total: int

    @property
    def share(self) -> float:
        return self.found / self.total


@dataclass(frozen=True)
class Group:
    name: str  # a week as in ISO 8601, such as 2026-W11; empty where the lots state nothing
    monday: date | None  # of a week
    points: Sequence[Point]  # the oldest first
    found: int
    total: int

    @property
    def share(self) -> float:
        return self.found / self.total


@dataclass(frozen=True)
class Trend:
    measure: Measure
    by: By
    groups: Sequence[Group]
    unfit: int  # lots that give no share of the class, since they do not fit their method
    methods: Sequence[str]  # behind the points


def classes_in(lots: Iterable[LotSummary]) -> list[str]:
    """Each once, however its methods spell it. Those that limits are most often set on come first."""
    results = [lot.result for lot in lots if lot.result and lot.result.fits and lot.state is not State.SUPERSEDED]
    limited = Counter(name for each in results for judged in each.limits for name in judged.limit.classes)
    names = sorted({name for each in results for name in each.classes}, key=lambda name: (-limited[name], name))
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(_folded(name), name)
    return list(spellings.values())


def class_share(name: str, lots: Sequence[LotSummary]) -> ClassShare:
    """Raises if none of the lots has that class."""
    known = classes_in(lots)
    for each in known:
        if _folded(each) == _folded(name):
            return ClassShare(each)
    if known:
        raise SeedStationError("lots.no_such_class", class_name=name, classes=known)
    raise SeedStationError("lots.no_classes")


def trend(lots: Sequence[LotSummary], measure: Measure, by: By) -> Trend:
    """A group's share is of all its lots' samples together. A superseded lot was tested again, so it is left out.

    `lots` come the newest first, as they are listed.
    """
    members, unfit = defaultdict(list), 0
    for lot in reversed(lots):
        if lot.result and lot.result.total and lot.state is not State.SUPERSEDED:
            if isinstance(measure, ClassShare) and not lot.result.fits:
                unfit += 1
            elif counts := _counts(lot.result, measure):
                members[_folded(_group_name(lot, by))].append(Point(lot, *counts))
    groups = sorted(
        (_group(points, by) for points in members.values()), key=lambda each: (not each.name, natural_order(each.name))
    )
    methods = sorted({point.lot.method for group in groups for point in group.points})
    return Trend(measure, by, groups, unfit, methods)


def _counts(result: BriefResult, measure: Measure) -> tuple[int, int] | None:
    match measure:
        case ClassShare(name):
            counts = (count for each, count in result.classes.items() if each == name or _folded(each) == _folded(name))
            return next(((count, result.total) for count in counts), None)
        case Rate.REJECTED:
            return result.undecided[Verdict.REJECTED], result.total
        case Rate.UNDECIDED:
            return result.undecided[Verdict.AMBIGUOUS] + result.undecided[Verdict.UNKNOWN], result.total
        case _:
            counted = Outcome.INCONCLUSIVE if measure is Rate.INCONCLUSIVE else Outcome.DOES_NOT_CONFORM
            return (int(result.outcome is counted), 1) if result.outcome else None


def _group(points: list[Point], by: By) -> Group:
    """Under the spelling that most of its lots have."""
    day = points[0].lot.day
    ((name, _),) = Counter(_group_name(point.lot, by) for point in points).most_common(1)
    monday = day - timedelta(day.weekday()) if by is By.WEEK else None
    return Group(name, monday, points, sum(each.found for each in points), sum(each.total for each in points))


def _group_name(lot: LotSummary, by: By) -> str:
    if by is By.WEEK:
        year, week, _ = lot.day.isocalendar()
        return f"{year}-W{week:02}"
    return " ".join(getattr(lot.details, by).split())


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())
