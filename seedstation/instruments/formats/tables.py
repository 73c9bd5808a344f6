"""Finding the spectra in a text or a workbook: past titles and notes, lying in rows or in columns."""

import math
import re
import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import details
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
from seedstation.instruments.formats.refusals import (
    MAX_POINTS,
    MAX_SHEET_CELLS,
    MAX_SPECTRA,
    MAX_VALUES,
    MIN_POINTS,
    Counted,
    require_within,
)
from seedstation.instruments.formats.roles import role_of
from seedstation.instruments.formats.samples_in_rows import (
    CELLS_TRIED,
    headings_in,
    is_header,
    long_axis_column,
    read_long,
    read_wide,
)
from seedstation.instruments.formats.spectra_in_columns import has_split_decimals, read_columns, rejoined
from seedstation.instruments.formats.table_model import Book, Format, NoSpectra, Sheet, Table
from seedstation.instruments.formats.units import (
    Axis,
    Scale,
    axis_details,
    counts_points,
    names_axis,
    without_ties,
)
from seedstation.spectra.spectrum import Spectrum

HEAD_ROWS = 400
HEAD_CELLS = 200_000
SPARE_COLUMNS = 1  # so that a heading over an empty last column is seen
RUN = 8  # rows of numbers in a row that mark the data, where a preamble has only the odd one


def spectra_under_header(content: bytes, name: str, first_line: int = 1) -> list[Spectrum]:
    """The columns of an instrument's export, which has said that they are spectra."""
    require_whole_last_number(content)
    return _plain(table_in(partial(text_rows, content, first_line)), name)


def only_spectrum_in(content: bytes, name: str, first_line: int) -> Spectrum:
    """The pairs under a header that has been read already, and has said what its axis is."""
    require_whole_last_number(content)
    rows = text_rows(content, first_line)
    head = _head(rows)
    if len(head) < MIN_POINTS:
        raise SeedStationError("damaged.few_points", fewest=MIN_POINTS)
    data = rejoined(chain(head, rows)) if has_split_decimals([], head) else chain(head, rows)
    return _plain(read_columns([Row(0, ["cm-1", "value"])], data, 2), name)[0]


def _plain(table: Table, name: str) -> list[Spectrum]:
    spectra = []
    for curve in table.curves:
        if curve.fault:
            raise SeedStationError(curve.fault)
        own_name = name if len(table.curves) == 1 else curve.title
        found = axis_details(curve.scale.unit or Axis.WAVENUMBER)
        spectra.append(Spectrum(own_name, curve.scale.numbers, curve.values, curve.unit, found))
    return with_warnings(spectra, list(table.warnings))


def table_in(all_rows: Callable[[], Iterator[Row]]) -> Table:
    rows = all_rows()
    head = _head(rows)
    for at, row in enumerate(head):
        above, below = head[:at], head[at + 1 :]
        if is_header(row) and not _heads_columns(row, below):
            return _without_ties(read_wide(above, row, below, chain(below, rows)))
        x = long_axis_column(row, below)
        if x is not None and (table := read_long(above, row, x, islice(all_rows(), at + 1, None))):
            return table
        if _starts_columns(head[at : at + RUN]):
            try:
                return _without_ties(_columns_from(above, head[at:], rows))
            except NoSpectra as error:
                raise _diagnosis(head) or error from None
    if diagnosis := _diagnosis(head):
        raise diagnosis
    if sum(len(_numeric_columns(row)) > 1 for row in head) > 1:
        raise NoSpectra("table.too_short", fewest=MIN_POINTS)
    raise NoSpectra("table.none")


def _columns_from(above: list[Row], first: list[Row], rest: Iterator[Row]) -> Table:
    data = chain(first, rest)
    if has_split_decimals(above, first):
        return read_columns(above, rejoined(data), 2)
    if above and _lacks_corner(above[-1], first[:RUN]):
        above = [*above[:-1], Row(above[-1].line, ["", *above[-1].cells])]
    if above:
        _require_not_data(above[-1], first[0])
    return read_columns(above, data, statistics.median_high(len(each.cells) for each in first[:RUN]) + SPARE_COLUMNS)


def _lacks_corner(titles: Row, first: list[Row]) -> bool:
    """R's write.table gives each row a name, its number or its wavenumber, and that column no heading."""
    if any(len(row.cells) != len(titles.cells) + 1 or not is_number(row.cells[-1]) for row in first):
        return False
    numbered = counts_points(numbers([row.cells[0] for row in first]))
    return len(titles.cells) > 1 and all(titles.cells) and (numbered or not names_axis(titles.cells[0]))


def _diagnosis(head: list[Row]) -> NoSpectra | None:
    """What is amiss with rows that hold spectra but no axis."""
    for row in head[: 3 * RUN]:
        places = headings_in(row.cells[:CELLS_TRIED]).places
        places = places[np.isfinite(places)]
        if len(places) >= MIN_POINTS:
            numbered = np.median(np.diff(places)) == 1 and places.min() < MIN_POINTS
            return NoSpectra("table.numbered_headings") if numbered else NoSpectra("table.no_axis")
    return None


