import math
from dataclasses import replace
from datetime import date, timedelta
from threading import Event

import numpy as np
import pytest

from seedstation.common.errors import Cancelled, SeedStationError
from seedstation.common.files import SourceFile
from seedstation.common.progress import Progress
from seedstation.instruments.duplicates import Originals
from seedstation.instruments.intake import settled
from seedstation.instruments.samples import Sample, Scan
from seedstation.methods.method import pack
from seedstation.methods.results import Result, Verdict
from seedstation.photos.decoding import Photo
from seedstation.sessions import trail
from seedstation.sessions.conformity import lot_result
from seedstation.sessions.lot_details import LotDetails
from seedstation.sessions.records import Change, CheckKind
from seedstation.sessions.review import concerns, review_order
from seedstation.sessions.session import read_session, session_path, start_session
from seedstation.sessions.specifications import Specification
from seedstation.spectra.spectrum import Spectrum, Unit
from tests.support.sessions import (
    AXIS,
    HEALTHY,
    MOULDY,
    CardOnly,
    add_answers,
    card_only_method,
    given_result,
    noise_sample,
)

SIGNED = {"by": "Reviewer", "reason": "Seen under the microscope"}


def blank(name, water=0.0):
    values = 0.01 + water * (np.exp(-(((AXIS - 3450) / 150) ** 2)) + 0.4 * np.exp(-(((AXIS - 1640) / 30) ** 2)))
    return Scan(name, SourceFile.holding(name, values.tobytes()), 0, Spectrum(name, AXIS, values, Unit.ABSORBANCE))


def add_one(session, sample, answer, again=False, **how):
    changes = {sample.name: Change.REPLACEMENT} if again else {}
    session.add_results("L1", card_only_method(), [sample], [given_result(sample.name, answer)], again=changes, **how)
    return session.state.lot("L1")


def test_reopening_gives_back_scans_results_and_method(session):
    details = LotDetails("Mühle & <Öl>", sampled_on=date(2026, 3, 1))
    session.describe_lots({"L1": details})
    add_answers(session, [HEALTHY, "rejected"])

    lot = read_session(session.path).lot(" l1 ")

    scan, original = lot.record("s1").sample.scans[2], noise_sample("s1", 1).scans[2]
    assert scan.source.read() == original.source.read()
    assert np.array_equal(scan.spectrum.values, original.spectrum.values)
    assert (scan.name, scan.spectrum.details, lot.details) == ("s1_3", {"analyst": "分析员"}, details)
    assert lot.record("s1").result.as_record() == given_result("s1", HEALTHY).as_record()
    assert np.array_equal(lot.record("s1").result.spectrum, given_result("s1", HEALTHY).spectrum)
    assert lot.method.card == card_only_method().card
    assert np.array_equal(lot.method.axis, AXIS)


def test_photos_and_heat_maps_come_back(session):
    photo = Photo(SourceFile.holding("a.jpg", b"pixels"), "fingerprint", b"small")
    heat = np.arange(6, dtype=">f4").reshape(2, 3).T
    result = replace(given_result("a", HEALTHY), spectrum=None, evidence=heat)
    session.add_results("L1", card_only_method(), [Sample("a", photo=photo)], [result])

    record = read_session(session.path).lot("L1").record("a")
    assert (record.sample.photo.source.read(), record.sample.photo.thumbnail) == (b"pixels", b"small")
    assert np.array_equal(record.result.evidence, heat)


def test_a_table_shared_by_many_samples_is_stored_once(session):
    table = SourceFile.holding("table.csv", np.random.default_rng(0).bytes(1_000_000))
    for number in range(4):
        sample = noise_sample(f"row {number}", number, scans=1)
        add_one(session, replace(sample, scans=(replace(sample.scans[0], source=table, index=number),)), HEALTHY)
    assert 1_000_000 < session.path.stat().st_size < 1_500_000


def test_a_result_that_is_not_a_number_can_be_saved(session):
    result = Result("s", Verdict.UNKNOWN, confidence=np.float32("nan"), probabilities={HEALTHY: math.nan})
    session.add_results("L1", card_only_method(), [noise_sample("s", 0)], [replace(result, map_position=(math.inf, 0))])
    assert read_session(session.path).lot("L1").record("s").summary.confidence is None


def test_a_snapshot_does_not_change(session):
    before = add_answers(session, [HEALTHY])
    add_answers(session, [MOULDY])
    assert list(before.records) == ["s1"]
    assert before.record("s1").sample.scans[0].source.read()


def test_a_name_is_not_used_twice(session):
    add_answers(session, [MOULDY])
    with pytest.raises(SeedStationError, match="already has a sample named s1"):
        add_one(session, noise_sample("s1", 9), HEALTHY)
    assert session.state.lot("L1").record("s1").class_name == MOULDY


