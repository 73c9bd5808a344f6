"""Finding the spectra in a text or a workbook: past titles and notes, lying in rows or in columns."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import details, samples_in_rows, spectra_in_columns
from seedstation.instruments.formats.cells import (
    SAMPLE_KEYS,
    Row,
    heading,
    is_number,
    is_text,
    is_workbook,
    no_number,
    number,
    numbers,
    require_whole_last_number,
    sheets_of,
    text_rows,
    with_warnings,
)
from seedstation.instruments.formats.details import Format
from seedstation.instruments.formats.refusals import MAX_POINTS, MAX_VALUES, MIN_POINTS, Counted, require_within
from seedstation.instruments.formats.spectra_in_columns import has_split_decimals, rejoined
from seedstation.instruments.formats.units import names_wavenumbers
from seedstation.spectra.spectrum import Spectrum

HEAD_ROWS = 400
HEAD_CELLS = 200_000
SPARE_COLUMNS = 1  # so that a heading over an empty last column is seen
RUN = 8  # rows of numbers in a row that mark the data, where a preamble has only the odd one


class NoSpectra(SeedStationError):
    """The rows are something else altogether, as opposed to spectra with a fault."""


def spectra_in_text(content: bytes, name: str, first_line: int = 1) -> list[Spectrum]:
    require_whole_last_number(content)
    return spectra_in(text_rows(content, first_line), name)


def only_spectrum_in(content: bytes, name: str, first_line: int) -> Spectrum:
    """The pairs under a header that has been read already, and has said that they are wavenumbers and values."""
    require_whole_last_number(content)
    rows = text_rows(content, first_line)
    head = _head(rows)
    if len(head) < MIN_POINTS:
        raise SeedStationError("damaged.few_points", fewest=MIN_POINTS)
    data = rejoined(chain(head, rows)) if has_split_decimals([], head) else chain(head, rows)
    return spectra_in_columns.read([Row(0, ["cm-1", "value"])], data, 2, name)[0]


def spectra_in(rows: Iterator[Row], name: str) -> list[Spectrum]:
    head = _head(rows)
    for at, row in enumerate(head):
        if samples_in_rows.is_header(row) and not _heads_columns(row, head[at + 1 :]):
            return samples_in_rows.read(row, chain(head[at + 1 :], rows), name)
        if _starts_columns(head[at : at + RUN]):
            above, data = head[:at], chain(head[at:], rows)
            if above:
                _require_not_data(above[-1], row)
            if has_split_decimals(above, head[at:]):
                return spectra_in_columns.read(above, rejoined(data), 2, name)
            width = statistics.median_high(len(each.cells) for each in head[at : at + RUN]) + SPARE_COLUMNS
            return spectra_in_columns.read(above, data, width, name)
    if sum(len(_numeric_columns(row)) > 1 for row in head) > 1:
        raise NoSpectra("table.too_short", fewest=MIN_POINTS)
    raise NoSpectra("table.none")


def _head(rows: Iterator[Row]) -> list[Row]:
    head, size = [], 0
    for row in rows:
        head.append(row)
        size += len(row.cells)
        require_within(len(row.cells), MAX_POINTS, Counted.COLUMNS)
        if len(head) == HEAD_ROWS or (size > HEAD_CELLS and len(head) > 3 * RUN):
            break
    return head


def _numeric_columns(row: Row) -> list[int]:
    """The first few; enough to tell where a row's numbers begin."""
    return [column for column, cell in enumerate(row.cells[:12]) if is_number(cell)]


def _starts_columns(run: list[Row]) -> bool:
    """Whether these rows all have their first number in one column."""
    first = _numeric_columns(run[0])
    if not first or len(run) < RUN or len(run[0].cells) < 2:
        return False
    alike = [columns for columns in map(_numeric_columns, run[1:]) if len(columns) > 1 and columns[0] == first[0]]
    # One may differ, so that a damaged row near the top is reported and not taken for the end of a preamble.
    return len(alike) >= RUN - 2


def _require_not_data(before: Row, first: Row) -> None:
    """A first row that lost its wavenumber must not pass for a heading."""
    x, y, *_ = [*_numeric_columns(first), len(first.cells)]
    if y >= min(len(before.cells), len(first.cells)) or names_wavenumbers(before.cells[x]):
        return
    if heading(before.cells[x]) in SAMPLE_KEYS:
        return
    if math.isclose(number(before.cells[y]), number(first.cells[y]), rel_tol=0.05, abs_tol=0.005):
        raise no_number(before.line, x)


def _heads_columns(row: Row, below: list[Row]) -> bool:
    """Whether numbers that could be wavenumbers are really the numbers of samples, or values, beside an axis."""
    if len(below) < RUN:
        return False
    left = next(column for column, cell in enumerate(below[RUN - 1].cells) if cell.strip())
    side = [(each.cells[left : left + 1] or [""])[0] for each in (row, *below[: RUN + 2])]
    corner = side[0]
    if heading(corner) == details.SAMPLE and heading(side[1]) not in SAMPLE_KEYS:
        return False
    if heading(corner) != details.SAMPLE and details.SAMPLE in map(heading, row.cells):
        return False
    column = numbers(side[3:])  # past the rows that a class and a group may take
    steps = np.diff(column)
    if not (column.min() > 50 and ((steps > 0).all() or (steps < 0).all())):
        return False
    if not corner.strip():
        raise SeedStationError("table.axis_ambiguous")
    return is_number(corner) or names_wavenumbers(corner) or heading(corner) in (*SAMPLE_KEYS, "time secs")


def _read_workbook(content: bytes, name: str) -> list[Spectrum]:
    sheets = sheets_of(content)
    spectra: list[Spectrum] = []
    passed_over = []
    for title, rows in sheets:
        try:
            spectra += spectra_in(rows, name if len(sheets) == 1 else title)
        except NoSpectra:
            passed_over.append(Message("table.empty_sheet", sheet=title))
        except SeedStationError as error:
            raise SeedStationError("table.in_sheet", sheet=title, problem=error.message) from error
        require_within(sum(len(each.values) for each in spectra), MAX_VALUES, Counted.VALUES)
    if not spectra:
        raise SeedStationError("table.no_sheet")
    if len(spectra) == 1 and details.SAMPLE not in spectra[0].details:
        spectra = [replace(spectra[0], name=name)]
    return with_warnings(spectra, passed_over)


WORKBOOK = Format("Excel workbook", is_workbook, _read_workbook)


def _read_text_table(content: bytes, name: str) -> list[Spectrum]:
    """Any text of wavenumbers and values: two-column exports (Bruker .dpt, Thermo CSV) and tables of many spectra."""
    return spectra_in_text(content, name)


TEXT_TABLE = Format("Text table", is_text, _read_text_table)
