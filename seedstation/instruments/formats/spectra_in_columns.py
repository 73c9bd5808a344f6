"""A table with the wavenumbers down one column and a spectrum down each of the others."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from seedstation.common.arrays import Floats, Integers
from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats.cells import (
    Row,
    heading,
    is_number,
    no_number,
    number,
    numbers,
)
from seedstation.instruments.formats.refusals import (
    MAX_POINTS,
    MAX_SPECTRA,
    MAX_VALUES,
    MIN_POINTS,
    Counted,
    require_within,
)
from seedstation.instruments.formats.roles import is_summary, role_of, speaks_for
from seedstation.instruments.formats.table_model import Curve, NoSpectra, Table
from seedstation.instruments.formats.units import (
    LOWEST_USUAL,
    Scale,
    axis_named,
    could_be_axis,
    counts_points,
    in_order,
    is_unit,
    names_axis,
    names_wavenumbers,
    runs_evenly,
    scale_of,
    unit_named,
)

_FOREIGN = re.compile(r"raman.?shift|[(\[]ppm[)\]]", re.I)

CELLS_AT_ONCE = 100_000
MOST_ROWS = 50  # that describe the columns

_WHOLE_NUMBERS = re.compile(r"\d+( \d+)?(e[-+]?\d+)? -?\d+ \d+(e[-+]?\d+)?", re.I)


class ColumnTitles:
    """Up to two rows of titles (names, then units), and rows headed as the sample, the class or the group."""

    def __init__(self, above: list[Row], width: int, columns: list[int]) -> None:
        rows = [Row(row.line, [cell.strip() for cell in row.cells] + [""] * (width - len(row.cells))) for row in above]
        self._lines = [" ".join(row.cells[:12]) for row in reversed(rows)]
        self._last_line = " ".join(rows[-1].cells) if rows else ""
        spanning = [row for row in rows if any(row.cells[at] for at in columns[1:])][-MOST_ROWS:]
        corners = {row.line: row.cells[columns[0]] for row in spanning}
        keyed = [row for row in spanning if _is_key(corners[row.line])]
        self._rows = [row for row in spanning if row not in keyed][-2:]
        # Titles that all differ are the spectra's names, and can be nothing else.
        names = [row for row in self._rows[-1:] if len({row.cells[at] for at in columns}) == len(columns)]
        self._described = {
            corners[row.line] if row in keyed or _is_free(corners[row.line]) else f"row {row.line}": row
            for row in (spanning if len(columns) > 2 else keyed)
            if row not in names
        }

    def of(self, column: int) -> str:
        return self._rows[-1].cells[column] if self._rows else ""

    def names_axis(self, column: int) -> bool:
        return any(names_axis(row.cells[column]) for row in self._rows)

    def names_wavenumbers(self, column: int) -> bool:
        return any(names_wavenumbers(row.cells[column]) for row in self._rows)

    def scale(self, column: int, numbers: Floats) -> Scale:
        # Spaces or a second separator may have cut the titles apart, so the whole line counts for the plainest words.
        if foreign := _FOREIGN.search(self._last_line):
            refusals.refuse_foreign(foreign[0])
        if not self.names_wavenumbers(column) or "raman" in self.of(column).lower():
            refusals.refuse_foreign(self.of(column))
        label = " ".join(row.cells[column] for row in self._rows if names_axis(row.cells[column]))
        cut_apart = label and not axis_named(label) and axis_named(self._last_line)
        return scale_of(numbers, self._last_line if cut_apart else label, self._lines)

    def unit_labels(self, columns: list[int]) -> dict[int, str]:
        """The words for its unit, of each column that has any."""
        columns = [at for at in columns if not (names_axis(self.of(at)) or is_summary(self.of(at)))] or columns
        titles = [self.of(column) for column in columns]
        if len(columns) == 1:
            if re.search(r"single.?(beam|channel)|interferogram", titles[0], re.I):
                refusals.refuse_foreign(titles[0])
            whole_line = self._last_line if names_axis(self._last_line) else ""
            return {columns[0]: next(filter(is_unit, (titles[0], whole_line)), "")}
        # Beside other names, A or "abs" is as likely a sample's name as a unit.
        letters = {title for title in titles if len(title) == 1}
        return dict(zip(columns, titles, strict=True)) if all(map(is_unit, titles)) and len(letters) < 2 else {}

    def name_of(self, axis_column: int, column: int) -> str:
        """The column's title or, where that is only its unit, the name above it or above its axis."""
        if not self._rows:
            return ""
        upper, lower = self._rows[0], self._rows[-1]
        title = lower.cells[column]
        if (is_unit(title) or heading(title) in ("", "a u", "au")) and lower.cells.count(title) > 1:
            return "" if upper is lower else upper.cells[column] or upper.cells[axis_column]
        return title

    def cells_of(self, column: int) -> dict[str, str]:
        return {title: row.cells[column] for title, row in self._described.items()}


def _is_key(corner: str) -> bool:
    """Under "Name" or "ID" stand titles, which are grouped by their numbers as files are."""
    return heading(corner) == details.SAMPLE or (role_of(corner) is not None and not speaks_for(corner, details.SAMPLE))


def _is_free(corner: str) -> bool:
    return bool(heading(corner)) and not names_axis(corner) and not role_of(corner)


