"""Tables whose rows carry the samples' names: a row for each spectrum or, in a long table, for each point."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from seedstation.common.arrays import Floats, Integers
from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats.cells import Row, is_number, no_number, number, numbers
from seedstation.instruments.formats.details import SAMPLE
from seedstation.instruments.formats.refusals import (
    MAX_LONG_CELLS,
    MAX_SPECTRA,
    MAX_VALUES,
    MIN_POINTS,
    Counted,
    refuse_foreign,
    require_within,
)
from seedstation.instruments.formats.roles import distinct_headings, role_of, speaks_for
from seedstation.instruments.formats.table_model import Curve, Table
from seedstation.instruments.formats.units import (
    LOWEST_USUAL,
    Scale,
    axis_named,
    could_be_axis,
    in_order,
    is_unit,
    names_axis,
    scale_of,
    unit_named,
)

CELLS_TRIED = 500
MOST_COLUMNS = 200  # beside the spectrum
MOST_TOLD = 20
ROWS_TRIED = 20

# Programs and people dress a wavenumber: X4000, spc.4000, Wavenumber_4000, 4000 cm-1, R1100_5.
_DRESSED = re.compile(r"(.*?)(\d{3,5}(?:[._,]\d+)?|\d+)(\D*(?:1\D*)?)", re.S)
_POINT_AXIS = re.compile(r"x|wn|wl|variable|band|freq(uency)?", re.I)
_POINT_VALUE = re.compile(r"y|values?|intensity|signal|值|强度", re.I)


class Headings(NamedTuple):
    places: Floats  # the number in each heading of the axis, and NaN for the others
    dress: str  # what stands around those numbers
    others: int = 0  # how many headings are dressed as a second block of values


def headings_in(cells: Sequence[str]) -> Headings:
    """The axis is the first long run of headings that differ only in their number."""
    places = numbers(cells)
    dressed: defaultdict[str, dict[int, float]] = defaultdict(dict)
    for at in np.flatnonzero(~np.isfinite(places)).tolist():
        if len(cells[at]) < 60 and (parts := _DRESSED.fullmatch(cells[at].strip())):
            dressed[f"{parts[1]} {parts[3]}".strip().casefold()][at] = number(parts[2].replace("_", "."))
    blocks = [dress for dress, found in dressed.items() if len(found) >= MIN_POINTS]
    if np.isfinite(places).sum() >= MIN_POINTS or not blocks:
        # People write the unit in the first heading only.
        taken = [dress for dress in dressed if (axis_named(dress) or dress == "x") and dress not in blocks]
        taken = [dress for dress in taken if min(dressed[dress].values()) > LOWEST_USUAL]
    else:
        taken, places = [blocks.pop(0)], np.full(len(cells), math.nan)
    for dress in taken:
        places[list(dressed[dress])] = list(dressed[dress].values())
    return Headings(places, " ".join(taken), sum(len(dressed[dress]) for dress in blocks))


def is_header(row: Row) -> bool:
    """Whether the row could be a run of wavenumbers, as opposed to measured values or sample numbers."""
    if len(row.cells) < MIN_POINTS:
        return False
    places = headings_in(row.cells[:CELLS_TRIED]).places
    places = places[np.isfinite(places)]
    return could_be_axis(places) and np.sort(places)[1] > 50 and np.sort(places)[-3] > LOWEST_USUAL


def read_wide(above: Sequence[Row], header: Row, first: Sequence[Row], rows: Iterable[Row]) -> Table:
    """`first` are the first few of the `rows`."""
    titles = ["", *header.cells] if _lacks_corner(header, first) else header.cells
    places, dress, others = headings_in(titles)
    if above and len(above[-1].cells) >= MIN_POINTS:  # the names of the columns, over a row of wavenumbers alone
        upper = [cell if role_of(cell) else "" for cell in above[-1].cells[: min(MOST_COLUMNS, len(titles))]]
        titles = [own if own.strip() else other for own, other in zip_longest(titles, upper, fillvalue="")]
    columns = np.flatnonzero(np.isfinite(places))
    unheaded = _unheaded(titles, places, first)
    columns = columns[in_order(places[columns])]
    width = max(at for at, cell in enumerate(titles) if cell.strip()) + 1
    beside = [at for at in range(width) if np.isnan(places[at]) and at not in unheaded]
    if others:
        beside = [at for at in beside if not _DRESSED.fullmatch(titles[at][:60])]
    named = distinct_headings(titles, beside[:MOST_COLUMNS])
    scale = _scale(places[columns], dress, [titles[at] for at in named], above)
    pick = itemgetter(*columns.tolist())
    curves, empty = [], []
    for count, row in enumerate(rows, 1):
        require_within(count * width, MAX_VALUES, Counted.VALUES)
        if row.cells == header.cells:  # tables pasted one under another
            continue
        cells = row.cells + [""] * (width - len(row.cells))
        picked = pick(cells)
        if not any(map(str.strip, picked)) or (count == 1 and not any(map(is_number, picked))):  # or a row of units
            empty.append(Message("table.empty_row", row=row.line, start=next(filter(str.strip, cells)).strip()[:40]))
            continue
        values = numbers(picked)
        said = {title: cells[at].strip() for at, title in named.items()}
        curves.append(Curve(row.line, "", scale, values, said, fault=_fault(row, width, values, columns)))
        require_within(len(curves), MAX_SPECTRA, Counted.SPECTRA)
    if not curves:
        raise SeedStationError("table.only_heading")
    warnings = [Message("table.column_unheaded", column=at + 1) for at in unheaded[:MOST_TOLD]] + empty[:MOST_TOLD]
    return Table(curves, [*warnings, Message("table.second_block", count=others)] if others else warnings)


def _scale(axis: Floats, dress: str, titles: list[str], above: Sequence[Row]) -> Scale:
    # Any other heading may have a unit of its own, as in "Particle size (nm)".
    corner = [title for title in titles[:1] if re.search(r"^\W*\w+\W*$|[/\\|]|cm|raman", title, re.I)]
    labels = [dress, *corner, *(title for title in titles if re.search("wave|wellen|波", title, re.I))]
    label = next(filter(names_axis, labels), "")
    if any("raman" in each.lower() for each in labels[:2]):
        refuse_foreign("raman")
    return scale_of(axis, label, [" ".join(row.cells[:12]) for row in reversed(above)])


def _fault(row: Row, width: int, values: Floats, columns: Integers) -> Message | None:
    if len(row.cells) > width and any(map(is_number, row.cells[width:])):
        return Message("table.row_misaligned", row=row.line)
    if math.isfinite(values.dot(values)) or (finite := np.isfinite(values)).all():  # the first is quicker
        return None
    return no_number(row.line, int(columns[finite.argmin()])).message


def _lacks_corner(header: Row, first: Sequence[Row]) -> bool:
    """R's write.table gives each row a name, and that column no heading."""
    rows = first[:ROWS_TRIED]
    if not rows or any(len(row.cells) != len(header.cells) + 1 or not row.cells[-1].strip() for row in rows):
        return False
    names = [row.cells[0] for row in rows]
    if any(speaks_for(cell, SAMPLE) for cell in header.cells[:MOST_COLUMNS]) and not all(map(str.isdecimal, names)):
        return False  # a separator inside each name
    start = int(np.isfinite(headings_in(header.cells[:CELLS_TRIED]).places).argmax())
    return len(set(names)) == len(names) and not _continues(rows, start, 1)


