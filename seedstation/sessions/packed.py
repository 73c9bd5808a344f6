"""The bulky parts of a sample's record, held as bytes and unpacked only while they are read.

As objects they take several kB for each sample, which a folder that is watched for weeks would pile up.
"""

import struct
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

import msgspec

from seedstation.spectra.peaks import Peak

Item = TypeVar("Item")

_PEAK = struct.Struct("4d")
_WINDOW = -11  # raw deflate over 2 kB: a scan only repeats the one before it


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
        deflating = zlib.compressobj(1, wbits=_WINDOW, memLevel=4)
        self._content = deflating.compress(msgspec.json.encode(items)) + deflating.flush()
        self._count, self._kind = len(items), kind

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Item]:
        return iter(_decoder(self._kind).decode(zlib.decompress(self._content, _WINDOW)))  # type: ignore[arg-type]


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder:
    return msgspec.json.Decoder(list[kind])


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
