"""Which column of a table names the samples, their classes and their groups, and labels that are kept apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from statistics import median

from seedstation.common.errors import SeedStationError
from seedstation.common.wording import Message
from seedstation.instruments.formats.cells import SAMPLE_KEYS, Row, heading, is_number, legible
from seedstation.instruments.formats.details import CLASS, GROUP, SAMPLE

Columns = dict[str, list[str]]  # by heading, a cell for each spectrum

NO_COLUMN = "none"
MOST_LISTED = 30
MOST_REPLICATES = 12  # a name on more rows than this is more likely a class than a seed
FEWEST_ORIGINS = 3  # in each class, for validation to hold one out and still tune
CONFLICT = "\0"  # stands for a label that is given twice, differently

_NUMBER = "(id|name|no|nr|num|number|code|编号|名称|名|号|序号|番号)"
# For each role, headings without their spaces, the surest first.
HEADINGS = {
    SAMPLE: (
        "sample",
        f"(samples?|样品|样本|试样|試料|サンプル|proben?|muestra|amostra|[eé]chantillon|campione){_NUMBER}?|idsample",
        f"(specimen|seed|kernel|grain|individual|种子|籽粒){_NUMBER}?",
        "id|编号|name|名称|file(name)?|文件名?|spectrum(id|name)?|code",
    ),
    CLASS: (
        "class",
        "class(es|name|label|id)|labels?|(样品|样本)?(类别|分类|标签)|类别标签|クラス|klasse|classe|clase",
        "variety|varieties|cultivar|species|category|type|target|grade|genotype|treatment|condition|status|quality|y"
        "|品种(名称)?|品種|种类|类型|等级|物种|处理|sorte|vari[eé]t[eéà]|variedade?|esp[eè]ce|esp[eé]cie",
        "origin|provenance|region|country|产地|来源",
    ),
    GROUP: (
        "group",
        f"(?!.*code)(groups?|组|组别|分组|グループ|gruppe|groupe|grupo){_NUMBER}?",  # a "group code" is a class's
        f"(batch|lot|tree|plant|plot|批次|批号|植株|地块){_NUMBER}?",
    ),
}
_REPLICATE = re.compile(f"(rep|replicate|repetition|scan|重复){_NUMBER}?")
_AXIS_IN_CORNER = re.compile(r"\s*[/\\|].*(wave|nm|cm|波).*", re.I)  # Sample / wavelength (nm)
_MEAN = "mean|average|avg|平均值?|均值|平均光谱|mittelwert|moyenne|promedio"
_STATISTIC = f"{_MEAN}|totals?|sum|median|min(imum)?|max(imum)?|sd|std ?(ev|dev)?|standard ?deviation|合计|总计|标准差"
_SUMMARY = re.compile(f"({_STATISTIC}) ?(spectrum|value)?")
_ANY_STATISTIC = re.compile(_STATISTIC)
_MEAN_OF = re.compile(rf"(?<![a-z])({_MEAN})(?![a-z])")


@lru_cache(maxsize=1024)
def role_of(title: str) -> tuple[str, int] | None:
    """The role that a heading speaks for, and how surely: 0 for the role's own name."""
    word = heading(_AXIS_IN_CORNER.sub("", title[:100])).replace(" ", "")
    ranked = ((role, rank, words) for role in SAMPLE_KEYS for rank, words in enumerate(HEADINGS[role]))
    return next(((role, rank) for role, rank, words in ranked if re.fullmatch(words, word)), None)


def speaks_for(title: str, role: str) -> bool:
    return (role_of(title) or ("",))[0] == role


def names_rows(title: str) -> bool:
    return speaks_for(title, SAMPLE) or _REPLICATE.fullmatch(heading(title).replace(" ", "")) is not None


def is_summary(name: str) -> bool:
    return _SUMMARY.fullmatch(heading(name[:40])) is not None


def may_be_summary(names: str) -> bool:
    """A quick look, which spares most rows the closer ones."""
    return _ANY_STATISTIC.search(names.casefold()) is not None


