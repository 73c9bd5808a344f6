"""Which scans make which sample: by their names, their likeness and the usual number. What stays unclear is said."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from seedstation.common.errors import Finding, Severity
from seedstation.common.interning import interned
from seedstation.common.wording import NOTHING, Message
from seedstation.instruments.duplicates import is_duplicate
from seedstation.instruments.inputs import Entry
from seedstation.instruments.likeness import Cut, changes_in, stated_times
from seedstation.instruments.samples import Kind, Sample
from seedstation.instruments.scan_names import MOST_REPLICATES, SEED_WORD, Numbered, read_names
from seedstation.spectra.spectrum import Spectrum

# Shares of a series' runs that stand apart from their neighbours.
SURE = 0.8  # enough to tell how many scans a seed has
TELLING = 0.5  # enough to move a boundary
DOUBTFUL = 0.65  # of the scans, in runs that stand twice as far apart: then each is hardly a seed
ENOUGH_RUNS = 5  # to believe a number of scans other than the usual one
TRIED = 120  # scans of a series, for finding that number

GROUPING = "grouping"

Series = list[tuple[Numbered, Entry]]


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
        self._copies[interned(name.casefold())] = 1
        return interned(name)


class Block(NamedTuple):
    """The scans of a series that make one sample."""

    numbers: list[int]
    span: range  # the numbers that it is named by, those of missing files included


def blocks_by_number(numbers: Sequence[int], first: int, size: int, skipped: Sequence[int] = ()) -> list[Block]:
    """`numbers` and `skipped` rise. Skipped numbers, such as a blank's, belong to no sample."""
    blocks = []
    for span, members in groupby(numbers, lambda number: block_of(_place(number, skipped, first), first, size)):
        own = list(members)
        shift = own[0] - _place(own[0], skipped, first)
        blocks.append(Block(own, range(span.start + shift, max(span.stop + shift, own[-1] + 1))))
    return blocks


def blocks_by_likeness(
    blocks: list[Block],
    spectra: Sequence[Spectrum],
    size: int,
    skipped: Sequence[int] = (),
    *,
    growing: bool = False,
    hastily: bool = False,
    first_at_least: int = 1,
) -> list[Block]:
    """The blocks, unless the spectra plainly show that a scan too many or too few has shifted them.

    In a `growing` series the last block may not be whole yet. `hastily` follows the least sign of a shift.
    """
    numbers = [number for block in blocks for number in block.numbers]
    ends = [0]
    for block in blocks:
        ends.append(ends[-1] + len(block.numbers))
    given = [range(start, end) for start, end in pairwise(ends)]
    for changes in changes_in(spectra, [_place(number, skipped) for number in numbers]):
        if growing and size == 2:  # one step inside each of a few runs is little to go by
            changes = replace(changes, clear_step=2 * changes.clear_step)
        by_number = changes.judge(given, size, open_end=growing)
        if all(by_number.clear):
            break
        cut = changes.best_cut(size, first_at_least=first_at_least, open_end=growing)
        least_gain = 0.1 if hastily else 0.9 if cut.clear_share >= SURE else 2.5
        if cut.clear_share >= TELLING and by_number.cost - cut.cost > least_gain:
            return [Block(own := numbers[run.start : run.stop], range(own[0], own[-1] + 1)) for run in cut.runs]
    return blocks


def _place(number: int, skipped: Sequence[int], first: int = 0) -> int:
    return number - max(bisect_left(skipped, number) - bisect_left(skipped, first), 0)


def sample_name(name: Numbered, stem: str, block: Block, *, only_block: bool) -> str:
    """`name` and `stem` are those of the block's first scan."""
    if name.in_order and not (only_block and name.series_name):
        return stem
    return name.sample_name(block.span, only_block=only_block)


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


def size_from_likeness(spectra: Sequence[Spectrum], numbers: Sequence[int], usual: int) -> tuple[int, bool]:
    """How many scans each seed of a running series has, and whether that is sure. If not, the number is 1."""
    evidence = list(changes_in(spectra[:TRIED], numbers[:TRIED]))
    doubted = usual > 1
    for size in dict.fromkeys(size for size in (usual, *range(2, MOST_REPLICATES + 1)) if size > 1):
        for changes in evidence:
            cut = changes.best_cut(size, open_end=len(numbers) > TRIED)
            if _is_sure(cut) and len(cut.runs) >= (2 if size == usual else ENOUGH_RUNS):
                return size, True
            doubted = doubted or _shows_sets(replace(changes, clear_step=2 * changes.clear_step).best_cut(size))
    return 1, not doubted


def _shows_sets(cut: Cut) -> bool:
    sets = [len(run) for run, clear in zip(cut.runs, cut.clear, strict=True) if clear and len(run) > 1]
    return len(sets) >= 2 and sum(sets) > DOUBTFUL * cut.runs[-1].stop


