"""Decimal commas in a comma-separated file: Spectrum writes 4000.00 and 99.79 as `4000,00,99,79`."""

import re
from collections.abc import Iterable, Iterator

from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats.numbers import is_number, number
from seedstation.instruments.formats.text_rows import Row

_WHOLE_NUMBERS = re.compile(r"\d+( \d+)?(e[-+]?\d+)? -?\d+ \d+(e[-+]?\d+)?", re.I)


def has_split_decimals(above: list[Row], first_rows: list[Row]) -> bool:
    """Three or four whole numbers in a row are no real table, unless the heading names as many columns."""
    data = [cells for row in first_rows if (cells := _filled(row)) and is_number(cells[0])]
    split = [cells for cells in data if _WHOLE_NUMBERS.fullmatch(" ".join(cells))]
    if len(split) <= len(data) / 2 or (above and len(_filled(above[-1])) == len(split[0])):
        return False
    fractions = [cells[-1] for cells in split]
    # A spreadsheet that opened the file made 99,05 into 99 and 5, which cannot be told from 99,5.
    zeros_lost = len(set(map(len, fractions))) > 1 and not any(re.match(r"0\d", each) for each in fractions)
    if zeros_lost or len({len(cells) for cells in split}) > 1 or not _marks_are_clear(split):
        raise not_joinable()
    return True


def not_joinable() -> SeedStationError:
    return SeedStationError("table.split_decimals")


def rejoined(rows: Iterable[Row]) -> Iterator[Row]:
    """Joined as text, which keeps leading zeros and the sign of -0,05."""
    width = 0
    for row in rows:
        cells = _filled(row)
        if not any(map(is_number, cells)):
            continue
        width = width or len(cells)
        if len(cells) != width or width < 3:
            raise SeedStationError("damaged.row_parts", row=row.line, count=len(cells), width=width)
        yield Row(row.line, [".".join(cells[:-2]), ".".join(cells[-2:])])


def _marks_are_clear(split: list[list[str]]) -> bool:
    """With three parts, the comma is the value's only if the first part alone is the axis."""
    if len(split[0]) == 4:
        return True
    return len({cells[0] for cells in split}) == len(split) and number(split[0][1]) < 200 and split[0][1] != "00"


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row.cells if cell.strip()]
