import errno
import gc
import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import weakref
from pathlib import Path

import h5py
import numpy as np
import pytest

from seedstation.common import files
from seedstation.common.errors import SeedStationError
from seedstation.sessions.recovery import recover
from seedstation.sessions.session import Session, read_session
from seedstation.sessions.storage import sealed_pages, session_file
from seedstation.sessions.storage.contents import Attachments, DamagedSession
from seedstation.sessions.storage.hdf5_tables import FORMAT_VERSION
from seedstation.sessions.storage.sealed_pages import PAGE, STRIPES
from seedstation.sessions.storage.session_file import SessionInUse
from tests.support.kills import kill_while_saving
from tests.support.sessions import HEALTHY, MOULDY, add_answers, everything_in, noise_sample


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    for module in (files, session_file):
        monkeypatch.setattr(module, "RETRY_PAUSES", (0, 1e-6, 1e-6))


@pytest.fixture
def saved(session):
    """A closed session of three saves, and all that it holds."""
    for _ in range(3):
        add_answers(session, [HEALTHY, MOULDY])
    session.close()
    return session.path, everything_in(session.state)


def before_each_write(monkeypatch, action):
    """Calls `action(file, offset, content)` ahead of every write and sync of a save."""
    write_at, fsync = sealed_pages.write_at, os.fsync
    monkeypatch.setattr(sealed_pages, "write_at", lambda *write: (len(write[2]) and action(*write), write_at(*write)))
    monkeypatch.setattr(os, "fsync", lambda descriptor: (action(None, 0, b""), fsync(descriptor)))


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def test_h5py_alone_reads_it_as_documented(saved):
    with h5py.File(saved[0]) as file:
        assert file.attrs["format_version"] == 2
        previous = b""
        for text, stored in zip(file["trail/entries"], file["trail/hashes"], strict=True):
            previous = hashlib.sha256(previous + text).hexdigest().encode()
            assert previous == stored
        scan = json.loads(text)["event"]["measurements"][1]["sample"]["scans"][0]
        original = noise_sample("s6", 6).scans[0]
        assert np.array_equal(file["arrays"][scan["values"]["sha256"]], original.spectrum.values)
        assert file["files"][scan["file"]["sha256"]][:].tobytes() == original.source.read()


def test_stopping_at_any_write_leaves_the_old_state_or_the_new(session, tmp_path, monkeypatch):
    add_answers(session, [HEALTHY])
    old, copies = everything_in(session.state), []

    def copy_as_it_is(*_):
        copies.append(tmp_path / str(len(copies)) / session.path.name)
        copies[-1].parent.mkdir()
        for file in tmp_path.glob("*.h5*"):
            if file.suffix != ".lock":
                shutil.copy(file, copies[-1].parent)

    with monkeypatch.context() as patch:
        before_each_write(patch, copy_as_it_is)
        add_answers(session, [MOULDY])

    found = [everything_in(read_session(copy)) for copy in copies]
    # The save counts from the write that makes the file whole. The last two stops are syncs, which come after it.
    new, unsaved = everything_in(session.state), found.count(old)
    assert found == [old] * unsaved + [new] * (len(copies) - unsaved)
    assert len(copies) - 4 <= unsaved <= len(copies) - 2
    for copy in copies[:unsaved]:
        with Session(copy) as reopened:
            add_answers(reopened, ["unknown"])
        assert list(read_session(copy).lot("L1").records) == ["s1", "s2"]


def test_kills_aimed_at_the_write_lose_nothing(tmp_path):
    for seed in range(3):
        kill = kill_while_saving(tmp_path / "killed.h5", seed)
        assert kill.acknowledged <= kill.found <= kill.acknowledged + 1


