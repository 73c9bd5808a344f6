"""A table with a row for each spectrum and a column for each wavenumber."""

import math
import re
from collections.abc import Iterable
from operator import itemgetter

import numpy as np

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import details
from seedstation.instruments.formats.cells import (
    SAMPLE_KEYS,
    Row,
    heading,
    is_number,
    legible,
    no_number,
    number,
    numbers,
    with_warnings,
)
from seedstation.instruments.formats.refusals import (
    MAX_SPECTRA,
    MAX_VALUES,
    MIN_POINTS,
    Counted,
    refuse_foreign,
    require_within,
)
from seedstation.instruments.formats.units import LOWEST_USUAL, in_order, names_wavenumbers, require_plausible
from seedstation.spectra.spectrum import Spectrum, Unit

CELLS_TRIED = 500
SUMMARIES = ("total", "totals", "sum", "mean", "average")
# R writes the heading 4000 as X4000, and people add the unit.
_DRESSED = re.compile(r"(?:x|wn|cm-?1?)?[ _]?(\d[\d.,]*) ?(?:cm-1|cm⁻¹|1/cm|(nm))?", re.I)


def wavenumber_in(cell: str) -> float:
    dressed = _DRESSED.fullmatch(cell.strip())
    if dressed and dressed[2]:
        refuse_foreign(dressed[2])
    return number(dressed[1] if dressed else cell)


def read(header: Row, rows: Iterable[Row], name: str) -> list[Spectrum]:
    places = np.array([wavenumber_in(cell) for cell in header.cells])
    columns = np.flatnonzero(np.isfinite(places))
    columns = columns[in_order(places[columns])]
    axis = places[columns]
    if not names_wavenumbers(header.cells[columns[0]]):
        require_plausible(axis)
    pick = itemgetter(*columns.tolist())
    named = _named_columns(header, int(columns.min()))
    width = max(index for index, cell in enumerate(header.cells) if cell.strip()) + 1
    spectra: list[Spectrum] = []
    empty = []
    for count, row in enumerate(rows, 1):
        require_within(count * width, MAX_VALUES, Counted.VALUES)
        if row.cells == header.cells:  # tables pasted one under another
            continue
        cells = row.cells + [""] * (width - len(row.cells))
        known = {key: legible(cells[column], row) for key, column in named.items() if cells[column].strip()}
        picked = pick(cells)
        summary = heading(_first_words(row)) in SUMMARIES and details.CLASS not in known
        if summary or not any(map(str.strip, picked)):
            empty.append(row)
            continue
        _require_named_and_aligned(row, width, details.SAMPLE in known or details.SAMPLE not in named)
        values = numbers(picked)
        if not np.isfinite(values).all():
            raise no_number(row.line, int(columns[np.isfinite(values).argmin()]))
        sample = known.get(details.SAMPLE, f"{name} row {row.line}")
        spectra.append(Spectrum(sample, axis, values, Unit.UNSTATED, known))
        require_within(len(spectra), MAX_SPECTRA, Counted.SPECTRA)
    if not spectra:
        raise SeedStationError("table.only_heading")
    unheaded = [at for at in range(columns.min(), columns.max()) if np.isnan(places[at]) and at not in named.values()]
    warnings = [Message("table.column_unheaded", column=at + 1) for at in unheaded[:20]]
    warnings += [Message("table.empty_row", row=row.line, start=_first_words(row)) for row in empty[:20]]
    return with_warnings(spectra, warnings)


def is_header(row: Row) -> bool:
    """Whether the row could be a run of wavenumbers, as opposed to measured values or sample numbers."""
    if len(row.cells) < MIN_POINTS:
        return False
    places = sorted(place for place in map(wavenumber_in, row.cells[:CELLS_TRIED]) if math.isfinite(place))
    return len(places) >= MIN_POINTS and places[1] > 50 and places[-3] > LOWEST_USUAL


def _named_columns(header: Row, first_wavenumber: int) -> dict[str, int]:
    headings = [heading(cell) for cell in header.cells]
    for key in SAMPLE_KEYS:
        if headings.count(key) > 1:
            raise SeedStationError("table.column_twice", heading=key)
    named = {key: headings.index(key) for key in SAMPLE_KEYS if key in headings}
    if details.SAMPLE not in named:
        free = [column for column in range(first_wavenumber) if column not in named.values()]
        if len(free) > 1:
            raise SeedStationError("table.no_sample_column")
        named.update(dict.fromkeys([details.SAMPLE], free[0]) if free else {})
    return named


def _require_named_and_aligned(row: Row, width: int, named: bool) -> None:
    if any(map(is_number, row.cells[width:])):
        raise SeedStationError("table.row_misaligned", row=row.line)
    if not named:
        raise SeedStationError("table.row_unnamed", row=row.line)


def _first_words(row: Row) -> str:
    return next(filter(str.strip, row.cells)).strip()[:40]
