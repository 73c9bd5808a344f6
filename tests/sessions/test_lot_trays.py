import math
import shutil
from dataclasses import replace

import pytest
from PIL import Image

from seedstation.common.errors import SeedStationError
from seedstation.common.progress import Progress
from seedstation.common.wording import verbatim
from seedstation.instruments.inputs import read_inputs
from seedstation.instruments.watched_folder import WatchSettings
from seedstation.methods.results import Verdict
from seedstation.photos import tray_corrections
from seedstation.sessions.lot_import import ImportOptions, commit, prepare, with_trays_checked
from seedstation.sessions.lot_trays import lot_sizes, lot_trays
from seedstation.sessions.lot_watch import LotWatch
from seedstation.sessions.recovery import recover
from seedstation.sessions.review import rerun
from seedstation.sessions.session import Session, read_session
from tests.support.photos import tiny_photo_method
from tests.support.tray_lots import shot_again, small_tray, tiny_tray_method, write_tray

TRAY = {"seed": 100, "sound": 9, "mouldy": 3}


@pytest.fixture
def session(tmp_path):
    with Session(tmp_path / "trays.seedsession", create=True) as opened:
        yield opened


@pytest.fixture
def tray(tmp_path):
    return write_tray(tmp_path / "in" / "a.jpg", **TRAY)


def prepared(session, *paths, **options):
    return prepare(session.state, "L", tiny_tray_method(), read_inputs(paths), ImportOptions(**options))


def take(session, *paths, **options):
    commit(session, prepared(session, *paths, **options))
    return session.state.lot("L")


def corrected(session, path, change):
    waiting = with_trays_checked(prepared(session, path))
    (picture,) = waiting.intake.samples
    photo = picture.photo.corrected(verbatim("Corrected by hand."), change(picture.photo.survey.tray))
    commit(session, replace(waiting, intake=replace(waiting.intake, samples=(replace(picture, photo=photo),))))
    return session.state.lot("L")


def test_each_seed_is_a_sample_and_the_session_needs_no_other_file(session, tray):
    updates = []
    results = commit(session, prepared(session, tray), Progress(updates.append))
    assert [result for update in updates for _, result in update.results] == results
    content = tray.read_bytes()
    tray.unlink()
    lot = read_session(session.path).lot("L")
    assert list(lot.records) == [f"a #{number}" for number in range(1, 13)] and lot.simulated
    (held,) = lot_trays(lot)
    for index, (record,) in held.records.items():
        kernel = min(
            small_tray(**TRAY).kernels, key=lambda each: math.dist(each.centre, held.photo.seeds[index].centre)
        )
        assert record.summary.best_class == kernel.class_name
    assert sum(record.summary.verdict is Verdict.CLASSIFIED for record in lot.records.values()) >= 10
    assert len({record.stored_sample.photo.file.sha256 for record in lot.records.values()}) == 1
    assert held.photo.source.read() == content
    assert rerun(lot) == []
    assert rerun(read_session(recover(session.path).path).lot("L")) == []


@pytest.mark.parametrize("change", [None, shot_again, lambda picture: picture.rotate(180)])
def test_the_same_seeds_do_not_double_a_lot(session, tray, change):
    take(session, tray)
    lot = take(session, write_tray(tray.with_name("b.jpg"), **TRAY, change=change))
    assert len(lot.records) == 12
    assert [(each.name, "a.jpg" in str(each.reason)) for each in lot.refusals] == [("b", True)]


def test_a_second_shot_in_the_same_import_is_refused_and_other_seeds_are_not(session, tray):
    write_tray(tray.with_name("b.jpg"), **TRAY, change=shot_again)
    write_tray(tray.with_name("c.jpg"), 101, sound=12)
    lot = take(session, tray.parent)
    assert len(lot.records) == 24 and len(lot.refusals) == 1


def test_another_tray_of_the_same_name_replaces_nothing(session, tray):
    take(session, tray)
    lot = take(session, write_tray(tray, 101, sound=12))
    assert "a (2) #12" in lot.records and not any(record.earlier for record in lot.records.values())


