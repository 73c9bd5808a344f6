"""The specification, the lot's result as the window tells it, and reviewing many samples at once."""

import threading

import pytest
from PySide6.QtCore import Qt

from seedstation.common.files import station_home
from seedstation.gui.theme import against_mark, verdict_mark
from seedstation.methods.results import Verdict
from seedstation.sessions import conformity
from seedstation.sessions.specifications import Limit, Specification, save_specification, saved_specifications
from tests.support.methods import lot_samples, sample_of, seed_sample, seed_scans, write_samples

HEALTHY, MOULDY, SOAKED = "dry healthy", "dry mouldy", "soaked healthy"
REVIEW = "Samples, exceptions first"
WIDE = Specification((Limit((MOULDY,), 0.6),), "Feed")


def change(desk, make):
    desk.work.change(lambda session, _: make(session))
    desk.settle()


def set_limit(row, class_name, percent, direction="At most"):
    row.direction.setCurrentText(direction)
    row.share.setValue(percent)
    row.classes.findItems(class_name, Qt.MatchFlag.MatchExactly)[0].setCheckState(Qt.CheckState.Checked)


def test_several_limits_are_named_kept_and_planned_for(empty_lot):
    desk = empty_lot
    desk.click("Specification…")
    desk.tick("Classes", MOULDY)
    desk.type("At most", "40")
    desk.click("Add a limit")
    assert not desk.find("Save").isEnabled()
    set_limit(desk.front.grades[0].rows[1], HEALTHY, 50, "At least")
    desk.type("Name", "Export")
    advised = desk.find("Number of seeds").value()
    assert f"a quarter of the limit takes {advised}." in desk.text()
    desk.click("Save")
    expected = Specification((Limit((MOULDY,), 0.4), Limit((HEALTHY,), 0.5, at_least=True)), "Export")
    assert [desk.work.lot.specification] == saved_specifications(station_home()) == [expected]
    assert desk.work.lot.planned_seeds == advised


def test_a_saved_specification_is_replaced_or_forgotten_only_when_asked(empty_lot):
    desk = empty_lot
    save_specification(station_home(), WIDE)
    desk.click("Specification…")
    desk.pick("Name", "Feed")
    desk.type("At most", "70")
    desk.click("Save")
    assert (desk.work.lot.specification.first.limit, saved_specifications(station_home())) == (0.7, [WIDE])
    desk.click("Specification…")
    desk.click("Replace the saved one of this name")
    desk.click("Save")
    assert saved_specifications(station_home()) == [desk.work.lot.specification]
    desk.click("Specification…")
    desk.click("Forget…")
    desk.click("Forget")
    assert saved_specifications(station_home()) == []


def test_grades_are_ordered_shown_and_offered_to_the_next_lot(empty_lot, tmp_path):
    desk = empty_lot
    save_specification(station_home(), WIDE)
    desk.click("Specification…")
    desk.tick("Classes", MOULDY)
    desk.type("Name", "Prime")
    desk.click("Add a lower grade")
    desk.pick("Name", "Feed")
    desk.type("Number of seeds", "0")
    desk.click("Save")
    desk.drop(write_samples(tmp_path / "scans", lot_samples([HEALTHY] * 10)))
    desk.click("Accept and classify")
    assert desk.work.lot.planned_seeds is None
    assert "Conforms, grade Feed. The lot has concluded, so you may stop measuring." in desk.text()
    assert "more could reach Prime" in desk.text()
    desk.click("Specification…")
    assert "The number of seeds can no longer be fixed" in desk.text()
    assert not desk.front.plan.isVisible()
    desk.click("Cancel")

    desk.menu("Start a lot…")
    assert desk.find("Specification").currentText() == "Grades: Prime, Feed"
    desk.type("Number of seeds", "30")
    desk.click("Add scans later")
    assert ([each.name for each in desk.work.lot.specifications], desk.work.lot.planned_seeds) == (
        ["Prime", "Feed"],
        30,
    )


def test_the_usual_specification_costs_no_click_and_a_whole_folder_fixes_its_number(desk, tmp_path):
    save_specification(station_home(), WIDE)
    save_specification(station_home(), Specification((Limit(("broken",), 0.1),), "For another method"))
    desk.click("Start a lot")
    assert list(map(desk.find("Specification").itemText, range(3))) == ["None yet", str(WIDE), ""]
    desk.pick("Specification", "Feed")
    desk.click("Add scans later")
    desk.menu("Close the session")

    desk.clicks = 0
    desk.click("Start a lot")
    desk.click("Import a folder…", write_samples(tmp_path / "B-18", lot_samples([HEALTHY] * 5)))
    assert desk.panel.review.all_seeds.isVisible()
    desk.click("Accept and classify")
    desk.click("Go to Report")
    assert (desk.clicks, desk.work.lot.specification, desk.work.lot.planned_seeds) == (5, WIDE, 5)
    desk.click("Approve…")
    assert all(each in desk.text() for each in ("you may stop", "5 of 5 planned", "Conforms: at most 60"))


