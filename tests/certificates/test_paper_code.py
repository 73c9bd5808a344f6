import io
import json
import re
import shutil
import subprocess
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from seedstation.certificates import drafts, keys
from seedstation.certificates.certificate import draft_pdf
from seedstation.certificates.content import Stamp, lot_content
from seedstation.certificates.issuing import issue
from seedstation.certificates.paper_code import PaperCode, _escaped, codes_in, signed_code
from seedstation.certificates.typesetting.pdf_pages import embedded_data
from seedstation.certificates.verification import Status, verify_code, verify_paper
from seedstation.cli.main import main
from seedstation.common.errors import SeedStationError
from seedstation.sessions.laboratory import Laboratory
from seedstation.sessions.lot_details import LotDetails
from seedstation.sessions.specifications import Limit, Specification
from tests.support.certified import LOT, session_with, write_lab_key

A4_AT_150_DPI = 1240


def code_of(certificate):
    return json.loads(embedded_data(certificate.pdf()))["stamp"]["paper_code"]


def page_one(pdf):
    return drafts.page_image(pdf, 0, A4_AT_150_DPI)


@pytest.fixture
def issued(session):
    session.set_specification(LOT, Specification((Limit(("dry mouldy",), 0.025), Limit(("dry healthy",), 0.9, True))))
    return issue(session, LOT, approved_by="Approver")


@pytest.fixture
def signed_again(session, issued):
    def sign(key):
        lot = session.state.lot(LOT)
        stamp = Stamp(issued.number, issued.issued, lot.approval, key.public.fingerprint, None, "")
        return signed_code(lot_content(replace(lot, id="OTHER"), Laboratory()), stamp, key)

    return sign


def test_the_code_gives_number_lot_and_result_however_a_scanner_types_it(issued):
    code = code_of(issued)
    full_width = "".join(chr(ord(each) + 0xFEE0) for each in code)
    for typed in (code, f"]Q1{code}\r\n", code.lower(), f" {code[:80]}\n{code[80:]}", full_width):
        assert verify_code(typed).genuine
    assert {
        "Number": issued.number,
        "Lot": LOT,
        "Result": "inconclusive",
        "Samples": "2",
        "Limits, from the top": "at most 2.5 %: 1 found; at least 90 %: 1 found",
        "Warnings and notes on page 1": "1",
        "Current": "yes, by this station's register",
    }.items() < dict(verify_code(code).lines).items()


def test_a_buyer_needs_the_key_and_nothing_else(issued, tmp_path, monkeypatch):
    key = keys.current_key()
    monkeypatch.setenv("SEEDSTATION_HOME", str(tmp_path / "buyer"))
    stranger = verify_code(code_of(issued))
    assert (stranger.status, stranger.code) == (Status.UNTRUSTED, None)
    assert ("Number (as claimed)", issued.number) in stranger.lines
    keys.trust(key)
    found = verify_code(code_of(issued))
    assert found.genuine and dict(found.lines)["Current"].startswith("not known here")
    keys.distrust(key.fingerprint)
    found = verify_code(code_of(issued))
    assert found.status is Status.UNTRUSTED and "withdrawn" in dict(found.lines)["Key is trusted here"]


def test_no_changed_or_missing_character_goes_unnoticed(issued):
    code, key = code_of(issued), keys.current_key()
    assert verify_code(code.replace("INCONCLUSIVE", "CONFORMS")).status is Status.CHANGED
    assert verify_code(code[: code.index("/SIG")]).status is Status.UNREADABLE
    assert verify_code(code.replace("SEEDSTATION1", "SEEDSTATION2")).status is Status.NEWER
    for at, character in enumerate(code):
        for other in ("", "C" if character == "B" else "B"):
            spoiled = PaperCode.parsed(code[:at] + other + code[at + 1 :])
            assert not (spoiled and spoiled.is_signed_by(key))


def test_another_key_cannot_borrow_a_number_or_the_laboratorys_name(signed_again):
    ours, theirs = keys.signing_key(), keys.new_key(keys.current_key().name)
    assert verify_code(signed_again(theirs)).status is Status.UNTRUSTED
    assert verify_code(signed_again(replace(theirs, public=ours.public))).status is Status.CHANGED
    keys.trust(theirs.public)
    assert verify_code(signed_again(theirs)).status is verify_code(signed_again(ours)).status is Status.NOT_AS_ISSUED


def test_a_replaced_certificate_is_superseded_and_its_successor_names_it(session, issued):
    new = issue(session, LOT, reason="Wrong address")
    old = verify_code(code_of(issued))
    assert old.status is Status.SUPERSEDED and ("Superseded by", new.number) in old.lines
    assert ("Replaces", issued.number) in verify_code(code_of(new)).lines


def test_an_example_says_so_and_cannot_be_made_real(tmp_path):
    with session_with(tmp_path / "example.h5", ["dry healthy"], simulated=True) as session:
        [code] = codes_in(page_one(issue(session, LOT, approved_by="Approver").pdf()))
    assert verify_code(code).status is Status.EXAMPLE
    assert verify_code(code.replace("/EXAMPLE:YES", "")).status is Status.UNTRUSTED


