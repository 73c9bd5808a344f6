"""The rows of a text table or a workbook, and the numbers and words in their cells."""

import codecs
import csv
import io
import math
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, time
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import details
from seedstation.instruments.formats.refusals import MAX_BYTES, MAX_LINE, MAX_VALUES, Counted, require_within
from seedstation.spectra.spectrum import Spectrum

_GROUPED = re.compile(r"[-+]?\d{1,3}([ ,.'’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")

SEPARATORS = "\t;|, "  # of two that fit equally well the earlier wins, since a comma can be a decimal mark
MAX_LINES = 1_100_000  # a spreadsheet's rows
PADDING = ' \t\r",;'  # what a spreadsheet leaves around a header's value
HEAD_BYTES = 4096
HEAD_LINES = 400
HEAD_CHARACTERS = 500_000
LINES_TRIED = 40
CELLS_TRIED = 12
TAIL = 32  # numbers
ZIP = b"PK\x03\x04"
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"

# What Excel and instruments' software write on Windows in China, Taiwan, Japan, Europe and the Americas.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "gb18030", "big5", "cp932", *(f"cp{page}" for page in range(1250, 1255)))
_BLANKS = bytes.maketrans(bytes(range(64)), b" " * 64)  # below 64, no byte is part of a longer character
# Some Chinese names in GBK are valid UTF-8 too, and come out as ù or δù: two-byte letters that make no word.
_NO_WORD = re.compile(r"[\u0100-\u07ff]*[à-ÿ][\u0370-\u07ff]+|[\u0370-\u07ff]*[à-ÿ]+")

SAMPLE_KEYS = (details.SAMPLE, details.CLASS, details.GROUP)


def number(cell: str) -> float:
    """The cell's value, with either decimal mark, or NaN."""
    if not cell or "_" in cell:  # Python would read the name 12_1 as 121
        return math.nan
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        pass
    text = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def is_number(cell: str) -> bool:
    return math.isfinite(number(cell))


def numbers(cells: Sequence[str]) -> Floats:
    """`number` of each cell, several times faster where all are plain."""
    joined = "\0".join(cells)
    if "_" not in joined:
        try:
            plain = joined.replace(",", ".").split("\0") if "," in joined else cells
            return np.fromiter(map(float, plain), np.float64, len(cells))
        except ValueError:
            pass
    return np.fromiter(map(number, cells), np.float64, len(cells))


class Row(NamedTuple):
    line: int  # from 1, as an editor or a spreadsheet shows it
    cells: list[str]

    @property
    def place(self) -> Message:
        return Message("table.row", row=self.line)


def is_text(content: bytes) -> bool:
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return wide or (b"\0" not in content[:HEAD_BYTES] and not content.startswith(b"%PDF"))


def encoding_of(content: bytes) -> str:
    if content.isascii():  # spares the usual file the library's start
        return "ascii"
    import chardet

    # It is shown the words that matter: a table's digits would drown them, and it reads only the first 200 kB.
    words = dict.fromkeys(content.translate(_BLANKS, b"0123456789.-").split())
    shown = b" ".join(word for word in words if not word.isascii())
    return chardet.detect(shown, include_encodings=ENCODINGS)["encoding"] or "utf-8"


def text_of(content: bytes) -> str:
    return content.decode(encoding_of(content), "replace")


def in_utf8(content: bytes) -> bytes:
    """A text in UTF-8; any other file as it is."""
    return content if content.isascii() or not is_text(content) else text_of(content).encode()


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
        if len(line) > MAX_LINE or count > MAX_LINES:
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
    present = [each for each in SEPARATORS if each == "," or any(each in line for line in tried)]
    separator = max(present, key=lambda separator: _fit(tried, separator))
    rows = _split(chain(head, lines), separator, first_line)
    return (row for row in rows if (row.cells and row.cells[0].strip()) or any(map(str.strip, row.cells)))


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


def is_workbook(content: bytes) -> bool:
    return content.startswith((ZIP, COMPOUND_FILE))


def sheets_of(content: bytes) -> Iterator[tuple[str, Callable[[], Iterator[Row]]]]:
    """Each visible sheet's title, and a way to go through its rows that hold anything."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum, load_workbook

    with _as_refusal(content):
        if content.startswith(ZIP):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            require_within(sum(part.file_size for part in parts), MAX_BYTES, Counted.UNPACKED_BYTES)
            if not any(part.filename.startswith("xl/") or part.filename == "content.xml" for part in parts):
                raise SeedStationError("reading.not_a_workbook")
        book = load_workbook(io.BytesIO(content))
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
            with _as_refusal(content):
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            require_within(sheet.height * sheet.width, MAX_VALUES, Counted.CELLS)
            yield about.name, partial(_rows, sheet)


def _rows(sheet: Any) -> Iterator[Row]:
    margin = [""] * (sheet.start or (0, 0))[1]
    for line, values in enumerate(sheet.iter_rows(preserve_errors=True), 1):
        cells = [repr(value).removesuffix(".0") if type(value) is float else _text(value) for value in values]
        if any(map(str.strip, cells)):
            yield Row(line, margin + cells)


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat()
    return str(getattr(value, "value", value))  # an error such as #REF! has its words there


@contextmanager
def _as_refusal(content: bytes) -> Iterator[None]:
    try:
        yield
    except (SeedStationError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in the library is no Exception
        if "limit exceeded" in str(error):
            require_within(MAX_VALUES + 1, MAX_VALUES, Counted.CELLS)
        if content.startswith(COMPOUND_FILE):
            raise SeedStationError("foreign.compound_file") from error
        raise SeedStationError("damaged.workbook") from error


def heading(cell: str) -> str:
    """A heading in lower case with single spaces, so that `Sample_ID:` is `sample id`."""
    return " ".join(re.findall(r"[^\W_]+", cell.casefold()))


def legible(cell: str, place: Message) -> str:
    """A name, unless decoding lost letters of it: two names that lost theirs could become one."""
    if "\ufffd" in cell or _NO_WORD.fullmatch(cell.strip()[:40]):
        raise SeedStationError("table.illegible_name", place=place, cell=cell.strip()[:40])
    return unicodedata.normalize("NFC", cell.strip())


def no_number(line: int, column: int) -> SeedStationError:
    return SeedStationError("table.no_number", row=line, column=column + 1)


def with_warnings(spectra: list[Spectrum], warnings: list[Message]) -> list[Spectrum]:
    """A remark on the file as a whole goes with its first spectrum, so that it is shown once."""
    return [replace(spectra[0], warnings=(*spectra[0].warnings, *warnings)), *spectra[1:]]
