import gzip
import json
import tracemalloc
from datetime import datetime

import numpy as np
import pytest

from seedstation.common.errors import SeedStationError
from seedstation.common.files import SourceFile
from seedstation.instruments import reading
from seedstation.instruments.formats.refusals import MAX_BYTES, MAX_LINE
from seedstation.instruments.reading import HELD_BYTES, open_source, read_sheet, read_spectra
from tests.support.instrument_files import read, sp, workbook


def sheet(content):
    return read_sheet(SourceFile.holding("groups.csv", content), ["file", "group"])


def test_a_scan_is_read_from_the_bytes_that_were_opened(tmp_path):
    path = tmp_path / "seed.sp"
    path.write_bytes(sp())
    source = open_source(path)
    path.unlink()
    assert read_spectra(source)[0].name == "seed"


def test_a_large_file_that_changes_after_opening_is_noticed(tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes(b"1" * (HELD_BYTES + 1))
    source = open_source(path)
    path.write_bytes(b"2")
    with pytest.raises(SeedStationError, match="has changed"):
        read_spectra(source)


def test_what_cannot_be_opened_is_named(tmp_path):
    with pytest.raises(SeedStationError, match=r"gone\.sp: It cannot be opened"):
        open_source(tmp_path / "gone.sp")
    with pytest.raises(SeedStationError, match="folder"):
        open_source(tmp_path)


def test_input_past_the_limits_is_refused(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(SeedStationError, match=f"limit of {MAX_BYTES:,} bytes"):
        open_source(tmp_path / "huge.csv")
    with pytest.raises(SeedStationError, match="characters in a line"):
        read(b"1" * (MAX_LINE + 1))


def test_a_file_that_unpacks_past_the_limit_is_refused_without_being_held(monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 16 * 2**20)
    packed = gzip.compress(bytes(17 * 2**20), 1)
    tracemalloc.start()
    try:
        with pytest.raises(SeedStationError, match="when unpacked"):
            read(packed)
        assert tracemalloc.get_traced_memory()[1] < 8 * 2**20
    finally:
        tracemalloc.stop()
    with pytest.raises(SeedStationError, match="cannot be unpacked"):
        read(gzip.compress(sp())[:-20])


@pytest.mark.parametrize(
    "content",
    [
        b'file,group\n"a, 1.sp",tree 1\nb.sp\n',
        b"\xef\xbb\xbfGroups of lot 7\r\n\r\nFile ;GROUP;\r\na, 1.sp; tree 1;\r\n;;\r\nb.sp;;\r\n",
        'file\tgroup\n"a, 1.sp"\ttree 1\nb.sp\n'.encode("utf-16"),
        b"Group\tnorth plot\nGroup:\tFile\ntree 1\ta, 1.sp\n\tb.sp",
        workbook(
            notes=[["Read me"]], groups=[[], [None, "File", "Group"], [None, "a, 1.sp", "tree 1"], [None, "b.sp"]]
        ),
    ],
    ids=["commas", "semicolons", "Unicode text", "tabs", "workbook"],
)
def test_every_way_of_saving_a_sheet_gives_the_same_entries(content):
    assert [cells for _, cells in sheet(content)] == [
        {"file": "a, 1.sp", "group": "tree 1"},
        {"file": "b.sp", "group": ""},
    ]


def test_a_sheet_gives_row_numbers_and_iso_dates():
    content = workbook(lots=[["File", "Date_received"], [], [7, datetime(2024, 3, 5)]])
    assert sheet(content) == [(3, {"file": "7", "date received": "2024-03-05"})]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name,tree\na,1\n", 'no column headed "file" or "group"'),
        (b"file,group,Group\na,1,2\n", 'more than one "group"'),
        (b"file,group\na,b,1\n", "Row 2 has more cells"),
        (sp(), "not a table"),
    ],
    ids=["heading", "twice", "cells", "binary"],
)
def test_a_fault_in_a_sheet_is_named(content, cause):
    with pytest.raises(SeedStationError, match=f"groups.csv: .*{cause}"):
        sheet(content)


def test_real_instrument_files_are_read_right_or_refused(shared_data):
    folder = shared_data / "instruments"
    for case in json.loads((folder / "expected.json").read_bytes()):
        source = open_source(folder / case["path"])
        if case["outcome"] == "refuse":
            with pytest.raises(SeedStationError, match=r"It is an? "):
                read_spectra(source)
            continue
        spectra = read_spectra(source)
        assert (len(spectra), spectra[0].unit) == (case["spectra"], case["y_unit"]), case["path"]
        for x, y in case["probes"]:
            at = np.abs(spectra[0].wavenumbers - x).argmin()
            assert spectra[0].wavenumbers[at] == pytest.approx(x, abs=0.02), case["path"]
            assert spectra[0].values[at] == pytest.approx(y, rel=1e-4, abs=1e-6), case["path"]
