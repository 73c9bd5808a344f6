"""Building samples from scans that arrive one at a time, by the rules of `grouping`."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from seedstation.common.interning import interned
from seedstation.instruments.duplicates import is_duplicate
from seedstation.instruments.grouping import (
    Block,
    Names,
    block_of,
    blocks_by_likeness,
    blocks_by_number,
    first_number,
    sample_name,
)
from seedstation.instruments.inputs import natural_order, stem_of
from seedstation.instruments.intake import renamed, settled, under_free_name, with_scans
from seedstation.instruments.samples import Sample, Scan
from seedstation.instruments.scan_names import Numbered, read_names

LONGEST_SUSPICION = 3  # sets of scans that wait while it looks as if the series had shifted
RECENT = 300  # files of the lot whose names are read together with those of new ones


class Held(NamedTuple):
    """A sample in the lot, with how many of its scans passed the checks."""

    sample: Sample
    good_scans: int


_File = str  # its stem, followed by a slash and its format if that stem is already taken by another spectrum


@dataclass
class _Again:
    """New scans of one of the lot's samples."""

    fresh: dict[_File, Scan] = field(default_factory=dict)
    given: dict[_File, Scan] = field(default_factory=dict)  # made up a shortfall, and may yet be part of a whole set
    asked_for: bool = False  # then nothing less than a whole set will do


@dataclass
class _Series:
    """By number."""

    pattern: Numbered
    waiting: dict[int, _File] = field(default_factory=dict)
    owners: dict[int, str] = field(default_factory=dict)  # the oldest first
    skipped: list[int] = field(default_factory=list)
    unfinished: set[int] = field(default_factory=set)

    def numbers_of(self, name: str) -> list[int]:
        return sorted(number for number, owner in self.owners.items() if owner == name)


class _Draft(NamedTuple):
    """Scans that will make a sample."""

    name: str
    files: list[_File]
    whole: bool
    expected: bool = False  # another of its files is being written
    seed: str | None = None  # seed07 for seed07_4, which is that seed's unless a second set is completed


