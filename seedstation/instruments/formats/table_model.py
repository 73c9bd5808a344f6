"""What a format hands back: spectra, or a table whose parts have no roles yet. And what a person can say about it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from seedstation.common.arrays import Floats
from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats.cells import Row
from seedstation.instruments.formats.units import Axis, Scale
from seedstation.spectra.spectrum import Spectrum, Unit


class NoSpectra(SeedStationError):
    """The rows are something else altogether, as opposed to spectra with a fault."""


@dataclass(eq=False, slots=True)
class Curve:
    """A row or column of numbers along an axis: a spectrum, or an average, or a second axis."""

    number: int  # of its row or column, from 1
    title: str  # above its column; a row has none
    scale: Scale
    values: Floats
    cells: Mapping[str, str]  # what the table says beside it, by heading
    unit: Unit = Unit.UNSTATED
    fault: Message | None = None  # counts only if the curve is taken
    in_column: bool = False

    @property
    def place(self) -> Message:
        return Message("table.column", column=self.number) if self.in_column else Message("table.row", row=self.number)


@dataclass(frozen=True, eq=False)
class Table:
    curves: Sequence[Curve]
    warnings: Sequence[Message] = ()
    in_columns: bool = False


@dataclass(frozen=True, eq=False)
class Sheet:
    title: str
    table: Table | None  # None if it holds no spectra
    problem: Message | None = None  # why it holds none, or why its spectra cannot be read
    rows: Sequence[Row] = ()  # of a small sheet, which may hold the labels of another


@dataclass(frozen=True, eq=False)
class Book:
    """A workbook's sheets, or a text as one sheet without a title."""

    name: str
    sheets: Sequence[Sheet]


class Format(NamedTuple):
    name: str
    recognises: Callable[[bytes], bool]
    read: Callable[[bytes, str], list[Spectrum] | Book]  # from the content, and the name for a lone spectrum
    is_text: bool = False  # then it is given the content in UTF-8, whatever it was saved in


@dataclass(frozen=True)
class TableChoice:
    """What a person has said about a table. Whatever is left open is proposed from the table itself."""

    axis: Axis | None = None  # for a table that does not state it
    columns: Mapping[str, str] = field(default_factory=dict)  # the heading for sample, class or group; "" for none
    worksheets: tuple[str, ...] = ()
    ignored: tuple[int, ...] | None = None  # curves of the chosen sheets that are no spectra, counted from 0
    labels: str = ""  # the path of a list of the samples' classes and groups


@dataclass(frozen=True)
class ReadOptions:
    """All that a person can say about files before they are read."""

    unit: Unit | None = None  # for files that do not state theirs
    choice: TableChoice = field(default_factory=TableChoice)
    by_table: Mapping[str, TableChoice] = field(default_factory=dict)  # in its place: by a table's path or likeness


NO_OPTIONS = ReadOptions()
