"""The little that is kept of a scan or photo to know it again, however it was saved, and how to look that up."""

import io
import sqlite3
import weakref
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple, Protocol

import msgspec
import numpy as np

from seedstation.common.arrays import Arrays, Floats, Integers, Mask
from seedstation.common.errors import SeedStationError
from seedstation.common.interning import interned
from seedstation.instruments.samples import DUPLICATE, Sample
from seedstation.photos.decoding import Photo
from seedstation.spectra.spectrum import OPAQUE_ABSORBANCE, Spectrum, Unit

# Methods and the register store fingerprints, so what goes into one is part of their formats.
PROBES = 96  # points kept of each scan
KEY_WAVENUMBER = 1400.0  # cm⁻¹: seldom cropped away, and seldom opaque
GRID = 48  # grey cells along each side of a photo
PHOTO_SHELF = "photo"

FEWEST_SHARED = 8  # probes that two scans must have in common to be called the same
MOST_SLACK = 0.02  # A. A point that is known no better says nothing.
SAME_WAVENUMBER = 0.06  # cm⁻¹, for an axis written to one decimal
SINGLE_PRECISION = 2.5e-7  # of the largest value: what any format may lose
DECIMALS = 10.0 ** np.arange(8)[:, None]
GREY_SLACK = 7  # levels of 255, in any one cell
MEAN_GREY_SLACK = 1.5
SMALL_SIDE = 200  # pixels. In a smaller picture saving blurs single cells, so blocks of 3 × 3 are compared.
MOST_COMPARED = 1000  # of one shelf, the closest first


class Fingerprint(NamedTuple):
    shelf: str  # all on one shelf were taken the same way
    key: float  # two figures that a copy nearly keeps, for finding it among many
    second_key: float
    content: bytes
    owner: str = ""  # whom to name when a copy turns up


class Window(NamedTuple):
    """Where on a shelf the original would be."""

    key: float
    reach: float
    second_key: float
    second_reach: float


class Index(Protocol):
    @property
    def shelves(self) -> Collection[str]: ...

    def near(self, windows: Mapping[str, Window]) -> Iterable[list[Fingerprint]]:
        """For each shelf in turn, what lies in its window."""


class Reading(Hashable, Protocol):
    """A whole scan or photo, ready to be held against fingerprints."""

    fingerprint: Fingerprint

    def window(self, shelf: str) -> Window | None: ...

    def matches(self, shelf: str, contents: bytes) -> Mask:
        """`contents` are those of several fingerprints, end to end."""


def find(reading: Reading, index: Index) -> Fingerprint | None:
    windows = {shelf: window for shelf in index.shelves if (window := reading.window(shelf))}
    for near in filter(None, index.near(windows)):
        same = reading.matches(near[0].shelf, b"".join(each.content for each in near))
        if same.any():
            return near[int(same.argmax())]
    return None


def readings_of(sample: Sample) -> Iterator[Reading]:
    """Of all but the scans that import refused, which may belong elsewhere."""
    if sample.tray:
        yield _tray_reading(sample.tray)
    elif sample.photo:
        yield PhotoReading(sample.photo)
    for scan in sample.scans:
        if scan.spectrum.unit.known and not any(finding.check == DUPLICATE for finding in scan.findings):
            yield ScanReading(scan.spectrum, scan.name)


class _ScanShelf(NamedTuple):
    points: int
    ends: tuple[float, float]
    wavenumbers: tuple[float, ...]  # of the probes; the first two are the keys
    saving: str  # unit and rounding
    reach: float  # above the keys' slack. Shelving by it keeps one saturated scan from widening every search.


@lru_cache(maxsize=1024)
def _scan_shelf(shelf: str) -> tuple[_ScanShelf, Floats]:
    decoded = msgspec.json.decode(shelf, type=_ScanShelf)
    return decoded, np.array(decoded.wavenumbers)


