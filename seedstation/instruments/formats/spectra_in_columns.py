"""A table with the wavenumbers down one column and a spectrum down each of the others."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from seedstation.arrays import Floats, Integers
from seedstation.errors import SeedStationError
from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats.headings import SAMPLE_KEYS, heading, legible, unreadable_cell, with_warnings
from seedstation.instruments.formats.limits import MAX_POINTS, MAX_SPECTRA, MAX_VALUES, MIN_POINTS, require_within
from seedstation.instruments.formats.numbers import is_number, numbers
from seedstation.instruments.formats.text_rows import Row
from seedstation.instruments.formats.units import names_wavenumbers, unit_named
from seedstation.instruments.formats.unlabelled_axis import counts_points, in_order, require_plausible
from seedstation.spectra.spectrum import Spectrum, Unit

CELLS_AT_ONCE = 100_000


def read(above: list[Row], rows: Iterable[Row], width: int, name: str) -> list[Spectrum]:
    """`above` are the rows before the first numbers; cells right of `width` are stray notes."""
    require_within(width, MAX_SPECTRA, "spectra")
    lines, table = _numbers_in(iter(rows), width)
    filled = np.isfinite(table).sum(axis=0)
    columns = [int(column) for column in np.flatnonzero(filled >= MIN_POINTS)]
    if len(columns) < 2:
        raise refusals.refusal(refusals.PEAK_LIST)
    if len(columns) > 2 and counts_points(table[np.isfinite(table[:, columns[0]]), columns[0]]):
        del columns[0]  # row numbers
    titles = _Titles(above, width, columns)
    pairs = _pairs(table, columns, titles)
    axes = {x: _axis(table, x, titles.of(x)) for x in dict.fromkeys(x for x, _ in pairs)}
    spectra = []
    for x, y in pairs:
        kept, axis = axes[x]
        values = table[kept, y]
        if not np.isfinite(values).all():
            raise unreadable_cell(lines[kept[int(np.isfinite(values).argmin())]], "", f"usable in column {y + 1}")
        if np.count_nonzero(np.isfinite(table[:, y])) > len(kept):
            orphan = np.isfinite(table[:, y]) & ~np.isfinite(table[:, x])
            if orphan[: kept.max()].any():
                raise unreadable_cell(lines[int(orphan.argmax())], "", f"usable in column {x + 1}")
        spectra.append(_spectrum(titles, y, axis, values, name, alone=len(pairs) == 1))
    lost = [titles.of(column) for column in range(columns[0], width) if filled[column] < MIN_POINTS]
    return with_warnings(spectra, [f'The column "{title[:40]}" holds no spectrum.' for title in lost if title][:20])


class _Titles:
    """The heading rows: one that names the columns, perhaps one of units, perhaps sample, class and group."""

    def __init__(self, above: list[Row], width: int, columns: list[int]) -> None:
        padded = [Row(row.line, row.cells + [""] * (width - len(row.cells))) for row in above]
        self.keyed = {key: row for row in padded if (key := heading(row.cells[columns[0]])) in SAMPLE_KEYS}
        spanning = [
            row
            for row in padded
            if heading(row.cells[columns[0]]) not in SAMPLE_KEYS
            and any(row.cells[column].strip() for column in columns[1:])
            and (len(columns) > 2 or not "".join(row.cells[width:]).strip())
        ]
        labelled = [row for row in spanning if names_wavenumbers(row.cells[columns[0]])]
        self.rows = labelled[-2:] if labelled and labelled[-1] is spanning[-1] else spanning[-1:]

    def of(self, column: int) -> str:
        return " ".join(row.cells[column].strip() for row in self.rows).strip()

    def sample_details(self, column: int) -> dict[str, str]:
        return details.stated({key: legible(row.cells[column], row) for key, row in self.keyed.items()})


def _numbers_in(rows: Iterator[Row], width: int) -> tuple[list[int], Floats]:
    """The numbers with NaN for every other cell, and the line of each row."""
    lines: list[int] = []
    blocks = []
    padding = [""] * width
    while batch := list(islice(rows, CELLS_AT_ONCE // width + 1)):
        lines += [row.line for row in batch]
        require_within(len(lines), MAX_POINTS, "points in a spectrum")
        require_within(len(lines) * width, MAX_VALUES, "values")
        blocks.append(numbers([cell for row in batch for cell in (row.cells + padding)[:width]]).reshape(-1, width))
    return lines, np.concatenate(blocks)


def _pairs(table: Floats, columns: list[int], titles: _Titles) -> list[tuple[int, int]]:
    """Each column of values with its axis: spectra pasted side by side each bring their own."""
    x, pairs = columns[0], []
    for column in columns[1:]:
        head = table[:MIN_POINTS, column]
        steps = np.diff(head)
        even = head.min() > 200 and steps[0] != 0 and np.allclose(steps, steps[0], rtol=0.1)
        if pairs and (even or names_wavenumbers(titles.of(column))):
            x = column
        else:
            pairs.append((x, column))
    return pairs


def _axis(table: Floats, column: int, title: str) -> tuple[Integers, Floats]:
    kept = np.flatnonzero(np.isfinite(table[:, column]))
    kept = kept[in_order(table[kept, column])]
    axis = table[kept, column]
    if not names_wavenumbers(title) or re.search("raman", title, re.I):
        refusals.refuse_foreign(title)
        require_plausible(axis)
    return kept, axis


def _spectrum(titles: _Titles, column: int, axis: Floats, values: Floats, name: str, *, alone: bool) -> Spectrum:
    title, known = titles.of(column), titles.sample_details(column)
    unit = unit_named(title, values)
    # Over one of many columns, A or T is as likely a sample's name as a unit.
    if not unit.known or (not alone and len(title) == 1):
        unit = Unit.UNSTATED
    if alone:
        if not unit.known and re.search(r"single.?beam|interferogram", title, re.I):
            refusals.refuse_foreign(title)
        if title and not unit.known and not is_number(title):
            known[details.TITLE] = title
        # OMNIC pads an end with a zero, which as transmittance would be an infinite band.
        start, stop = int(values[0] == 0 and values[1:4].all()), int(values[-1] == 0 and values[-4:-1].all())
        if not titles.rows:
            axis, values = axis[start : len(axis) - stop], values[start : len(values) - stop]
    elif titles.rows and title:
        name = legible(titles.rows[0].cells[column], titles.rows[0]) or title
    else:
        name = f"{name} column {column + 1}"
    return Spectrum(known.get(details.SAMPLE, name), axis, values, unit, known)
