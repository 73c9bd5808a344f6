"""Which scans make which sample: by the numbers in their names and, when nobody has said, by their values."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from seedstation.common.errors import Finding, Severity
from seedstation.common.wording import Message
from seedstation.instruments.duplicates import is_duplicate
from seedstation.instruments.inputs import Entry
from seedstation.instruments.samples import Kind, Sample
from seedstation.spectra.spectrum import Spectrum

SEPARATORS = " _-.#(["
LAST_NUMBER = re.compile(r"(.*[^0-9]|)([0-9]{1,18})([^0-9]*)", re.DOTALL)

MOST_REPLICATES = 6  # more than this are recognised only if the method was made with as many
CLEAR_STEP = 1.5  # times the change between replicates
CLEAR_SHARE = 0.8
ENOUGH_STEPS = 4  # to believe a number of scans other than the method's

GROUPING = "grouping"


@dataclass(frozen=True)
class Numbered:
    """A name, split at its last number. Names that differ only in that number are a series."""

    prefix: str
    digits: str
    suffix: str

    @classmethod
    def of(cls, name: str) -> "Numbered | None":
        match = LAST_NUMBER.fullmatch(name)
        return cls(*match.groups()) if match else None

    @property
    def number(self) -> int:
        return int(self.digits)

    @property
    def series(self) -> tuple[str, str]:
        return self.prefix.casefold(), self.suffix.casefold()

    @property
    def names_a_seed(self) -> bool:
        """True of seed07_2, where the last number counts one seed's scans; not of Sample 002 or lot5_002."""
        return len(self.digits) < 3 and any(character.isdigit() for character in self.prefix)

    @property
    def series_name(self) -> str:
        return (self.prefix.rstrip(SEPARATORS) + self.suffix.lstrip(")]")).strip(SEPARATORS)

    def sample_name(self, block: range, *, only_block: bool) -> str:
        if only_block and self.series_name and (len(self.digits) < 3 or not self.series_name.isalpha()):
            return self.series_name
        width = len(self.digits) if self.digits.startswith("0") else 1
        return f"{self.prefix}{block[0]:0{width}}-{block[-1]:0{width}}{self.suffix}"


def first_number(numbers: Collection[int], size: int) -> int:
    """Where a series' first sample starts: at 1, so that a missing file shifts nothing, unless it plainly does not."""
    low, high = min(numbers), max(numbers)
    whole_samples = (high - low + 1) % size == 0
    return low if low == 0 or (low > size and whole_samples) else 1


def block_of(number: int, first: int, size: int) -> range:
    """The numbers of the sample that `number` belongs to."""
    start = number - (number - first) % size
    return range(start, start + size)


def name_key(name: str) -> str:
    """Equal for names that differ only by case or spaces."""
    return "".join(name.casefold().split())


class Names:
    """Hands out sample names that are unique within a lot."""

    def __init__(self, taken: Collection[str] = ()) -> None:
        self._copies = {name.casefold(): 1 for name in taken}

    def __contains__(self, name: str) -> bool:
        return name.casefold() in self._copies

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self:
            self._copies[wanted.casefold()] += 1
            name = f"{wanted} ({self._copies[wanted.casefold()]})"
        self._copies[name.casefold()] = 1
        return name


def sizes_from_names(all_series: Sequence[Sequence[Numbered]], usual: int) -> list[int]:
    """For each series of one folder: how many scans its seeds have, if it is named like one seed's scans; else 1."""
    counts = []
    for names in all_series:
        numbers = {name.number for name in names}
        like_siblings = len(all_series) > 1 and len(numbers) == usual  # wheat_1 to _3, barley_1 to _3
        one_seed = max(numbers) <= max(usual, MOST_REPLICATES) and (names[0].names_a_seed or like_siblings)
        counts.append(len(numbers) if one_seed else 0)
    votes = Counter(count for count in counts if count > 1)
    size = usual if usual in votes else max(votes, key=lambda count: (votes[count], count), default=1)
    # Two samples' worth of scans under one seed's name are still that seed's.
    return [1 if not count or size == 1 else count if count >= 2 * size else size for count in counts]


def size_from_values(spectra: Mapping[int, Spectrum], usual: int) -> int:
    """The N for which a numbered series changes clearly after every N scans; else 1."""
    numbers = sorted(spectra)[:120]
    changes = {after: _change(spectra[before], spectra[after]) for before, after in pairwise(numbers)}
    for size in dict.fromkeys([usual, *range(2, MOST_REPLICATES + 1)]):
        first = first_number(spectra, size)
        clear = []
        for number, change in changes.items():
            block = block_of(number, first, size)
            inside = [changes[at] for at in (*range(number - size + 1, number), *block[1:]) if at in changes]
            if number == block[0] and inside:
                clear.append(change > CLEAR_STEP * max(inside))
        if len(clear) >= (1 if size == usual else ENOUGH_STEPS) and np.mean(clear) >= CLEAR_SHARE:
            return size
    return 1


def _change(before: Spectrum, after: Spectrum) -> float:
    if before.values.shape != after.values.shape:
        return np.inf
    return float(np.std(after.values - before.values))


Series = list[tuple[Numbered, Entry]]


