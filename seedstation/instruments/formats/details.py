"""The keys of `Spectrum.details`. A key is present only where the file gives its value."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime

FORMAT = "format"
TITLE = "title"  # the name stored inside the file
DESCRIPTION = "description"
INSTRUMENT = "instrument"
SERIAL = "serial"
ACCESSORY = "accessory"
ANALYST = "analyst"
TIME = "time"  # ISO 8601, with an offset only where the file has one
RESOLUTION = "resolution"  # cm⁻¹
SCANS = "scans"
PROCESSING = "processing"  # oldest step first, joined by LIST_SEPARATOR
QUALITY = "quality"  # the instrument software's own "check: verdict" pairs, joined by LIST_SEPARATOR
UNIT_LABEL = "unit label"  # the file's word for a unit that is not understood
AXIS = "axis"  # the unit that the file has its axis in, if that is not cm⁻¹ or if it has two
# From a table of samples.
SAMPLE = "sample"
CLASS = "class"
GROUP = "group"
SHEET = "sheet"

LIST_SEPARATOR = "; "


def stated(found: Mapping[str, object]) -> dict[str, str]:
    """The details that have a value, as text."""
    texts = {key: f"{value:g}" if isinstance(value, float) else str(value or "") for key, value in found.items()}
    return {key: text.strip() for key, text in texts.items() if text.strip()}


def listed(items: Iterable[str]) -> str:
    return LIST_SEPARATOR.join(filter(None, items))


def figure(value: object) -> str:
    """The number that starts a value such as `4.00 cm-1`; nothing for zero, which stands for unknown."""
    found = re.match(r"\s*(\d+([.,]\d+)?(e[-+]?\d+)?)", str(value or ""), re.I)
    amount = float(found[1].replace(",", ".")) if found else 0
    return f"{amount:g}" if amount else ""


def year_first_time(date: str, clock: str) -> str:
    """`21/07/01` and `14:20:18.00` in ISO 8601; nothing for a date that is written another way."""
    for year in ("%y", "%Y"):
        try:
            return datetime.strptime(
                f"{date.replace(' ', '')} {clock.strip()[:8]}", f"{year}/%m/%d %H:%M:%S"
            ).isoformat()
        except ValueError:
            continue
    return ""


def scanned_at(details: Mapping[str, str]) -> datetime | None:
    """By the instrument's own clock."""
    try:
        return datetime.fromisoformat(details[TIME]).replace(tzinfo=None)
    except (KeyError, ValueError):
        return None


def instrument_name(details: Mapping[str, str]) -> str:
    """Its serial number, or else its model. Empty where the file states neither."""
    return details.get(SERIAL) or details.get(INSTRUMENT, "")