def _unheaded(titles: Sequence[str], places: Floats, first: Sequence[Row]) -> list[int]:
    """Columns of the spectrum whose heading is damaged: inside it, or at an end that their values carry on."""
    low, high = np.flatnonzero(np.isfinite(places))[[0, -1]].tolist()
    ends = []
    for at, inward in ((low - 1, 1), (high + 1, -1)):
        while 0 <= at < len(titles) and not role_of(titles[at]) and _continues(first[:ROWS_TRIED], at, inward):
            ends.append(at)
            at -= inward
    inside = [at for at in range(low, high) if np.isnan(places[at]) and not role_of(titles[at])]
    return sorted(ends[:MOST_COLUMNS] + inside)


def _continues(rows: Sequence[Row], column: int, inward: int) -> bool:
    """Whether the column's values lie as close to their neighbours as the next few do to theirs."""
    span = range(column, column + 5 * inward, inward)
    values = np.array([numbers([row.cells[at] for at in span]) for row in rows if len(row.cells) > max(span)])
    if not len(values) or not np.isfinite(values[:, 0]).all():
        return False
    if (values[:, 0] == values[:, 0].round()).all() and not (values[:, 1] == values[:, 1].round()).all():
        return False  # a count or a code
    steps = np.abs(np.diff(values))
    return bool(np.median(steps[:, 0]) <= 5 * np.median(steps[:, 1:].max(axis=1)) + 0.02 * np.abs(values[:, 1]).mean())


def long_axis_column(header: Row, first: Sequence[Row]) -> int | None:
    """The column of wavenumbers, if the rows may each hold one point of one of several spectra."""
    titles = [cell.strip() for cell in header.cells]
    axes = [at for at, title in enumerate(titles[:MIN_POINTS]) if names_axis(title) or _POINT_AXIS.fullmatch(title)]
    side_by_side = len({axis_named(titles[at]) for at in axes}) < len(axes)
    if not axes or side_by_side or not 3 <= sum(map(bool, titles)) < MIN_POINTS:
        return None
    columns = list(zip(*(row.cells for row in first[:ROWS_TRIED]), strict=False))
    if len(first) < ROWS_TRIED or len(columns) <= axes[0] or np.isfinite(_places(columns[axes[0]])).mean() < 0.8:
        return None
    describes = (
        role_of(title) or len(set(cells[1:])) == 1 or not any(map(is_number, cells))
        for title, cells in zip(titles, columns, strict=False)
        if all(cells[1:])
    )
    return axes[0] if any(describes) else None