def test_a_draft_has_no_code(session, tmp_path):
    page_one(draft_pdf(session.state.lot(LOT))).save(tmp_path / "draft.jpg")
    assert verify_paper(tmp_path / "draft.jpg").status is Status.NO_CODE


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="Poppler is not on the PATH")
@pytest.mark.parametrize("rsa", [False, True])
def test_the_code_of_a_crowded_page_is_read_at_150_dpi(tmp_path, rsa):
    if rsa:
        write_lab_key(tmp_path / "lab.p12")
        keys.use_lab_key(tmp_path / "lab.p12", "open sesame")
    lot = "福建茶叶研究所_2027/第十四批 a" * 2
    with session_with(tmp_path / "lot.h5", ["dry healthy"] * 3, lot=lot) as session:
        session.describe_lots({lot: LotDetails(*["A long particular " * 9] * 5)})
        issue(session, lot, out=tmp_path / "c.pdf", approved_by="Approver", password="open sesame", language="zh+en")
    subprocess.run(["pdftoppm", "-r", "150", "-gray", "-singlefile", "c.pdf", "page"], cwd=tmp_path, check=True)
    with Image.open(tmp_path / "page.pgm") as page:
        [code] = codes_in(page)
        askew = page.rotate(7, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    assert dict(verify_code(code).lines)["Lot"] == "福建茶叶研究…第十四批 A"
    askew.filter(ImageFilter.GaussianBlur(0.6)).save(tmp_path / "photo.jpg", quality=70)
    assert verify_paper(tmp_path / "photo.jpg").genuine


def test_a_scan_is_never_taken_for_the_file_itself(issued, tmp_path, capsys):
    page, scan = page_one(issued.pdf()), tmp_path / "scan.pdf"
    page.save(scan, resolution=150)
    page.save(tmp_path / "photo.JPG", "JPEG")
    assert main(["verify", str(scan)]) == 1
    assert "--paper" in capsys.readouterr().err
    for asked in ([str(scan), "--paper"], [str(tmp_path / "photo.JPG")], [code_of(issued)]):
        assert main(["verify", *asked, "--json"]) == 0
        found = json.loads(capsys.readouterr().out)
        assert (found["checked"], found["certificate"], found["code"]["no"]) == ("code", None, issued.number)


def test_two_codes_in_one_picture_are_refused(session, issued, tmp_path):
    pages = [page_one(each.pdf()) for each in (issued, issue(session, LOT, reason="Wrong address"))]
    both = Image.new("RGB", (2 * pages[0].width, pages[0].height))
    for at, page in enumerate(pages):
        both.paste(page, (at * page.width, 0))
    both.save(tmp_path / "both.jpg", quality=90)
    with pytest.raises(SeedStationError, match="several certificates"):
        verify_paper(tmp_path / "both.jpg")


@pytest.mark.skipif(bool(find_spec("pillow_heif")), reason="a HEIC decoder was added")
def test_an_iphones_photo_of_the_paper_is_not_called_no_certificate(capsys):
    assert main(["verify", str(Path(__file__).parents[1] / "photos/turned.heic")]) == 1
    out, err = capsys.readouterr()
    assert not out and "Save it as a JPEG" in err


def test_a_damaged_scan_is_unreadable(tmp_path):
    encoded = io.BytesIO()
    Image.new("L", (20, 20)).save(encoded, "PDF")
    (tmp_path / "cut.pdf").write_bytes(encoded.getvalue()[:40])
    assert verify_paper(tmp_path / "cut.pdf").status is Status.UNREADABLE


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(max_size=200))
def test_no_lot_id_can_write_a_field_of_its_own(lot):
    assert re.fullmatch(r"[0-9A-Z%.-]{0,110}", _escaped(f"{lot}/RESULT:CONFORMS"))


def test_the_code_survives_an_input_method_and_a_chat_message(issued, capsys):
    code = code_of(issued)
    typed = code.lower().translate(str.maketrans("/:.*", "、：。×"))
    for text in (typed, f"“{code}”", f"请查验：{code}。", f"\x02{code}\x03", f"{code[:50]}\u200b\xad{code[50:]}"):
        assert verify_code(text).genuine
        assert main(["verify", text]) == 0


def test_a_bad_scan_is_asked_for_again_and_not_called_a_forgery(issued):
    code = code_of(issued)
    forged = code.replace("INCONCLUSIVE", "CONFORMS")
    for text in (code[:-1], code[:-40], code + "A", code + code, f"{code}, {forged}"):
        assert verify_code(text).status is Status.UNREADABLE


def test_a_long_chinese_lot_id_keeps_its_serial_number():
    assert unquote(_escaped("湖南省长沙县油茶良种繁育基地2027-001")) == "湖南省长沙县油茶良…地2027-001"
