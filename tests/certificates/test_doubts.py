import json
from datetime import timedelta

import pytest

from seedstation.certificates.issuing import issue
from seedstation.certificates.verification import Status, verify, verify_code
from seedstation.cli.main import main
from seedstation.sessions import trail
from seedstation.sessions.controls import withdraw_check
from tests.support.certified import LOT, record_blank

SIGNED = {"by": "Mei", "reason": "The wrong file"}


@pytest.fixture
def pdf(session, tmp_path):
    issue(session, LOT, approved_by="Approver", out=tmp_path / "c.pdf")
    return tmp_path / "c.pdf"


def codes(found):
    assert found.status is Status.GENUINE
    assert ("in doubt" in found.headline) == ("in doubt" in dict(found.lines)["Current"]) == bool(found.doubts)
    return [doubt.code for doubt in found.doubts]


@pytest.mark.parametrize("session_hears", [True, False])
def test_a_later_failed_blank_puts_file_and_code_in_doubt_until_it_is_withdrawn(session, pdf, session_hears):
    code, told = json.loads(verify(pdf).data)["stamp"]["paper_code"], session if session_hears else None
    wet = record_blank("wet", 0.5, told)
    assert bool(session.state.lot(LOT).checks) == session_hears
    assert codes(verify(pdf)) == codes(verify_code(code)) == ["disclosure.failed_blank"]
    withdraw_check(wet.id, **SIGNED)
    assert codes(verify(pdf)) == []


def test_scripts_keep_their_status_and_exit_code_and_gain_the_doubts(pdf, capsys):
    record_blank("wet", 0.5)
    assert main(["verify", str(pdf), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["status"], found["certificate"]["lot"]) == ("genuine", LOT)
    assert "in doubt" in found["message"] and "failed its check" in found["doubts"][0]


def test_an_amendment_that_tells_of_the_failure_is_not_in_doubt(session, pdf, tmp_path):
    record_blank("wet", 0.5, session)
    issue(session, LOT, approved_by="Approver", reason="The blank failed", out=tmp_path / "new.pdf")
    assert (verify(pdf).status, codes(verify(tmp_path / "new.pdf"))) == (Status.SUPERSEDED, [])


def test_excluding_the_samples_does_not_clear_their_certificate(session, pdf):
    record_blank("wet", 0.5, session)
    session.exclude(LOT, ["seed001", "seed002"], **SIGNED)
    assert codes(verify(pdf)) == ["disclosure.failed_blank"]


@pytest.mark.parametrize("moved", [False, True])
def test_a_check_that_passed_or_is_of_another_day_raises_no_doubt(session, pdf, monkeypatch, moved):
    record_blank("dry", 0.01)
    tomorrow = trail.now() + timedelta(days=1)
    monkeypatch.setattr(trail, "now", lambda: tomorrow)
    record_blank("wet", 0.5)
    if moved:
        session.path.rename(session.path.with_name("archived"))
    assert codes(verify(pdf)) == []


def test_without_the_session_or_a_readable_check_the_doubt_is_still_told(session, pdf, station_home):
    record_blank("wet", 0.5)
    session.path.rename(session.path.with_name("archived"))
    assert codes(verify(pdf)) == ["controls.may_concern"]
    next(station_home.glob("controls/checks/*.json")).write_text("{")
    assert codes(verify(pdf)) == ["controls.damaged"]
