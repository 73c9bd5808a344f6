"""Reading references: a folder with a subfolder for each class, or a table with a class column."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.progress import SILENT, Progress
from seedstation.common.wording import Message
from seedstation.instruments.formats import roles
from seedstation.instruments.formats.cells import heading
from seedstation.instruments.formats.details import CLASS, GROUP, SAMPLE
from seedstation.instruments.formats.table_model import NO_OPTIONS, ReadOptions, TableChoice
from seedstation.instruments.formats.table_outline import Outline
from seedstation.instruments.grouping import name_key
from seedstation.instruments.inputs import Entry, Inputs, files_in, is_stray, natural_order, read_files, stem_of
from seedstation.instruments.reading import open_source, read_labels, read_sheet
from seedstation.instruments.scan_names import Numbered

SHEET_SUFFIXES = (".csv", ".txt", ".tsv", ".xls", ".xlsx")
GROUP_SHEETS = ("groups",)
LABEL_SHEETS = ("labels", "label", "classes", "metadata", "标签", "类别")


class NoReferences(SeedStationError):
    """Carries the tables that were met, since the table step may be all that is needed."""

    tables: tuple[Outline, ...] = ()


def read_references(path: Path, progress: Progress = SILENT, options: ReadOptions = NO_OPTIONS) -> Inputs:
    problems: list[Finding] = []
    inside = sorted(path.iterdir(), key=lambda each: natural_order(each.name)) if path.is_dir() else [path]
    inside = [each for each in inside if each == path or not is_stray(each.name)]
    sheets = [each for each in inside if each != path and _is_named(each, GROUP_SHEETS)]
    folders = [each for each in inside if each.is_dir()]
    loose = [each for each in inside if not each.is_dir() and each not in sheets]
    groups = [row for sheet in sheets for row in _group_rows(sheet)]
    if not folders and len(loose) > 1:
        options = _with_labels(options, [each for each in loose if _is_named(each, LABEL_SHEETS)])
    choice = options.choice

    labels = {file: folder.name for folder in folders for file in files_in(folder, problems)}
    if folders:
        problems += [
            Finding("file", Severity.WARNING, Message("references.outside_class_folders"), subject=file.name)
            for file in loose
            if not (choice.labels and file.resolve() == Path(choice.labels).resolve())
        ]
    read = read_files(list(labels) if folders else loose, kind=None, options=options, progress=progress)
    entries = list(read.entries)
    if choice.labels and entries and all(len(table.curves) == 1 for table in read.tables):
        entries = _from_labels(entries, choice, path)
    elif not choice.labels and not choice.columns.get(CLASS):  # a folder's name counts for more than a guessed column
        entries = [_with(entry, label=labels.get(entry.path, entry.sample.label)) for entry in entries]
    entries = _labelled(entries, problems)
    if not entries:
        error = NoReferences(_why_none(path, read))
        error.tables = read.tables
        raise error
    if sheets:
        entries = _in_groups(entries, groups, path, problems)
    problems += [note for table in read.tables for note in _roles_taken(table, options)]

    classes = _spellings(entry.sample.label for entry in entries)
    origins = _spellings(entry.sample.group for entry in entries)
    entries = [_with(each, label=classes[each.sample.label], group=origins[each.sample.group]) for each in entries]
    problems += [
        Finding("classes", Severity.NOTE, Message("references.class_respelled", spelling=spelling, name=name))
        for spelling, name in classes.items()
        if spelling != name
    ]
    return Inputs(tuple(entries), (*problems, *read.problems), tables=read.tables)


def _is_named(file: Path, stems: tuple[str, ...]) -> bool:
    return file.stem.lower() in stems and file.suffix.lower() in SHEET_SUFFIXES


def _with_labels(options: ReadOptions, files: list[Path]) -> ReadOptions:
    """A folder's own list of labels serves wherever no other was given."""

    def labelled(choice: TableChoice) -> TableChoice:
        return choice if choice.labels or len(files) != 1 else replace(choice, labels=str(files[0]))

    by_table = {key: labelled(choice) for key, choice in options.by_table.items()}
    return replace(options, choice=labelled(options.choice), by_table=by_table)


def _why_none(path: Path, read: Inputs) -> Message:
    if unclassed := next((table for table in read.tables if len(table.curves) > 1 and not table.problem), None):
        columns = roles.described(unclassed.columns) or [Message("table.no_columns")]
        return Message("references.no_class_column", file=Path(unclassed.path).name, columns=columns)
    if asking := next((table for table in read.tables if table.problem), None):
        return Message("file.named", file=Path(asking.path).name, problem=asking.problem)
    if failure := next((problem for problem in read.problems if problem.failed), None):
        return Message("references.none_readable", path=path, problem=failure.statement)
    return Message("references.none_of_known_class", path=path)


def _roles_taken(table: Outline, options: ReadOptions) -> Iterator[Finding]:
    """Says which columns were taken by another heading than the role's own, unless a person chose them."""
    for role, title in table.choice.columns.items():
        if (
            title
            and heading(title) != role
            and role not in options.choice.columns
            and table.path not in options.by_table
        ):
            told = Message("references.column_taken", heading=title, role=role)
            yield Finding("classes", Severity.NOTE, told, Path(table.path).name)


