"""Nothing is lost, and nothing is changed without its name and reason."""

import pytest
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtTest import QTest

from seedstation.backups.schedule import Outcome, set_daily_folder
from seedstation.certificates import keys
from seedstation.certificates.drafts import page_count
from seedstation.certificates.verification import verify
from seedstation.common.files import station_home
from seedstation.common.progress import SILENT
from seedstation.gui.pdf_view import print_pdf
from seedstation.gui.safekeeping import backup_job
from seedstation.methods.options import TrainingOptions
from seedstation.methods.training import train
from seedstation.sessions.laboratory import load_laboratory
from seedstation.sessions.register import Register
from seedstation.sessions.session import Session, read_session
from tests.support.certified import write_lab_key
from tests.support.methods import reference_samples, write_samples

REVIEW = "Samples, exceptions first"


def test_a_second_window_on_a_session_is_told_so(empty_lot, sit_down):
    second = sit_down(empty_lot.work.session.path)
    assert "is in use by another SeedStation window" in second.text()
    assert second.work.session is None


def test_closing_during_a_save_finishes_it_and_frees_the_session(empty_lot, scans):
    path = empty_lot.work.session.path
    empty_lot.drop(scans)
    empty_lot.click("Accept and classify", wait=False)
    empty_lot.close()
    with Session(path) as session:
        assert len(session.state.lot("L-1").records) == 4


def test_closing_during_training_asks_first(desk, tmp_path):
    desk.click("Make a method")
    desk.drop(write_samples(tmp_path, reference_samples(4)))
    desk.tab("3  Train")
    desk.click("Train", wait=False)
    assert not desk.window.close()
    desk.click("Close anyway")
    assert not desk.window.isVisible()


def test_a_cancelled_save_keeps_the_batch_for_another_try(empty_lot, scans):
    desk = empty_lot
    desk.drop(scans)
    desk.work.jobs.in_order(lambda _: None)  # holds the lane, so that Cancel comes first
    desk.click("Accept and classify", wait=False)
    desk.window.progress.cancel_button.click()
    desk.settle()
    assert not read_session(desk.work.session.path).lot("L-1").records
    desk.click("Accept and classify")
    assert len(desk.work.lot.records) == 4


def test_half_typed_details_are_saved_on_closing(empty_lot):
    path = empty_lot.work.session.path
    empty_lot.tab("Report")
    QTest.keyClicks(empty_lot.find("Origin"), "Hunan")
    empty_lot.close()
    assert read_session(path).lot("L-1").details.origin == "Hunan"


def test_a_date_that_could_mean_two_days_is_refused(empty_lot):
    empty_lot.tab("Report")
    empty_lot.type("Received on", "03/04/2026")
    assert "could be 4 March 2026 or 3 April 2026" in empty_lot.text()
    assert empty_lot.find("Received on").text() == ""
    empty_lot.type("Received on", "25/3/2026")
    assert empty_lot.find("Received on").text() == "2026-03-25"


def test_a_sample_sheet_adds_lots_that_keep_their_own_details(empty_lot, tmp_path):
    desk = empty_lot
    (tmp_path / "sheet.csv").write_text("Lot;Customer\nL-1;First\nL-2;Second\n", encoding="utf-8")
    desk.tab("Report")
    desk.click("Sample sheet…", tmp_path / "sheet.csv")
    assert desk.find("Customer").text() == "First"
    QTest.keyClicks(desk.find("Notes"), "Of the first")
    desk.pick("Lot", "L-2")
    desk.click("Choose a method…")
    desk.click("Use it")
    assert desk.work.method.card.name == "Tea seeds"
    desk.tab("Report")
    assert (desk.find("Customer").text(), desk.find("Notes").text()) == ("Second", "")
    assert [lot.details.notes for lot in desk.work.state.lots.values()] == ["Of the first", ""]


def test_a_lot_started_twice_never_replaces_the_first(measured_lot):
    desk, first = measured_lot, measured_lot.work.session.path
    desk.menu("Start a lot…")
    desk.type("Lot ID", "L-1")
    desk.click("Add scans later")
    assert "started before" in desk.text()
    with Session(first) as session:
        assert len(session.state.lot("L-1").records) == 4


def test_a_decision_needs_a_name_and_a_reason_and_can_be_withdrawn(measured_lot):
    desk = measured_lot
    desk.select(REVIEW, "seed002")
    desk.click("Exclude…")
    desk.click("Exclude")
    assert "is needed" in desk.text()
    desk.click("Cancel")
    desk.decide("Override", "Judged by eye", "dry healthy")
    assert ["seed002", "dry healthy", ""] in desk.rows(REVIEW)
    desk.decide("Withdraw", "Wrong seed")
    assert desk.work.lot.records["seed002"].class_name == "dry mouldy"


def test_a_saved_sample_is_renamed_and_stays_in_view(measured_lot):
    desk = measured_lot
    desk.tab("Import")
    desk.click("Rename…")
    desk.type("New name", "last")
    desk.click("Rename")
    assert [row[0] for row in desk.rows("Samples")] == ["seed001", "seed002", "seed003", "last"]
    assert desk.work.record.name == "last"


@pytest.mark.parametrize("typed", ["2,5", "2.5"])
def test_a_limit_takes_either_decimal_mark(empty_lot, typed):
    desk = empty_lot
    desk.click("Specification…")
    desk.tick("Classes", "dry mouldy")
    desk.find("At most").selectAll()
    QTest.keyClicks(desk.find("At most"), typed)
    desk.click("Save")
    assert desk.work.lot.specification.first.limit == 0.025


