"""From a table as it was found to its spectra: which sheets, which axis, which rows, and under which names."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats import details, roles
from seedstation.instruments.formats.cells import SAMPLE_KEYS, Row, heading, legible, with_warnings
from seedstation.instruments.formats.details import CLASS, SAMPLE, SHEET
from seedstation.instruments.formats.roles import Columns, listed
from seedstation.instruments.formats.table_model import Book, Curve, Sheet, TableChoice
from seedstation.instruments.formats.units import (
    Axis,
    Scale,
    axis_named,
    in_doubt,
    is_like_nanometres,
    is_second_axis,
    judged,
)
from seedstation.spectra.spectrum import Spectrum

MOST_TOLD = 20
_PROCESSED = re.compile(
    r"\b(snv|e?msc|sg|deriv\w*|1st|2nd|d[12]|smooth\w*|normali[sz]\w*|baseline|detrend\w*|corrected|"
    r"(pre ?)?(processed|treated)|mean|average)\b|预处理|导数|平滑|归一化|校正|平均"
)
_NO_CLASS = re.compile(
    r"\b(raw|original|data|spectra|sheet|tabelle|feuille?|hoja|planilha|train\w*|test\w*|cal|calibration|val|"
    r"validation|prediction|rep|replicate|scan|run|batch|set|instrument)\d*\b|工作表|シート|原始|训练|测试|验证|预测|重复"
)


@dataclass(eq=False)
class Outline:
    """How a table is read under one choice: what the table step shows, and the spectra unless there is a problem."""

    book: Book
    choice: TableChoice  # with the proposals filled in, as far as there are any
    curves: list[Curve] = field(default_factory=list)  # of the chosen sheets, the ignored ones too
    columns: Columns = field(default_factory=dict)  # beside the curves that are taken
    own_columns: tuple[str, ...] = ()  # those that do not come from a file of labels
    spectra: list[Spectrum] = field(default_factory=list)
    problem: Message | None = None  # the first thing that a person has to say or mend
    path: str = ""

    @property
    def sheets(self) -> list[Sheet]:
        return [sheet for sheet in self.book.sheets if sheet.table]

    @property
    def in_columns(self) -> bool:
        return all(sheet.table and sheet.table.in_columns for sheet in self.sheets)

    @property
    def open_scale(self) -> Scale | None:
        """An axis whose unit the table does not state."""
        return next((curve.scale for curve in self.curves if curve.scale.unit is None), None)

    @property
    def worth_showing(self) -> bool:
        """One spectrum on a plain axis leaves nothing to choose."""
        return len(self.sheets) > 1 or len(self.curves) > 1 or bool(self.open_scale and in_doubt(self.open_scale))

    def proposal(self) -> TableChoice:
        """The choice, with the likeliest answer to any open question, for a person to confirm."""
        axis = self.choice.axis
        if self.open_scale and not axis:
            axis = Axis.NANOMETRE if is_like_nanometres(self.open_scale) else Axis.WAVENUMBER
        columns = {role: title for role, title in self.choice.columns.items() if title in (*self.columns, "")}
        if self.problem and self.problem.code == "table.sheets_share_samples":
            return TableChoice(axis, {}, self.choice.worksheets[:1], None, self.choice.labels)
        return replace(self.choice, axis=axis, columns={SAMPLE: "", **columns} if columns else {})

    def is_read_as(self, confirmed: "Outline") -> bool:
        """Whether these spectra are already those of the confirmed outline, with no doubt left in their warnings."""
        doubted = self.open_scale and not self.choice.axis and in_doubt(self.open_scale)
        return not (self.problem or doubted) and confirmed.choice == self.proposal()

    def reusable_choice(self) -> TableChoice:
        """What holds for another table like this one."""
        columns = {role: title for role, title in self.choice.columns.items() if title in self.own_columns}
        columns |= {role: "" for role, title in self.choice.columns.items() if not title and role != CLASS}
        return TableChoice(self.choice.axis, columns, self.choice.worksheets * (len(self.book.sheets) > 1))

    def preview(self, most: int) -> list[tuple[int, list[str]]]:
        """The first curves, and later ones that are ignored or faulty, each with its index and its cells."""
        ignored = set(self.choice.ignored or ())
        taken = {index: at for at, index in enumerate(sorted(set(range(len(self.curves))) - ignored))}
        shown = [at for at, curve in enumerate(self.curves) if at < most or at in ignored or curve.fault][: 2 * most]

        def cell(index: int, title: str) -> str:
            text = self.columns[title][taken[index]] if index in taken else self.curves[index].cells.get(title, "")
            return text.replace(roles.CONFLICT, "?")

        return [(index, [cell(index, title) for title in self.columns]) for index in shown]


def likeness(book: Book) -> str:
    """Equal for tables with the same sheets, headings and axis."""
    parts: list[object] = []
    for sheet in book.sheets:
        parts.append(sheet.title * (len(book.sheets) > 1))
        for curve in sheet.table.curves[:1] if sheet.table else ():
            parts += [list(curve.cells), curve.scale.numbers[[0, -1]].round().tolist(), len(curve.scale.numbers)]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def outline_of(book: Book, choice: TableChoice, labels: Callable[[str], Sequence[Row]]) -> Outline:
    """`labels` reads a file of labels."""
    return _Taking(book, choice, labels).outline


def as_written(book: Book, second_axes: bool) -> list[Spectrum]:
    """Every curve of every sheet, whatever was chosen, and on its axis's own numbers."""
    tables = [sheet.table.curves for sheet in book.sheets if sheet.table]
    curves = [curve for each in tables for curve in (_on_one_axis(each) if second_axes else each)]
    return [Spectrum(book.name, each.scale.numbers, each.values, each.unit) for each in curves if not each.fault]


