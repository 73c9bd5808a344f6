import lzma
from pathlib import Path

from seedstation.sessions.review import rerun
from seedstation.sessions.session import Session


def test_results_from_tables_that_are_read_otherwise_today_are_reproduced(tmp_path):
    path = tmp_path / "day.seedsession"
    path.write_bytes(lzma.decompress(Path(__file__).with_name("0.1.0-tables.seedsession.xz").read_bytes()))
    with Session(path) as session:
        lot = session.state.lot("L")
        classes = {name: record.class_name for name, record in lot.records.items()}
        assert classes == {"says nm": "a", "bare": "b", "Average": "a", "left": "b", "right": "a", "on two sheets": "b"}
        assert rerun(lot) == []
