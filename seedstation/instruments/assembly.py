"""Building samples from scans that arrive one at a time."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from seedstation.common.interning import interned
from seedstation.instruments.duplicates import is_duplicate
from seedstation.instruments.grouping import Names, Numbered, block_of, first_number
from seedstation.instruments.inputs import natural_order, stem_of
from seedstation.instruments.intake import settled, under_free_name, with_scans
from seedstation.instruments.samples import Sample, Scan


class Held(NamedTuple):
    """A sample in the lot, with how many of its scans passed the checks."""

    sample: Sample
    good_scans: int


class Slot(NamedTuple):
    """The sample that a file's name points to."""

    name: str
    parallel: str = ""  # the format, for a file whose stem is already taken by another spectrum
    seed: str | None = None  # seed07 for seed07_4, which may be one scan more of that seed


@dataclass
class _Again:
    """New scans of one of the lot's samples, by stem."""

    fresh: dict[str, Scan] = field(default_factory=dict)
    given: dict[str, Scan] = field(default_factory=dict)  # made up a shortfall, and may yet be part of a whole set


class Assembly:
    """Keeps only unfinished samples; finished ones are asked of the lot by name."""

    def __init__(self, size: int, known: Mapping[str, Sequence[str]], lookup: Callable[[str], Held | None]) -> None:
        """`known` has the names of each sample's files, for the samples that the lot holds."""
        self._size = size
        self._lookup = lookup
        self._names = Names(known)
        self._firsts: dict[tuple[str, str], int] = {}
        self._waiting: dict[Slot, dict[str, Scan]] = {}  # by stem
        self._homes: dict[Slot, str] = {}
        self._owners: dict[str, str] = {}  # the sample that has each file
        self._formats: dict[str, frozenset[str]] = {}  # in which each stem's spectrum was saved
        self._latest = set(list(known)[-1:])
        self._changed: dict[str, Sample] = {}
        self._again: dict[str, _Again] = {}
        for files in sorted(known.values(), key=lambda each: len(each) < size):  # whole samples show where blocks start
            self._learn_numbering(files[:size])
        for name, files in known.items():
            self._recall(name, files)

    @property
    def waiting(self) -> list[Sample]:
        new = [Sample(slot.name, tuple(scans.values())) for slot, scans in self._waiting.items()]
        return new + [
            Sample(name, (*each.given.values(), *each.fresh.values()))
            for name, each in self._again.items()
            if each.fresh
        ]

    def add_whole(self, sample: Sample) -> None:
        if is_duplicate(sample) and sample.name in self._names:
            return  # saved again, or in a second format
        if not (sample.photo and sample.name in self._latest):
            sample = under_free_name(sample, self._names)
        self._changed[sample.name] = sample

    def add_scans(self, scans: Sequence[Scan]) -> list[Scan]:
        """Gives back the twins: scans that are here already under the same stem, saved again or in a second format."""
        self._learn_numbering([scan.source.name for scan in scans])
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
        """New and changed samples. A short one is given up on once a later one is whole."""
        moved_on = everything or bool(self._changed)
        if self._waiting and moved_on:
            last = max(map(natural_order, self._changed), default=[])
            expected = {self._slot(file) for file in unfinished}
            for slot in list(self._waiting):
                if everything or (natural_order(slot.name) < last and slot not in expected):
                    self._release(slot)
        for name in list(self._again):
            self._give_again(name, moved_on)
        samples = sorted(self._changed.values(), key=lambda each: natural_order(each.name))
        self._latest = set(self._changed) or self._latest
        self._changed = {}
        return samples

    def _add(self, scan: Scan) -> None:
        file = scan.source.name
        slot = self._claim(file)
        owner = self._held(self._owners.get(_stem(file) + slot.parallel))
        home, seed = self._held(self._homes.get(slot)), self._seed_of(slot)
        if owner and home and owner.sample.name != home.sample.name:
            owner = None  # the file's name has passed on to a newer sample
        if slot in self._waiting:
            self._wait(slot, scan)
        elif owner and (
            owner.sample.name in self._latest or owner.sample.name in self._again or owner.good_scans < self._size
        ):
            self._extend(owner, slot, [scan])
        elif home and not owner:
            self._extend(home, slot, [scan])
        elif seed and seed.good_scans < self._size:
            self._extend(seed, slot, [scan])
        else:  # also a name used again long after its sample passed: the numbering has started over
            self._wait(slot, scan)

    def _claim(self, file: str) -> Slot:
        formats = self._formats.setdefault(_stem(file), interned(frozenset({_format(file)})))
        return self._slot(file)._replace(parallel="" if _format(file) in formats else _format(file))

    def _wait(self, slot: Slot, scan: Scan) -> None:
        scans = self._waiting.setdefault(slot, {})
        scans[_stem(scan.source.name)] = scan
        if len(scans) >= self._size:
            self._release(slot)

    def _release(self, slot: Slot) -> None:
        scans = sorted(self._waiting.pop(slot).values(), key=lambda scan: natural_order(scan.name))
        if len(scans) < self._size and (seed := self._seed_of(slot)):
            self._extend(seed, slot, scans)
            return
        sample = under_free_name(with_scans(Sample(slot.name), scans, self._size), self._names)
        self._homes[slot] = sample.name
        self._changed[sample.name] = sample
        self._own(sample.name, slot, scans)

    def _extend(self, held: Held, slot: Slot, scans: Sequence[Scan]) -> None:
        name = held.sample.name
        if name in self._changed:
            self._changed[name] = with_scans(held.sample, [*held.sample.scans, *scans], self._size)
        else:
            self._again.setdefault(name, _Again()).fresh.update({_stem(scan.source.name): scan for scan in scans})
        self._own(name, slot, scans)

    def _give_again(self, name: str, moved_on: bool) -> None:
        """Once the set is whole or the shortfall made up, so that no half-old, half-new mixture is classified."""
        again, held = self._again[name], self._lookup(name)
        scans, shortfall = again.given | again.fresh, self._size - (held.good_scans if held else 0)
        if whole := len(scans) >= self._size:
            self._changed[name] = settled(Sample(name, tuple(scans.values())))
        elif again.fresh and (moved_on or 0 < shortfall <= len(again.fresh)):
            self._changed[name] = settled(Sample(name, tuple(again.fresh.values())))
            self._again[name] = _Again(given=scans)
        if whole or moved_on:
            del self._again[name]

    def _own(self, name: str, slot: Slot, scans: Sequence[Scan]) -> None:
        self._owners.update({_stem(scan.source.name) + slot.parallel: name for scan in scans})

    def _held(self, name: str | None) -> Held | None:
        if name in self._changed:
            return Held(self._changed[name], len(self._changed[name].scans))
        return None if name is None else self._lookup(name)

    def _seed_of(self, slot: Slot) -> Held | None:
        return self._held(self._homes.get(Slot(slot.seed, slot.parallel))) if slot.seed else None

    def _slot(self, file: str) -> Slot:
        stem = stem_of(Path(file))
        if self._size == 1 or (name := Numbered.of(stem)) is None:
            return Slot(stem)
        block = block_of(name.number, self._firsts.get(name.series, 1), self._size)
        second = name.names_a_seed and 1 < block.start <= self._size + 1
        return Slot(name.sample_name(block, only_block=block.start <= 1), seed=name.series_name if second else None)

    def _learn_numbering(self, files: Sequence[str]) -> None:
        """A series is counted from where it is first seen, and that never changes."""
        numbers = defaultdict(list)
        for name in filter(None, (Numbered.of(stem_of(Path(file))) for file in files)):
            numbers[name.series].append(name.number)
        for series, seen in numbers.items():
            just_begun = len(seen) <= self._size < min(seen)
            self._firsts.setdefault(series, min(seen) if just_begun else first_number(seen, self._size))

    def _recall(self, name: str, files: Sequence[str]) -> None:
        for at, file in enumerate(files):
            slot = self._claim(file)
            self._owners[_stem(file) + slot.parallel] = name
            if at == 0:
                self._homes[slot] = name


def _stem(file: str) -> str:
    return stem_of(Path(file)).casefold()


def _format(file: str) -> str:
    return Path(file).suffix.lower()
