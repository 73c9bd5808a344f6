"""The bulky parts of a sample's record, held as bytes and unpacked only while they are read.

As objects they take several kB for each sample, which a folder that is watched for weeks would pile up.
"""

import struct
import zlib
from array import array
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import msgspec

from seedstation.common.interning import interned
from seedstation.spectra.peaks import Peak

Item = TypeVar("Item")

_PEAK = struct.Struct("4d")
_WINDOW = -11  # raw deflate over 2 kB: a scan only repeats the one before it
_examples: dict[type, bytes] = {}  # the first of each kind, as deflate's dictionary for all that follow


class _Packed(Sequence[Item]):
    """Reads as the tuple that it was made from."""

    __slots__ = ()

    def __iter__(self) -> Iterator[Item]:
        raise NotImplementedError

    def __getitem__(self, at: Any) -> Any:
        return tuple(self)[at]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)


class Deflated(_Packed[Item]):
    """Of any records that a session stores."""

    __slots__ = ("_content", "_count", "_kind")

    def __init__(self, items: Sequence[Item], kind: type[Item]) -> None:
        text = msgspec.json.encode(items)
        deflating = zlib.compressobj(1, wbits=_WINDOW, memLevel=4, zdict=_examples.setdefault(kind, text))
        self._content = deflating.compress(text) + deflating.flush()
        self._count, self._kind = len(items), kind

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Item]:
        text = zlib.decompressobj(_WINDOW, _examples[self._kind]).decompress(self._content)
        return iter(_decoder(self._kind).decode(text))  # type: ignore[arg-type]


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder:
    return msgspec.json.Decoder(list[kind])


class PackedFigures(Mapping[str, float]):
    """Reads as the dict that it was made from."""

    __slots__ = ("_figures", "_names")

    def __init__(self, figures: Mapping[str, float]) -> None:
        self._names, self._figures = interned(tuple(figures)), array("d", figures.values()).tobytes()

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __getitem__(self, name: str) -> float:
        if name not in self._names:
            raise KeyError(name)
        return memoryview(self._figures).cast("d")[self._names.index(name)]


class PackedPeaks(_Packed[Peak]):
    __slots__ = ("_assignments", "_figures")

    def __init__(self, peaks: Sequence[Peak]) -> None:
        self._assignments = tuple(peak.assignment for peak in peaks)
        self._figures = b"".join(_PEAK.pack(p.wavenumber, p.absorbance, p.prominence, p.weight) for p in peaks)

    def __len__(self) -> int:
        return len(self._assignments)

    def __iter__(self) -> Iterator[Peak]:
        figures = _PEAK.iter_unpack(self._figures)
        for (wavenumber, absorbance, prominence, weight), assignment in zip(figures, self._assignments, strict=True):
            yield Peak(wavenumber, absorbance, prominence, assignment, weight)