def _on_one_axis(curves: Sequence[Curve]) -> list[Curve]:
    """Without a row or column that is the axis again in another unit. Of the two, that in cm⁻¹ is kept."""
    scales: dict[Scale, Scale] = {}
    kept = []
    for at, curve in enumerate(curves):
        at_an_end = at < 2 or at == len(curves) - 1 or bool(axis_named(curve.title))
        if not (at_an_end and len(curves) > 1 and is_second_axis(curve.scale.numbers, curve.values)):
            kept.append(curve)
        elif Axis.WAVENUMBER in map(axis_named, (curve.title, *curve.cells.values())):
            scales[curve.scale] = Scale(curve.values, Axis.WAVENUMBER, replaces_another=True)
    return [replace(each, scale=scales[each.scale]) if each.scale in scales else each for each in kept] or list(curves)


def _summaries(curves: Sequence[Curve]) -> tuple[int, ...]:
    """Rows and columns that were computed from the others."""
    firsts = [next(filter(None, curve.cells.values()), "") for curve in curves]
    counts = Counter(firsts)  # "average" on many rows is a grade
    naming = {title for title in {title for curve in curves for title in curve.cells} if roles.names_rows(title)}
    names = [
        (curve.title, first * (counts[first] == 1), *(curve.cells.get(title, "") for title in naming))
        for curve, first in zip(curves, firsts, strict=True)
    ]
    likely = [(at, each) for at, each in enumerate(names) if roles.may_be_summary(" ".join(each))]
    plain = {at for at, each in likely if any(map(roles.is_summary, each))}
    means = {at for at, each in likely if roles.mentions_mean(" ".join(each))}
    found = plain | means if 2 * len(means) <= len(curves) else plain
    return tuple(sorted(found)) if len(found) < len(curves) else ()


def _is_centred(curve: Curve) -> bool:
    """As after SNV or a derivative, and as no measured spectrum is."""
    return bool(abs(curve.values.mean()) < 0.05 * curve.values.std())


