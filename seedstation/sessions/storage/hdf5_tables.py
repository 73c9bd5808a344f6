"""Where things are in the HDF5 file. docs/sessions.md describes it for other programs."""

import io
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from seedstation.common.errors import SeedStationError, refuse_newer
from seedstation.common.wording import Message
from seedstation.sessions.storage.contents import Link, Places

FORMAT = "SeedStation session"
FORMAT_VERSION = 2
GROUPS = ("files", "arrays")

# HDF5 1.8's structures carry checksums, and every reader in use knows them.
_HDF5_VERSIONS = ("v108", "v108")
_PLACE = np.dtype([("name", "S71"), ("offset", "<u8"), ("size", "<u8")])
_TABLES = {"trail/entries": h5py.string_dtype(), "trail/hashes": np.dtype("S64"), "places": _PLACE}
_ROWS_PER_CHUNK = 128


@contextmanager
def open_hdf5(file: io.IOBase, mode: str) -> Iterator[h5py.File]:
    with _holding_interrupts(), h5py.File(file, mode, libver=_HDF5_VERSIONS) as hdf5:
        yield hdf5


@contextmanager
def _holding_interrupts() -> Iterator[None]:
    """Ctrl+C waits for the block's end. Inside a call from HDF5 to our file it would be lost, and a write with it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    pressed = []
    usual = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if pressed:
            signal.raise_signal(signal.SIGINT)


def empty_session() -> bytes:
    buffer = io.BytesIO()
    with open_hdf5(buffer, "w") as hdf5:
        hdf5.attrs["format"] = np.bytes_(FORMAT)
        hdf5.attrs["format_version"] = FORMAT_VERSION
        for name in GROUPS:
            hdf5.create_group(name)
        for name, dtype in _TABLES.items():
            hdf5.create_dataset(name, (0,), dtype, maxshape=(None,), chunks=(_ROWS_PER_CHUNK,))
    return buffer.getvalue()


def not_a_session(path: Path) -> SeedStationError:
    return SeedStationError("session.not_a_session", path=path)


def check_format(hdf5: h5py.File, path: Path) -> None:
    if hdf5.attrs.get("format") != FORMAT.encode():
        raise not_a_session(path)
    refuse_newer(Message("newer.session", path=path), hdf5.attrs["format_version"], FORMAT_VERSION)


def raise_format(hdf5: h5py.File) -> None:
    """Part of every save, so that an older SeedStation refuses the session instead of misreading its new entries."""
    if hdf5.attrs["format_version"] < FORMAT_VERSION:
        hdf5.attrs.modify("format_version", FORMAT_VERSION)


def read_links(hdf5: h5py.File, rows: slice = slice(None)) -> list[Link]:
    entries, hashes = hdf5["trail/entries"][rows], hdf5["trail/hashes"][rows]
    return [Link(text, sha256.decode()) for text, sha256 in zip(entries, hashes, strict=True)]


def entry_count(hdf5: h5py.File) -> int:
    return len(hdf5["trail/hashes"])


def last_hash(hdf5: h5py.File) -> str:
    hashes = hdf5["trail/hashes"]
    return hashes[-1].decode() if len(hashes) else ""


def append_links(hdf5: h5py.File, links: Sequence[Link]) -> None:
    _append(hdf5["trail/entries"], [link.text for link in links])
    _append(hdf5["trail/hashes"], [link.sha256 for link in links])


def read_places(hdf5: h5py.File) -> Places:
    return {name.decode(): (offset, size) for name, offset, size in hdf5["places"][:].tolist()}


def look_up_places(hdf5: h5py.File) -> Places:
    """Slow, but right even after another program has moved the datasets."""
    return {f"{group}/{name}": place_of(dataset.id) for group in GROUPS for name, dataset in hdf5[group].items()}


def append_places(hdf5: h5py.File, places: Places) -> None:
    _append(hdf5["places"], [(name, *place) for name, place in places.items()])


def replace_places(hdf5: h5py.File, places: Places) -> None:
    hdf5["places"].resize((0,))
    append_places(hdf5, places)


def store(hdf5: h5py.File, name: str, values: NDArray[np.generic]) -> tuple[int, int]:
    # h5py's low-level calls take a third of the time, and a day's import makes thousands of datasets.
    space = h5py.h5s.create_simple(values.shape)
    dataset = h5py.h5d.create(hdf5.id, name.encode(), h5py.h5t.py_create(values.dtype), space)
    dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, values)
    return place_of(dataset)


def place_of(dataset: h5py.h5d.DatasetID) -> tuple[int, int]:
    return dataset.get_offset() or 0, dataset.get_storage_size()


def _append(table: h5py.Dataset, rows: Sequence[object]) -> None:
    if rows:
        start = len(table)
        table.resize((start + len(rows),))
        table[start:] = np.array(rows, table.dtype)