def read_long(above: Sequence[Row], header: Row, x: int, rows: Iterable[Row]) -> Table | None:
    """None if no wavenumber comes twice: then it is one spectrum, or one in each column."""
    width = len(header.cells)
    lines, body = [], []
    for row in rows:
        if row.cells != header.cells and any(map(is_number, reversed(row.cells))):  # not units, or a note
            if any(map(is_number, row.cells[width:])):
                raise SeedStationError("table.row_misaligned", row=row.line)
            lines.append(row.line)
            body.append([cell.strip() for cell in (row.cells + [""] * width)[:width]])
            require_within(len(body) * width, MAX_LONG_CELLS, Counted.CELLS)
    if not body:
        return None
    columns = list(zip(*body, strict=True))
    del body
    places, titles = _places(columns[x]), distinct_headings(header.cells, range(width))
    others = [at for at in titles if at != x and not names_axis(titles[at])]
    y = _value_column(titles, {at: columns[at] for at in others})
    if y is None or len(np.unique(places)) > 0.9 * len(places):
        return None
    values = numbers(columns[y])
    if not np.isfinite(places).all():
        raise no_number(lines[int(np.isfinite(places).argmin())], x)
    keys = _key_columns(titles, {at: columns[at] for at in others if at != y})
    scales: dict[bytes, Scale] = {}
    curves = []
    for points in _points_of_each(places, [columns[at] for at in keys]):
        points = points[np.argsort(places[points] * (1 if places[points[0]] < places[points[-1]] else -1))]
        axis, ys = places[points], values[points]
        if axis.tobytes() not in scales:
            scales[axis.tobytes()] = _scale(axis, titles[x], [], above)
        said = {titles[at]: columns[at][points[0]] for at in sorted(keys)}
        fault = None if np.isfinite(ys).all() else no_number(lines[points[np.isfinite(ys).argmin()]], y).message
        if len(points) < MIN_POINTS:
            fault = Message("table.few_points", row=lines[points[0]], count=len(points), fewest=MIN_POINTS)
        unit = unit_named(titles[y] if is_unit(titles[y]) else "", ys)
        curves.append(Curve(lines[points.min()], "", scales[axis.tobytes()], ys, said, unit, fault))
        require_within(len(curves), MAX_SPECTRA, Counted.SPECTRA)
    unused = [titles[at][:40] for at in others if at not in (y, *keys) and header.cells[at].strip()]
    return Table(curves, [Message("table.column_unused", heading=title, used=titles[y][:40]) for title in unused])


def _places(cells: Sequence[str]) -> Floats:
    def place(cell: str) -> float:
        parts = None if is_number(cell) else _DRESSED.fullmatch(cell.strip()[:60])
        dressed = number(parts[2].replace("_", ".")) if parts else 0
        return dressed if dressed > LOWEST_USUAL else number(cell)  # not the 0 of #DIV/0!

    known = {cell: place(cell) for cell in set(cells)}
    return np.fromiter(map(known.__getitem__, cells), np.float64, len(cells))


def _value_column(titles: dict[int, str], columns: dict[int, tuple[str, ...]]) -> int | None:
    numeric = [at for at, cells in columns.items() if sum(map(is_number, cells[:ROWS_TRIED])) > ROWS_TRIED / 2]
    named = [at for at in numeric if is_unit(titles[at]) or _POINT_VALUE.fullmatch(titles[at])]
    return next(iter(named + [at for at in reversed(numeric) if not role_of(titles[at])]), None)


def _key_columns(titles: dict[int, str], columns: dict[int, tuple[str, ...]]) -> list[int]:
    """Those that describe whole spectra. One that changes from point to point would cut them into scraps."""
    keys = [at for at in columns if (found := role_of(titles[at])) and found[1] < 2]
    for at in sorted(columns.keys() - keys, key=lambda at: (not role_of(titles[at]), len(set(columns[at])))):
        if len(set(zip(*(columns[key] for key in (*keys, at)), strict=True))) * MIN_POINTS <= len(columns[at]):
            keys.append(at)
    return keys


def _points_of_each(places: Floats, keys: list[tuple[str, ...]]) -> list[Integers]:
    """Each spectrum's rows. A wavenumber that comes again under the same names belongs to another scan."""
    seen: Counter[tuple[object, ...]] = Counter()
    points: defaultdict[tuple[object, ...], list[int]] = defaultdict(list)
    for at, point in enumerate(zip(places.tolist(), *keys, strict=True)):
        seen[point] += 1
        points[seen[point], *point[1:]].append(at)
    return [np.array(rows) for rows in points.values()]