def test_a_cut_seed_is_rejected_until_a_second_shot_shows_it_whole(session, tray):
    edge = int(max(kernel.centre[0] for kernel in small_tray(**TRAY).kernels)) + 6
    lot = take(session, write_tray(tray.with_name("cut.jpg"), **TRAY, change=lambda it: it.crop((0, 0, edge, 420))))
    cut = [name for name, record in lot.records.items() if record.summary.reason.code == "seeds.cut"]
    assert cut and len(lot.records) == 12
    lot = take(session, tray)
    assert len(lot.records) == 12
    assert [name for name, record in lot.records.items() if record.earlier] == cut
    assert all(lot.record(name).summary.verdict is not Verdict.REJECTED for name in cut)


def test_one_seed_is_measured_again_alone_and_not_from_a_strange_tray(session, tray):
    take(session, tray)
    with pytest.raises(SeedStationError, match="which seed is a #2"):
        take(session, write_tray(tray.with_name("other.jpg"), 101, sound=12), as_sample="a #2")
    lot = take(session, write_tray(tray.with_name("one.jpg"), 102, mouldy=1), as_sample="a #2")
    assert len(lot.records) == 12 and lot.record("a #2").summary.best_class == "mouldy" and lot.record("a #2").earlier


def test_a_clump_counts_for_its_seeds_and_the_correction_is_on_record(session, tray):
    lot = corrected(session, tray, lambda found: tray_corrections.set_count(found, 0, 3))
    rejected = [name for name, record in lot.records.items() if record.summary.verdict is Verdict.REJECTED]
    assert rejected == ["a #1.1", "a #1.2", "a #1.3"] and len(lot.records) == 14
    state = read_session(session.path)
    assert any("Corrected by hand." in str(entry.description) for entry in state.trail)
    assert lot_trays(state.lot("L"))[0].photo.survey.found.count == 12
    session.set_mass("L", 0.5)
    assert lot_sizes(session.state.lot("L")).thousand_seed_weight is None


def test_sizes_and_a_weight_that_lapses_when_seeds_are_added(session, tray):
    take(session, tray)
    session.set_mass("L", 0.48)
    sizes = lot_sizes(session.state.lot("L"))
    assert sizes.thousand_seed_weight == pytest.approx(40)
    assert sizes.unit == "mm" and sizes.distributions["length"].mean == pytest.approx(6.4, rel=0.08)
    sizes = lot_sizes(take(session, write_tray(tray.with_name("b.jpg"), 101, sound=12, change=lambda same: same)))
    assert sizes.thousand_seed_weight is None and sizes.distributions["length"].seeds == 12
    assert [each.code for each in sizes.remarks] == ["seeds.without_scale", "seeds.weighed_others"]


def test_a_watched_folder_takes_trays(session, tray):
    now = [0.0]
    watch = LotWatch(session, "L", tiny_tray_method(), WatchSettings(tray.parent, 1), lambda: now[0])

    def arrived():
        watch.step()
        now[0] += 1
        return watch.step()

    step = arrived()
    assert len(step.results) == 12 and "12 seeds" in str(step.problems[0])
    write_tray(tray.with_name("b.jpg"), **TRAY, change=shot_again)
    shutil.copy(tray, tray.with_name("c.jpg"))
    assert [result.verdict for result in arrived().results] == [Verdict.REJECTED] * 2
    watch.measure_again("a #2")
    write_tray(tray.with_name("d.jpg"), 101, sound=12)
    assert "which seed is a #2" in str(arrived().problems[0])
    assert len(session.state.lot("L").records) == 12


def test_each_method_says_what_it_found(session, tray):
    Image.new("RGB", (300, 200), "navy").save(empty := tray.with_name("empty.png"))
    assert "No separate seeds" in str(take(session, tray, empty).record("empty").summary.reason)
    single = tiny_photo_method()
    assert (single.card.takes, tiny_tray_method().card.takes) == ("single seed", "tray")
    (result,) = single.classify([read_inputs([tray]).entries[0].sample])
    assert "one seed a photo. Found here: 12 seeds" in str(result.reason)
    with pytest.raises(SeedStationError, match="is a seed on a tray"):
        session.reclassify("L", single, by="Ann", reason="Trying")


def test_a_reference_tray_is_no_lot(session, tray):
    lot = take(session, write_tray(tray, 0, sound=12))
    assert not lot.records and len(lot.refusals) == 1
