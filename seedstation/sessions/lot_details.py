"""What people state about a lot."""

from dataclasses import dataclass
from datetime import date

from seedstation.common.errors import SeedStationError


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

    def check_dates(self, today: date, tested: date | None = None) -> None:
        """`tested` is the first day of testing."""
        for field, day in (("sampled_on", self.sampled_on), ("received_on", self.received_on)):
            if day and day > today:
                raise SeedStationError("lot.future_date", field=field, day=day)
            if day and tested and day > tested:
                raise SeedStationError("lot.received_after_tested", field=field, day=day, tested=tested)
