import csv

import numpy as np
import pytest
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from seedstation.common.errors import SeedStationError
from seedstation.instruments.reading import open_source, read_spectra
from seedstation.reporting.lot_tables import export_results
from seedstation.sessions.exporting import export_spectra, export_table
from seedstation.sessions.lot_details import LotDetails
from tests.support.sessions import AXIS, HEALTHY, MOULDY, add_answers, card_only_method


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_class_and_a_confidence_only_for_classified(session, tmp_path):
    export_results([add_answers(session, [MOULDY, "ambiguous", "unknown", "rejected"])], tmp_path / "r.csv")
    assert [(row["class"], row["confidence"], row["candidates"]) for row in csv_rows(tmp_path / "r.csv")] == [
        (MOULDY, "0.99", ""),
        ("", "", f"{HEALTHY}; {MOULDY}"),
        ("", "", ""),
        ("", "", ""),
    ]


@pytest.mark.parametrize("text", ["=1+1", "-2", "@A1", "007", "#N/A", '种子 "a",\nb', "bell\x07 _x0041_"])
def test_users_text_stays_text(session, tmp_path, text):
    session.describe_lots({"L1": LotDetails(text)})
    lot = add_answers(session, [HEALTHY])
    export_results([lot], tmp_path / "r.csv")
    export_results([lot], tmp_path / "r.XLSX")

    assert csv_rows(tmp_path / "r.csv")[0]["customer"] == ("'" + text if text[0] in "=-@" else text)
    cells = {title.value: cell for title, cell in zip(*load_workbook(tmp_path / "r.XLSX").active.rows, strict=True)}
    assert (unescape(cells["customer"].value), cells["customer"].data_type) == (text, "s")
    assert cells["confidence"].value == 0.99


@pytest.mark.parametrize("suffix", [".csv", ".jdx"])
@pytest.mark.parametrize(("count", "simulated"), [(1, False), (3, True)])
def test_exported_spectra_read_back_with_their_mark(session, tmp_path, suffix, count, simulated):
    lot = add_answers(session, ["rejected"] + [HEALTHY] * count, method=card_only_method(simulated=simulated))
    path = tmp_path / f"spectra{suffix}"
    assert export_spectra([lot], path) == ["s1"]
    spectra = read_spectra(open_source(path))
    assert [spectrum.simulated for spectrum in spectra] == [simulated] * count
    assert np.allclose(spectra[-1].wavenumbers, AXIS)
    assert np.allclose(spectra[-1].values, lot.record("s2").result.spectrum, atol=1e-7)


@pytest.mark.parametrize("name", ["out.csv", "out.jdx"])
def test_an_export_replaces_an_export_but_never_a_scan(session, tmp_path, name):
    lots, path = [add_answers(session, [HEALTHY, MOULDY])], tmp_path / name
    for _ in range(2):
        export_spectra(lots, path)
    scan = "".join(f"{x},{np.sin(x / 90) + 1:.4f}\n" for x in range(4000, 400, -8))
    (tmp_path / "seed.csv").write_text(scan)
    for export in (export_spectra, export_results):
        with pytest.raises(SeedStationError, match="not an earlier export"):
            export(lots, tmp_path / "seed.csv")
    assert (tmp_path / "seed.csv").read_text() == scan


def test_the_examples_mark_outlives_all_columns_but_the_name(session, tmp_path):
    path = tmp_path / "spectra.csv"
    export_spectra([add_answers(session, [HEALTHY, MOULDY], method=card_only_method(simulated=True))], path)
    rows = [line.split(",") for line in path.read_text("utf-8-sig").splitlines()]
    path.write_text("\n".join(",".join([row[0], *row[4:]]) for row in rows))
    assert [spectrum.simulated for spectrum in read_spectra(open_source(path))] == [True, True]


@pytest.mark.parametrize(("rows", "room"), [(3, 0), (3, 300), (900, 20_000)])
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_full_disk_gives_an_error_and_never_half_a_workbook(tmp_path, rows, room):
    resource = pytest.importorskip("resource")
    export_table(["name"], [["earlier"]], tmp_path / "t.xlsx", "Table")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(SeedStationError, match="disk is full"):
            export_table(["name"], [["seed"]] * rows, tmp_path / "t.xlsx", "Table")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(load_workbook(tmp_path / "t.xlsx").active.values) == [("name",), ("earlier",)]