def test_a_disk_that_fills_at_any_write_loses_nothing(session, monkeypatch):
    add_answers(session, [HEALTHY])
    before, state, failures = session.path.read_bytes(), session.state, 0
    while session.state is state:
        steps = iter(range(1000))

        def fail(file, offset, content, steps=steps, failing=failures):
            if next(steps) == failing:
                if file:
                    file.seek(offset)
                    file.write(content[: len(content) // 2])
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(sealed_pages, "_sync_folder", lambda folder: None)
            before_each_write(patch, fail)
            try:
                add_answers(session, [MOULDY])
            except SeedStationError as error:
                assert "No space left" in str(error)
                assert session.path.read_bytes() == before
                failures += 1
    assert failures > 8
    assert everything_in(read_session(session.path)) == everything_in(session.state)


@pytest.mark.parametrize("held", [".h5", ".journal"])
@pytest.mark.parametrize(("refusals", "saves"), [(2, True), (99, False)])
def test_a_file_held_by_a_virus_scanner(session, monkeypatch, held, refusals, saves):
    add_answers(session, [HEALTHY])
    attempts, real_open = iter(range(99)), Path.open

    def sharing_violation(path, mode="r", *arguments, **keywords):
        if path.suffix == held and mode != "rb" and next(attempts) < refusals:
            raise PermissionError(errno.EACCES, "The file is being used by another process")
        return real_open(path, mode, *arguments, **keywords)

    monkeypatch.setattr(Path, "open", sharing_violation)
    if saves:
        add_answers(session, [MOULDY])
    else:
        with pytest.raises(SeedStationError, match="used by another process"):
            add_answers(session, [MOULDY])
    assert len(session.state.lot("L1").records) == len(read_session(session.path).lot("L1").records) == 1 + saves


def test_a_journal_that_cannot_be_deleted_does_not_undo_the_save(session, monkeypatch):
    def held(path, missing_ok=False):
        raise PermissionError

    monkeypatch.setattr(Path, "unlink", held)
    add_answers(session, [HEALTHY])
    add_answers(session, [HEALTHY])
    assert len(read_session(session.path).lot("L1").records) == 2


def test_an_old_journal_is_not_applied_to_a_later_copy(session, monkeypatch):
    beside, journals = Path(f"{session.path}.journal"), []
    with monkeypatch.context() as patch:
        before_each_write(patch, lambda *_: beside.exists() and journals.append(beside.read_bytes()))
        add_answers(session, [HEALTHY])
    add_answers(session, [HEALTHY])
    beside.write_bytes(max(journals, key=len))
    assert len(read_session(session.path).lot("L1").records) == 2


def test_a_second_writer_is_refused_but_may_read(session):
    add_answers(session, [HEALTHY])
    with pytest.raises(SessionInUse):
        Session(session.path)
    command = [sys.executable, "-m", "seedstation", "review", session.path, "--lot", "L1", "--approve", "--by", "X"]
    other = subprocess.run(command, capture_output=True)
    assert (other.returncode, b"in use" in other.stderr) == (1, True)
    assert read_session(session.path).lot("L1").approval is None


def test_a_closed_session_saves_nothing(session):
    session.close()
    with pytest.raises(SeedStationError, match="closed"):
        add_answers(session, [HEALTHY])


def test_a_session_replaced_or_removed_while_open_is_not_written_to(session):
    empty = session.path.read_bytes()
    add_answers(session, [HEALTHY])
    session.path.write_bytes(empty)
    with pytest.raises(SeedStationError, match="replaced or changed"):
        add_answers(session, [HEALTHY], "L2")
    session.path.unlink()
    with pytest.raises(SeedStationError, match="could not be written"):
        add_answers(session, [HEALTHY], "L2")


@pytest.mark.parametrize("content", [b"", b"sample,class\n" * 100])
def test_another_kind_of_file_is_refused_and_left_alone(tmp_path, content):
    (tmp_path / "x.h5").write_bytes(content)
    with pytest.raises(SeedStationError, match="not a SeedStation session"):
        Session(tmp_path / "x.h5", create=True)
    assert (tmp_path / "x.h5").read_bytes() == content


def test_another_programs_hdf5_file_is_refused(tmp_path):
    h5py.File(tmp_path / "x.h5", "w").close()
    with pytest.raises(SeedStationError, match="not a SeedStation session"):
        Session(tmp_path / "x.h5")


def test_a_newer_format_is_refused(saved):
    with h5py.File(saved[0], "r+") as file:
        file.attrs["format_version"] = FORMAT_VERSION + 1
    with pytest.raises(SeedStationError, match="newer SeedStation"):
        Session(saved[0])


def test_an_entry_of_an_unknown_kind_is_refused_clearly(saved):
    file, links = session_file.SessionFile.read(saved[0])
    file.append(file.chain([links[0].text.replace(b"LotAdded", b"LotMerged")]), Attachments())
    with pytest.raises(SeedStationError, match="cannot read"):
        read_session(saved[0])


def test_a_session_that_another_program_opened_for_writing_still_works(saved):
    path, held = saved
    with h5py.File(path, "r+") as file:
        file.attrs["comment"] = "looked at"
        file["extra"] = np.arange(5000)
    with Session(path) as session:
        add_answers(session, [HEALTHY])
    assert everything_in(read_session(path))[:-1] == held


def test_an_edited_trail_is_exposed_and_the_state_before_it_recovered(saved):
    path, held = saved
    with h5py.File(path, "r+") as file:
        file["trail/entries"][3] = file["trail/entries"][3].replace(b"mouldy", b"healthy")
    with pytest.raises(DamagedSession):
        read_session(path)
    recovery = recover(path)
    assert (everything_in(read_session(recovery.path)), recovery.lost) == (held[:2], 2)


def test_a_flipped_bit_anywhere_is_exposed_and_repaired(saved):
    path, held = saved
    good = path.read_bytes()
    data_size = int.from_bytes(good[28:36], "little")
    for offset in [0, 9, 29, data_size - 1, *np.random.default_rng(0).integers(data_size, size=12)]:
        overwrite(path, offset, bytes([good[offset] ^ 16]))
        with pytest.raises(DamagedSession):
            read_session(path)
        recovery = recover(path)
        assert (everything_in(read_session(recovery.path)), recovery.lost) == (held, 0)
        path.write_bytes(good)


def test_a_flipped_bit_in_the_seal_harms_nothing(saved):
    path, held = saved
    overwrite(path, path.stat().st_size - 100, bytes([path.read_bytes()[-100] ^ 1]))
    with Session(path) as session:
        add_answers(session, [HEALTHY])
    assert everything_in(read_session(path))[:-1] == held


def test_a_large_session_exposes_damage_when_that_part_is_read(saved, monkeypatch):
    monkeypatch.setattr(session_file, "CHECKED_ON_OPENING", 0)
    path = saved[0]
    original = noise_sample("s6", 6).scans[0].source.read()
    overwrite(path, path.read_bytes().index(original) + 50, b"rot")
    with pytest.raises(DamagedSession):
        everything_in(read_session(path))
    with pytest.raises(DamagedSession):
        read_session(path, check_all=True)


def test_damage_beyond_parity_gives_the_last_good_state(session):
    add_answers(session, [HEALTHY])
    held = everything_in(session.state)
    add_answers(session, [HEALTHY] * 10)
    start = session.path.read_bytes().index(noise_sample("s3", 3).scans[0].source.read())
    overwrite(session.path, start, bytes(2 * STRIPES * PAGE))
    recovery = recover(session.path)
    assert (everything_in(read_session(recovery.path)), recovery.lost) == (held, 1)
    assert "3 of 4 changes" in str(read_session(recovery.path).trail[-1].description)


def test_a_copy_cut_short_gives_the_last_good_state(saved):
    path, held = saved
    os.truncate(path, path.read_bytes().index(noise_sample("s6", 6).scans[2].source.read()))
    with pytest.raises(DamagedSession):
        read_session(path)
    assert everything_in(read_session(recover(path).path)) == held[:4]


def test_recovery_never_replaces_a_file(saved):
    with pytest.raises(SeedStationError, match="already exists"):
        recover(saved[0], saved[0])


def run_out_of_memory():
    raise MemoryError


@pytest.mark.parametrize(
    ("trouble", "error"),
    [(lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt), (run_out_of_memory, MemoryError)],
)
def test_trouble_inside_any_call_from_hdf5_drops_the_save(session, monkeypatch, trouble, error):
    """h5py ignores what is raised while it frees an object, and goes on without that write."""
    add_answers(session, [HEALTHY])
    before, hold, calls, failing = session.path.read_bytes(), sealed_pages.Transaction._hold, [], 0
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored

    def troubled(*run):
        calls.append(run)
        if len(calls) == failing:
            trouble()
        return hold(*run)

    monkeypatch.setattr(sealed_pages.Transaction, "_hold", troubled)
    try:
        while True:
            failing += 1
            calls.clear()
            try:
                add_answers(session, [MOULDY])
            except error:
                assert session.path.read_bytes() == before
            else:
                break
    finally:
        signal.signal(signal.SIGINT, usual)
    assert 0 < len(calls) < failing
    assert list(read_session(session.path, check_all=True).lot("L1").records) == ["s1", "s2"]


def test_a_read_that_fails_inside_a_save_leaves_nothing_for_hdf5_to_free_at_exit(session, monkeypatch):
    before, transactions = session.path.read_bytes(), []

    def unreadable(transaction, buffer):
        transactions.append(weakref.ref(transaction))
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(sealed_pages.SavedPages, "readinto", unreadable)
    with pytest.raises(SeedStationError, match="Input/output error"):
        add_answers(session, [HEALTHY])
    gc.collect()
    assert (session.path.read_bytes(), transactions[0]()) == (before, None)
