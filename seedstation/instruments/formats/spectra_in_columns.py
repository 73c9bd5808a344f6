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
    MAX_POINTS,
    MAX_SPECTRA,
    MAX_VALUES,
    MIN_POINTS,
    Counted,
    require_within,
)
from seedstation.instruments.formats.units import (
    LOWEST_USUAL,
    counts_points,
    doubts_about,
    in_order,
    is_unit,
    names_wavenumbers,
    require_plausible,
    runs_evenly,
    unit_named,
)
from seedstation.spectra.spectrum import Spectrum

_FOREIGN = re.compile(r"raman.?shift|[(\[](nm|ppm)[)\]]", re.I)

CELLS_AT_ONCE = 100_000

_WHOLE_NUMBERS = re.compile(r"\d+( \d+)?(e[-+]?\d+)? -?\d+ \d+(e[-+]?\d+)?", re.I)


class ColumnTitles:
    """Up to two rows of titles (names, then units), and rows headed sample, class or group."""

    def __init__(self, above: list[Row], width: int, columns: list[int]) -> None:
        rows = [Row(row.line, [cell.strip() for cell in row.cells] + [""] * (width - len(row.cells))) for row in above]
        self._last_line = " ".join(rows[-1].cells) if rows else ""
        self._keyed = {key: row for row in rows if (key := heading(row.cells[columns[0]])) in SAMPLE_KEYS}
        spanning = [row for row in rows if row not in self._keyed.values() and any(row.cells[at] for at in columns[1:])]
        self._rows = spanning[-2:]

    def of(self, column: int) -> str:
        return self._rows[-1].cells[column] if self._rows else ""

    def names_axis(self, column: int) -> bool:
        return any(names_wavenumbers(row.cells[column]) for row in self._rows)

    def refuse_foreign(self, axis_column: int) -> None:
        # Spaces or a second separator may have cut the titles apart, so the whole line counts for the plainest words.
        if foreign := _FOREIGN.search(self._last_line):
            refusals.refuse_foreign(foreign[0])
        if not self.names_axis(axis_column) or "raman" in self.of(axis_column).lower():
            refusals.refuse_foreign(self.of(axis_column))

    def unit_labels(self, columns: list[int]) -> list[str]:
        """Each column's words for its unit, or nothing."""
        titles = [self.of(column) for column in columns]
        if len(columns) == 1:
            if re.search(r"single.?(beam|channel)|interferogram", titles[0], re.I):
                refusals.refuse_foreign(titles[0])
            whole_line = self._last_line if names_wavenumbers(self._last_line) else ""
            return [next(filter(is_unit, (titles[0], whole_line)), "")]
        # Beside other names, A or "abs" is as likely a sample's name as a unit.
        letters = {title for title in titles if len(title) == 1}
        return titles if all(map(is_unit, titles)) and len(letters) < 2 else [""] * len(columns)

    def name_of(self, axis_column: int, column: int) -> str:
        """The column's title or, where that is only its unit, the name above it or above its axis."""
        if not self._rows:
            return ""
        upper, lower = self._rows[0], self._rows[-1]
        title = lower.cells[column]
        if lower.cells.count(title) > 1 and (is_unit(title) or heading(title) in ("", "a u", "au")):
            return "" if upper is lower else legible(upper.cells[column] or upper.cells[axis_column], upper)
        return legible(title, lower)

    def sample_details(self, column: int) -> dict[str, str]:
        return details.stated({key: legible(row.cells[column], row) for key, row in self._keyed.items()})


def read(above: list[Row], rows: Iterable[Row], width: int, name: str) -> list[Spectrum]:
    """`above` are the rows before the first numbers; cells right of `width` are stray notes."""
    require_within(width, MAX_SPECTRA, Counted.SPECTRA)
    lines, table = _numbers_in(iter(rows), width)
    filled = np.isfinite(table).sum(axis=0)
    columns = _axis_first(table, [int(column) for column in np.flatnonzero(filled >= MIN_POINTS)])
    titles = ColumnTitles(above, width, columns)
    pairs = _pairs(table, columns, titles)
    axes = {x: _axis(table, x, titles) for x in dict.fromkeys(x for x, _ in pairs)}
    labels = titles.unit_labels([y for _, y in pairs])
    spectra = []
    for (x, y), label in zip(pairs, labels, strict=True):
        kept, axis = axes[x]
        _require_complete(table, lines, kept, x, y)
        values, known = table[kept, y], titles.sample_details(y)
        own_name = name if len(pairs) == 1 else titles.name_of(x, y) or f"{name} column {y + 1}"
        spectra.append(Spectrum(known.get(details.SAMPLE, own_name), axis, values, unit_named(label, values), known))
    lost = [title for column in range(width) if not filled[column] and (title := titles.of(column))][:20]
    warnings = [Message("table.empty_column", heading=title[:40]) for title in lost] if len(pairs) > 1 else []
    if not titles.names_axis(pairs[0][0]):
        warnings += doubts_about(spectra[0].wavenumbers)
        if len(spectra) == 1:
            spectra = [_without_padding(spectra[0])]
    return with_warnings(spectra, warnings)


def _axis_first(table: Floats, columns: list[int]) -> list[int]:
    """The columns of data, without a column of row numbers."""
    if len(columns) < 2:
        raise SeedStationError(refusals.PEAK_LIST)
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
        if pairs and (titles.names_axis(column) or runs_evenly(table[:, column])):
            x = column
        else:
            pairs.append((x, column))
    # 4000,00,99,79 after a spreadsheet has reformatted it: the first "spectrum" is the axis's decimals.
    if len(pairs) == 3 and is_unit(titles.of(pairs[0][1])) and np.nanmax(np.abs(table[:, pairs[0][1]])) == 0:
        raise not_joinable()
    return pairs


def _axis(table: Floats, column: int, titles: ColumnTitles) -> tuple[Integers, Floats]:
    """The rows that have a wavenumber, and those wavenumbers."""
    kept = np.flatnonzero(np.isfinite(table[:, column]))
    kept = kept[in_order(table[kept, column])]
    titles.refuse_foreign(column)
    if not titles.names_axis(column):
        require_plausible(table[kept, column])
    return kept, table[kept, column]


def _require_complete(table: Floats, lines: list[int], kept: Integers, x: int, y: int) -> None:
    """Between the first point and the last, a row has both numbers or neither. Totals may follow."""
    has_x, has_y = np.isfinite(table[: kept.max() + 1, [x, y]]).T
    if (has_x != has_y).any():
        at = int((has_x != has_y).argmax())
        raise no_number(lines[at], y if has_x[at] else x)


def _without_padding(spectrum: Spectrum) -> Spectrum:
    """OMNIC pads an end with a zero, which as transmittance would be an infinite band."""
    values = spectrum.values
    start, stop = int(values[0] == 0 and values[1:4].all()), int(values[-1] == 0 and values[-4:-1].all())
    kept = slice(start, len(values) - stop)
    return replace(spectrum, wavenumbers=spectrum.wavenumbers[kept], values=values[kept])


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
