import socket
from threading import Event

import pytest

from seedstation.certificates import issuing, keys
from seedstation.certificates.issuing import ReasonNeeded, issue
from seedstation.certificates.verification import Status, verify
from seedstation.common.errors import Cancelled, SeedStationError
from seedstation.common.progress import Progress
from seedstation.common.wording import verbatim
from seedstation.sessions.laboratory import Laboratory, save_laboratory
from seedstation.sessions.register import Register
from seedstation.sessions.session import read_session
from tests.support.certified import LOT, add_samples, dictated_method, session_with, write_lab_key
from tests.support.pdfs import page_texts


def fail(*_, **__):
    raise SeedStationError(verbatim("The disk is full."))


def test_a_reprint_is_the_same_bytes_whatever_the_station_now_says(session, tmp_path, station_home):
    first = issue(session, LOT, out=tmp_path / "first.pdf", approved_by="Approver", customer="Tea Co")
    trail = session.state.trail
    save_laboratory(station_home, Laboratory("Renamed"))
    issue(session, LOT, out=tmp_path / "again.pdf", approved_by="Deputy", customer=" Tea Co ")
    assert (tmp_path / "again.pdf").read_bytes() == (tmp_path / "first.pdf").read_bytes()
    assert Register(station_home).pdf(first.number) == (tmp_path / "first.pdf").read_bytes()
    assert session.state.trail == trail


def test_a_change_needs_a_reason_and_supersedes_the_old_certificate(session, tmp_path):
    old = issue(session, LOT, out=tmp_path / "old.pdf", approved_by="Approver")
    add_samples(session, ["dry healthy"])
    with pytest.raises(SeedStationError, match="not approved"):
        issue(session, LOT, reason="One more seed")
    with pytest.raises(ReasonNeeded, match=old.number):
        issue(session, LOT, approved_by="Approver")

    new = issue(session, LOT, out=tmp_path / "new.pdf", approved_by="Approver", reason="One more seed")
    assert f"replaces No. {old.number}, which is void. Reason: One more seed" in page_texts(new.pdf())[0]
    assert verify(tmp_path / "new.pdf").genuine
    assert verify(tmp_path / "old.pdf").status is Status.SUPERSEDED
    assert ("Superseded by", new.number) in verify(tmp_path / "old.pdf").lines
    assert issue(session, LOT, approved_by="Approver", reason="One more seed").number == new.number
    assert issue(session, LOT, reason="The laboratory's address was wrong").amends == new.number


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"approved_by": ""}, "not approved"),
        ({"approved_by": "Approver 🌱"}, "cannot be printed"),
        ({"customer": "شركة"}, "cannot be printed"),
        ({"customer": "x" * 10_001}, "over 10,000 characters"),
        ({"out": "session.h5"}, "not a PDF"),
        ({"out": "."}, "cannot be written"),
        ({"out": "session.h5/inside.pdf"}, "cannot be written"),
        ({"password": "wrong"}, "does not open"),
    ],
)
def test_a_refusal_changes_nothing_and_spends_no_number(session, tmp_path, station_home, options, message):
    write_lab_key(tmp_path / "lab.p12")
    keys.use_lab_key(tmp_path / "lab.p12", "open sesame")
    options = {"approved_by": "Approver", "customer": "Tea Co", "password": "open sesame", "out": "c.pdf"} | options
    trail = session.state.trail
    with pytest.raises(SeedStationError, match=message):
        issue(session, LOT, **options | {"out": tmp_path / options["out"]})
    assert read_session(session.path).trail == trail
    assert not (tmp_path / "c.pdf").exists()
    assert not Register(station_home).path.exists()


def test_nothing_is_issued_if_the_session_cannot_save_or_the_user_cancels(session, tmp_path, station_home, monkeypatch):
    session.approve(LOT, by="Approver")
    cancel = Event()
    with pytest.raises(Cancelled):
        issue(session, LOT, out=tmp_path / "c.pdf", progress=Progress(lambda _: cancel.set(), cancel))
    monkeypatch.setattr("seedstation.sessions.storage.session_file.SessionFile.append", fail)
    with pytest.raises(SeedStationError, match=r"^The disk is full"):
        issue(session, LOT, out=tmp_path / "c.pdf")
    assert not read_session(session.path).lot(LOT).certificates
    assert not Register(station_home).search()
    assert not (tmp_path / "c.pdf").exists()


@pytest.mark.parametrize("step", [(Register, "enter"), (issuing, "write_atomically")], ids=["register", "file"])
def test_a_failure_after_the_session_has_saved_is_completed_by_asking_again(session, tmp_path, station_home, step):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SeedStationError, match="safe in the session"):
        patch.setattr(*step, fail)
        issue(session, LOT, out=tmp_path / "c.pdf", approved_by="Approver")
    assert not (tmp_path / "c.pdf").exists()
    again = issue(session, LOT, out=tmp_path / "c.pdf", approved_by="Approver")
    assert len(session.state.lot(LOT).certificates) == 1
    assert [entry.number for entry in Register(station_home).search()] == [again.number]
    assert verify(tmp_path / "c.pdf").genuine


@pytest.mark.parametrize("source", ["samples", "method"])
def test_an_example_is_marked_and_leaves_the_stations_key_and_register_alone(tmp_path, station_home, source):
    how = {"simulated": True} if source == "samples" else {"method": dictated_method(simulated=True)}
    with session_with(tmp_path / "example.h5", ["dry healthy"], **how) as session:
        for _ in ("issue", "reprint"):
            pages = page_texts(issue(session, LOT, out=tmp_path / "c.pdf", approved_by="Approver").pdf())
    assert all("simulated example" in page for page in pages)
    assert "Certificate of analysis" not in pages[0]
    assert not list(station_home.iterdir())
    keys.trust(verify(tmp_path / "c.pdf").key)
    assert verify(tmp_path / "c.pdf").status is Status.EXAMPLE


def test_signing_and_verifying_reach_for_no_network(session, tmp_path, monkeypatch):
    attempts = []
    pair = socket.socketpair()  # asyncio wakes itself with one, which Windows makes by connecting to itself
    monkeypatch.setattr(socket, "socketpair", lambda: tuple(end.dup() for end in pair))
    for owner, name in ((socket, "getaddrinfo"), *((socket.socket, each) for each in ("connect", "sendto"))):
        monkeypatch.setattr(owner, name, lambda *arguments, **_: attempts.append(arguments))
    with pair[0], pair[1]:
        issue(session, LOT, out=tmp_path / "c.pdf", approved_by="Approver")
        assert verify(tmp_path / "c.pdf").genuine
    assert not attempts
