"""What the numbers in file names say about which scans belong together."""

import re
from collections.abc import Collection
from dataclasses import dataclass

SEPARATORS = " _-.#(["
LAST_NUMBER = re.compile(r"(.*[^0-9]|)([0-9]{1,18})([^0-9]*)", re.DOTALL)


@dataclass(frozen=True)
class Numbered:
    """A name, split at its last number. Names that differ only in that number are a series."""

    prefix: str
    digits: str
    suffix: str

    @classmethod
    def of(cls, name: str) -> "Numbered | None":
        match = LAST_NUMBER.fullmatch(name)
        return cls(*match.groups()) if match else None

    @property
    def number(self) -> int:
        return int(self.digits)

    @property
    def series(self) -> tuple[str, str]:
        return self.prefix.casefold(), self.suffix.casefold()

    @property
    def names_a_seed(self) -> bool:
        """True of seed07_2, where the last number counts one seed's scans; not of Sample 002 or lot5_002."""
        return len(self.digits) < 3 and any(character.isdigit() for character in self.prefix)

    @property
    def series_name(self) -> str:
        return (self.prefix.rstrip(SEPARATORS) + self.suffix.lstrip(")]")).strip(SEPARATORS)

    def sample_name(self, block: range, *, only_block: bool) -> str:
        if only_block and self.series_name and (len(self.digits) < 3 or not self.series_name.isalpha()):
            return self.series_name
        width = len(self.digits) if self.digits.startswith("0") else 1
        return f"{self.prefix}{block[0]:0{width}}-{block[-1]:0{width}}{self.suffix}"


def first_number(numbers: Collection[int], size: int) -> int:
    """Where a series' first sample starts: at 1, so that a missing file shifts nothing, unless it plainly does not."""
    low, high = min(numbers), max(numbers)
    whole_samples = (high - low + 1) % size == 0
    return low if low == 0 or (low > size and whole_samples) else 1


def block_of(number: int, first: int, size: int) -> range:
    """The numbers of the sample that `number` belongs to."""
    start = number - (number - first) % size
    return range(start, start + size)


def name_key(name: str) -> str:
    """Equal for names that differ only by case or spaces."""
    return "".join(name.casefold().split())


class Names:
    """Hands out sample names that are unique within a lot."""

    def __init__(self, taken: Collection[str] = ()) -> None:
        self._copies = {name.casefold(): 1 for name in taken}

    def __contains__(self, name: str) -> bool:
        return name.casefold() in self._copies

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self:
            self._copies[wanted.casefold()] += 1
            name = f"{wanted} ({self._copies[wanted.casefold()]})"
        self._copies[name.casefold()] = 1
        return name