def test_another_method_reclassifies_on_record(measured_lot, tmp_path):
    desk = measured_lot
    train(reference_samples(), TrainingOptions(name="Newer", model="pls-da")).save(tmp_path / "newer.method")
    desk.menu("Change the method…")
    desk.click("From a file…", tmp_path / "newer.method")
    desk.pick("Reason", "The wrong method")
    desk.type("Your name", "Reviewer")
    desk.click("Classify again")
    assert desk.work.method.card.name == "Newer"
    assert all(len(record.earlier) == 1 for record in desk.work.lot.records.values())


def test_an_approved_lot_is_not_changed_without_asking(measured_lot, scans):
    desk = measured_lot
    desk.tab("Report")
    desk.approve()
    desk.menu("Check a blank pellet…", scans / "seed001_1.sp")
    assert "voids the approval by Reviewer" in desk.text()
    desk.click("Cancel")
    assert desk.work.lot.approval
    desk.menu("Check a blank pellet…", scans / "seed001_1.sp")
    desk.click("Change it")
    assert any("needs approving again" in message.cause for message in desk.window.messages.messages)


def test_reopening_enters_a_certificate_that_a_crash_kept_from_the_register(measured_lot, monkeypatch, tmp_path):
    desk, register = measured_lot, Register(station_home())
    desk.tab("Report")
    with monkeypatch.context() as crash:
        crash.setattr(Register, "enter", lambda *_: None)
        desk.approve_and_issue(tmp_path / "issued.pdf")
    assert not register.search()
    desk.menu("Close the session")
    desk.click("Reopen")
    assert [entry.lot for entry in register.search()] == ["L-1"]


def test_a_damaged_session_is_recovered_beside_itself(measured_lot):
    desk, path = measured_lot, measured_lot.work.session.path
    desk.menu("Close the session")
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 4
    path.write_bytes(content)
    desk.click("Reopen")
    desk.click("Recover")
    assert len(desk.rows(REVIEW)) == 4
    assert desk.work.session.path != path
    assert path.read_bytes() == content


def test_text_that_cannot_be_printed_is_named_in_place_of_the_preview(measured_lot):
    measured_lot.tab("Report")
    measured_lot.type("Customer", "Seeds \N{SEEDLING}")
    assert "The certificate cannot be made yet" in measured_lot.text()
    assert not measured_lot.find("Save PDF…").isEnabled()
    obstacle = measured_lot.panel.steps.obstacle
    assert obstacle.isVisible() and "U+1F331" in obstacle.label.text()
    measured_lot.type("Customer", "Seeds")
    assert not obstacle.isVisible()


def test_a_draft_is_not_saved_over_a_certificate(measured_lot, tmp_path, messages):
    desk, path = measured_lot, tmp_path / "issued.pdf"
    desk.tab("Report")
    draft = desk.panel.document
    desk.approve_and_issue(path)
    desk.panel.document = draft
    desk.click("Save PDF…", path)
    assert "issued.pdf is signed" in messages[-1].cause
    assert verify(path).genuine


def test_the_laboratorys_key_is_unlocked_at_issue(measured_lot, tmp_path):
    desk, fingerprint = measured_lot, write_lab_key(tmp_path / "lab.p12")
    desk.menu("Signing keys…")
    desk.click("Use the laboratory's key…", tmp_path / "lab.p12")
    desk.type("Password", "open sesame")
    desk.click("Use this key")
    assert fingerprint in desk.text()
    desk.click("Export the public key…", tmp_path / "lab.cer")
    desk.select("Trusted keys", "Valley Seeds")
    desk.click("Stop trusting…")
    desk.click("Stop trusting")
    assert fingerprint not in [key.fingerprint for key in keys.trusted_keys()]
    desk.click("Trust a key from a file…", tmp_path / "lab.cer")
    desk.click("Trust")
    desk.click("Close")

    desk.tab("Report")
    desk.approve()
    desk.click("Issue…")
    desk.click("Issue")
    assert "is locked" in desk.text()
    desk.type("The key's password", "open sesame")
    desk.click("Issue")
    desk.click("Save PDF…", tmp_path / "signed.pdf")
    verification = verify(tmp_path / "signed.pdf")
    assert (verification.genuine, verification.key.fingerprint) == (True, fingerprint)


def test_the_chosen_pages_are_printed(measured_lot, tmp_path):
    measured_lot.tab("Report")
    document, printer = measured_lot.panel.document, QPrinter()
    printer.setOutputFileName(str(tmp_path / "printed.pdf"))
    printer.setFromTo(2, 2)
    print_pdf(document.pdf, document.page_count, printer, SILENT)
    assert page_count((tmp_path / "printed.pdf").read_bytes()) == 1 < document.page_count


def test_a_backup_that_falls_due_during_another_waits_its_turn(desk, tmp_path):
    set_daily_folder(tmp_path)
    outcomes = []
    for _ in range(3):
        desk.window.jobs.alongside(backup_job(), outcomes.append, outcomes.append)
    desk.settle()
    assert [type(each) for each in outcomes] == [Outcome] * 3


def test_the_station_is_backed_up_and_restored(desk, tmp_path):
    for name in ("Before", "After"):
        desk.menu("Laboratory details…")
        desk.type("Name", name)
        desk.click("Save")
        desk.menu("Backups…")
        desk.click("Save as one file…", tmp_path / f"{name}.zip")
        if name == "Before":
            desk.type("Passphrase", "four unrelated words")
            desk.type("Again", "four unrelated words")
            desk.click("Save")
        desk.click("Check a backup…", tmp_path / f"{name}.zip")
        assert "is intact" in desk.text()
        desk.click("Close")
    desk.menu("Restore the station…", tmp_path / "Before.zip")
    desk.click("Restore")
    assert load_laboratory(station_home()).name == "Before"