def _from_labels(entries: list[Entry], choice: TableChoice, root: Path) -> list[Entry]:
    """Files of one scan or photo each, with the classes and groups that a list gives for their names."""
    ways = [["/".join(way) for way in _ways_to_list(entry, root)] for entry in entries]
    names = [name for each in ways for name in each]
    columns = roles.label_columns(read_labels(choice.labels), names)
    columns = {title: [cell.replace("\\", "/") for cell in cells] for title, cells in columns.items()}
    key, held = roles.key_column(columns, names)
    if not held:
        raise SeedStationError("table.labels_unmatched", file=choice.labels)
    listed = set(map(roles.squeezed, columns[key]))
    columns = roles.looked_up(columns, key, [next((name for name in each if name in listed), "") for each in ways])
    chosen = roles.propose(columns, roles.with_lone_class(list(columns), {**choice.columns, SAMPLE: ""}))
    if not chosen[CLASS]:
        raise SeedStationError(
            "references.no_class_column", file=Path(choice.labels).name, columns=roles.described(columns)
        )
    found = []
    for at, entry in enumerate(entries):
        said = {role: columns[title][at] for role, title in chosen.items() if title}
        for role in (role for role, cell in said.items() if cell == roles.CONFLICT):
            raise SeedStationError("table.labels_conflict", place=entry.path.name, heading=chosen[role])
        found.append(_with(entry, label=said[CLASS] or None, group=said.get(GROUP) or None))
    return found


def _group_rows(sheet: Path) -> list[tuple[str, str]]:
    rows = [
        cells for _, cells in read_sheet(open_source(sheet), ("file", "group", "文件", "文件名", "组", "组别", "分组"))
    ]
    if not rows:
        return []
    file = "file" if "file" in rows[0] else next((title for title in rows[0] if roles.speaks_for(title, SAMPLE)), None)
    group = next((title for title in rows[0] if roles.role_of(title) in ((GROUP, 0), (GROUP, 1))), None)
    if not (file and group):
        raise SeedStationError("references.groups_column_missing", file=sheet.name)
    return [(cells[file], cells[group]) for cells in rows]


def _with(entry: Entry, **changes: str | None) -> Entry:
    return replace(entry, sample=replace(entry.sample, **changes))  # type: ignore[arg-type]


def _labelled(entries: list[Entry], problems: list[Finding]) -> list[Entry]:
    """A sample's class may stand on just one of its rows."""
    stated = {(entry.place, entry.sample.name): entry.sample.label for entry in entries if entry.sample.label}
    labelled = []
    for entry in entries:
        if label := entry.sample.label or stated.get((entry.place, entry.sample.name)):
            labelled.append(_with(entry, label=label))
        else:
            problems.append(
                Finding("classes", Severity.FAILURE, Message("references.without_class"), entry.sample.name)
            )
    return labelled


def _spellings(names: Iterable[str | None]) -> dict[str | None, str | None]:
    """For each name, the commonest spelling among those that differ from it only by case or spaces."""
    counts = Counter(filter(None, names))
    chosen: dict[str, str] = {}
    for name, _ in counts.most_common():
        chosen.setdefault(name_key(name), " ".join(name.split()))
    return {None: None} | {name: chosen[name_key(name)] for name in counts}


def _in_groups(
    entries: list[Entry], rows: Sequence[tuple[str, str]], root: Path, problems: list[Finding]
) -> list[Entry]:
    """A row may give a file's path in the references, its full path, its name or its sample's name."""
    listed: defaultdict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    top = name_key(root.resolve().name)
    for file, group in rows:
        if file and group:
            parts = tuple(map(name_key, PureWindowsPath(file).parts))
            start = max((at + 1 for at, part in enumerate(parts[:-2]) if part == top), default=0)
            listed[parts[start:]][name_key(group)] = group

    grouped, unlisted = [], []
    for entry in entries:
        key = next((key for key in _ways_to_list(entry, root) if key in listed), None)
        if key is not None and len(listed[key]) > 1:
            raise SeedStationError("references.in_several_groups", file=entry.path.name)
        if key is None and entry.sample.group is None:
            unlisted.append(entry.path.name)
        grouped.append(entry if key is None else _with(entry, group=next(iter(listed[key].values()))))
    if len(unlisted) == len(entries):  # validating as if there were no groups would flatter the method
        raise SeedStationError("references.none_in_groups")
    if unlisted:
        problems.append(
            Finding(
                "groups",
                Severity.WARNING,
                Message("references.some_not_in_groups", count=len(unlisted), example=unlisted[0]),
            )
        )
    return grouped


def _ways_to_list(entry: Entry, root: Path) -> list[tuple[str, ...]]:
    folders = tuple(map(name_key, entry.path.relative_to(root).parts[:-1]))
    names = [entry.sample.name] if entry.named else []
    names += [entry.path.name, stem_of(entry.path)]
    if (numbered := Numbered.of(stem_of(entry.path))) and numbered.series_name:
        names.append(numbered.series_name)
    return [(*folders[depth:], name_key(name)) for name in names for depth in range(len(folders) + 1)]
