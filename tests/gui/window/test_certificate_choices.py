import json

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from seedstation.certificates import drafts
from seedstation.certificates.issuing import issue
from seedstation.certificates.verification import verify
from seedstation.common.errors import Severity
from seedstation.common.files import station_home
from seedstation.gui import settings
from seedstation.sessions.laboratory import load_laboratory
from tests.support.certified import LOT, record_blank, session_with
from tests.support.pdfs import page_texts


def test_a_chinese_certificate_is_named_issued_and_checked_on_paper(measured_lot, tmp_path):
    desk = measured_lot
    desk.tab("Report")
    desk.pick("Certificate's language", "简体中文 + English")
    assert settings.certificate_language() == "zh+en"
    desk.menu("Class names on certificates…")
    desk.type("dry healthy, 简体中文", "dry mouldy")
    desk.click("Save")
    assert "could be taken for dry mouldy" in desk.text()
    desk.type("dry healthy, 简体中文", "好种子")
    desk.click("Save")
    assert "好种子 / dry healthy" in page_texts(desk.panel.document.pdf)[0]
    desk.approve_and_issue(tmp_path / "c.pdf")
    data = json.loads(verify(tmp_path / "c.pdf").data)
    assert data["language"] == "zh+en"

    drafts.page_image((tmp_path / "c.pdf").read_bytes(), 0, 1240).save(tmp_path / "scan.pdf")
    desk.menu("Verify a certificate…")
    code = data["stamp"]["paper_code"]
    for scanned, answer in ((code, "Genuine code"), (code.replace("/SAMPLES:", "/SAMPLES:1"), "Changed")):
        QTest.keyClicks(desk.front.focusWidget(), scanned)
        QTest.keyClick(desk.front.focusWidget(), Qt.Key.Key_Return)
        desk.settle()
        assert answer in desk.text() and desk.text().count(data["stamp"]["number"]) == 1
    desk.click("Choose a PDF or photo…", tmp_path / "scan.pdf")
    assert "Genuine" not in desk.text()
    desk.click("It is a scan: check its QR code")
    assert "Genuine code" in desk.text()
    desk.click("Close")

    desk.pick("Certificate's language", "English")
    desk.click("Amend…")
    assert desk.rows("Changes") == [["Language", "Chinese and English", "English"]]


def test_a_certificate_in_doubt_is_shown_as_a_warning(desk, tmp_path):
    with session_with(tmp_path / "day.seedsession", ["dry healthy"]) as session:
        issue(session, LOT, approved_by="Approver", out=tmp_path / "c.pdf")
    record_blank("wet", 0.5)
    desk.menu("Verify a certificate…")
    desk.click("Choose a PDF or photo…", tmp_path / "c.pdf")
    assert desk.front.verdict.severity is Severity.WARNING
    assert "Genuine, but in doubt" in desk.text() and "failed its check" in desk.text()


def test_each_approver_has_a_signature_of_their_own(desk, tmp_path):
    Image.new("L", (60, 20)).save(tmp_path / "ink.png")
    desk.menu("Laboratory details…")
    dialog = desk.front
    for name in ("Li Wei", "Deputy"):
        desk.type("Approver", name)
        assert dialog.signature.picture is None
        desk._chosen = [tmp_path / "ink.png"]
        dialog.signature.choose_button.click()
        desk.settle()
    dialog.signature.remove_button.click()
    desk.click("Save")
    assert [each.name for each in load_laboratory(station_home()).signatures] == ["Li Wei"]


def test_an_emoji_is_pointed_out_at_the_draft_or_the_approval_and_nothing_typed_is_lost(measured_lot):
    desk = measured_lot
    desk.tab("Report")
    desk.type("Origin", "North slope 🌱")
    assert 'The field "Origin" needs changing' in desk.text()
    assert desk.work.lot.details.origin == desk.find("Origin").text() == "North slope 🌱"
    desk.type("Origin", "North slope")
    assert desk.panel.document
    desk.click("Approve…")
    desk.type("Your name", "Reviewer 🌱")
    desk.click("Approve")
    assert 'The field "Approved by" needs changing' in desk.text()
    assert desk.front.name.currentText() == "Reviewer 🌱"
    assert desk.work.lot.approval is None
