"""Dates as people type them. One that could mean two days is refused."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import date

from seedstation.errors import SeedStationError

ORDERS = ("ymd", "dmy", "mdy")
YEARS = range(1950, 2101)

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_TIME = re.compile(r"(?<=\d)[t,\s]+(at\s+)?\d{1,2}:\d\d.*")
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th)\b|\bof\b|\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|[年月日]")


def parse_date(text: str, orders: Collection[str] = ORDERS) -> date | None:
    """None for empty text. `orders` are those that the dates beside it leave open."""
    if not text.strip():
        return None
    readings = _readings(text)
    days = sorted({day for order, day in readings.items() if order in orders} or set(readings.values()))
    if not days:
        raise SeedStationError(f'"{text}" is not a date.', "Write it as year-month-day, such as 2026-03-31.")
    if len(days) > 1:
        choices = " or ".join(f"{day.day} {_MONTHS[day.month - 1].title()} {day.year}" for day in days)
        raise SeedStationError(f'"{text}" could be {choices}.', f"Write it as year-month-day, such as {days[0]}.")
    return days[0]


def orders_fitting(texts: Iterable[str]) -> set[str]:
    """In one column, 25/03/2026 shows what 04/03/2026 means."""
    orders = set(ORDERS)
    for text in texts:
        if re.fullmatch(r"\d\d?\W+\d\d?\W+\d+", _bare(text)) and (readings := _readings(text)):
            orders &= set(readings)
    return orders


def _bare(text: str) -> str:
    return _FILLER.sub(" ", _TIME.sub("", unicodedata.normalize("NFKC", text).casefold())).strip(" .,'")


def _readings(text: str) -> dict[str, date]:
    parts = re.findall(r"[0-9]+|[^\W0-9_]+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", _bare(text)))
    if len(parts) != 3:
        return {}
    # Beside a month's name, a short year comes last, as Excel writes it: 3-Mar-26.
    year_last = any(part.isalpha() for part in parts) and len(parts[0]) != 4
    readings = {}
    for order in ORDERS[1:] if year_last else ORDERS:
        year, month, day = (parts[order.index(letter)] for letter in "ymd")
        with suppress(ValueError, OverflowError):
            reading = date(int(year) + (2000 if len(year) == 2 else 0), _month_number(month), int(day))
            if reading.year in YEARS:
                readings[order] = reading
    return readings


def _month_number(part: str) -> int:
    named = [number for number, name in enumerate(_MONTHS, 1) if len(part) >= 3 and name.startswith(part)]
    return named[0] if named else int(part)
