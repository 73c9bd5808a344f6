import shutil

from seedstation.cli.main import main


def test_the_window_amends_a_copys_certificate_and_saves_over_no_other_file(measured_lot, tmp_path):
    desk, first, sheet = measured_lot, tmp_path / "first.pdf", tmp_path / "sheet.csv"
    copy = shutil.copy(desk.work.session.path, tmp_path / "copy.h5")
    main(["lot", str(copy), "--lot", "L-1", "--rename", "L-2"])
    assert main(["certify", str(copy), "--lot", "L-2", "--out", str(first), "--approved-by", "Approver"]) == 0
    main(["certify", str(copy), "--lot", "L-2", "--out", str(draft := tmp_path / "draft.pdf")])
    sheet.write_text("Lot,Customer\nL-1,Tea Co\n")
    before = draft.read_bytes(), sheet.read_bytes()

    desk.tab("Report")
    desk.approve()
    desk.click("Issue…")
    desk.click("Issue")
    assert "already has certificate" in desk.text()
    desk.type("Reason", "The lot's ID was wrong")
    desk.click("Issue")
    assert (desk.work.lot.current_certificate.amends is not None, main(["verify", str(first)])) == (True, 1)

    desk.click("Save PDF…", draft)
    assert "was not replaced" in desk.text()
    desk.menu("Export results…", sheet)
    assert "sheet.csv exists" in desk.text()
    assert (draft.read_bytes(), sheet.read_bytes()) == before
