import shutil

import pytest

from seedstation.cli.main import main
from seedstation.instruments.watched_folder import WatchSettings
from seedstation.sessions.lot_watch import LotWatch
from seedstation.sessions.records import Change
from seedstation.sessions.session import Session, read_session
from tests.support.methods import seed_sample, tiny_method, write_samples


@pytest.mark.parametrize(
    ("count", "change", "held"), [(3, Change.REPLACEMENT, 3), (1, Change.ADDED, 4)], ids=["whole set", "one scan"]
)
def test_window_command_and_watcher_agree(measured_lot, tmp_path, count, change, held):
    desk = measured_lot
    desk.select("Samples, exceptions first", "seed004")
    desk.decide("Override", "Mould seen", "dry mouldy")
    by_command, by_watcher = (shutil.copy(desk.work.session.path, tmp_path / name) for name in ("c.h5", "w.h5"))
    again = write_samples(tmp_path / "again", [seed_sample("seed004", "dry healthy", 44, count=count)])

    desk.tab("Import")
    desk.click("Measure again…", sorted(again.iterdir()))
    tiny_method().save(method := tmp_path / "m.method")
    assert main(["classify", str(method), str(again), "--session", str(by_command), "--lot", "L-1", "--again"]) == 0
    with Session(by_watcher) as session:
        ticks = iter(range(100))
        watch = LotWatch(session, "L-1", tiny_method(), WatchSettings(again, 3), lambda: next(ticks))
        watch.step()
        watch.step(finish=count < 3)

    lots = [desk.work.lot, read_session(by_command).lot("L-1"), read_session(by_watcher).lot("L-1")]
    records = [lot.record("seed004") for lot in lots]
    assert [len(lot.records) for lot in lots] == [4, 4, 4]
    assert {(each.change, len(each.sample.scans), len(each.earlier), each.class_name) for each in records} == {
        (change, held, 1, "dry mouldy")
    }
    assert records[0].summary.as_record() == records[1].summary.as_record() == records[2].summary.as_record()


def test_while_watching_the_next_scans_are_the_sample_measured_again(measured_lot, tmp_path):
    desk, folder = measured_lot, tmp_path / "export"
    folder.mkdir()
    desk.menu("Watch a folder…", folder)
    desk.click("Start watching")
    desk.select("Samples, exceptions first", "seed003")
    desk.click("Measure again…")
    desk.wait_until(lambda: "seed003: 0 of 3 scans" in desk.text())
    write_samples(folder, [seed_sample("Sample 17", "dry healthy", 17)])
    desk.wait_until(lambda: desk.work.lot.record("seed003").earlier)
    write_samples(folder, [seed_sample("seed005", "dry healthy", 5)])
    desk.wait_until(lambda: len(desk.work.lot.records) == 5)
    assert (list(desk.work.lot.records)[-1], desk.work.lot.record("seed003").class_name) == ("seed005", "dry healthy")
