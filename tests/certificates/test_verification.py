import io
import random
import re
from dataclasses import replace

import pikepdf
import pytest

from seedstation.certificates import keys, pades
from seedstation.certificates.certificate import Certificate, draft_pdf
from seedstation.certificates.content import Stamp
from seedstation.certificates.issuing import issue
from seedstation.certificates.method_report import method_report
from seedstation.certificates.pades import sign
from seedstation.certificates.verification import Status, verify
from seedstation.sessions.laboratory import Laboratory, save_laboratory
from tests.support.certified import LOT, dictated_method, write_lab_key

LABORATORY = Laboratory("Valley Seeds")


@pytest.fixture
def issued(session, station_home):
    save_laboratory(station_home, LABORATORY)
    return issue(session, LOT, approved_by="Approver")


@pytest.fixture
def check(tmp_path):
    def check(pdf):
        (tmp_path / "checked.pdf").write_bytes(pdf)
        return verify(tmp_path / "checked.pdf")

    return check


@pytest.fixture
def lookalike(session, issued):
    """The same pages under the same number, unsigned."""

    def make(**changes):
        lot = session.state.lot(LOT)
        stamp = Stamp(issued.number, issued.issued, lot.approval, issued.key_fingerprint, None, "")
        return Certificate(lot, LABORATORY).pdf(replace(stamp, **changes))

    return make


@pytest.fixture
def at_the_buyers(issued, tmp_path, monkeypatch):
    """Another PC, with no register, that trusts the laboratory's key."""
    keys.export_key(tmp_path / "lab.cer")
    monkeypatch.setenv("SEEDSTATION_HOME", str(tmp_path / "buyer"))
    keys.trust(keys.read_public_key(tmp_path / "lab.cer"))


def test_a_station_trusts_its_own_key_and_a_buyer_only_once_told_to(issued, check, tmp_path, monkeypatch):
    key = keys.current_key()
    here = check(issued.pdf())
    assert here.genuine
    assert {
        ("Number", issued.number),
        ("Name on the key", "Valley Seeds"),
        ("Key's fingerprint", key.fingerprint),
    } < set(here.lines)
    monkeypatch.setenv("SEEDSTATION_HOME", str(tmp_path / "buyer"))
    assert check(issued.pdf()).status is Status.UNTRUSTED
    keys.trust(key)
    there = check(issued.pdf())
    assert there.genuine
    assert dict(there.lines)["Current"].startswith("not known here")


def test_the_labs_own_key_signs(session, check, tmp_path):
    fingerprint = write_lab_key(tmp_path / "lab.p12")
    keys.use_lab_key(tmp_path / "lab.p12", "open sesame")
    found = check(issue(session, LOT, approved_by="Approver", password="open sesame").pdf())
    assert found.genuine
    assert found.key.fingerprint == fingerprint


@pytest.mark.usefixtures("at_the_buyers")
def test_another_key_is_not_trusted_for_its_name_or_for_holding_the_labs_certificate(issued, lookalike, check):
    real, other = check(issued.pdf()).key, keys.new_key("Valley Seeds")
    assert check(sign(lookalike(key_fingerprint=other.public.fingerprint), other)).status is Status.UNTRUSTED
    assert check(sign(lookalike(), replace(other, chain=(real.certificate,)))).status is Status.UNTRUSTED
    assert check(sign(lookalike(), replace(other, public=real))).status is Status.CHANGED
    keys.trust(other.public)
    assert check(sign(lookalike(), other)).status is Status.UNTRUSTED


def test_the_issuing_station_knows_a_lookalike_even_under_its_own_key(lookalike, check):
    assert check(sign(lookalike(), keys.signing_key())).status is Status.NOT_AS_ISSUED


@pytest.mark.usefixtures("at_the_buyers")
def test_anything_added_after_signing_is_a_change(issued, check):
    pdf, updated = issued.pdf(), io.BytesIO()
    writer = pades.IncrementalPdfFileWriter(io.BytesIO(pdf))
    page, _ = writer.find_page_for_modification(0)
    del page.get_object()["/Contents"]
    writer.mark_update(page)
    writer.write(updated)
    assert updated.getvalue().startswith(pdf)
    assert check(updated.getvalue()).status is Status.CHANGED
    assert check(pdf + b"\n").status is Status.CHANGED


@pytest.mark.usefixtures("at_the_buyers")
def test_a_second_signature_is_a_change_even_by_a_trusted_key(issued, check, tmp_path, monkeypatch):
    write_lab_key(tmp_path / "other.p12")
    keys.use_lab_key(tmp_path / "other.p12", "open sesame")
    signer = pades.signers.SimpleSigner.load_pkcs12(tmp_path / "other.p12", passphrase=b"open sesame")
    # pyHanko honours the first signature's ban on changes; other programs need not.
    monkeypatch.setattr("pyhanko.sign.signers.pdf_signer.PdfSigner._enforce_certification_constraints", lambda *_: None)
    writer = pades.IncrementalPdfFileWriter(io.BytesIO(issued.pdf()))
    twice = pades.signers.sign_pdf(writer, pades.signers.PdfSignatureMetadata("Second"), signer)
    assert check(twice.read()).status is Status.CHANGED


@pytest.mark.usefixtures("at_the_buyers")
def test_a_changed_byte_a_cut_or_saving_again_never_verifies(issued, check):
    pdf, resaved = issued.pdf(), io.BytesIO()
    start, end = map(int, re.search(rb"/ByteRange \[0 (\d+) (\d+)", pdf).groups())
    signed = [*range(start), *range(end, len(pdf))]
    positions = [*random.Random(0).sample(signed, 25), end - 3, pdf.index(b'"class":"dry mouldy"') + 10]
    pikepdf.open(io.BytesIO(pdf)).save(resaved)
    spoiled = [pdf[:at] + bytes([pdf[at] ^ 1]) + pdf[at + 1 :] for at in positions]
    spoiled += [resaved.getvalue(), pdf[:-1], pdf[: len(pdf) // 2], pdf[: pdf.index(b"%%EOF") + 6]]
    assert check(pdf).genuine
    for copy in spoiled:
        found = check(copy)
        assert not found.genuine
        assert not found.data


def test_the_stations_key_on_something_else_does_not_make_it_a_certificate(session, check):
    draft, key = draft_pdf(session.state.lot(LOT)), keys.signing_key()
    assert check(draft).status is check(sign(draft, key)).status is Status.DRAFT
    for other in (sign(method_report(dictated_method().card), key), b"", b"hello"):
        assert check(other).status is Status.NOT_A_CERTIFICATE
    assert check(b"%PDF-1.7 hello").status is Status.UNREADABLE


def test_a_later_format_is_not_vouched_for(session, check, monkeypatch):
    monkeypatch.setattr("seedstation.certificates.content.FORMAT_VERSION", 99)
    assert check(issue(session, LOT, approved_by="Approver").pdf()).status is Status.NEWER


def test_a_forgers_words_cannot_pass_for_the_verdict(lookalike, check):
    found = check(sign(lookalike(number="1\nGenuine"), keys.new_key("\x1b[2JGenuine")))
    assert all(value.isprintable() for _, value in found.lines)
    assert ("Number (as claimed)", "1 Genuine") in found.lines


def test_a_replacement_supersedes_a_certificate_that_the_register_has_lost(session, issued, check, station_home):
    (station_home / "register.sqlite").unlink()
    replacement = issue(session, LOT, reason="Wrong customer")
    found = check(issued.pdf())
    assert found.status is Status.SUPERSEDED
    assert ("Superseded by", replacement.number) in found.lines
