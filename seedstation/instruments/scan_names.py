"""What scans' names say: which part names the seed, and which counts its scans."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from seedstation.instruments.inputs import natural_order

MOST_REPLICATES = 6  # more than this are recognised only if the method was made with as many
SEPARATORS = " _-.#(["

LAST_NUMBER = re.compile(r"(.*[^0-9]|)([0-9]{1,18})([^0-9]*)", re.DOTALL)
# A number, or a letter or Roman numeral that stands alone.
COUNTER = re.compile(r"[0-9]{1,18}|(?<![^\W\d_])(?:[a-h]|i{1,3}|iv|v)(?![^\W\d_])", re.IGNORECASE)
ROMAN = ("i", "ii", "iii", "iv", "v")
SCAN_WORD = re.compile(r"(?:(?<![a-z])(?:r|rep|repl|replicate|repeat|scan)|重复)[ _.#-]*$", re.IGNORECASE)
SEED_WORD = re.compile(r"(?:seed|sample|kernel|grain|bean|种子|样品)[ _.#-]*$", re.IGNORECASE)
# What a name may say besides which scan it is: a date, a time, a setting.
STAMP = re.compile(
    r"""[ _-]*(?<![0-9])(?:
        (?P<day>20[0-9]{2}(?P<mark>[-_.]?)(?:0[1-9]|1[0-2])(?P=mark)[0-3][0-9]|[0-3][0-9][-.][0-3][0-9][-.]20[0-9]{2})
        (?:[T _-]*[0-2][0-9](?:[-_.:h]?[0-5][0-9][-_.:m]?[0-5][0-9]s?|[-.:h][0-5][0-9]))?
        |(?<=[ _])[0-2][0-9][-.:h][0-5][0-9][-.:m][0-5][0-9]s?
        |(?<=[ _-])[0-9]+(?:[.,][0-9]+)?[ ]?(?:cm-1|cm⁻¹|mg|scans)
    )(?![0-9])""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Numbered:
    """A name, split at the number that counts its scans. Names that differ only in that number are a series."""

    prefix: str
    digits: str
    suffix: str
    day: str = ""  # where the same names were used on several days
    one_seed: bool = False  # the other names in its folder show that the series is one seed's scans
    in_order: bool = False  # the name has no such number, so this is its place among the others

    @classmethod
    def of(cls, name: str) -> "Numbered | None":
        """By its last number."""
        match = LAST_NUMBER.fullmatch(name)
        return cls(match[1], match[2], match[3]) if match else None

    @property
    def number(self) -> int:
        return int(self.digits)

    @property
    def series(self) -> tuple[str, str, str]:
        return self.prefix.casefold(), self.suffix.casefold(), self.day

    @property
    def names_a_seed(self) -> bool:
        """True of seed07_2, where the number counts one seed's scans; not of Sample 002, lot5_002 or plant3_seed2."""
        return self.one_seed or (
            len(self.digits) < 3 and _has_digit(self.prefix) and not (self.in_order or SEED_WORD.search(self.prefix))
        )

    @property
    def series_name(self) -> str:
        return (self.prefix.rstrip(SEPARATORS) + self.suffix.lstrip(")]")).strip(SEPARATORS)

    def sample_name(self, block: range, *, only_block: bool) -> str:
        if only_block and self.series_name and (len(self.digits) < 3 or not self.series_name.isalpha()):
            return self.series_name
        width = len(self.digits) if self.digits.startswith("0") else 1
        return f"{self.prefix}{block[0]:0{width}}-{block[-1]:0{width}}{self.suffix}"


def read_names(names: Iterable[str], usual: int) -> dict[str, Numbered]:
    """Each name of one folder that has a place in a series. `usual` is the number of scans that a seed should have."""
    plain = {name: STAMP.sub("", name).strip(SEPARATORS) for name in sorted(set(names), key=natural_order)}
    days = {name: next(filter(None, (stamp["day"] for stamp in STAMP.finditer(name))), "") for name in plain}
    most = max(usual + 2, MOST_REPLICATES)
    if read := _by_time_stamps(plain, days, most):
        return read
    days_used = Counter(text for text, _ in {(plain[name], days[name]) for name in plain})
    if sum(count > 1 for count in days_used.values()) < 2:  # one scan done again next day is no new numbering
        days = dict.fromkeys(plain, "")
    read = {name: replace(last, day=days[name]) for name, text in plain.items() if (last := Numbered.of(text))}
    return read | _by_a_counter(plain, days, most)


