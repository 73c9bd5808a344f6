"""What a method developer corrects in the references without touching their files: classes, groups, and leaving out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.wording import Message
from seedstation.instruments.grouping import name_key
from seedstation.instruments.reading import open_source, read_sheet
from seedstation.instruments.samples import Sample

LEFT_OUT, RELABELLED = "left out", "relabelled"
COLUMNS = ("sample", "class", "group", "leave out")
_NO = ("", "no", "n", "false", "0")


@dataclass(frozen=True)
class Corrections:
    """Each by the sample's name."""

    left_out: frozenset[str] = frozenset()
    classes: Mapping[str, str] = field(default_factory=dict)
    groups: Mapping[str, str] = field(default_factory=dict)

    def __or__(self, later: "Corrections") -> "Corrections":
        return Corrections(
            self.left_out | later.left_out, {**self.classes, **later.classes}, {**self.groups, **later.groups}
        )

    def apply(self, samples: Sequence[Sample]) -> tuple[tuple[Sample, ...], tuple[Sample, ...]]:
        """Those that stay, and those left out. Training refuses the latter, and so the method's report names them."""
        classes = _spellings([*self.classes.values()], [sample.label for sample in samples])
        groups = _spellings([*self.groups.values()], [sample.group for sample in samples])
        kept, refused = [], []
        for sample in samples:
            name = sample.name
            if name in self.left_out:
                choice = Finding(LEFT_OUT, Severity.FAILURE, Message("references.left_out_by_choice"), name)
                refused.append(replace(sample, findings=(choice,)))
                continue
            if name in self.classes and (label := classes[name_key(self.classes[name])]) != sample.label:
                change = Message("references.relabelled", before=sample.label, after=label)
                note = Finding(RELABELLED, Severity.NOTE, change, name)
                sample = replace(sample, label=label, findings=(*sample.findings, note))
            kept.append(replace(sample, group=groups[name_key(self.groups[name])]) if name in self.groups else sample)
        return tuple(kept), tuple(refused)


def _spellings(typed: Iterable[str], in_use: Iterable[str | None]) -> dict[str, str]:
    return {name_key(name): " ".join(name.split()) for name in (*typed, *in_use) if name}


def sheet_rows(samples: Sequence[Sample], groups: Mapping[str, str]) -> list[Sequence[str]]:
    """A sheet to correct and hand back. `groups` are those that validation would use."""
    return [COLUMNS, *((each.name, each.label or "", groups.get(each.name, each.group or ""), "") for each in samples)]


def read_corrections(path: Path, samples: Sequence[Sample]) -> Corrections:
    """An empty cell changes nothing."""
    names = {sample.name for sample in samples}
    left_out, classes, groups = set(), {}, {}
    for row, stated in read_sheet(open_source(path), COLUMNS):
        if "sample" not in stated or len(stated.keys() & set(COLUMNS)) < 2:
            raise SeedStationError("references.corrections_columns", file=path.name)
        cells = {key: _as_typed(text) for key, text in stated.items()}
        if (name := cells["sample"]) not in names:
            raise SeedStationError("references.corrections_unknown", file=path.name, row=row, sample=name)
        if cells.get("leave out", "").casefold() not in _NO:
            left_out.add(name)
        if cells.get("class"):
            classes[name] = cells["class"]
        if cells.get("group"):
            groups[name] = cells["group"]
    return Corrections(frozenset(left_out), classes, groups)


def _as_typed(text: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return text[1:] if text[:2] in ("'=", "'+", "'-", "'@") else text