def mentions_mean(name: str) -> bool:
    return _MEAN_OF.search(name[:200].casefold()) is not None


def distinct_headings(cells: Sequence[str], places: Iterable[int], unnamed: str = "column") -> dict[int, str]:
    """A name for each column that a person can pick it by: a blank or repeated heading gets the column's number."""
    found: dict[int, str] = {}
    seen = set()
    for at in places:
        title = " ".join(cells[at].split()) if at < len(cells) else ""
        if (key := heading(title)) in seen and key in SAMPLE_KEYS:
            raise SeedStationError("table.column_twice", heading=key)
        found[at] = title if key and key not in seen else f"{title} {unnamed} {at + 1}".strip()
        seen.add(key)
    return found


def listed(titles: Iterable[str]) -> list[Message]:
    return [Message("list.quoted", text=title[:40]) for title in list(titles)[:MOST_LISTED]]


def described(columns: Columns) -> list[Message]:
    """Each heading with its first cell, by which a person knows a column that has no telling heading."""
    return [
        Message("table.column_with_cell", heading=title[:40], cell=next(filter(None, cells), "").strip(CONFLICT)[:20])
        for title, cells in list(columns.items())[:MOST_LISTED]
    ]


def chosen_columns(columns: Columns, given: Mapping[str, str]) -> dict[str, str]:
    """The headings that a person gave, as the table spells them."""
    spelt = {heading(title): title for title in columns} | {title: title for title in columns}
    chosen = {}
    for role, title in given.items():
        found = spelt.get(title) or spelt.get(heading(title), "")
        if not found and heading(title) not in ("", NO_COLUMN):
            raise SeedStationError("table.no_such_column", heading=title[:40], columns=described(columns))
        chosen[role] = found
    return chosen


def propose(columns: Columns, given: Mapping[str, str], *, rows_unnamed: bool = False) -> dict[str, str]:
    """The heading for each role, or "". The sample's is missing where only a person can tell.

    With `rows_unnamed`, the spectra have no names of their own, so a column of any heading may hold them.
    """
    roles = chosen_columns(columns, given)

    def candidates(role: str) -> list[tuple[int, str]]:
        free = [title for title in columns if title not in roles.values() and any(columns[title])]
        return sorted(((role_of(title) or ("", 0))[1], title) for title in free if speaks_for(title, role))

    if SAMPLE not in roles:
        named = [title for rank, title in candidates(SAMPLE) if rank < 2 or _could_be_names(columns[title])]
        roles |= {SAMPLE: named[0]} if named else {}
    samples = columns.get(roles.get(SAMPLE, ""))
    if CLASS not in roles:
        # A column that changes within a "sample" describes its scans: the side of the seed, say.
        within = samples if heading(roles.get(SAMPLE, "")) == SAMPLE else None
        fitting = [
            (rank, title)
            for rank, title in candidates(CLASS)
            if rank == 0 or (_could_be_classes(columns[title], bool(samples)) and _follows(columns[title], within))
        ]
        surest = [title for rank, title in fitting if rank == fitting[0][0]]
        varied = [title for title in surest if len(set(columns[title])) > 1] or surest
        roles[CLASS] = varied[0] if len(varied) == 1 else ""
    if GROUP not in roles:
        classes = columns.get(roles[CLASS])
        origins = [
            title
            for rank, title in candidates(GROUP)
            if rank < 2 or (classes and _follows(columns[title], samples) and _are_origins(columns[title], classes))
        ]
        roles[GROUP] = origins[0] if origins else ""
    if SAMPLE not in roles:
        others = {title: cells for title, cells in columns.items() if title not in roles.values() and rows_unnamed}
        roles |= _unheaded_names(others)
    return roles


def _unheaded_names(columns: Columns) -> dict[str, str]:
    """Names that all differ merge nothing. Words on a few rows each could be seeds scanned again, or anything."""
    worded = {title: cells for title, cells in columns.items() if all(cells) and not all(map(is_number, cells))}
    if any(len(set(cells)) < len(cells) and _could_be_names(cells) for cells in worded.values()):
        return {}
    first = {title: cells for title, cells in list(columns.items())[:1] if _is_numbering(title, cells)}
    return {SAMPLE: next((title for title, cells in (worded | first).items() if len(set(cells)) == len(cells)), "")}