def _by_time_stamps(plain: Mapping[str, str], days: Mapping[str, str], most: int) -> dict[str, Numbered]:
    """Where most names differ from another in nothing but the time: seed07_20270102_101533."""
    alike = defaultdict(list)
    for name, text in plain.items():
        alike[text.casefold(), days[name]].append(name)
    if 2 * sum(len(names) for names in alike.values() if len(names) > 1) <= len(plain):
        return {}
    return {
        name: Numbered(f"{plain[name]} ", str(number), "", day, _has_digit(text) and len(names) <= most, in_order=True)
        for (text, day), names in alike.items()
        for number, name in enumerate(names, 1)
    }


@dataclass(frozen=True)
class _Reading:
    """A name, supposing that one of its counters counts scans."""

    name: str
    number: int
    says_so: bool  # as in rep2


Seeds = dict[Numbered, list[_Reading]]  # by what their names share


def _by_a_counter(plain: Mapping[str, str], days: Mapping[str, str], most: int) -> dict[str, Numbered]:
    """The counter that sorts most names into small sets: the 2 of seed07_2_4cm-1 or rep2_seed07, the b of seed07b."""
    ways: defaultdict[int, Seeds] = defaultdict(lambda: defaultdict(list))
    for name, text in plain.items():
        for position, counter in enumerate(COUNTER.finditer(text)):
            before, after = text[: counter.start()], text[counter.end() :]
            if word := SCAN_WORD.search(before):  # then what follows may name the seed
                seed = Numbered(before[: word.start()], "", "" if _has_digit(before) else after, days[name])
            else:
                seed = Numbered(before, "", "", days[name])
            if not SEED_WORD.search(before):
                ways[position][seed].append(_Reading(name, _number(counter[0]), bool(word)))
    explained = {position: _explained(seeds, most) for position, seeds in ways.items()}
    best = max(ways, key=lambda position: (explained[position], position), default=0)
    if 2 * explained.get(best, 0) < max(len(plain), 1):
        return {}

    unmarked = {(text, days[name]): name for name, text in plain.items()}  # seed07, beside seed07 (2) and seed07 (3)
    counts = [each.number for members in ways[best].values() for each in members]
    running = len(ways[best]) > 1 and len(set(counts)) == len(counts)  # seed01_0003, seed02_0004
    read: dict[str, Numbered] = {}
    for seed, members in ways[best].items():
        if len(members) > 2 * most:
            continue
        numbers = _numbered(members, own=not running and max(each.number for each in members) <= 2 * most)
        if bare := unmarked.get((seed.series_name, seed.day)):
            numbers[min(numbers) - 1 if min(numbers) else max(numbers) + 1] = bare
        one_seed = members[0].says_so or _has_digit(seed.prefix)
        read |= {name: replace(seed, digits=str(number), one_seed=one_seed) for number, name in numbers.items()}
    return read


def _numbered(members: list[_Reading], *, own: bool) -> dict[int, str]:
    """By their own numbers, or else in order."""
    numbers: dict[int, str] = {}
    for each in members:
        numbers.setdefault(each.number if own else len(numbers) + 1, each.name)
    for each in members:
        if each.name not in numbers.values():  # seed07_2_again
            numbers[max(numbers) + 1] = each.name
    return numbers


def _explained(seeds: Seeds, most: int) -> int:
    """How many names fall into sets that look like one seed's scans."""
    sets = {
        seed: members
        for seed, members in seeds.items()
        if 2 <= len(members) <= most and len({each.number for each in members}) == len(members)
    }
    if len(sets) == 1:  # it may be the start of a running series
        [(seed, members)] = sets.items()
        if not (members[0].says_so or _has_digit(seed.prefix)) or max(each.number for each in members) > most:
            return 0
    return sum(map(len, sets.values()))


def _number(counter: str) -> int:
    if counter.isdigit():
        return int(counter)
    counter = counter.casefold()
    return ROMAN.index(counter) + 1 if counter in ROMAN else ord(counter) - ord("a") + 1


def _has_digit(text: str) -> bool:
    return any(character.isdigit() for character in text)
