"""What people state about a lot."""

from dataclasses import dataclass
from datetime import date

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.methods.card import MethodCard


@dataclass(frozen=True)
class LotDetails:
    """Empty text and None mean "not stated"."""

    customer: str = ""
    customer_contact: str = ""
    species: str = ""
    origin: str = ""
    sampler: str = ""
    sampled_on: date | None = None
    received_on: date | None = None
    condition: str = ""  # on receipt
    notes: str = ""

    def __post_init__(self) -> None:
        if self.sampled_on and self.received_on and self.received_on < self.sampled_on:
            raise SeedStationError(
                "lot.received_before_sampled", received_on=self.received_on, sampled_on=self.sampled_on
            )


@dataclass(frozen=True)
class Specification:
    """At most `limit` of the lot's seeds belong to any of `classes`."""

    classes: tuple[str, ...]
    limit: float  # a share, so 0.05 is 5 %

    def __post_init__(self) -> None:
        if not self.classes:
            raise SeedStationError("specification.no_class")
        if not 0 < self.limit < 1:
            raise SeedStationError("specification.limit")

    @property
    def statement(self) -> Message:
        return Message("specification.statement", percent=100 * self.limit, classes=self.classes)

    def __str__(self) -> str:
        return str(self.statement)

    def within(self, card: MethodCard) -> "Specification":
        """With its classes spelled as the method spells them. Raises if the method cannot judge it."""
        named = {known_class(name, card) for name in self.classes}
        if len(named) == len(card.classes):
            raise SeedStationError("specification.every_class")
        return Specification(tuple(name for name in card.classes if name in named), self.limit)


def known_class(typed: str, card: MethodCard) -> str:
    for name in card.classes:
        if name.casefold().split() == typed.casefold().split():
            return name
    raise SeedStationError("method.no_such_class", method=card.name, class_name=typed, classes=card.classes)
