import json
import os
from types import SimpleNamespace

import pytest

from seedstation.cli import classify_commands as command
from seedstation.cli.main import main
from seedstation.common.errors import SeedStationError
from seedstation.common.wording import verbatim
from seedstation.instruments.watched_folder import WatchSettings
from seedstation.sessions.lot_watch import LotWatch
from seedstation.sessions.session import Session, read_session
from tests.support.methods import CLASSES, lot_samples, seed_sample, tiny_method, write_samples

CLOCK = SimpleNamespace(now=0.0)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "export").mkdir()
    return tmp_path / "export"


@pytest.fixture
def session(tmp_path):
    with Session(tmp_path / "day.h5", create=True) as session:
        yield session


def start(session, folder, lot="L1", size=3):
    return LotWatch(session, lot, tiny_method(), WatchSettings(folder, size), lambda: CLOCK.now)


def settle(watch):
    """The first step sees the files, and the second finds them unchanged."""
    watch.step()
    CLOCK.now += 1
    return watch.step()


def save(folder, name, scan):
    (folder / name).write_bytes(scan.source.read())
    os.utime(folder / name, ns=(0, hash(scan.source.sha256) % 10**18))


def test_files_become_saved_results_once_across_restarts_and_lots(session, folder):
    write_samples(folder, lot_samples(CLASSES))
    assert [result.best_class for result in settle(start(session, folder)).results] == list(CLASSES)
    assert settle(start(session, folder)).results == settle(start(session, folder, "L2")).results == ()
    assert list(read_session(session.path).lot("L1").records) == ["seed001", "seed002", "seed003"]


def test_a_bad_scan_is_told_at_once_and_can_be_measured_again(session, folder):
    watch, good = start(session, folder), seed_sample("seed", CLASSES[0]).scans
    save(folder, "seed1_1.sp", seed_sample("seed", CLASSES[0], thickness=12).scans[0])
    step = settle(watch)
    assert (step.results, step.failed, any(each.failed for each in step.early_findings)) == ((), False, True)
    save(folder, "seed1_2.sp", good[1])
    save(folder, "seed1_3.sp", good[2])
    assert settle(watch).results[0].accepted_scans == (1, 2)
    save(folder, "seed1_1.sp", good[0])
    assert settle(watch).results[0].accepted_scans == (1, 2, 3)
    [record] = session.state.lot("L1").records.values()
    assert (len(record.sample.scans), len(record.earlier)) == (4, 1)


def test_a_failed_save_loses_nothing(session, folder, monkeypatch):
    def full_disk(*_, **__):
        raise SeedStationError(verbatim("The disk is full."))

    watch = start(session, write_samples(folder, lot_samples(CLASSES[:1])))
    with monkeypatch.context() as patch, pytest.raises(SeedStationError):
        patch.setattr(session, "add_results", full_disk)
        settle(watch)
    assert [result.sample for result in settle(watch).results] == ["seed001"]


def test_a_sample_imported_by_hand_meanwhile_is_not_replaced(session, folder):
    watch, by_hand = start(session, folder), [seed_sample("seed001", CLASSES[1], 50)]
    settle(watch)
    session.add_results("L1", tiny_method(), by_hand, tiny_method().classify(by_hand))
    write_samples(folder, [seed_sample("seed002", CLASSES[0], 2)])
    save(folder, "copy.sp", by_hand[0].scans[0])
    assert settle(watch).results[0].verdict == "rejected"
    assert list(session.state.lot("L1").records) == ["seed001", "seed002"]


def test_a_duplicate_is_recorded_once_across_restarts(session, folder):
    for name in ("a.sp", "b.sp"):
        save(folder, name, seed_sample("seed", CLASSES[0]).scans[0])
    for _ in range(2):
        settle(start(session, folder, size=1))
    assert [refusal.name for refusal in session.state.lot("L1").refusals] == ["b"]


def test_the_command_prints_each_verdict_until_it_is_stopped(tmp_path, folder, monkeypatch, capsys):
    def show_then_stop(step, *rest, show=command._show):
        show(step, *rest)
        if step.results:
            raise KeyboardInterrupt

    write_samples(folder, lot_samples(CLASSES[:2]))
    (folder / "seed002_3.sp").unlink()
    tiny_method().save(tmp_path / "m.method")
    monkeypatch.setattr(command, "_show", show_then_stop)
    arguments = [tmp_path / "m.method", folder, "--session", tmp_path / "s.h5", "--lot", "L1", "--json", "--existing"]
    assert main(["watch", *map(str, arguments)]) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["best_class"] == CLASSES[0]
    assert "seed002 has 2 of 3 scans" in printed.err
    assert list(read_session(tmp_path / "s.h5").lot("L1").records) == ["seed001"]


def test_a_late_scan_finds_its_sample_under_a_new_name(session, folder):
    watch, scans = start(session, folder), seed_sample("seed001", CLASSES[0], 1).scans
    for number in (1, 2):
        save(folder, f"seed001_{number}.sp", scans[number - 1])
    settle(watch)
    watch.step(finish=True)
    session.rename_sample("L1", "seed001", "first")
    save(folder, "seed001_3.sp", scans[2])
    settle(watch)
    assert [(sample.name, len(sample.scans)) for sample in session.state.lot("L1").samples()] == [("first", 3)]