def _without_ties(table: Table) -> Table:
    scales: dict[Scale, Scale] = {}
    curves = []
    for curve in table.curves:
        if scales.get(curve.scale) is not curve.scale:
            axis, values = without_ties(curve.scale.numbers, curve.values)
            scale = curve.scale if axis is curve.scale.numbers else replace(curve.scale, numbers=axis)
            curve = replace(curve, scale=scales.setdefault(curve.scale, scale), values=values)
        curves.append(curve)
    if all(old is new for old, new in scales.items()):
        return table
    return replace(table, curves=curves, warnings=[*table.warnings, Message("table.rounded_axis")])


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
    if y >= min(len(before.cells), len(first.cells)) or names_axis(before.cells[x]):
        return
    if role_of(before.cells[x]):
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
    if heading(corner) == details.SAMPLE and not role_of(side[1]):
        dress = headings_in(row.cells[:CELLS_TRIED]).dress
        if dress in ("", "x") or names_axis(dress):
            return False
    if heading(corner) != details.SAMPLE and details.SAMPLE in map(heading, row.cells):
        return False
    column = numbers(side[3:])  # past the rows that a class and a group may take
    steps = np.diff(column)
    if not (column.min() > 50 and ((steps > 0).all() or (steps < 0).all())):
        return False
    places, dress, _ = headings_in(row.cells[:CELLS_TRIED])
    across = np.median(np.abs(np.diff(places[np.isfinite(places)])))
    if dress and dress != "x":  # seed101, seed102 beside an axis, or spc.4000, spc.3998 over numbered samples
        return not names_axis(dress) and bool(across == 1) and not (role_of(corner) and (steps == 1).all())
    if not corner.strip():
        raise SeedStationError("table.axis_ambiguous")
    if role_of(corner) and heading(corner) not in SAMPLE_KEYS:
        return bool(across == 1 and abs(steps[0]) != 1 and np.allclose(steps, steps[0], rtol=0.1))
    return is_number(corner) or names_axis(corner) or heading(corner) in (*SAMPLE_KEYS, "time secs")


def _read_workbook(content: bytes, name: str) -> Book:
    sheets, values = [], 0
    for title, rows in sheets_of(content):
        sheets.append(sheet := _sheet(title, rows))
        values += sum(len(curve.values) for curve in sheet.table.curves) if sheet.table else 0
        require_within(values, MAX_VALUES, Counted.VALUES)
    names = {cell for each in sheets if each.table for curve in each.table.curves for cell in curve.cells.values()}
    sheets = [replace(each, table=None) if _lists_samples(each, names) else each for each in sheets]
    if not any(sheet.table for sheet in sheets):
        for sheet in sheets:
            if sheet.problem and sheet.problem != Message("table.none"):
                raise SeedStationError("table.in_sheet", sheet=sheet.title, problem=sheet.problem)
        raise SeedStationError("table.no_sheet")
    return Book(name, sheets)


def _sheet(title: str, rows: Callable[[], Iterator[Row]]) -> Sheet:
    """A fault counts only if its sheet is chosen."""
    narrow = all(len(row.cells) < MIN_POINTS for row in islice(rows(), RUN))
    try:
        return Sheet(title, table_in(rows), rows=list(islice(rows(), MAX_SPECTRA * narrow)))
    except NoSpectra as error:
        return Sheet(title, None, error.message, list(islice(rows(), MAX_SHEET_CELLS // _width(rows))))
    except SeedStationError as error:
        return Sheet(title, Table([]), error.message)


def _width(rows: Callable[[], Iterator[Row]]) -> int:
    return next((len(row.cells) for row in rows()), 1)


def _lists_samples(sheet: Sheet, names: set[str]) -> bool:
    """Lab values beside sample numbers such as 1001, 1002 ... look like a spectrum."""
    if not (sheet.table and sheet.table.in_columns and sheet.table.curves[0].scale.unit is None):
        return False
    axis = sheet.table.curves[0].scale.numbers
    return 2 * sum(f"{number:.15g}" in names for number in axis.tolist()) > len(axis)


def _read_text_table(content: bytes, name: str) -> Book:
    """Any text of wavenumbers and values: two-column exports (Bruker .dpt, Thermo CSV) and tables of many spectra."""
    require_whole_last_number(content)
    if re.match(rb"\W{0,3}#d\W*\d+\W*x\W*\d+\s", content[:40], re.I):
        raise SeedStationError("table.pirouette")
    return Book(name, [Sheet("", table_in(partial(text_rows, content)))])


WORKBOOK = Format("Excel workbook", is_workbook, _read_workbook)
TEXT_TABLE = Format("Text table", is_text, _read_text_table, is_text=True)
