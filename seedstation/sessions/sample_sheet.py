"""Lots' details from a sheet with a row for each lot."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from seedstation.errors import SeedStationError
from seedstation.instruments.reading import open_source, read_sheet
from seedstation.sessions.dates import orders_fitting, parse_date
from seedstation.sessions.details import LotDetails
from seedstation.sessions.records import SessionState

HEADINGS = {
    "lot": ("lot", "lot id", "lot no", "lot number", "lot code", "seed lot"),
    "customer": ("customer", "customer name", "client", "applicant"),
    "customer_contact": ("customer contact", "contact", "customer address", "address"),
    "species": ("species", "crop"),
    "origin": ("origin", "provenance"),
    "sampler": ("sampler", "sampled by"),
    "sampled_on": ("sampled on", "sampled", "date sampled", "sampling date", "sample date", "date of sampling"),
    "received_on": ("received on", "received", "date received", "received date", "receipt date", "date of receipt"),
    "condition": ("condition", "condition on receipt"),
    "notes": ("notes", "note", "comments", "comment", "remarks"),
}
MOST_LOTS = 2000
DATES = ("sampled_on", "received_on")

# Spaces do not tell headings apart: "LotID" is "Lot ID".
_FIELDS = {heading.replace(" ", ""): field for field, headings in HEADINGS.items() for heading in headings}


def read_sample_sheet(path: Path, state: SessionState) -> dict[str, LotDetails]:
    """An empty cell leaves what the session holds. Columns with other headings are added to the notes."""
    rows = read_sheet(open_source(path), HEADINGS["lot"])
    rows = [(line, row) for line, row in rows if any(map(str.isalnum, "".join(row.values())))]  # not a ruled line
    orders = orders_fitting(cell for _, row in rows for heading, cell in row.items() if _field(heading) in DATES)
    stated: dict[str, dict[str, Any]] = {}
    lots: dict[str, LotDetails] = {}
    for line, row in rows:
        try:
            values: dict[str, Any] = _by_field(row)
            values |= {field: parse_date(values[field], orders) for field in DATES if field in values}
            lot_id = values.pop("lot")
            first = stated.setdefault(lot_id.casefold(), values)
            if first is values:
                held = state.find_lot(lot_id)
                lots[lot_id] = replace(held.details if held else LotDetails(), **values)
            elif first != values:
                raise SeedStationError(
                    f"Lot {lot_id} is listed again with other details.", "Keep one row for each lot."
                )
        except SeedStationError as error:
            raise SeedStationError(f"{path.name}, row {line}: {error.cause}", error.remedy) from error
    if len(lots) > MOST_LOTS:
        raise SeedStationError(
            f"{path.name} lists more than {MOST_LOTS:,} lots.", "Keep only this session's lots in it."
        )
    if not lots:
        raise SeedStationError(f"{path.name} lists no lots.")
    return lots


def _field(heading: str) -> str | None:
    return _FIELDS.get(heading.replace(" ", ""))


def _by_field(row: dict[str, str]) -> dict[str, str]:
    values: dict[str, str] = {}
    others = []
    for heading, cell in row.items():
        field = _field(heading)
        if cell and field in (None, *values):
            others.append(f"{heading.capitalize()}: {cell}")
        elif cell and field:
            values[field] = cell
    if "lot" not in values:
        raise SeedStationError("It has no lot ID.", 'Fill in the column headed "Lot".')
    if others:
        values["notes"] = "\n".join(filter(None, [values.get("notes"), *others]))
    return values