def _is_numbering(title: str, cells: list[str]) -> bool:
    return all(map(str.isdecimal, cells)) and bool(re.fullmatch(rf"column \d+|{_NUMBER}|index", heading(title)))


def _could_be_names(cells: list[str]) -> bool:
    counts = Counter(cells)
    return len(counts) > (len(cells) > 1) and "" not in counts and median(counts.values()) <= MOST_REPLICATES


def _could_be_classes(cells: list[str], named: bool) -> bool:
    """Not a measured amount and not a name for each row, unless the rows are few and `named` already."""
    kinds = set(cells) - {""}
    measured = all(map(is_number, kinds)) and not all(re.fullmatch(r"-?\d+([.,]0*)?", kind) for kind in kinds)
    few = len(cells) <= (MOST_REPLICATES if named else 1)
    return not measured and (len(kinds) < len(cells) or few)


def _follows(cells: list[str], samples: list[str] | None) -> bool:
    """Whether each sample has one value."""
    pairs = {(sample, squeezed(cell)) for sample, cell in zip(samples or (), cells, strict=False) if cell}
    return len(pairs) == len({sample for sample, _ in pairs})


def _are_origins(cells: list[str], classes: list[str]) -> bool:
    origins = Counter(label for label, _ in set(zip(classes, cells, strict=True)) if label)
    return min(origins.values(), default=0) >= FEWEST_ORIGINS and "" not in cells


def squeezed(name: str) -> str:
    return "".join(name.casefold().split())


def label_columns(rows: Sequence[Row], names: Iterable[str] = ()) -> Columns:
    """A list of labels by column. Its first full row is its heading, unless that is about one of the `names`."""
    filled = [sum(map(bool, map(str.strip, row.cells))) for row in rows[:20]]
    if not filled:
        return {}
    start = next(at for at, count in enumerate(filled) if count >= median(filled))
    header, keys = rows[start].cells, set(map(squeezed, names))
    headed = any(map(role_of, header)) or not (
        keys.intersection(map(squeezed, header)) or any(row.cells == header for row in rows[start + 1 :])
    )
    body = [row for row in rows[start + headed :] if not headed or row.cells != header]
    width = max((len(row.cells) for row in body), default=0)
    columns = {
        title: [legible(row.cells[at], row.place) if at < len(row.cells) else "" for row in body]
        for at, title in distinct_headings(header if headed else [], range(min(width, 200))).items()
    }
    return {title: cells for title, cells in columns.items() if any(cells)}


def with_lone_class(titles: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """A list of labels with one column of them needs no telling heading."""
    lone = len(titles) == 1 and not speaks_for(titles[0], GROUP) and titles[0] not in given.values()
    return {CLASS: titles[0], **given} if lone else dict(given)


def key_column(labels: Columns, names: Iterable[str]) -> tuple[str, float]:
    """The column that holds the most of the names, and the share of them that it holds."""
    keys = set(map(squeezed, names)) - {""}
    shares = {
        title: len(keys.intersection(map(squeezed, cells))) / max(len(keys), 1) for title, cells in labels.items()
    }
    return max(shares.items(), key=lambda each: (each[1], speaks_for(each[0], SAMPLE)), default=("", 0.0))


def looked_up(labels: Columns, key: str, names: Sequence[str]) -> Columns:
    """The other columns, with a cell for each of the names."""
    rows = defaultdict(list)
    for at, cell in enumerate(labels[key]):
        rows[squeezed(cell)].append(at)

    def cell_for(cells: list[str], name: str) -> str:
        stated = {squeezed(cells[at]): cells[at] for at in rows.get(squeezed(name), ()) if cells[at]}
        return CONFLICT if len(stated) > 1 else next(iter(stated.values()), "")

    found = {title: {name: cell_for(cells, name) for name in set(names)} for title, cells in labels.items()}
    return {title: [cells[name] for name in names] for title, cells in found.items() if title != key}
