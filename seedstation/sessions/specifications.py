"""What a lot has to meet, and the station's saved specifications."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import msgspec

from seedstation.common.errors import SeedStationError, refuse_newer
from seedstation.common.files import write_atomically
from seedstation.common.wording import Message
from seedstation.methods.card import MethodCard

FORMAT_VERSION = 1
FILE_NAME = "specifications.json"
MOST_LIMITS = 8
MOST_GRADES = 6


@dataclass(frozen=True)
class Limit:
    """At most, or at least, `limit` of the lot's seeds belong to any of `classes`."""

    classes: tuple[str, ...]
    limit: float  # a share, so 0.05 is 5 %
    at_least: bool = False

    def __post_init__(self) -> None:
        if not self.classes:
            raise SeedStationError("specification.no_class")
        if not 0 < self.limit < 1:
            raise SeedStationError("specification.limit")

    @property
    def statement(self) -> Message:
        if self.at_least:
            return Message("specification.at_least", percent=100 * self.limit, classes=self.classes)
        return Message("specification.statement", percent=100 * self.limit, classes=self.classes)

    def against(self, card: MethodCard) -> "Limit":
        """The same demand as "at most": what counts against the lot, and how much of it is allowed."""
        if not self.at_least:
            return self
        return Limit(tuple(name for name in card.classes if name not in self.classes), round(1 - self.limit, 12))

    def within(self, card: MethodCard) -> "Limit":
        named = {known_class(name, card) for name in self.classes}
        if len(named) == len(card.classes):
            raise SeedStationError("specification.every_class")
        return replace(self, classes=tuple(name for name in card.classes if name in named))


@dataclass(frozen=True)
class Specification:
    """A lot conforms if it meets every limit."""

    limits: tuple[Limit, ...]
    name: str = ""

    also_published: ClassVar[dict[str, str]] = {"classes": "first.classes", "limit": "first.limit"}

    def __post_init__(self) -> None:
        if not 1 <= len(self.limits) <= MOST_LIMITS:
            raise SeedStationError("specification.limit_count", most=MOST_LIMITS)

    @classmethod
    def at_most(cls, classes: Iterable[str], share: float) -> "Specification":
        return cls((Limit(tuple(classes), share),))

    @property
    def first(self) -> Limit:
        return self.limits[0]

    @property
    def statement(self) -> Message:
        limits = [limit.statement for limit in self.limits]
        if self.name:
            return Message("specification.named", name=self.name, limits=limits)
        return Message("specification.limits", limits=limits)

    def __str__(self) -> str:
        return str(self.statement)

    def within(self, card: MethodCard) -> "Specification":
        """With its classes spelled as the method spells them. Raises if the method cannot judge it."""
        return replace(self, limits=tuple(dict.fromkeys(limit.within(card) for limit in self.limits)))

    def adverse_classes(self, card: MethodCard) -> set[str]:
        return {name for limit in self.within(card).limits for name in limit.against(card).classes}


def known_class(typed: str, card: MethodCard) -> str:
    for name in card.classes:
        if _key(name) == _key(typed):
            return name
    raise SeedStationError("method.no_such_class", method=card.name, class_name=typed, classes=card.classes)


@dataclass(frozen=True)
class _Stored:
    format_version: int
    specifications: msgspec.Raw


def saved_specifications(home: Path) -> list[Specification]:
    """A lot keeps its own copy, so changing a saved one changes no lot."""
    path = home / FILE_NAME
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=_Stored)
        refuse_newer(Message("newer.file", path=path), stored.format_version, FORMAT_VERSION)
        return msgspec.json.decode(stored.specifications, type=list[Specification])
    except FileNotFoundError:
        return []
    except ValueError as error:
        raise SeedStationError("specification.damaged", path=path) from error


def saved_specification(home: Path, name: str) -> Specification:
    saved = saved_specifications(home)
    for specification in saved:
        if _key(specification.name) == _key(name):
            return specification
    if saved:
        raise SeedStationError("specification.not_saved", name=name, names=[each.name for each in saved])
    raise SeedStationError("specification.none_saved", name=name)


def save_specification(home: Path, specification: Specification) -> None:
    """It takes the place of one with the same name."""
    if not specification.name.strip():
        raise SeedStationError("specification.no_name")
    _store(home, [*_all_but(home, specification.name), specification])


def forget_specification(home: Path, name: str) -> None:
    _store(home, _all_but(home, saved_specification(home, name).name))


def _all_but(home: Path, name: str) -> list[Specification]:
    return [each for each in saved_specifications(home) if _key(each.name) != _key(name)]


def _store(home: Path, specifications: list[Specification]) -> None:
    content = msgspec.json.encode(sorted(specifications, key=lambda each: _key(each.name)))
    write_atomically(home / FILE_NAME, msgspec.json.encode(_Stored(FORMAT_VERSION, msgspec.Raw(content))))


def same_name(one: str, other: str) -> bool:
    return _key(one) == _key(other)


def _key(name: str) -> list[str]:
    return name.casefold().split()
