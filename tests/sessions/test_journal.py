"""A journal undoes its own save, wherever that stopped, and never touches another file that has taken the name."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import h5py
import pytest

from seedstation.sessions.lot_details import LotDetails
from seedstation.sessions.recovery import recover
from seedstation.sessions.session import Session, read_session
from seedstation.sessions.storage import sealed_pages, session_file
from seedstation.sessions.storage.contents import DamagedSession
from seedstation.sessions.storage.sealed_pages import PAGE
from tests.support.sessions import HEALTHY, add_answers


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(session_file, "RETRY_PAUSES", ())
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def path(session):
    add_answers(session, [HEALTHY])
    session.close()
    return session.path


def journal_of(path):
    return Path(f"{path}.journal")


def trail(path):
    return [entry.sha256 for entry in read_session(path, check_all=True).trail]


def name_customer(path, name="Crashed"):
    with Session(path) as session:
        session.describe_lots({"L1": LotDetails(name)})


def add_samples(path):
    with Session(path) as session:
        add_answers(session, [HEALTHY] * 4)


def drop_seal(path):
    with h5py.File(path, "r+") as file:
        file.attrs["comment"] = 1
    assert sealed_pages.MARK not in path.read_bytes()


@contextmanager
def crashes(path):
    """The session's and the journal's bytes, had the block died before, inside or after each write."""
    moments, write_at = {}, sealed_pages.write_at

    def note(*_):
        moments[path.read_bytes(), journal_of(path).read_bytes() if journal_of(path).exists() else b""] = None

    def write_in_parts(file, offset, content):
        for end in (0, 30, len(content) // 2, len(content)):  # 30 tears the superblock
            write_at(file, offset, content[:end])
            if journal_of(path).exists() or end == len(content):
                note()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sealed_pages, "write_at", write_in_parts)
        patch.setattr(os, "fsync", note)
        yield moments


def lay_down(path, session, journal):
    path.write_bytes(session)
    journal_of(path).write_bytes(journal)


def leave_journal(path, change=name_customer):
    """As if the change had crashed half way."""
    with crashes(path) as moments:
        change(path)
    journal = max((journal for _, journal in moments), key=len)
    sessions = [session for session, beside in moments if beside == journal]
    lay_down(path, sessions[len(sessions) // 2], journal)


def assert_holds_and_keeps(path, expected):
    assert trail(path) == expected
    name_customer(path, "Later")
    assert trail(path)[: len(expected)] == expected
    assert not journal_of(path).exists()


@pytest.mark.parametrize("sealed", [True, False])
def test_a_change_saved_in_a_copy_survives_being_copied_back_beside_a_journal(path, tmp_path, sealed):
    copy = Path(shutil.copy(path, tmp_path / "copy.h5"))
    leave_journal(path)
    name_customer(copy, "Kept")
    assert copy.read_bytes()[:48] in sealed_pages.read_journal(path).superblocks  # these cannot tell the two apart
    if not sealed:
        os.truncate(copy, copy.stat().st_size - 1)
    shutil.copy(copy, path)
    assert read_session(path).lot("L1").details.customer == "Kept"
    assert trail(recover(path).path)[:-1] == trail(copy)
    assert_holds_and_keeps(path, trail(copy))


def test_a_damaged_copy_beside_a_journal_is_repaired_and_not_rolled_back(path, tmp_path):
    copy = Path(shutil.copy(path, tmp_path / "copy.h5"))
    leave_journal(path)
    name_customer(copy, "Kept")
    path.write_bytes(copy.read_bytes().replace(b'"Kept"', b'"Kapt"'))
    with pytest.raises(DamagedSession):
        read_session(path)
    assert trail(recover(path).path)[:-1] == trail(copy)


def test_an_older_copy_put_back_beside_a_journal_stays_as_it_was(path):
    older, expected = path.read_bytes(), trail(path)
    name_customer(path, "Between")
    leave_journal(path)
    path.write_bytes(older)
    assert_holds_and_keeps(path, expected)


def test_a_journal_copied_during_a_save_does_not_undo_that_save(path):
    with crashes(path) as moments:
        name_customer(path)
    expected = trail(path)
    journal_of(path).write_bytes(max((journal for _, journal in moments), key=len))
    assert_holds_and_keeps(path, expected)


def test_a_new_session_takes_nothing_from_the_journal_of_a_deleted_one(tmp_path):
    path = tmp_path / "day.h5"
    Session(path, create=True).close()
    name_customer(path, "Deleted")
    leave_journal(path)
    path.unlink()
    Session(path, create=True).close()
    assert_holds_and_keeps(path, [])


@pytest.mark.parametrize("change", [name_customer, add_samples])
@pytest.mark.parametrize("start", ["empty", "sealed", "unsealed"])
def test_a_save_torn_anywhere_gives_the_old_trail_or_the_new(path, start, change):
    if start == "empty":
        path.unlink()
        Session(path, create=True).close()
    elif start == "unsealed":
        drop_seal(path)
    old = trail(path)
    with crashes(path) as moments:
        change(path)
    new, found = trail(path), []
    for moment in moments:
        lay_down(path, *moment)
        found.append(trail(path))
    assert found.count(old) > 10
    assert found == [old] * found.count(old) + [new] * found.count(new)


@pytest.mark.parametrize("change", [name_customer, add_samples])
def test_a_crash_during_the_rollback_loses_nothing(path, change):
    old = trail(path)
    leave_journal(path, change)
    with crashes(path) as moments:
        name_customer(path, "Next")
    new = trail(path)
    assert new[:-1] == old
    for moment in moments:
        lay_down(path, *moment)
        assert trail(path) in (old, new)


@pytest.mark.parametrize("change", [name_customer, add_samples])
def test_pages_that_reached_the_disk_in_any_order_are_rolled_back(path, change):
    """After a power cut, any one page may be the only new one, the only old one, or neither old nor new."""
    before, old = path.read_bytes(), trail(path)
    with crashes(path) as moments:
        change(path)
    after, journal = path.read_bytes(), max((journal for _, journal in moments), key=len)
    new, before = trail(path), before + after[len(before) :]
    changed = [at for at in range(0, len(after), PAGE) if before[at : at + PAGE] != after[at : at + PAGE]]
    for at in changed:
        for rest, page in ((before, after), (after, before)):
            lay_down(path, rest[:at] + page[at : at + PAGE] + rest[at + PAGE :], journal)
            assert trail(path) in (old, new)
    lay_down(path, bytes(PAGE) + after[PAGE:], journal)
    assert_holds_and_keeps(path, old)