def test_a_rejected_seed_measured_again_counts_once_and_keeps_its_first_result(session):
    add_answers(session, ["rejected"])
    lot = add_one(session, noise_sample("s1", 9), HEALTHY, again=True)
    (first,) = lot.record("s1").earlier
    assert (lot_result(lot).total, first.summary.verdict) == (1, "rejected")
    assert first.sample.scans[0].source.read() == noise_sample("s1", 1).scans[0].source.read()


def test_retesting_until_a_pass_is_put_before_the_reviewer(session):
    add_answers(session, [MOULDY])
    lot = add_one(session, noise_sample("s1", 9), HEALTHY, again=True)
    assert list(map(str, concerns(lot.record("s1")))) == ["Was dry mouldy before it was measured again."]


def test_a_duplicate_even_of_a_replaced_scan_is_on_record_but_not_a_seed(session):
    add_answers(session, ["rejected"])
    lot = add_one(session, noise_sample("s1", 9), HEALTHY, again=True)
    session.approve("L1", by="Reviewer")
    copy = settled(Originals(lot.ever_held()).admit(noise_sample("copy", 1)))

    lot = add_one(session, copy, "rejected")

    assert (list(lot.records), [refusal.name for refusal in lot.refusals]) == (["s1"], ["copy"])
    assert lot.approval


def test_a_lot_changes_method_only_on_record(session):
    other = card_only_method(per_class=30)
    add_answers(session, [MOULDY, MOULDY])
    session.override("L1", "s1", "soaked mouldy", **SIGNED)
    session.exclude("L1", "s2", **SIGNED)
    with pytest.raises(SeedStationError, match="another method"):
        add_answers(session, [HEALTHY], method=other)

    session.reclassify("L1", other, **SIGNED)

    lot = add_answers(session, [HEALTHY], method=other)
    assert [record.class_name for record in lot.records.values()] == ["soaked mouldy", None, HEALTHY]
    assert lot.record("s1").earlier[0].override.class_name == "soaked mouldy"
    assert lot.record("s1").earlier[0].method.sha256 == card_only_method().sha256


def test_an_override_lapses_on_record_where_the_new_method_lacks_its_class(session):
    add_answers(session, [MOULDY])
    session.override("L1", "s1", HEALTHY, **SIGNED)
    card = card_only_method().card
    other = replace(card, rule=replace(card.rule, classes=("sound", *card.classes[1:])))
    session.reclassify("L1", CardOnly(pack(other, {}, {})), **SIGNED)
    assert session.state.lot("L1").record("s1").override is None
    assert "Overrides lapsed: s1." in str(session.state.trail[-1].description)


def test_a_simulated_lot_stays_marked(session):
    add_answers(session, [HEALTHY], method=card_only_method(simulated=True))
    session.reclassify("L1", card_only_method(), **SIGNED)
    assert read_session(session.path).lot("L1").simulated


def test_an_override_stands_beside_the_models_answer(session):
    add_answers(session, ["ambiguous"])
    session.override("L1", "s1", " Dry  MOULDY", **SIGNED)
    record = session.state.lot("L1").record("s1")
    assert (record.class_name, record.summary.verdict, record.override.by) == (MOULDY, "ambiguous", "Reviewer")
    session.withdraw_decision("L1", "s1", **SIGNED)
    assert session.state.lot("L1").record("s1").class_name is None


@pytest.mark.parametrize(
    ("sample", "class_name", "by", "reason", "message"),
    [
        ("s1", MOULDY, " ", "why", "name is needed"),
        ("s1", MOULDY, "who", "", "reason is needed"),
        ("s1", "green", "who", "why", "no class green"),
        ("s9", MOULDY, "who", "why", "no sample named s9"),
        ("s1", MOULDY, "who", "\udc80", "not valid Unicode"),
    ],
)
def test_a_faulty_override_changes_nothing(session, sample, class_name, by, reason, message):
    add_answers(session, [HEALTHY])
    before = session.path.read_bytes()
    with pytest.raises(SeedStationError, match=message):
        session.override("L1", sample, class_name, by=by, reason=reason)
    assert session.path.read_bytes() == before


@pytest.mark.parametrize(
    "change",
    [
        lambda session: add_answers(session, [HEALTHY]),
        lambda session: session.describe_lots({"L1": LotDetails("Another")}),
        lambda session: session.rename_lot("L1", "l1"),
        lambda session: session.set_specification("L1", Specification.at_most((MOULDY,), 0.1)),
        lambda session: session.override("L1", "s1", MOULDY, **SIGNED),
        lambda session: session.exclude("L1", "s1", **SIGNED),
        lambda session: session.reclassify("L1", card_only_method(per_class=30), **SIGNED),
        lambda session: session.add_check("L1", CheckKind.BLANK, blank("b")),
    ],
)
def test_any_change_voids_the_approval(session, change):
    add_answers(session, [HEALTHY])
    session.approve("L1", by="Reviewer")
    change(session)
    state = read_session(session.path)
    assert state.lot("L1").approval is None
    assert str(state.trail[-1].description).endswith("The approval by Reviewer is void.")