def read_columns(above: list[Row], rows: Iterable[Row], width: int) -> Table:
    """`above` are the rows before the first numbers; cells right of `width` are stray notes."""
    require_within(width, MAX_SPECTRA, Counted.SPECTRA)
    lines, table = _numbers_in(iter(rows), width)
    filled = np.isfinite(table).sum(axis=0)
    columns = _axis_first(table, [int(column) for column in np.flatnonzero(filled >= MIN_POINTS)])
    titles = ColumnTitles(above, width, columns)
    pairs = _pairs(table, columns, titles)
    axes = {x: _axis(table, x, titles) for x in dict.fromkeys(x for x, _ in pairs)}
    labels = titles.unit_labels([y for _, y in pairs])
    curves = []
    for x, y in pairs:
        kept, scale = axes[x]
        values = table[kept, y]
        unit, fault = unit_named(labels.get(y, ""), values), _first_gap(table, lines, kept, x, y)
        curves.append(
            Curve(y + 1, titles.name_of(x, y), scale, values, titles.cells_of(y), unit, fault, in_column=True)
        )
    lost = [title for column in range(width) if not filled[column] and (title := titles.of(column))][:20]
    warnings = [Message("table.empty_column", heading=title[:40]) for title in lost] if len(pairs) > 1 else []
    warnings += _lost_last_point(table, lines, axes[pairs[0][0]][0], pairs[0][1])
    if len(curves) == 1 and not titles.names_wavenumbers(pairs[0][0]):
        curves = [_without_padding(curves[0])]
    return Table(curves, warnings, in_columns=True)


def _axis_first(table: Floats, columns: list[int]) -> list[int]:
    """The columns of data, without a column of row numbers."""
    if len(columns) < 2:
        raise NoSpectra("table.too_short", fewest=MIN_POINTS)
    if len(columns) > 2 and counts_points(table[np.isfinite(table[:, columns[0]]), columns[0]]):
        columns = columns[1:]
    if np.nanmax(table[:, columns[0]]) < LOWEST_USUAL:
        first = next((column for column in columns if runs_evenly(table[:, column])), columns[0])
        return sorted(columns, key=lambda column: column != first)
    return columns


def _numbers_in(rows: Iterator[Row], width: int) -> tuple[list[int], Floats]:
    """The numbers with NaN for every other cell, and the line of each row."""
    lines: list[int] = []
    blocks = []
    padding = ["nan"] * width
    while batch := list(islice(rows, CELLS_AT_ONCE // width + 1)):
        lines += [row.line for row in batch]
        require_within(len(lines), MAX_POINTS, Counted.POINTS)
        require_within(len(lines) * width, MAX_VALUES, Counted.VALUES)
        blocks.append(numbers([cell for row in batch for cell in (row.cells + padding)[:width]]).reshape(-1, width))
    return lines, np.concatenate(blocks)


def _pairs(table: Floats, columns: list[int], titles: ColumnTitles) -> list[tuple[int, int]]:
    """Each column of values with its axis: spectra pasted side by side each bring their own."""
    x = columns[0]
    pairs: list[tuple[int, int]] = []
    for column in columns[1:]:
        if pairs and (titles.names_wavenumbers(column) or runs_evenly(table[:, column])):
            x = column
        else:
            pairs.append((x, column))
    # 4000,00,99,79 after a spreadsheet has reformatted it: the first "spectrum" is the axis's decimals.
    if len(pairs) == 3 and is_unit(titles.of(pairs[0][1])) and np.nanmax(np.abs(table[:, pairs[0][1]])) == 0:
        raise not_joinable()
    return pairs


def _axis(table: Floats, column: int, titles: ColumnTitles) -> tuple[Integers, Scale]:
    """The rows that have a wavenumber, and those wavenumbers."""
    kept = np.flatnonzero(np.isfinite(table[:, column]))
    kept = kept[in_order(table[kept, column])]
    scale = titles.scale(column, table[kept, column])
    if not titles.names_axis(column):
        if counts_points(scale.numbers):
            raise NoSpectra(refusals.INTERFEROGRAM)
        if not could_be_axis(scale.numbers) or scale.numbers.max() < LOWEST_USUAL / 2:
            raise NoSpectra("table.no_axis")
    return kept, scale


def _first_gap(table: Floats, lines: list[int], kept: Integers, x: int, y: int) -> Message | None:
    """Between the first point and the last, a row has both numbers or neither. Totals may follow."""
    has_x, has_y = np.isfinite(table[: kept.max() + 1, [x, y]]).T
    at = int((has_x != has_y).argmax())
    return no_number(lines[at], y if has_x[at] else x).message if has_x[at] != has_y[at] else None


def _lost_last_point(table: Floats, lines: list[int], kept: Integers, y: int) -> list[Message]:
    """A row under the last that carries on its values is no total: its wavenumber is damaged."""
    last = int(kept.max())
    steps = np.abs(np.diff(table[last - 4 : last + 2, y]))
    carries_on = len(steps) == 5 and steps[-1] <= 5 * steps[:-1].max() + 0.02 * abs(table[last, y])
    return [Message("table.row_unheaded", row=lines[last + 1])] if carries_on else []


def _without_padding(curve: Curve) -> Curve:
    """OMNIC pads an end with a zero, which as transmittance would be an infinite band."""
    values = curve.values
    start, stop = int(values[0] == 0 and values[1:4].all()), int(values[-1] == 0 and values[-4:-1].all())
    kept = slice(start, len(values) - stop)
    return replace(curve, scale=replace(curve.scale, numbers=curve.scale.numbers[kept]), values=values[kept])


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