class Assembly:
    """Keeps only unfinished samples; finished ones are asked of the lot by name."""

    def __init__(self, size: int, known: Mapping[str, Sequence[str]], lookup: Callable[[str], Held | None]) -> None:
        """`known` has the names of each sample's files, for the samples that the lot holds."""
        self._size = size
        self._lookup = lookup
        self._names = Names(known)
        self._waiting: dict[_File, Scan] = {}
        self._drafts: list[_Draft] = []
        self._owners: dict[_File, str] = {}  # the sample that has each file, the oldest first
        self._formats: dict[str, frozenset[str]] = {}  # in which each stem's spectrum was saved
        self._skipped: list[str] = []
        self._latest = set(list(known)[-1:])
        self._changed: dict[str, Sample] = {}
        self._again: dict[str, _Again] = {}
        self._arrivals = False
        self.loose = 0  # waiting scans whose names put them with no other
        for name, files in known.items():
            self._own(name, [self._claim(file) for file in files])

    @property
    def waiting(self) -> list[Sample]:
        new = [Sample(draft.name, tuple(self._waiting[file] for file in draft.files)) for draft in self._drafts]
        again = ((name, each) for name, each in self._again.items() if each.fresh or each.asked_for)
        return new + [Sample(name, tuple((each.given | each.fresh).values())) for name, each in again]

    def measure_again(self, name: str) -> None:
        """The next set of scans, or the next photo, is this sample's, whatever the files are called."""
        if not (name in self._again and self._again[name].asked_for):
            self._again = {other: each for other, each in self._again.items() if each.fresh or not each.asked_for}
            self._again[name] = _Again(self._again.get(name, _Again()).fresh, asked_for=True)

    def skip(self, stem: str) -> None:
        """For a file that is no seed's, but may have used up a number."""
        self._skipped.append(stem)

    def add_whole(self, sample: Sample) -> None:
        if is_duplicate(sample) and sample.name in self._names:
            return  # saved again, or in a second format
        if (asked_for := self._asked_for()) and not is_duplicate(sample):
            sample = renamed(sample, asked_for)
            del self._again[asked_for]
        elif not (sample.photo and sample.name in self._latest):
            sample = under_free_name(sample, self._names)
        self._changed[sample.name] = sample

    def add_scans(self, scans: Sequence[Scan]) -> list[Scan]:
        """Gives back the twins: scans that are here already under the same stem, saved again or in a second format."""
        stems = {_stem(scan.source.name) for scan in scans if not is_duplicate(scan)}
        twins = []
        for scan in scans:
            stem = _stem(scan.source.name)
            if is_duplicate(scan) and (stem in stems or stem in self._formats):
                twins.append(scan)
            else:
                self._add(scan)
        for scan in twins:
            self._formats[_stem(scan.source.name)] |= {_format(scan.source.name)}
        return twins

    def take(self, *, unfinished: Sequence[str] = (), everything: bool = False) -> list[Sample]:
        """New samples, and new scans of the lot's. A short sample is given up on once a later one is whole."""
        if self._waiting and (self._arrivals or everything):
            drafts = self._draft([_stem(file) for file in unfinished], everything)
            last = max((natural_order(draft.name) for draft in drafts if draft.whole), default=[])
            self._drafts = []
            for draft in drafts:
                if everything or draft.whole or (natural_order(draft.name) < last and not draft.expected):
                    self._release(draft)
                else:
                    self._drafts.append(draft)
        moved_on = everything or not self._changed.keys() <= self._again.keys()
        for name in list(self._again):
            self._give_again(name, everything if self._again[name].asked_for else moved_on)
        samples = sorted(self._changed.values(), key=lambda each: natural_order(each.name))
        self._latest = set(self._changed) or self._latest
        self._changed, self._arrivals = {}, False
        return samples

    def _add(self, scan: Scan) -> None:
        file, self._arrivals = self._claim(scan.source.name), True
        owner = self._owners.get(file)
        if name := self._asked_for():
            self._extend(name, {file: scan})
        elif owner and (owner in self._latest or owner in self._again or self._shortfall(owner) > 0):
            self._extend(owner, {file: scan})
        else:  # also a name used again long after its sample passed: the numbering has started over
            self._waiting[file] = scan

    def _draft(self, unfinished: list[str], everything: bool) -> list[_Draft]:
        """Sorts the waiting scans into samples, and hands those that belong to one of the lot's over to it."""
        recent = list(islice(reversed(self._owners), RECENT))[::-1]
        stems = [*map(_stem_in, (*recent, *self._waiting)), *unfinished, *self._skipped[-RECENT:]]
        names = read_names(stems, self._size) if self._size > 1 else {}
        all_series: dict[object, _Series] = {}

        def series_of(file: _File) -> tuple[_Series, int]:
            stem, _, parallel = file.partition("/")
            name = names[stem]
            return all_series.setdefault((name.series, parallel), _Series(name)), name.number

        drafts = []
        for file in self._waiting:
            if _stem_in(file) in names and (place := series_of(file))[1] not in place[0].waiting:
                place[0].waiting[place[1]] = file
            else:
                drafts.append(_Draft(_stem_in(file), [file], self._size == 1))
        for file in (file for file in recent if _stem_in(file) in names):
            series, number = series_of(file)
            series.owners.pop(number, None)
            series.owners[number] = self._owners[file]
        for series, number in (series_of(stem) for stem in unfinished if stem in names):
            series.unfinished.add(number)
        for series, number in (series_of(stem) for stem in self._skipped[-RECENT:] if stem in names):
            series.skipped = [] if series.pattern.names_a_seed else sorted({*series.skipped, number})

        alone = [each for each in all_series.values() if len(each.waiting) == 1 and not each.owners]
        self.loose = (len(drafts) + sum(not each.pattern.names_a_seed for each in alone)) * (self._size > 1)
        reached = [max([*each.owners, *each.waiting], default=0) for each in all_series.values()]
        few_beyond = len(reached) > 1 and sum(number > self._size for number in reached) <= len(reached) // 2
        return drafts + [
            draft for each in all_series.values() for draft in self._draft_series(each, few_beyond, everything)
        ]

    def _draft_series(self, series: _Series, few_beyond: bool, everything: bool) -> list[_Draft]:
        self._hand_over_late_scans(series)
        if not series.waiting:
            return []
        numbers, size, sure = sorted(series.waiting), self._size, True
        below = [number for number in series.owners if number < numbers[0]]
        previous = series.owners[max(below)] if below else None
        one_seed = series.pattern.names_a_seed and numbers[-1] <= (3 * size if few_beyond else 2 * size - 1)
        if one_seed and not previous:
            blocks = [Block(numbers, range(1, size + 1))]
        elif one_seed and previous and (few_beyond or previous in self._again or self._shortfall(previous) > 0):
            self._hand_over(series, numbers, previous)
            return []
        else:
            blocks = blocks_by_number(numbers, self._first(series, numbers[0]), size, series.skipped)
            if len(numbers) >= size and not one_seed:
                cut = self._by_likeness(series, blocks, previous, everything)
                blocks, sure = (blocks, False) if cut is None else (cut, True)
        drafts = []
        for block in blocks:
            files = [series.waiting[number] for number in block.numbers]
            name = sample_name(series.pattern, _stem_in(files[0]), block, only_block=block.span.start <= 1)
            expected = not series.unfinished.isdisjoint(block.span)
            drafts.append(_Draft(name, files, sure and len(files) >= size, expected, previous if one_seed else None))
        return drafts

    def _first(self, series: _Series, number: int) -> int:
        """Where the blocks start that `number` falls in: after the last whole sample before it."""
        counts: defaultdict[str, int] = defaultdict(int)
        for owner in series.owners.values():
            counts[owner] += 1
        if before := [at for at, owner in series.owners.items() if at < number and counts[owner] >= self._size]:
            return max(before) + 1
        seen = [*series.owners, *series.waiting, *series.skipped]
        return min(seen) if len(seen) <= self._size < min(seen) else first_number(seen, self._size)

    def _hand_over_late_scans(self, series: _Series) -> None:
        for number in list(series.waiting):
            block = block_of(number, self._first(series, number), self._size)
            for owner in [owner for at, owner in series.owners.items() if at in block][-1:]:
                numbers = series.numbers_of(owner)
                if len(numbers) < self._size and number not in numbers and self._shortfall(owner) > 0:
                    self._hand_over(series, [number], owner)

    def _by_likeness(
        self, series: _Series, blocks: list[Block], previous: str | None, everything: bool
    ) -> list[Block] | None:
        """None while a shift is suspected that the next set will settle.

        The sample before them is looked at too, since the first scans may be extra ones of that seed.
        """
        held = self._lookup(previous) if previous else None
        before = [scan.spectrum for scan in held.sample.scans[-self._size :]] if held else []
        start = blocks[0].numbers[0] - sum(number == blocks[0].numbers[0] - 1 for number in series.skipped)
        if not (previous and len(before) == self._size and start - 1 in series.owners):
            before = []
        lead = list(range(start - len(before), start))
        spectra = [*before, *(self._waiting[series.waiting[number]].spectrum for number in sorted(series.waiting))]
        given = [Block(lead, range(0)), *blocks] if lead else blocks
        recut = partial(blocks_by_likeness, size=self._size, skipped=series.skipped, growing=True)
        cut = recut(given, spectra, first_at_least=len(lead) or 1)
        if cut == given and not everything and len(series.waiting) < LONGEST_SUSPICION * self._size:
            hasty = recut(given, spectra, first_at_least=len(lead) or 1, hastily=True)
            if hasty != given or recut(blocks, spectra[len(lead) :], hastily=True) != blocks:
                return None
        if lead and previous and (extra := cut[0].numbers[len(lead) :]):
            self._hand_over(series, extra, previous)
        return cut[1:] if lead else cut

    def _hand_over(self, series: _Series, numbers: list[int], name: str) -> None:
        files = [series.waiting.pop(number) for number in numbers]
        series.owners |= dict.fromkeys(numbers, name)
        self._extend(name, {file: self._waiting.pop(file) for file in files})

    def _release(self, draft: _Draft) -> None:
        scans = {file: self._waiting.pop(file) for file in draft.files}
        if draft.seed and not draft.whole:
            self._extend(draft.seed, scans)
            return
        sample = under_free_name(with_scans(Sample(draft.name), list(scans.values()), self._size), self._names)
        self._changed[sample.name] = sample
        self._own(sample.name, draft.files)

    def _extend(self, name: str, scans: dict[_File, Scan]) -> None:
        self._again.setdefault(name, _Again()).fresh.update(scans)
        self._own(name, list(scans))

    def _give_again(self, name: str, moved_on: bool) -> None:
        """Once the set is whole or the shortfall made up, so that no half-old, half-new mixture is classified."""
        again = self._again[name]
        scans = again.given | again.fresh
        made_up = bool(again.fresh) and not again.asked_for and 0 < self._shortfall(name) <= len(again.fresh)
        if whole := sum(not is_duplicate(scan) for scan in scans.values()) >= self._size:
            self._changed[name] = settled(Sample(name, tuple(scans.values())))
        elif again.fresh and (moved_on or made_up):
            self._changed[name] = settled(Sample(name, tuple(again.fresh.values())))
            self._again[name] = _Again(given=scans)
        if whole or moved_on:
            del self._again[name]

    def _asked_for(self) -> str | None:
        wanting = (name for name, each in self._again.items() if each.asked_for and len(each.fresh) < self._size)
        return next(wanting, None)

    def _shortfall(self, name: str) -> int:
        held = self._lookup(name)
        return self._size - held.good_scans if held else 0

    def _claim(self, file: str) -> _File:
        formats = self._formats.setdefault(stem := _stem(file), interned(frozenset({_format(file)})))
        return stem if _format(file) in formats else f"{stem}/{_format(file)}"

    def _own(self, name: str, files: Sequence[_File]) -> None:
        for file in files:
            self._owners.pop(file, None)
            self._owners[file] = name


def _stem(file: str) -> str:
    return stem_of(Path(file))


def _stem_in(file: _File) -> str:
    return file.partition("/")[0]


def _format(file: str) -> str:
    return Path(file).suffix.lower()
