"""The rows of an Excel workbook's sheets, as text."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from typing import Any

from seedstation.common.errors import SeedStationError
from seedstation.instruments.formats.limits import MAX_BYTES, MAX_VALUES, Counted, require_within
from seedstation.instruments.formats.text_rows import MAX_LINES, Row


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\x03\x04")


def sheets_of(content: bytes) -> list[tuple[str, Iterator[Row]]]:
    """Each visible sheet's title, and its rows that hold anything."""
    import openpyxl

    with _as_damage(), warnings.catch_warnings(action="ignore"):  # about styles, which play no part
        archive = zipfile.ZipFile(io.BytesIO(content))
        require_within(sum(part.file_size for part in archive.infolist()), MAX_BYTES, Counted.UNPACKED_BYTES)
        if not any(part.startswith("xl/") and part.endswith(".xml") for part in archive.namelist()):
            raise SeedStationError("reading.not_a_workbook")
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
        return [(sheet.title, _rows(sheet)) for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _rows(sheet: Any) -> Iterator[Row]:
    with _as_damage():
        sheet.reset_dimensions()  # some programs declare the wrong extent
        size = 0
        for line, values in enumerate(sheet.values, 1):
            size += len(values)
            require_within(size, MAX_VALUES, Counted.CELLS)
            require_within(line, MAX_LINES, Counted.ROWS)
            cells = [_text(value) for value in values]
            if any(map(str.strip, cells)):
                yield Row(line, cells)


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat()
    return "" if value is None else str(value)


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except SeedStationError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML layers raise
        raise SeedStationError("damaged.workbook") from error