class _Taking:
    """Carries on past a question, so that the table step has all of the table to show."""

    def __init__(self, book: Book, choice: TableChoice, labels: Callable[[str], Sequence[Row]]) -> None:
        self.outline = Outline(book, choice)
        self._book, self._given, self._read_labels = book, choice, labels
        self._warnings: list[Message] = []
        self._read_cells: dict[str, str] = {}
        self._curves: list[Curve] = []
        self._homes: list[str] = []  # each curve's sheet
        with self._noting():
            sheets = self._choose_sheets()
            self._choose_curves(sheets)
            axes = self._judge_axes()
            chosen = self._choose_columns(sheets)
            if self.outline.problem is None:
                self.outline.spectra = with_warnings(self._spectra(axes, chosen), list(dict.fromkeys(self._warnings)))

    @contextmanager
    def _noting(self, sheet: str = "") -> Iterator[None]:
        try:
            yield
        except SeedStationError as error:
            self._ask(error.message, sheet)

    def _ask(self, problem: Message, sheet: str = "") -> None:
        problem = Message("table.in_sheet", sheet=sheet, problem=problem) if sheet else problem
        self.outline.problem = self.outline.problem or problem

    def _choose_sheets(self) -> list[Sheet]:
        sheets = self.outline.sheets
        if self._given.worksheets and sheets[0].title:
            by_title = {heading(sheet.title): sheet for sheet in sheets} | {sheet.title: sheet for sheet in sheets}
            chosen = [by_title.get(title) or by_title.get(heading(title)) for title in self._given.worksheets]
            if None in chosen:
                title = self._given.worksheets[chosen.index(None)]
                self._ask(Message("table.no_such_sheet", sheet=title, sheets=listed(each.title for each in sheets)))
            sheets = [sheet for sheet in sheets if sheet in chosen] or sheets
        elif len(sheets) > 1 and len(raw := self._unprocessed(sheets)) < len(sheets):
            processed = listed(sheet.title for sheet in sheets if sheet not in raw)
            self._ask(Message("table.processed_sheets", processed=processed, sheets=listed(s.title for s in sheets)))
            sheets = raw or sheets[:1]
        for sheet in sheets:
            if sheet.problem:
                self._ask(sheet.problem, sheet.title)
        self.outline.choice = replace(self._given, worksheets=tuple(sheet.title for sheet in sheets if sheet.title))
        return sheets

    @staticmethod
    def _unprocessed(sheets: list[Sheet]) -> list[Sheet]:
        centred = {sheet: all(map(_is_centred, sheet.table.curves[:3])) for sheet in sheets if sheet.table}
        told_by_values = not all(centred.values())
        return [
            sheet
            for sheet in sheets
            if sheet.problem or not (_PROCESSED.search(heading(sheet.title)) or (told_by_values and centred[sheet]))
        ]

    def _choose_curves(self, sheets: list[Sheet]) -> None:
        found = [(sheet.title, each) for sheet in sheets if sheet.table for each in _on_one_axis(sheet.table.curves)]
        self._warnings += [warning for sheet in sheets if sheet.table for warning in sheet.table.warnings]
        curves = self.outline.curves = [curve for _, curve in found]
        ignored = _summaries(curves) if self._given.ignored is None else self._given.ignored
        self.outline.choice = replace(self.outline.choice, ignored=ignored)
        skipped = set(ignored)
        for at, (title, curve) in enumerate(found):
            if at not in skipped:
                self._curves.append(curve)
                self._homes.append(title)
                if curve.fault:
                    self._ask(curve.fault, title)
        for curve in [curves[at] for at in ignored if at < len(curves)][:MOST_TOLD]:
            name = curve.title or next(filter(None, curve.cells.values()), "")
            self._warnings.append(Message("table.left_out", place=curve.place, name=name[:40]))
        if not self._curves:
            raise SeedStationError("table.nothing_taken")

    def _judge_axes(self) -> dict[Scale, Axis]:
        axes = {}
        for scale, home in dict(zip((curve.scale for curve in self._curves), self._homes, strict=True)).items():
            with self._noting(home):
                axes[scale], doubts = judged(scale, self._given.axis)
                self._warnings += doubts
        return axes

    def _choose_columns(self, sheets: list[Sheet]) -> dict[str, str]:
        columns = self.outline.columns = self._own_columns()
        unnamed, several = not self.outline.in_columns, len(self._curves) > 1
        given = dict(self._given.columns) if columns or several else {}  # an option for tables passes a lone scan by
        apart = [sheet for sheet in self._book.sheets if not sheet.table]
        joined = {sheet.title: self._join(sheet.rows, 0.5) for sheet in apart}
        self.outline.own_columns = tuple(columns)
        if self._given.labels and (columns or several):
            with self._noting():
                given = self._join_file(given)
        chosen = roles.propose(columns, given, rows_unnamed=unnamed)
        if len(sheets) > 1:
            self._settle_sheets(sheets, chosen, given)
        if SAMPLE not in chosen:
            self._ask(Message("table.which_samples", columns=roles.described(columns)))
        self.outline.choice = replace(self.outline.choice, columns=chosen)
        self._warnings += [
            Message("table.empty_sheet", sheet=title)
            for title, headings in joined.items()
            if not set(headings) & set(chosen.values()) and not self._given.worksheets
        ]
        return chosen

    def _own_columns(self) -> Columns:
        """Sheets that spell a heading differently share its column."""

        def cells_under(title: str) -> list[str]:
            return [curve.cells.get(title, "") for curve in self._curves]

        spellings: defaultdict[str, list[str]] = defaultdict(list)
        for title in dict.fromkeys(title for curve in self._curves for title in curve.cells):
            spellings[heading(title)].append(title)
        columns = {
            titles[0]: list(map("".join, zip(*map(cells_under, titles), strict=True))) for titles in spellings.values()
        }
        columns = {title: cells for title, cells in columns.items() if any(cells)}
        return columns | {SHEET: self._homes} if len(set(self._homes)) > 1 and SHEET not in spellings else columns

    def _join(self, rows: Sequence[Row], share: float) -> list[str]:
        """Adds the columns of a list of labels that holds this share of the names, and gives their headings."""
        columns, count = self.outline.columns, len(self._curves)
        own = {role: title for role, title in self._given.columns.items() if role == SAMPLE}
        try:
            sample = roles.propose(columns, own, rows_unnamed=not self.outline.in_columns).get(SAMPLE, "")
        except SeedStationError:  # the column may be one of the list's
            sample = ""
        names = columns.get(sample) or [curve.title for curve in self._curves]
        labels = roles.label_columns(rows, names)
        key, held = roles.key_column(labels, names)
        in_step = {len(cells) for cells in labels.values()} == {count}
        if held > share:
            labels = roles.looked_up(labels, key, names)
        elif in_step and not any(names) and (not share or any(map(roles.role_of, labels))):
            self._warnings.append(Message("table.labels_in_order"))
        else:
            return []
        known = set(map(heading, columns))
        added = {title: cells for title, cells in labels.items() if not share or heading(title) not in known}
        for title in [title for title in columns if heading(title) in set(map(heading, added))]:
            del columns[title]
        columns |= added
        return list(added)

    def _join_file(self, given: dict[str, str]) -> dict[str, str]:
        added = self._join(self._read_labels(self._given.labels), 0)
        if not added:
            raise SeedStationError("table.labels_unmatched", file=self._given.labels)
        return roles.with_lone_class(added, given)

    def _settle_sheets(self, sheets: list[Sheet], chosen: dict[str, str], given: dict[str, str]) -> None:
        columns, titles = self.outline.columns, [sheet.title for sheet in sheets]
        names = columns.get(chosen.get(SAMPLE, ""), [""] * len(self._curves))
        classes = columns.get(chosen[CLASS], [""] * len(names))
        places = {(name, label, home) for name, label, home in zip(names, classes, self._homes, strict=True) if name}
        if len({place[:2] for place in places}) < len(places):
            if not self._given.worksheets:
                self._ask(Message("table.sheets_share_samples", sheets=listed(titles)))
        elif CLASS not in given and not chosen[CLASS] and SHEET in columns and SHEET not in chosen.values():
            several_each = min(Counter(self._homes).values()) > 1
            if several_each and not any(_NO_CLASS.search(heading(title)) for title in titles):
                chosen[CLASS] = SHEET

    def _spectra(self, axes: dict[Scale, Axis], chosen: dict[str, str]) -> list[Spectrum]:
        said = {role: self._cells_of(chosen[role], role) for role in SAMPLE_KEYS if chosen[role]}
        if SAMPLE in said and CLASS in said:
            said[SAMPLE] = self._told_apart(said[SAMPLE], said[CLASS])
        several_sheets = len(self._book.sheets) > 1
        spectra = []
        for at, (curve, name) in enumerate(zip(self._curves, self._own_names(), strict=True)):
            known = {role: cells[at] for role, cells in said.items() if cells[at]}
            if axes[curve.scale] is not Axis.WAVENUMBER or curve.scale.replaces_another:
                known[details.AXIS] = axes[curve.scale].value
            if several_sheets:
                known[SHEET] = self._homes[at]
            spectra.append(Spectrum(known.get(SAMPLE, name), curve.scale.numbers, curve.values, curve.unit, known))
        return spectra

    def _cells_of(self, title: str, role: str) -> list[str]:
        cells = self.outline.columns[title]
        if all(cells) and (text := "".join(cells)).isascii() and roles.CONFLICT not in text:
            return cells
        checked = []
        for curve, cell, home in zip(self._curves, cells, self._homes, strict=True):
            if cell == roles.CONFLICT:
                self._ask(Message("table.labels_conflict", place=curve.place, heading=title), home)
            elif role == SAMPLE and not cell and title in curve.cells and not curve.in_column:
                self._ask(Message("table.unnamed", place=curve.place), home)
            checked.append(cell if cell.isascii() else self._legible(cell, curve, home))
        return checked

    def _legible(self, cell: str, curve: Curve, home: str) -> str:
        if cell not in self._read_cells:
            with self._noting(home):
                self._read_cells[cell] = legible(cell, curve.place)
        return self._read_cells.get(cell, cell)

    def _told_apart(self, names: list[str], classes: list[str]) -> list[str]:
        """Where each class numbers its samples from 1, the class becomes part of the name."""
        pairs = {(name, roles.squeezed(label)) for name, label in set(zip(names, classes, strict=True)) if label}
        counts = Counter(name for name, _ in pairs)
        if len(counts) < 2 or 2 * sum(count > 1 for count in counts.values()) <= len(counts) or not all(classes):
            return names
        if self.outline.choice.columns[CLASS] != SHEET:
            self._warnings.append(Message("table.numbered_by_class"))
        return [name and f"{label} {name}" for name, label in zip(names, classes, strict=True)]

    def _own_names(self) -> list[str]:
        """For spectra that no sample column names."""
        if len(self._curves) == 1:
            return [self._book.name]
        sizes, counts = Counter(self._homes), Counter[str]()
        homes_of = Counter(
            title for title, _ in set(zip((each.title for each in self._curves), self._homes, strict=True))
        )
        repeated = any(count > 1 for title, count in homes_of.items() if title)
        names = []
        for curve, home in zip(self._curves, self._homes, strict=True):
            counts[home] += 1
            whole = home if len(sizes) > 1 else self._book.name
            if sizes[home] == 1:
                names.append(whole)
            elif curve.title:
                names.append(f"{home} " * repeated + self._legible(curve.title, curve, home))
            else:
                names.append(f"{whole} {counts[home]}")
        return names