class ScanReading:
    """Its fingerprint is (2, PROBES): absorbances, and the most that saving can have moved each."""

    def __init__(self, spectrum: Spectrum, name: str = "") -> None:
        order = slice(None, None, 1 if spectrum.wavenumbers[0] < spectrum.wavenumbers[-1] else -1)
        axis, values = spectrum.wavenumbers[order], np.asarray(spectrum.values[order], dtype=np.float64)
        chosen = _probes(axis)
        rounding, half_step = _rounding(values, chosen)
        error = half_step + SINGLE_PRECISION * np.abs(values).max()
        absorbance = replace(spectrum, values=values).absorbance()
        slack = np.abs(absorbance - replace(spectrum, values=values - error).absorbance())
        slack += SINGLE_PRECISION * np.abs(absorbance)
        if spectrum.unit is not Unit.ABSORBANCE:
            # Where no light was recorded, the absorbance could have been anything.
            slack[(values <= error) | (absorbance >= OPAQUE_ABSORBANCE)] = OPAQUE_ABSORBANCE
        self._axis, self._absorbance, self._slack = axis, absorbance, slack
        self._saving = f"{spectrum.unit}, {rounding}" if rounding else ""
        self._places: dict[tuple[float, ...], tuple[Integers, Mask]] = {}
        reach = float(16.0 ** np.ceil(np.log2(slack[chosen[:2]].max() + 1e-12) / 4))
        shelf = _ScanShelf(len(axis), (float(axis[0]), float(axis[-1])), axis[chosen].tolist(), self._saving, reach)
        content = np.array([absorbance[chosen], slack[chosen]], "<f4").tobytes()
        key, second_key = absorbance[chosen[:2]].tolist()
        self.fingerprint = Fingerprint(interned(msgspec.json.encode(shelf).decode()), key, second_key, content, name)

    def window(self, shelf: str) -> Window | None:
        if shelf == PHOTO_SHELF:
            return None
        stored, wavenumbers = _scan_shelf(shelf)
        nearest, shared = self._place(shelf)
        if np.count_nonzero(shared) < FEWEST_SHARED:
            return None
        figures = []
        for at, wavenumber, own in zip(nearest[:2], wavenumbers, shared, strict=False):
            value = self._absorbance[at]
            reach = SINGLE_PRECISION * abs(value) if self._rounded_like(stored) else stored.reach + self._slack[at]
            if not self._axis[0] <= wavenumber <= self._axis[-1] and not own:
                reach = np.inf
            elif not own:  # thinned away, so known only from its neighbours
                reach += 2 * np.ptp(self._absorbance[max(at - 3, 0) : at + 4])
            figures += [float(value), float(reach)]
        return Window(*figures)

    def matches(self, shelf: str, contents: bytes) -> Mask:
        nearest, shared = self._place(shelf)
        theirs, their_slack = np.frombuffer(contents, "<f4").reshape(-1, 2, PROBES).transpose(1, 0, 2)
        ours, slack = self._absorbance[nearest], self._slack[nearest] + their_slack
        if self._rounded_like(_scan_shelf(shelf)[0]):
            telling, slack = shared & (slack < OPAQUE_ABSORBANCE), SINGLE_PRECISION * np.abs(ours)
        else:
            telling = shared & (slack < MOST_SLACK)
        agree = (np.abs(ours - theirs) <= slack) | ~telling
        return np.asarray(agree.all(axis=1) & (telling.sum(axis=1) >= FEWEST_SHARED))

    def _rounded_like(self, shelf: _ScanShelf) -> bool:
        """Then a copy is exact."""
        return bool(self._saving) and self._saving == shelf.saving

    def _place(self, shelf: str) -> tuple[Integers, Mask]:
        """For each of the shelf's probes, this scan's nearest point, and whether it is that very point."""
        (stored, wavenumbers), axis = _scan_shelf(shelf), self._axis
        if stored.wavenumbers not in self._places:
            after = axis.searchsorted(wavenumbers).clip(1, len(axis) - 1)
            nearest = after - (wavenumbers - axis[after - 1] < axis[after] - wavenumbers)
            half_step = (axis[-1] - axis[0]) / len(axis) / 2
            # The same points may have been written to whole wavenumbers.
            alike = stored.points == len(axis) and np.abs(axis[[0, -1]] - stored.ends).max() <= 2 * half_step
            shared = np.abs(axis[nearest] - wavenumbers) <= (np.inf if alike else min(SAME_WAVENUMBER, half_step))
            self._places[stored.wavenumbers] = nearest, shared
        return self._places[stored.wavenumbers]