def test_a_result_is_worked_out_once_for_all_panels_and_never_on_the_main_thread(measured_lot, monkeypatch):
    desk, threads, work_out = measured_lot, [], conformity._worked_out
    monkeypatch.setattr(
        conformity, "_worked_out", lambda lot: threads.append(threading.current_thread()) or work_out(lot)
    )
    change(desk, lambda session: session.set_specification("L-1", WIDE))
    late = "The specification was set after results were known."
    assert late in desk.text()
    desk.tab("Import")
    desk.tab("Report")
    assert late in desk.text()
    desk.click("Approve…")
    assert late in desk.text() and "Inconclusive: at most 60" in desk.text()
    assert len(threads) == 1 and threads[0] is not threading.main_thread()


def test_a_lot_that_does_not_fit_says_so_and_shows_no_class(measured_lot):
    desk = measured_lot
    desk.tab("Report")
    desk.type("Species", "Wheat")
    assert "The lot does not fit the method" in desk.text()
    desk.tab("Classification")
    desk.select(REVIEW, "seed002")
    assert "Correct the species, or use a method for it." in desk.text()
    verdicts = desk.panel.verdicts
    assert not (verdicts.card.probabilities.bars or verdicts.evidence.bands)
    seen = [desk.text(), desk.rows(REVIEW)]
    desk.click("Exclude…")
    seen.append(desk.text())
    desk.click("Cancel")
    desk.tab("Import")
    seen.append(desk.rows("Samples"))
    assert HEALTHY not in str(seen) and MOULDY not in str(seen)


def test_only_a_wanted_class_gets_a_tick(measured_lot):
    desk = measured_lot

    def marks():
        table = desk.panel.verdicts.table
        found = {record.class_name: table.model().columns[1].mark(record) for record in table.rows}
        return found[HEALTHY], found[MOULDY]

    tick = verdict_mark(Verdict.CLASSIFIED)
    healthy, mouldy = marks()
    assert healthy.colour != mouldy.colour and tick.shape not in (healthy.shape, mouldy.shape)
    change(desk, lambda session: session.set_specification("L-1", WIDE))
    assert [mark.shape for mark in marks()] == [tick.shape, against_mark().shape]


@pytest.fixture
def doubtful_lot(empty_lot, tmp_path):
    """Two clear seeds, one between two classes, two scraps of plastic and a pellet that is too thick."""
    between = sample_of("between", seed_scans(HEALTHY, [1, 50]) ** 0.62 * seed_scans(MOULDY, [1, 50]) ** 0.38)
    samples = [
        *lot_samples([HEALTHY, MOULDY, "plastic", "plastic"]),
        between,
        seed_sample("thick", HEALTHY, 9, thickness=12),
    ]
    change(empty_lot, lambda session: session.set_specification("L-1", WIDE))
    empty_lot.drop(write_samples(tmp_path / "scans", samples))
    empty_lot.click("Accept and classify")
    return empty_lot


def test_review_counts_down_and_takes_many_samples_at_once(doubtful_lot):
    desk = doubtful_lot
    assert "4 left to review" in desk.text()
    (answer,) = [row[1] for row in desk.rows(REVIEW) if row[0] == "between"]
    assert set(answer.split(" or ")) == {HEALTHY, MOULDY}

    desk.select(REVIEW, "between")
    desk.click("Reviewed, leave it…")
    desk.type("Your name", "Technician")
    desk.click("Mark as reviewed")
    assert "3 left to review" in desk.text()
    assert desk.work.selection == desk.work.standing.waiting[:1]

    desk.click("Select all that wait")
    desk.decide("Exclude", "Not seeds")
    assert "nothing left to review" in desk.text()
    assert {name for name, each in desk.work.lot.records.items() if each.exclusion} == {"seed003", "seed004", "thick"}
    desk.decide("Override", "Judged by eye", SOAKED)
    assert [each.class_name for each in desk.work.lot.records.values()].count(SOAKED) == 3
    desk.decide("Withdraw", "Entered by mistake")
    assert "3 left to review" in desk.text()


def test_the_technician_is_told_that_an_adverse_result_stays(doubtful_lot, tmp_path):
    desk, stays = doubtful_lot, "The first result stays on the certificate"
    for sample, adverse in (("seed001", False), ("seed002", True), ("seed003", True), ("thick", False)):
        for decision in ("Override…", "Exclude…"):
            desk.select(REVIEW, sample)
            desk.click(decision)
            assert (stays in desk.text()) == adverse, sample
            desk.click("Cancel")
    desk.select(REVIEW, "between")
    desk.click("Measure again…")
    assert stays in desk.text()
    desk.click("Cancel")
    (tmp_path / "bench").mkdir()
    desk.window.workspace.watch.start(tmp_path / "bench", 3, take_old=False)
    desk.click("Measure again…")
    assert stays in desk.text()


def test_needing_approval_again_is_said_only_while_it_is_true_of_the_lot_in_view(measured_lot):
    desk = measured_lot

    def void():
        change(desk, lambda session: session.approve("L-1", by="Reviewer"))
        change(
            desk,
            lambda session: session.rename_sample(
                "L-1", (name := next(iter(session.state.lot("L-1").records))), f"{name}x"
            ),
        )
        assert "needs approving again" in desk.text()

    void()
    desk.tab("Report")
    desk.approve()
    assert "needs approving again" not in desk.text()
    void()
    desk.menu("Start a lot…")
    desk.click("Add scans later")
    assert "needs approving again" not in desk.text()
