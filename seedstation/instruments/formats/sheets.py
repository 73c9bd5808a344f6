"""A small sheet that a person typed, such as a sample sheet or a list of groups."""

from collections.abc import Collection, Iterator

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats.cells import (
    Row,
    heading,
    in_utf8,
    is_text,
    is_workbook,
    legible,
    sheets_of,
    text_rows,
)
from seedstation.instruments.formats.refusals import MAX_SHEET_CELLS, Counted, require_within

Record = tuple[int, dict[str, str]]


def small_sheets(content: bytes) -> Iterator[list[Row]]:
    if is_workbook(content):
        return (list(_within_limit(rows())) for _, rows in sheets_of(content))
    if is_text(content):
        return iter([list(_within_limit(text_rows(in_utf8(content))))])
    raise SeedStationError("sheet.not_a_table")


def records_in(content: bytes, keys: Collection[str]) -> list[Record]:
    wanted = {heading(key) for key in keys}
    for rows in small_sheets(content):
        candidates = [at for at, row in enumerate(rows) if wanted.intersection(map(heading, row.cells))]
        if candidates:
            # A title block can hold a heading's word too ("Lot", "L7"); the heading row has more of them.
            at = max(
                candidates, key=lambda at: (len(wanted.intersection(map(heading, rows[at].cells))), _filled(rows[at]))
            )
            return _records(rows[at], rows[at + 1 :])
    raise SeedStationError("sheet.no_heading", headings=[Message("list.quoted", text=key) for key in keys])


def _filled(row: Row) -> int:
    return sum(1 for cell in row.cells if cell.strip())


def _within_limit(rows: Iterator[Row]) -> Iterator[Row]:
    size = 0
    for row in rows:
        size += len(row.cells)
        require_within(size, MAX_SHEET_CELLS, Counted.CELLS)
        yield row


def _records(header: Row, rows: list[Row]) -> list[Record]:
    columns: dict[str, int] = {}
    for column, title in enumerate(map(heading, header.cells)):
        if title and columns.setdefault(title, column) != column:
            raise SeedStationError("sheet.column_twice", heading=title)
    require_within(len(rows) * len(columns), MAX_SHEET_CELLS, Counted.CELLS)
    records = []
    for row in rows:
        if row.cells == header.cells:  # sheets pasted one under another
            continue
        cells = row.cells + [""] * (len(header.cells) - len(row.cells))
        if "".join(cells[len(header.cells) :]).strip():
            raise SeedStationError("sheet.row_too_long", row=row.line)
        records.append((row.line, {title: legible(cells[column], row.place) for title, column in columns.items()}))
    return records
