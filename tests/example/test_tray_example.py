from seedstation.example import tray_example
from seedstation.sessions.session import read_session
from tests.support.pdfs import page_texts
from tests.support.photos import tiny_weights


def test_the_tray_example_is_marked_on_every_page_and_takes_no_number(tmp_path, monkeypatch, station_home):
    monkeypatch.setattr(tray_example, "TRAYS_A_CLASS", 2)
    monkeypatch.setattr(tray_example, "KERNELS_A_TRAY", 8)
    monkeypatch.setattr(tray_example, "LOT", {"sound": 8, "mouldy": 2})
    example = tray_example.make_tray_example(tmp_path / "wheat", weights=tiny_weights())
    pages = page_texts(example.certificate.read_bytes())
    assert all("simulated example" in page.lower() for page in pages)
    assert "Tray 1, tray.jpg: 10 seeds" in pages[1]
    assert read_session(example.session).lot(tray_example.LOT_ID).simulated
    assert {path.name for path in station_home.iterdir()} <= {"cache"}