def test_other_lots_and_unchanged_details_leave_the_approval(session):
    add_answers(session, [HEALTHY])
    session.approve("L1", by="Reviewer")
    add_answers(session, [HEALTHY], "L2")
    session.describe_lots({"L1": LotDetails()})
    assert session.state.lot("L1").approval.by == "Reviewer"


def test_only_what_the_reviewer_saw_is_approved(session):
    seen = add_answers(session, [HEALTHY])
    add_answers(session, [MOULDY])
    with pytest.raises(SeedStationError, match="has changed since"):
        session.approve("L1", by="Reviewer", revision=seen.revision)


def test_the_trail_keeps_old_and_new_values(session):
    session.describe_lots({"L1": LotDetails("First")})
    session.describe_lots({"L1": LotDetails("Second")})
    assert str(session.state.trail[-1].description) == 'Customer changed from "First" to "Second".'


def test_a_blank_covers_its_day_until_the_next_one(session, monkeypatch):
    today = trail.now()
    monkeypatch.setattr(trail, "now", lambda: today)
    add_answers(session, [HEALTHY])
    session.add_check("L1", CheckKind.BLANK, blank("dry"))
    add_answers(session, [HEALTHY])
    session.add_check("L1", CheckKind.BLANK, blank("wet", water=0.5))
    add_answers(session, [HEALTHY])
    monkeypatch.setattr(trail, "now", lambda: today + timedelta(days=1))
    lot = add_answers(session, [HEALTHY])

    linked = [[check.name for check in record.checks.values()] for record in lot.records.values()]
    assert linked == [["dry"], ["dry"], ["wet"], []]
    assert review_order(lot)[0].name == "s3"


def test_exceptions_come_first(session):
    add_answers(session, [HEALTHY, MOULDY, "ambiguous", "rejected"])
    session.override("L1", "s2", HEALTHY, **SIGNED)
    assert [record.name for record in review_order(session.state.lot("L1"))] == ["s4", "s3", "s2", "s1"]


def test_a_cancelled_save_leaves_no_trace(session):
    before, cancel = session.path.read_bytes(), Event()
    with pytest.raises(Cancelled):
        add_one(session, noise_sample("s", 0, scans=30), HEALTHY, progress=Progress(lambda _: cancel.set(), cancel))
    assert (session.state.lots, session.path.read_bytes()) == ({}, before)


def test_a_renamed_sample_keeps_its_place_its_history_and_its_decision(session):
    add_answers(session, [HEALTHY, MOULDY, HEALTHY])
    session.reclassify("L1", card_only_method(per_class=50), **SIGNED)
    session.override("L1", "s2", MOULDY, **SIGNED)
    session.approve("L1", by="Reviewer")
    before = concerns(session.state.lot("L1").record("s2"))

    session.rename_sample("L1", "s2", " second ")

    state = read_session(session.path)
    lot, record = state.lot("L1"), state.lot("L1").record("second")
    assert (list(lot.records), lot.approval) == (["s1", "second", "s3"], None)
    assert (record.result.sample, record.class_name, record.earlier[0].class_name) == ("second", MOULDY, MOULDY)
    assert (record.change, record.before_measured_again) == (Change.RECLASSIFIED, ())
    assert concerns(record) == before
    assert 'from "s2" to "second"' in str(state.trail[-1].description)


@pytest.mark.parametrize(("sample", "name"), [("s1", "S2"), ("s1", " "), ("s9", "ninth")])
def test_a_rename_needs_a_sample_and_a_free_name(session, sample, name):
    add_answers(session, [HEALTHY, MOULDY])
    with pytest.raises(SeedStationError):
        session.rename_sample("L1", sample, name)
    assert list(read_session(session.path).lot("L1").records) == ["s1", "s2"]


@pytest.mark.parametrize(
    ("lot_id", "name"),
    [
        ("B-17", "Lot B-17"),
        ("CON", "Lot CON"),
        ("../a:b*", "Lot a b"),
        ("茶籽 7", "Lot 茶籽 7"),
        ("x" * 300, "Lot " + "x" * 60),
    ],
)
def test_any_lot_id_names_a_session_inside_the_folder(lot_id, name, tmp_path):
    with start_session(tmp_path / "new", lot_id) as session:
        assert session.path == session_path(tmp_path / "new", lot_id) == tmp_path / "new" / f"{name}.seedsession"


def test_a_lot_started_twice_replaces_neither_a_session_nor_a_lot(tmp_path):
    with start_session(tmp_path, "L1") as first, start_session(tmp_path, "L1") as second:
        first.add_lot("L1", LotDetails("First"))
        with pytest.raises(SeedStationError, match="already has a lot"):
            first.add_lot("L1", LotDetails("Second"))
    assert (second.path.stem, dict(second.state.lots)) == ("Lot L1 (2)", {})
    assert read_session(first.path).lot("L1").details.customer == "First"
