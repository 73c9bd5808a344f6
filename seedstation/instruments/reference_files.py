"""Reading references: a folder with a subfolder for each class, or a table with a class column."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.progress import SILENT, Progress
from seedstation.common.wording import Message
from seedstation.instruments.grouping import Numbered, name_key
from seedstation.instruments.inputs import Entry, Inputs, files_in, is_stray, natural_order, read_files, stem_of
from seedstation.instruments.reading import open_source, read_sheet

GROUP_SHEETS = ("groups.csv", "groups.xlsx")


def read_references(path: Path, progress: Progress = SILENT) -> Inputs:
    problems: list[Finding] = []
    inside = sorted(path.iterdir(), key=lambda each: natural_order(each.name)) if path.is_dir() else [path]
    inside = [each for each in inside if each == path or not is_stray(each.name)]
    sheets = [each for each in inside if each != path and each.name.lower() in GROUP_SHEETS]
    folders = [each for each in inside if each.is_dir()]
    loose = [each for each in inside if not each.is_dir() and each not in sheets]
    groups = [row for sheet in sheets for row in _group_rows(sheet)]

    labels = {file: folder.name for folder in folders for file in files_in(folder, problems)}
    if folders:
        problems += [
            Finding("file", Severity.WARNING, Message("references.outside_class_folders"), subject=file.name)
            for file in loose
        ]
    read = read_files(list(labels) if folders else loose, kind=None, progress=progress)
    entries = [_with(entry, label=labels.get(entry.path, entry.sample.label)) for entry in read.entries]
    entries = _labelled(entries, problems)
    if not entries:
        if failure := next((problem for problem in read.problems if problem.failed), None):
            raise SeedStationError("references.none_readable", path=path, problem=failure.statement)
        raise SeedStationError("references.none_of_known_class", path=path)
    if sheets:
        entries = _in_groups(entries, groups, path, problems)

    classes = _spellings(entry.sample.label for entry in entries)
    origins = _spellings(entry.sample.group for entry in entries)
    entries = [_with(each, label=classes[each.sample.label], group=origins[each.sample.group]) for each in entries]
    problems += [
        Finding("classes", Severity.NOTE, Message("references.class_respelled", spelling=spelling, name=name))
        for spelling, name in classes.items()
        if spelling != name
    ]
    return Inputs(tuple(entries), (*problems, *read.problems))


def _group_rows(sheet: Path) -> list[tuple[str, str]]:
    rows = [cells for _, cells in read_sheet(open_source(sheet), ("file", "group"))]
    if not all({"file", "group"} <= cells.keys() for cells in rows[:1]):
        raise SeedStationError("references.groups_column_missing", file=sheet.name)
    return [(cells.get("file", ""), cells.get("group", "")) for cells in rows]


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
