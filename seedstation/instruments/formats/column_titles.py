"""What the rows above a table's numbers say about its columns."""

import re

from seedstation.instruments.formats import details, refusals
from seedstation.instruments.formats.headings import SAMPLE_KEYS, heading, legible
from seedstation.instruments.formats.text_rows import Row
from seedstation.instruments.formats.units import is_unit, names_wavenumbers

_FOREIGN = re.compile(r"raman.?shift|[(\[](nm|ppm)[)\]]", re.I)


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
