"""The staff rules, from the core and from the commands."""

import json
import time

import pytest

from seedstation.certificates.issuing import issue
from seedstation.certificates.verification import verify
from seedstation.cli.main import main
from seedstation.common import authority, staff
from seedstation.common.errors import SeedStationError
from seedstation.common.staff import Role, load_staff
from seedstation.methods.library import add_to_library
from seedstation.sessions.laboratory import Laboratory, save_laboratory
from seedstation.sessions.session import Session
from tests.support.certified import LOT, add_samples, dictated_method
from tests.support.pdfs import page_texts, squeezed
from tests.support.sessions import HEALTHY, add_answers, card_only_method
from tests.support.staff import HEAD, PINS, SECOND, TECHNICIAN, as_person, hire, log_in


def measure(session, name):
    with as_person(name):
        add_samples(session, ["dry healthy"], dictated_method())


def certified(session, path, **how):
    issue(session, LOT, out=path, **how)
    return squeezed(page_texts(path.read_bytes())[0]), json.loads(verify(path).data)


def test_without_a_list_the_certificate_says_that_no_name_was_checked(session, tmp_path):
    page, data = certified(session, tmp_path / "a.pdf", approved_by="The Director")
    assert squeezed("The name was typed, and not checked") in page
    assert squeezed(f"Analysed by {authority.login_name()} (name not checked)") in page
    assert data["stamp"]["approval"]["name_checked"] is False
    assert ("Approver's name", "not checked") in verify(tmp_path / "a.pdf").lines


def test_with_a_list_it_names_the_analysts_and_the_checked_approver(session, tmp_path):
    hire()
    measure(session, TECHNICIAN)
    with as_person(HEAD.upper(), PINS[HEAD]):
        page, data = certified(session, tmp_path / "a.pdf", approved_by=HEAD.lower())
    assert squeezed("Confirmed with the approver's PIN") in page
    assert (data["stamp"]["approval"]["by"], data["stamp"]["approval"]["name_checked"]) == (HEAD, True)
    assert [tuple(each.values()) for each in data["analysts"]] == [(authority.login_name(), False), (TECHNICIAN, True)]
    assert [(each.by, each.name_checked) for each in session.state.trail[-3:]] == [
        (name, True) for name in (TECHNICIAN, HEAD, HEAD)
    ]


def test_nothing_is_saved_under_a_name_that_was_not_proved(session, tmp_path):
    hire()
    before = session.state
    with pytest.raises(SeedStationError, match="Nobody is signed in"):
        session.exclude(LOT, "seed001", by=TECHNICIAN, reason="Spoiled")
    with pytest.raises(SeedStationError, match="Nobody is signed in"):
        Session(tmp_path / "new.seedsession", create=True)
    authority.sign_in(TECHNICIAN, PINS[TECHNICIAN])
    with pytest.raises(SeedStationError, match=f"needs the PIN of {HEAD}"):
        session.exclude(LOT, "seed001", by=HEAD, reason="Spoiled")
    with as_person(TECHNICIAN), pytest.raises(SeedStationError, match="may not approve"):
        issue(session, LOT, approved_by=TECHNICIAN, customer="Another")
    with as_person("The Director", "482915"), pytest.raises(SeedStationError, match="not on this station's staff"):
        session.approve(LOT, by="The Director")
    authority.sign_in(HEAD, PINS[HEAD])
    with pytest.raises(SeedStationError, match="needs the PIN"):
        session.approve(LOT, by=HEAD)
    assert session.state is before
    assert not (tmp_path / "new.seedsession").exists()


def test_nobody_approves_their_own_work_while_another_can(session):
    hire()
    measure(session, HEAD)
    with as_person(HEAD):
        session.approve(LOT, by=HEAD)
        authority.add_person(SECOND, [Role.APPROVER], PINS[SECOND])
        with pytest.raises(SeedStationError, match=f"may not approve it. Ask {SECOND}"):
            session.approve(LOT, by=HEAD)
        authority.allow_own_approval(True)
        session.approve(LOT, by=HEAD)
        authority.allow_own_approval(False)
    measure(session, SECOND)
    with as_person(SECOND):
        session.approve(LOT, by=SECOND)


@pytest.mark.parametrize("origin", ["before the list", "another station", "someone who left"])
def test_an_approval_that_this_list_does_not_vouch_for_issues_nothing(session, origin, tmp_path, monkeypatch):
    if origin != "before the list":
        hire(second_approver=True)
    with as_person(SECOND):
        session.approve(LOT, by=SECOND)
    if origin == "someone who left":
        with as_person(HEAD):
            authority.set_roles(SECOND, [])
    else:
        monkeypatch.setenv("SEEDSTATION_HOME", str(tmp_path / "this station"))
        hire(second_approver=True)
    with as_person(HEAD):
        with pytest.raises(SeedStationError, match="Approve it again here"):
            issue(session, LOT)
        assert issue(session, LOT, approved_by=HEAD).approved_by == HEAD


