"""A table with the wavenumbers down one column and a spectrum down each of the others."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from seedstation.common.arrays import Floats, Integers
from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats.column_titles import ColumnTitles
from seedstation.instruments.formats.headings import no_number, with_warnings
from seedstation.instruments.formats.limits import (
    MAX_POINTS,
    MAX_SPECTRA,
    MAX_VALUES,
    MIN_POINTS,
    Counted,
    require_within,
)
from seedstation.instruments.formats.numbers import numbers
from seedstation.instruments.formats.split_decimals import not_joinable
from seedstation.instruments.formats.text_rows import Row
from seedstation.instruments.formats.units import is_unit, unit_named
from seedstation.instruments.formats.unlabelled_axis import (
    LOWEST_USUAL,
    counts_points,
    doubts_about,
    in_order,
    require_plausible,
    runs_evenly,
)
from seedstation.spectra.spectrum import Spectrum

CELLS_AT_ONCE = 100_000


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
