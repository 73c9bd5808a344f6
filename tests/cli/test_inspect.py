import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from seedstation.cli.main import main
from tests.support.instrument_files import X, Y, pairs, sp, workbook
from tests.support.methods import AXIS, CLASSES, seed_scans, tiny_method


@pytest.fixture
def scan(tmp_path):
    path = tmp_path / "seed.sp"
    path.write_bytes(sp(instrument="Spectrum 400", processing="AutoSmooth"))
    return str(path)


def test_a_bad_file_is_reported_and_the_rest_are_read(scan, tmp_path, capsys):
    assert main(["inspect", str(tmp_path / "gone.sp"), scan, "--json", "--values"]) == 1
    printed = capsys.readouterr()
    bad, good = map(json.loads, printed.out.splitlines())
    assert bad["spectra"] == []
    assert bad["error"] == printed.err.strip()
    (spectrum,) = good["spectra"]
    assert (good["file"], good["error"], spectrum["name"], spectrum["unit"]) == (scan, None, "seed", "absorbance")
    assert (spectrum["wavenumbers"], spectrum["values"]) == (X.tolist(), Y.tolist())


def test_a_person_sees_details_warnings_and_a_suggested_unit(scan, tmp_path, capsys):
    (tmp_path / "plain.csv").write_text(pairs(), encoding="utf-8")
    assert main(["inspect", scan, str(tmp_path / "plain.csv")]) == 0
    printed = capsys.readouterr().out
    assert "seed: 60 points, 4000 to 460 cm⁻¹, absorbance" in printed
    assert "instrument: Spectrum 400" in printed
    assert "warning: The spectrum was processed" in printed
    assert "unit unstated (perhaps absorbance)" in printed


def test_a_scan_needs_no_slow_library(scan):
    slow = "{'openreadout', 'openpyxl', 'scipy', 'torch'}"
    code = (
        f"import sys; from seedstation.cli.main import main; main(sys.argv[1:]); assert not {slow} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, "inspect", scan], check=True, capture_output=True)


def test_a_name_that_is_not_unicode_still_gets_its_line(capsys):
    assert main(["inspect", "b\udce9d.sp", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["file"] == "b\udce9d.sp"


def test_running_out_of_memory_is_a_message(scan, monkeypatch, capsys):
    monkeypatch.setattr("seedstation.cli.inspect_commands.read_spectra", lambda *_: bytearray(2**60))
    assert main(["inspect", scan]) == 1
    assert "ran out of memory" in capsys.readouterr().err


def test_a_fault_in_tidying_up_after_ctrl_c_is_still_a_cancel(scan, monkeypatch, capsys):
    def interrupted(*_):
        try:
            raise KeyboardInterrupt
        finally:
            raise ValueError("The file is still open.")

    monkeypatch.setattr("seedstation.cli.inspect_commands.read_spectra", interrupted)
    assert main(["inspect", scan]) == 1
    assert capsys.readouterr().err == "Cancelled.\n"


def test_a_photo_is_described(tmp_path, capsys):
    exif = Image.Exif()
    exif.update({0x0110: "Bench camera", 0x0112: 6})
    Image.new("RGB", (120, 80)).save(tmp_path / "seed.jpg", exif=exif, dpi=(300, 300))
    assert main(["inspect", str(tmp_path / "seed.jpg"), "--json"]) == 0
    photo = json.loads(capsys.readouterr().out)["photo"]
    assert photo == {"format": "JPEG", "width": 80, "height": 120, "camera": "Bench camera", "dpi": "300"}


def test_the_table_options_are_followed_and_the_audit_reproduces_them(tmp_path, capsys):
    def sheet(kinds):
        rows = [[f"k{at}", *np.interp(1e7 / nm, axis, seed_scans(kind, at)[0][order])] for at, kind in enumerate(kinds)]
        return [["Korn", *nm], *rows[:1], ["Mean", *rows[0][1:]], *rows[1:]]

    order = np.argsort(AXIS)
    axis, nm = AXIS[order], 1e7 / AXIS[order]
    book, method, session = tmp_path / "book.xlsx", tmp_path / "tea.method", tmp_path / "day.seedsession"
    book.write_bytes(workbook(first=sheet(["plastic"] * 2), second=sheet(CLASSES[:2])))
    tiny_method().save(method)
    options = ["--unit", "percent_transmittance", "--axis", "nm", "--worksheet", "second", "--sample-column", "Korn"]
    assert main(["classify", str(method), str(book), "--session", str(session), "--lot", "L", "--json", *options]) == 0
    results = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(each["sample"], each["best_class"]) for each in results] == [("k0", CLASSES[0]), ("k1", CLASSES[1])]
    book.unlink()
    assert main(["audit", str(session), "--rerun"]) == 0