def _probes(axis: Floats) -> Integers:
    """Steps of the golden ratio from the key, so that any stretch, and any thinning, keeps its share of them."""
    key = int(axis.searchsorted(KEY_WAVENUMBER)) if axis[0] < KEY_WAVENUMBER < axis[-1] else len(axis) // 2
    return (key + (np.arange(PROBES) * (5**0.5 - 1) / 2 % 1 * len(axis)).astype(int)) % len(axis)


def _rounding(values: Floats, chosen: Integers) -> tuple[str, Floats | float]:
    """How the values were rounded for a text file, if they were, and half the step between possible values."""
    coarsest = "", 0.0
    if (decimals := _decimals(values, chosen)) is not None:
        coarsest = f"{decimals} decimals", 0.5 * 10.0**-decimals
    if _decimals(values[chosen] / _magnitudes(values[chosen]), slice(None)) is not None:
        magnitudes = _magnitudes(values)
        if (digits := _decimals(values / magnitudes, chosen)) is not None:
            steps = 0.5 * 10.0**-digits * magnitudes * (values != 0)
            if steps.max() > 1.01 * coarsest[1]:  # the largest values have fewer decimals than the others
                return f"{digits + 1} digits", np.maximum(steps, coarsest[1])
    return coarsest


def _magnitudes(values: Floats) -> Floats:
    return 10.0 ** np.floor(np.log10(np.abs(values) + (values == 0)))


def _decimals(values: Floats, chosen: Integers | slice) -> int | None:
    """The fewest decimals that spell all the values. A few of them rule out most counts cheaply."""

    def whole(numbers: Floats) -> Mask:
        return np.asarray((np.abs(numbers - np.rint(numbers)) < 1e-5).all(axis=-1))

    possible = np.flatnonzero(whole(values[chosen] * DECIMALS))
    return next((int(count) for count in possible if whole(values * DECIMALS[count])), None)


