import gzip
from pathlib import Path

import pytest

from seedstation.sessions.review import rerun
from seedstation.sessions.session import Session, read_session
from seedstation.sessions.storage.layout import FORMAT_VERSION


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def old_session(request, tmp_path):
    packed = Path(__file__).parent / "formats" / f"format-{request.param}.h5.gz"
    (tmp_path / "old.h5").write_bytes(gzip.decompress(packed.read_bytes()))
    return tmp_path / "old.h5"


def test_each_format_opens_and_takes_changes(old_session):
    with Session(old_session) as session:
        lot = session.state.lot("L1")
        session.withdraw_decision("L1", "seed003", by="Reviewer", reason="Later")
    assert [record.class_name for record in lot.records.values()] == ["dry healthy", "dry mouldy", None]
    assert (lot.details.customer, str(lot.specification)) == ("种子 & Co", "at most 5 % dry mouldy")
    assert (lot.current_certificate.pdf(), len(lot.refusals), len(lot.checks)) == (b"%PDF stand-in", 1, 1)
    assert read_session(old_session).lot("L1").approval is None


def test_each_format_reruns_to_its_stored_results(old_session):
    assert rerun(read_session(old_session).lot("L1")) == []