@dataclass
class Grouping:
    samples: list[tuple[Entry, Sample]] = field(default_factory=list)  # each with its first entry
    problems: list[Finding] = field(default_factory=list)

    def add(self, name: str, entries: Sequence[Entry], *findings: Finding) -> None:
        scans = tuple(scan for entry in entries for scan in entry.sample.scans)
        group = next((entry.sample.group for entry in entries if entry.sample.group), None)
        if len({entry.sample.group for entry in entries} - {None}) > 1:
            findings += (Finding("groups", Severity.WARNING, Message("grouping.several_groups", group=group), name),)
        if len({name_key(entry.sample.label) for entry in entries if entry.sample.label}) > 1:
            findings += (Finding("classes", Severity.FAILURE, Message("grouping.several_classes"), name),)
        first = entries[0].sample
        sample = replace(first, name=name, scans=scans, group=group, findings=(*first.findings, *findings))
        self.samples.append((entries[0], sample))

    def warn(self, subject: str, message: Message) -> None:
        self.problems.append(Finding(GROUPING, Severity.WARNING, message, subject))


def group_entries(entries: Sequence[Entry], size: int | None, usual: int) -> tuple[list[Sample], list[Finding]]:
    """Samples in the order of their files. Their names may still clash."""
    grouping = Grouping()
    rows: defaultdict[tuple[Path, str], list[Entry]] = defaultdict(list)
    places: defaultdict[Path, defaultdict[object, Series]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        name = entry.sample.name
        if entry.named:
            rows[entry.place, name].append(entry)
        elif size == 1 or entry.sample.kind is Kind.PHOTOS:
            grouping.add(name, [entry])
        elif numbered := Numbered.of(name):
            places[entry.place][numbered.series, name_key(entry.sample.label or "")].append((numbered, entry))
        else:
            grouping.add(name, [entry], *count_findings(name, 1, size or 1))
    for (_, name), members in rows.items():
        grouping.add(name, members)
    for place, all_series in places.items():
        if size is None:
            _group_unasked(grouping, place, list(all_series.values()), usual)
        else:
            for series in all_series.values():
                _group_series(grouping, series, size)
    order = {entry: at for at, entry in enumerate(entries)}
    return [sample for _, sample in sorted(grouping.samples, key=lambda pair: order[pair[0]])], grouping.problems


def count_findings(name: str, count: int, size: int, missing: Sequence[int] = ()) -> list[Finding]:
    if count < size and missing:
        message = Message("grouping.numbers_missing", count=count, size=size, missing=list(missing))
    elif count < size:
        message = Message("grouping.too_few_scans", count=count, size=size)
    elif count > size:
        message = Message("grouping.too_many_scans", count=count, size=size)
    else:
        return []
    return [Finding(GROUPING, Severity.WARNING, message, name)]


def _group_unasked(grouping: Grouping, place: Path, all_series: list[Series], usual: int) -> None:
    by_name = sizes_from_names([[name for name, _ in series] for series in all_series], usual)
    if len(all_series) == 1 and all_series[0][0][1].sample.label:  # day0/day0_1 ...: a class is never just one seed
        by_name = [1]
    sizes: Counter[int] = Counter()
    for series, size in zip(all_series, by_name, strict=True):
        if size == 1:
            size = size_from_values({name.number: entry.sample.scans[0].spectrum for name, entry in series}, usual)
        sizes[size] += len(series) > 1
        _group_series(grouping, series, size)
    for size in +sizes:
        taken = Message("grouping.replicates", size=size) if size > 1 else Message("grouping.separate_seeds")
        grouping.warn(place.name, taken)


def _group_series(grouping: Grouping, series: Series, size: int) -> None:
    if size == 1:
        for _, entry in series:
            grouping.add(entry.sample.name, [entry])
        return
    pattern = min((name for name, _ in series), key=lambda name: name.number)
    numbers = {name.number for name, _ in series}
    if pattern.names_a_seed and max(numbers) < 2 * size:  # too few for a second sample: extra scans of this seed
        blocks = {number: range(min(1, *numbers), min(1, *numbers) + size) for number in numbers}
    else:
        first = first_number(numbers, size)
        blocks = {number: block_of(number, first, size) for number in numbers}
        _report_numbering(grouping, pattern, sorted({block.start for block in blocks.values()}), size)
    only_block = len(set(blocks.values())) == 1 and blocks[pattern.number].start <= 1
    for layer in _layers(series):
        members: defaultdict[range, dict[int, Entry]] = defaultdict(dict)
        for number in sorted(layer):
            members[blocks[number]][number] = layer[number]
        for block, scans in members.items():
            name = pattern.sample_name(block, only_block=only_block)
            missing = [number for number in block if number not in scans]
            grouping.add(name, list(scans.values()), *count_findings(name, len(scans), size, missing))


def _layers(series: Series) -> Iterator[dict[int, Entry]]:
    """The series by number. A second file with the same number goes to another layer, so the two never merge."""
    layers: defaultdict[int, dict[int, Entry]] = defaultdict(dict)
    seen: Counter[int] = Counter()
    formats = Counter(entry.path.suffix.lower() for _, entry in series)

    def rank(entry: Entry) -> tuple[bool, int, str]:
        suffix = entry.path.suffix.lower()
        return is_duplicate(entry.sample.scans[0]), -formats[suffix], suffix

    for name, entry in sorted(series, key=lambda pair: rank(pair[1])):
        layers[seen[name.number]][name.number] = entry
        seen[name.number] += 1
    return iter(layers.values())


def _report_numbering(grouping: Grouping, pattern: Numbered, starts: list[int], size: int) -> None:
    subject = f"{pattern.prefix}{pattern.digits}{pattern.suffix}"
    if starts[0] > 1 and (starts[0] - 1) % size:
        grouping.warn(subject, Message("grouping.counted_from", number=starts[0]))
    for before, after in pairwise(starts):
        if after > before + size:
            grouping.warn(subject, Message("grouping.gap", first=before + size, last=after - 1))