def _is_sure(cut: Cut) -> bool:
    """A lone scan may be a seed or a failed try, and only the technician knows."""
    odd = [clear and len(run) > 1 for run, clear, off in zip(cut.runs, cut.clear, cut.astray, strict=True) if off]
    return cut.clear_share >= SURE and all(odd) and len(odd) <= max(1, len(cut.runs) // 4)


@dataclass
class Grouping:
    by_first_entry: dict[Entry, Sample] = field(default_factory=dict)
    problems: list[Finding] = field(default_factory=list)
    unclear: Message = NOTHING  # why the samples must not be counted as they are

    @property
    def samples(self) -> list[Sample]:
        return list(self.by_first_entry.values())

    def add(self, name: str, entries: Sequence[Entry], *findings: Finding) -> None:
        scans = tuple(scan for entry in entries for scan in entry.sample.scans)
        group = next((entry.sample.group for entry in entries if entry.sample.group), None)
        if len({entry.sample.group for entry in entries} - {None}) > 1:
            findings += (Finding("groups", Severity.WARNING, Message("grouping.several_groups", group=group), name),)
        if len({name_key(entry.sample.label) for entry in entries if entry.sample.label}) > 1:
            findings += (Finding("classes", Severity.FAILURE, Message("grouping.several_classes"), name),)
        first = entries[0].sample
        sample = replace(first, name=name, scans=scans, group=group, findings=(*first.findings, *findings))
        self.by_first_entry[entries[0]] = sample

    def warn(self, subject: str, message: Message) -> None:
        self.problems.append(Finding(GROUPING, Severity.WARNING, message, subject))


def group_entries(entries: Sequence[Entry], size: int | None, usual: int, skipped: Sequence[Entry] = ()) -> Grouping:
    """Samples in the order of their files. Their names may still clash.

    `size` is what someone said. `skipped` entries are no seeds, but may have used up a number.
    """
    grouping = Grouping()
    rows: defaultdict[tuple[Path, str], list[Entry]] = defaultdict(list)
    places: defaultdict[tuple[Path, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.named:
            rows[entry.place, entry.sample.name].append(entry)
        elif size == 1 or entry.sample.kind is Kind.PHOTOS:
            grouping.add(entry.sample.name, [entry])
        else:
            places[entry.place, name_key(entry.sample.label or "")].append(entry)
    for (_, name), members in rows.items():
        grouping.add(name, members)
    for (place, _), members in places.items():
        _Place(grouping, members, [each.sample.name for each in skipped if each.place == place], size, usual).group()
    grouping.by_first_entry = {
        each: grouping.by_first_entry[each] for each in entries if each in grouping.by_first_entry
    }
    return grouping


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


class _Place:
    """The scans of one folder, or of one file of many, that no table has named."""

    def __init__(
        self, grouping: Grouping, entries: list[Entry], skipped: list[str], size: int | None, usual: int
    ) -> None:
        self._grouping, self._said, self._usual = grouping, size, size or usual
        self._name = entries[0].place.name
        self._in_one_file = entries[0].place == entries[0].path
        names = read_names([*(entry.sample.name for entry in entries), *skipped], self._usual)
        self._skipped = [names[name] for name in skipped if name in names]
        by_series: defaultdict[object, Series] = defaultdict(list)
        for entry in entries:
            if name := names.get(entry.sample.name):
                by_series[name.series].append((name, entry))
        alone = sum(len({name for name, _ in series}) == 1 for series in by_series.values())
        mostly_alone = size is None and 2 * alone > len(by_series) > 1
        self._series = [
            sorted(series, key=lambda pair: pair[0].number)
            for series in by_series.values()
            if len({name for name, _ in series}) > 1
            or (not mostly_alone and self._starts_a_sample(series[0][0], len(by_series)))
        ]
        in_series = {entry for series in self._series for _, entry in series}
        self._loose = [entry for entry in entries if entry not in in_series]

    def group(self) -> None:
        sizes = [self._said] * len(self._series) if self._said else self._sizes()
        few_beyond = 2 * sum(series[-1][0].number < 2 * self._usual for series in self._series) > len(self._series)
        for series, size in zip(self._series, sizes, strict=True):
            self._group_series(series, size, few_beyond)
        self._group_loose(max([self._usual, *sizes]))
        if not self._said:
            for size in dict.fromkeys(size for series, size in zip(self._series, sizes, strict=True) if series[1:]):
                taken = Message("grouping.replicates", size=size) if size > 1 else Message("grouping.separate_seeds")
                self._grouping.warn(self._name, taken)

    def _starts_a_sample(self, name: Numbered, series_count: int) -> bool:
        """Whether a scan that is alone in its series is one of a set, such as seed07_2."""
        return name.number <= 2 * max(self._usual, MOST_REPLICATES) if name.names_a_seed else series_count == 1

    def _sizes(self) -> list[int]:
        sizes = sizes_from_names([[name for name, _ in series] for series in self._series], self._usual)
        if len(sizes) == 1 and self._series[0][0][1].sample.label:  # day0/day0_1 ...: a class is never just one seed
            sizes = [1]
        sets = [series for series, size in zip(self._series, sizes, strict=True) if size > 1]
        if max(sizes, default=0) > self._usual and not self._are_sets(sets):
            self._doubt(Message("grouping.sets_or_seeds", place=self._name, size=max(sizes), usual=self._usual))
        return [size if size > 1 else self._running_size(each) for each, size in zip(self._series, sizes, strict=True)]

    def _are_sets(self, all_series: list[Series]) -> bool:
        """plant3_1 to plant3_5 may be five seeds: then they differ as much as those of two plants do."""
        if all(SEED_WORD.search(series[0][0].series_name.rstrip("0123456789")) for series in all_series):
            return True
        spectra = [_spectrum(entry) for series in all_series[:TRIED] for _, entry in series]
        runs = [range(0)]
        for series in all_series[:TRIED]:
            runs.append(range(runs[-1].stop, runs[-1].stop + len(series)))
        evidence = changes_in(spectra, range(len(spectra)))
        return any(changes.judge(runs[1:], self._usual).clear_share >= TELLING for changes in evidence)

    def _running_size(self, series: Series) -> int:
        layer, skipped = next(_layers(series)), self._skipped_in(series)
        if len(layer) <= self._usual and (len(self._series) == 1 or series[0][0].names_a_seed):
            return self._usual
        numbers = sorted(layer)
        places = [_place(number, skipped) for number in numbers]
        size, sure = size_from_likeness([_spectrum(layer[number]) for number in numbers], places, self._usual)
        if not sure:
            self._doubt(Message("grouping.unclear", place=self._name, count=len(layer)))
        return size

    def _group_series(self, series: Series, size: int, few_beyond: bool) -> None:
        if size == 1:
            for _, entry in series:
                self._grouping.add(entry.sample.name, [entry])
            return
        pattern, last, skipped = series[0][0], series[-1][0].number, self._skipped_in(series)
        first = first_number([_place(name.number, skipped) for name, _ in series], size)
        # Too few for a second sample, or a second set among seeds that have one: more scans of this seed.
        one_seed = pattern.names_a_seed and last <= (3 * size if few_beyond else 2 * size - 1)
        for layer in _layers(series):
            numbers = sorted(layer)
            if one_seed:
                blocks = [Block(numbers, range(min(1, pattern.number), min(1, pattern.number) + size))]
            else:
                blocks = blocks_by_number(numbers, first, size, skipped)
                blocks = blocks_by_likeness(blocks, [_spectrum(layer[number]) for number in numbers], size, skipped)
                _report_numbering(self._grouping, pattern, blocks, size, skipped)
            for block in blocks:
                entries = [layer[number] for number in block.numbers]
                only_block = len(blocks) == 1 and block.span.start <= 1
                name = sample_name(pattern, entries[0].sample.name, block, only_block=only_block)
                missing = [number for number in block.span if number not in layer and number not in skipped]
                self._grouping.add(name, entries, *count_findings(name, len(entries), size, missing))

    def _group_loose(self, usual: int) -> None:
        """Scans whose names put them with no other. If they are many, their order is all there is to go by."""
        fresh = [entry for entry in self._loose if not is_duplicate(entry.sample.scans[0])]
        loose = list({entry.sample.name: entry for entry in fresh}.values())
        if times := stated_times([_spectrum(entry) for entry in loose]):
            loose = [loose[at] for at in sorted(range(len(loose)), key=times.__getitem__)]
        size, sure = 1, True
        if len(loose) > (usual if self._said else 1):
            size, sure = size_from_likeness([_spectrum(entry) for entry in loose], range(1, len(loose) + 1), usual)
        if not sure or (size > 1 and self._said not in (None, size)):
            self._doubt(Message("grouping.no_sets", place=self._name, count=len(loose)))
        elif size > 1:
            series = [(Numbered("", str(at), "", in_order=True), entry) for at, entry in enumerate(loose, 1)]
            self._group_series(series, size, few_beyond=False)
            self._grouping.warn(self._name, Message("grouping.replicates", size=size))
            grouped = set(loose)
            self._loose = [entry for entry in self._loose if entry not in grouped]
        for entry in self._loose:
            self._grouping.add(entry.sample.name, [entry], *count_findings(entry.sample.name, 1, self._said or 1))

    def _skipped_in(self, series: Series) -> list[int]:
        pattern = series[0][0]
        numbers = {name.number for name in self._skipped if name.series == pattern.series}
        return [] if pattern.names_a_seed else sorted(numbers)

    def _doubt(self, why: Message) -> None:
        # A table lists seeds as its method's references did, unless it plainly does not.
        if not (self._in_one_file and self._usual == 1):
            self._grouping.unclear = self._grouping.unclear or why


def _spectrum(entry: Entry) -> Spectrum:
    return entry.sample.scans[0].spectrum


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


def _report_numbering(
    grouping: Grouping, pattern: Numbered, blocks: list[Block], size: int, skipped: Sequence[int]
) -> None:
    subject, start = f"{pattern.prefix}{pattern.digits}{pattern.suffix}", blocks[0].span.start
    if start > 1 and (_place(start, skipped) - 1) % size:
        grouping.warn(subject, Message("grouping.counted_from", number=start))
    for before, after in pairwise(block.span for block in blocks):
        if _place(after.start, skipped) > _place(before.stop, skipped):
            grouping.warn(subject, Message("grouping.gap", first=before.stop, last=after.start - 1))