def test_guessing_is_slowed_even_for_the_right_pin(station_home, monkeypatch):
    hire()
    assert not any(pin.encode() in (station_home / staff.FILE_NAME).read_bytes() for pin in PINS.values())
    start = time.time()

    def attempt(seconds, pin):
        monkeypatch.setattr(staff.time, "time", lambda: start + seconds)
        try:
            return authority.sign_in(TECHNICIAN, pin)
        except SeedStationError as error:
            return error.message.values.get("seconds", "wrong")

    assert [attempt(0, "111222") for _ in range(4)] == ["wrong", "wrong", "wrong", 15]
    assert [attempt(16, "111222"), attempt(16, PINS[TECHNICIAN])] == ["wrong", 30]
    assert [attempt(47, "７３０１６４"), attempt(47, "111222"), attempt(47, PINS[TECHNICIAN])] == [None, "wrong", None]


@pytest.mark.parametrize("pin", ["", "4821", "000000", "123456", "987654"])
def test_a_weak_pin_is_refused(pin):
    with pytest.raises(SeedStationError, match="PIN"):
        authority.add_person(HEAD, Role, pin)
    assert load_staff() is None


def test_only_an_administrator_changes_the_station_and_one_always_remains(station_home):
    hire()
    refused = (
        lambda: authority.add_person("The Director", [Role.APPROVER], "591736"),
        lambda: authority.set_roles(TECHNICIAN, Role),
        lambda: authority.set_pin(HEAD, "591736"),
        lambda: authority.allow_own_approval(True),
        lambda: save_laboratory(station_home, Laboratory("Other")),
        lambda: add_to_library(card_only_method()),
    )
    for change in refused:
        with as_person(TECHNICIAN), pytest.raises(SeedStationError, match="may not"):
            change()
    with as_person(HEAD):
        with pytest.raises(SeedStationError, match="needs an administrator"):
            authority.set_roles(HEAD, [Role.APPROVER])
        with pytest.raises(SeedStationError, match="already"):
            authority.add_person(" technician", [Role.APPROVER], "591736")
    assert load_staff().revision == 2


def test_a_new_pin_ends_what_the_old_one_began(session):
    hire()
    authority.sign_in(TECHNICIAN, PINS[TECHNICIAN])
    with as_person(HEAD):
        authority.set_pin(TECHNICIAN, "591736")
    with pytest.raises(SeedStationError, match="Nobody is signed in"):
        session.rename_lot(LOT, "Other")


@pytest.mark.parametrize(("content", "said"), [("", "is damaged"), ('{"format_version": 2, "people": 1}', "newer")])
def test_a_list_that_cannot_be_read_lifts_no_rule(session, station_home, content, said):
    (station_home / staff.FILE_NAME).write_text(content)
    with pytest.raises(SeedStationError, match=said):
        session.approve(LOT, by="Anyone")


def test_a_new_lot_takes_only_a_method_that_a_developer_has_added(session):
    hire()
    with as_person(TECHNICIAN), pytest.raises(SeedStationError, match="not among the station's methods"):
        add_answers(session, [HEALTHY], "New")
    with as_person(HEAD):
        add_to_library(card_only_method())
    with as_person(TECHNICIAN):
        assert add_answers(session, [HEALTHY], "New").records


def test_the_commands_obey_the_same_rules(session, tmp_path, monkeypatch, capsys):
    def run(*arguments):
        code = main([str(each) for each in arguments])
        return code, "".join(capsys.readouterr())

    session.close()
    lot, out = (session.path, "--lot", LOT), ("--out", tmp_path / "a.pdf")
    for name, roles in ((HEAD, "approver"), (TECHNICIAN, "technician")):
        monkeypatch.setenv("SEEDSTATION_NEW_PIN", PINS[name])
        assert run("staff", "--add", name, "--roles", roles)[0] == 0
        assert "SEEDSTATION_USER" in run("lot", *lot, "--customer", "Hill")[1] or name == TECHNICIAN
        log_in(monkeypatch, HEAD)
    log_in(monkeypatch, TECHNICIAN)
    assert "not the PIN of" in run("certify", *lot, *out, "--approved-by", HEAD)[1]
    assert "may not approve" in run("review", *lot, "--approve", "--by", TECHNICIAN)[1]
    assert "not approved" in run("certify", *lot, *out, "--issue")[1]
    log_in(monkeypatch, HEAD)
    assert run("review", *lot, "--approve", "--by", HEAD)[0] == 0
    log_in(monkeypatch, TECHNICIAN)
    assert run("certify", *lot, *out, "--issue")[0] == 0
    assert "confirmed with a PIN" in run("verify", out[1])[1]
    assert json.loads(run("staff", "--json")[1].splitlines()[0]) == {
        "name": HEAD,
        "roles": ["approver", "administrator"],
    }
    assert f"{HEAD}\t{TECHNICIAN} added as technician." in run("staff", "--log")[1]
