"""The rows of a text table, whichever separator it was saved with."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats.limits import MAX_LINE, Counted, require_within
from seedstation.instruments.formats.numbers import is_number

SEPARATORS = "\t;|, "  # of two that fit equally well the earlier wins, since a comma can be a decimal mark
MAX_LINES = 1_100_000  # a spreadsheet's rows
PADDING = ' \t\r",;'  # what a spreadsheet leaves around a header's value
HEAD_BYTES = 4096
HEAD_LINES = 400
HEAD_CHARACTERS = 500_000
LINES_TRIED = 40
CELLS_TRIED = 12
TAIL = 32  # numbers


class Row(NamedTuple):
    line: int  # from 1, as an editor or a spreadsheet shows it
    cells: list[str]


def is_text(content: bytes) -> bool:
    return b"\0" not in content[:HEAD_BYTES] and not content.startswith(b"%PDF")


def head_of(content: bytes) -> str:
    """The start of a text file, by which its format is told; nothing for any other file."""
    return "".join(lines_of(content[:HEAD_BYTES])) if is_text(content) else ""


def require_whole_last_number(content: bytes) -> None:
    """Where numbers are written to a fixed length, a shorter one at the very end of the file was cut."""
    lines = content[-HEAD_BYTES:].replace(b"\r", b"").split(b"\n")
    if not re.search(rb"[-+\d.,eE]$", lines[-1]):
        return
    cells = re.split(rb"[,;\t]" if b"." in lines[-1] else rb"[;\t]", lines[-1])
    *earlier, last = (re.split(rb"[.,;\t ]", each)[-1] for each in (cells if len(cells) > TAIL else lines)[-TAIL:])
    # Zeros kept at the end show that the length is fixed, and not equal by chance.
    fixed = len(set(map(len, earlier))) == 1 and any(re.search(rb"0([eE]|$)", each) for each in earlier)
    if fixed and len(earlier) == TAIL - 1 and len(last) < len(earlier[0]):
        raise SeedStationError("damaged.ends_in_number")


def lines_of(content: bytes) -> Iterator[str]:
    """Line by line, so that a large table is never held twice."""
    stream = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors="replace")
    for count, line in enumerate(iter(lambda: stream.readline(MAX_LINE + 1), ""), 1):
        require_within(len(line), MAX_LINE, Counted.CHARACTERS)
        require_within(count, MAX_LINES, Counted.LINES)
        yield line


def text_rows(content: bytes, first_line: int = 1) -> Iterator[Row]:
    """The rows that hold anything."""
    lines = islice(lines_of(content), first_line - 1, None)
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line)
        if len(head) == HEAD_LINES or size > HEAD_CHARACTERS:
            break
    filled = [line for line in head if line.strip(SEPARATORS + '"\n')]
    tried = filled[:: len(filled) // LINES_TRIED + 1]
    separator = max(SEPARATORS, key=lambda separator: _fit(tried, separator))
    rows = _split(chain(head, lines), separator, first_line)
    return (row for row in rows if any(map(str.strip, row.cells)))


def _split(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield Row(reader.line_num + first_line - 1, cells)
    except csv.Error:
        raise SeedStationError("damaged.line", line=reader.line_num + first_line - 1) from None


def _fit(lines: list[str], separator: str) -> float:
    """The right separator cuts most lines into equally many cells, and leaves numbers whole."""
    rows = [row.cells for line in lines for row in _split([line[:100_000]], separator)]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0.5 if separator == "," else 0
    usual = widths.most_common(1)[0][0]
    fit = 0.0
    for cells in rows:
        if len(cells) > 1 and (filled := [cell for cell in cells[:CELLS_TRIED] if cell.strip()]):
            numeric = sum(map(is_number, filled)) / len(filled)
            # Spaces also stand between the words of a name, so they count only between numbers.
            if separator != " " or numeric > 0.6:
                fit += (1 if len(cells) == usual else 0.6) + numeric
    return fit