class PhotoReading:
    """Its fingerprint is the thumbnail's longer side less one, then (GRID, GRID) grey levels: all bytes."""

    def __init__(self, photo: Photo) -> None:
        from PIL import Image

        with Image.open(io.BytesIO(photo.thumbnail)) as thumbnail:
            self._side = min(max(thumbnail.size), 256)
            self._grey = grey = np.asarray(thumbnail.convert("L").resize((GRID, GRID), Image.Resampling.BILINEAR))
        middle = grey[GRID // 4 : -GRID // 4, GRID // 4 : -GRID // 4]
        content = bytes([self._side - 1]) + grey.tobytes()
        self.fingerprint = Fingerprint(
            PHOTO_SHELF, float(grey.mean()), float(middle.mean()), content, photo.source.name
        )

    def window(self, shelf: str) -> Window | None:
        own = self.fingerprint
        return Window(own.key, MEAN_GREY_SLACK, own.second_key, MEAN_GREY_SLACK) if shelf == PHOTO_SHELF else None

    def matches(self, shelf: str, contents: bytes) -> Mask:
        rows = np.frombuffer(contents, np.uint8).reshape(-1, 1 + GRID**2)
        differences = rows[:, 1:].astype(np.int16) - self._grey.ravel()
        largest = np.abs(differences).max(axis=1).astype(float)
        small = np.minimum(rows[:, 0].astype(int) + 1, self._side) < SMALL_SIDE
        blocks = differences[small].reshape(-1, GRID // 3, 3, GRID // 3, 3).mean(axis=(2, 4))
        largest[small] = np.abs(blocks).max(axis=(1, 2))
        # Where there is little to see, two photos differ little too.
        return np.asarray(largest <= min(GREY_SLACK, self._grey.std() / 2))


_tray_reading = lru_cache(8)(PhotoReading)  # a seed is known by its whole picture, which hundreds share
_KEY = attrgetter("key")


class FingerprintIndex:
    """In memory, each shelf in the order of its keys."""

    def __init__(self, fingerprints: Iterable[Fingerprint] = ()) -> None:
        self.shelves: defaultdict[str, list[Fingerprint]] = defaultdict(list)
        for fingerprint in dict.fromkeys(fingerprints):
            self.add(fingerprint)

    @classmethod
    def of(cls, samples: Iterable[Sample]) -> "FingerprintIndex":
        return cls(reading.fingerprint for sample in samples for reading in readings_of(sample))

    def add(self, fingerprint: Fingerprint) -> None:
        insort(self.shelves[fingerprint.shelf], fingerprint, key=_KEY)

    def near(self, windows: Mapping[str, Window]) -> Iterator[list[Fingerprint]]:
        for shelf, window in windows.items():
            row = self.shelves[shelf]
            middle = bisect_left(row, window.key, key=_KEY)
            first = max(bisect_left(row, window.key - window.reach, key=_KEY), middle - MOST_COMPARED // 2)
            last = min(bisect_right(row, window.key + window.reach, key=_KEY), middle + MOST_COMPARED // 2)
            yield [each for each in row[first:last] if abs(each.second_key - window.second_key) <= window.second_reach]

    def arrays(self) -> Arrays:
        """Without the owners' names."""
        arrays = {"shelves": np.frombuffer(msgspec.json.encode(list(self.shelves)), np.uint8)}
        for at, row in enumerate(self.shelves.values()):
            arrays[f"keys {at}"] = np.array([(each.key, each.second_key) for each in row])
            arrays[f"contents {at}"] = np.array([np.frombuffer(each.content, np.uint8) for each in row])
        return arrays

    @classmethod
    def restore(cls, arrays: Arrays) -> "FingerprintIndex":
        return cls(
            Fingerprint(shelf, key, second_key, content.tobytes())
            for at, shelf in enumerate(msgspec.json.decode(arrays["shelves"].tobytes(), type=list[str]))
            for (key, second_key), content in zip(arrays[f"keys {at}"].tolist(), arrays[f"contents {at}"], strict=True)
        )


class IndexOnDisk:
    """In a temporary database, which goes when this does. Slower, but it takes no more memory as it grows."""

    _NEAR = """SELECT key, second_key, content, owner FROM fingerprints WHERE rowid IN (
        SELECT rowid FROM fingerprints WHERE shelf = :shelf AND key BETWEEN :key - :reach AND :key + :reach
        AND abs(second_key - :second_key) <= :second_reach ORDER BY abs(key - :key) LIMIT :most)"""

    def __init__(self) -> None:
        self.shelves: dict[str, int] = {}
        self._database = sqlite3.connect("", check_same_thread=False)  # one thread at a time
        weakref.finalize(self, self._database.close)
        self._run("PRAGMA journal_mode = OFF")
        self._run("PRAGMA cache_size = -256")  # kB
        self._run("CREATE TABLE fingerprints (shelf INTEGER, key REAL, second_key REAL, content BLOB, owner BLOB)")
        self._run("CREATE INDEX by_key ON fingerprints (shelf, key, second_key)")

    def add(self, fingerprint: Fingerprint) -> None:
        number = self.shelves.setdefault(fingerprint.shelf, len(self.shelves))
        row = (number, *fingerprint[1:4], fingerprint.owner.encode(errors="surrogatepass"))
        self._run("INSERT INTO fingerprints VALUES (?, ?, ?, ?, ?)", row)

    def near(self, windows: Mapping[str, Window]) -> Iterator[list[Fingerprint]]:
        for shelf, window in windows.items():
            rows = self._run(self._NEAR, {"shelf": self.shelves[shelf], "most": MOST_COMPARED, **window._asdict()})
            yield [
                Fingerprint(shelf, key, second_key, content, owner.decode(errors="surrogatepass"))
                for key, second_key, content, owner in rows
            ]

    def _run(self, statement: str, values: tuple | dict = ()) -> list[tuple]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise SeedStationError("watch.no_scratch_room", detail=error) from error
