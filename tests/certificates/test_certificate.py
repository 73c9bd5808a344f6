import io
import json
import re
import shutil
import subprocess
from dataclasses import replace
from datetime import date, timedelta

import pytest
from PIL import Image

from seedstation.certificates import drafts, keys
from seedstation.certificates.certificate import Certificate, draft_pdf
from seedstation.certificates.conditions import DECISION_RULE, deviations
from seedstation.certificates.drafts import gaps
from seedstation.certificates.issuing import issue
from seedstation.certificates.method_report import method_report
from seedstation.certificates.typesetting.pdf_pages import embedded_data
from seedstation.common.errors import Finding, SeedStationError, Severity
from seedstation.common.wording import verbatim, word_for
from seedstation.instruments.samples import Kind, Sample
from seedstation.methods.card import Tally
from seedstation.methods.library import record_test
from seedstation.methods.results import Result
from seedstation.methods.upkeep.testing import MethodTest, Outcome
from seedstation.sessions.conformity import lot_result, stated_bounds
from seedstation.sessions.laboratory import Laboratory, Paper, save_laboratory
from seedstation.sessions.lot_details import LotDetails
from seedstation.sessions.records import Change
from seedstation.sessions.specifications import Limit, Specification
from seedstation.sessions.standing import Standing
from seedstation.sessions.trail import now
from tests.support.cards import CLASSES, made_up_card
from tests.support.certified import LOT, PLACE, dictated_method, session_with, write_lab_key
from tests.support.pdfs import all_text, images, page_texts, squeezed

MOULDY = Specification.at_most(("dry mouldy", "soaked mouldy"), 0.05)
DETAILS = LotDetails(
    "A & B <Seeds> Ltd",
    "b@example.com",
    "Camellia",
    "福建",
    "Échantillonneur",
    date(2020, 5, 1),
    date(2020, 5, 4),
    "Dry",
    "Urgent",
)


@pytest.fixture
def lot_of(tmp_path):
    def make(answers, specification=None, details=DETAILS, **how):
        with session_with(tmp_path / "lot.h5", answers, **how) as session:
            session.describe_lots({LOT: details})
            session.set_specification(LOT, *filter(None, [specification]))
            return session.state.lot(LOT)

    return make


def logo():
    encoded = io.BytesIO()
    Image.new("RGB", (300, 40), "green").save(encoded, "PNG")
    return encoded.getvalue()


def test_page_one_answers_a_buyers_questions(tmp_path, station_home):
    save_laboratory(station_home, Laboratory("Valley Seeds", "1 Mill Road\nTown", "lab@example.org", logo=logo()))
    with session_with(tmp_path / "lot.h5", ["dry healthy"] * 199 + ["dry mouldy"]) as session:
        session.describe_lots({LOT: DETAILS})
        session.set_specification(LOT, MOULDY)
        certificate = issue(session, LOT, approved_by="Ünal")
        pdf = certificate.pdf()
    pages = page_texts(pdf)
    for expected in (
        *("Certificate of analysis", "Valley Seeds 1 Mill Road Town", f"Lot {LOT}", "200, one seed each"),
        *(
            "A & B <Seeds> Ltd",
            "b@example.com",
            "Species * Camellia",
            "福建",
            "Échantillonneur",
            "2020-05-01",
            "2020-05-04",
        ),
        *("Conforms", "At most 5 % dry mouldy or soaked mouldy", "1 of 200 (0.5 %)"),
        *("dry mouldy 1 0.5 % 98.7 %", "soaked mouldy 0 0.0 %"),
        *(dictated_method().card.rule.guarantee, "Approved by Ünal", keys.current_key().fingerprint),
        *("relate only to the samples tested", "no accreditation is claimed"),
    ):
        assert squeezed(expected) in squeezed(pages[0])
    for number, page in enumerate(pages, 1):
        assert certificate.number in page
        assert f"Page {number} of {len(pages)}" in page
    whole = " ".join(pages)
    assert squeezed(str(DECISION_RULE)) in squeezed(whole)
    assert "Notes Urgent" in whole
    assert "End of document" in pages[-1]
    assert not any(word in whole for word in ("DRAFT", "simulated", "ISTA"))
    assert len(images(pdf)) == 1  # the logo: charts are drawn, not pasted


@pytest.mark.parametrize(
    ("answers", "words"),
    [(["dry mouldy"] * 8 + ["dry healthy"] * 8, "Does not conform"), (["dry healthy"] * 16, "Inconclusive")],
)
def test_the_outcome_heads_the_result(lot_of, answers, words):
    assert f"Result {words}" in page_texts(draft_pdf(lot_of(answers, MOULDY)))[0]


def test_limits_are_rounded_away_from_the_claim(lot_of):
    conformity = lot_result(lot_of(["dry healthy"], MOULDY)).conformity.deciding
    assert stated_bounds(replace(conformity, low=0.0496, high=0.0504)) == ("4.9 %", "5.1 %")


def test_a_sample_without_a_class_gets_no_class_and_no_confidence(lot_of):
    pdf = draft_pdf(lot_of(["unknown", "rejected", "ambiguous", *["soaked healthy"] * 30]))
    pages, data = page_texts(pdf), embedded_data(pdf)
    assert "30 of 33 classified" in pages[0]
    whole = " ".join(pages)
    assert "Unknown (1) It is unlike the method's references. seed001" in whole
    assert "Rejected (1) The pellet is too thick. seed002" in whole
    assert "Ambiguous: dry healthy or dry mouldy (1) seed003" in whole
    assert "43.2" not in whole
    assert "0.4321" not in data
    lines = [(line["class"], line["confidence"], line["candidates"]) for line in json.loads(data)["samples"][:3]]
    assert lines == [(None, None, []), (None, None, []), (None, None, list(CLASSES[:2]))]


def test_a_lot_without_a_usable_sample_names_no_class(lot_of):
    first = page_texts(draft_pdf(lot_of(["rejected"] * 2)))[0]
    assert "No sample could be given a class" in first
    assert not any(name in first for name in CLASSES)


def test_a_reviewers_decision_stands_beside_the_methods_answer(session):
    session.override(LOT, "seed001", "soaked mouldy", by="Approver", reason="Visible mould")
    session.exclude(LOT, "seed002", by="Deputy", reason="Wrong bag")
    first, *rest = page_texts(draft_pdf(session.state.lot(LOT)))
    assert "soaked mouldy 1 100.0 %" in first
    assert "98.7" not in first
    assert "A reviewer counted 1 sample as soaked mouldy. The method's answer: 1 dry healthy." in first
    assert "A reviewer excluded 1 sample" in first
    for expected in (
        "dry healthy (1) Counted as soaked mouldy by Approver",
        "Visible mould seed001 98.7",
        "Wrong bag seed002",
    ):
        assert expected in " ".join(rest)


def test_printed_peaks_are_those_measured_in_the_sample_named(lot_of):
    whole = all_text(draft_pdf(lot_of(["dry healthy"] * 5)))
    assert "Sample seed003, confidence 98.7 %. The most typical of 5" in whole
    assert "1003.3 1.000 C-O stretch" in whole


def test_a_thousand_samples_are_all_listed(lot_of):
    pdf = draft_pdf(lot_of(["dry healthy"] * 1000))
    whole = all_text(pdf)
    assert all(f"seed{number:03d} 98.7" in whole for number in range(1, 1001))
    assert "dry healthy (1,000) seed001" in whole
    assert len(json.loads(embedded_data(pdf))["samples"]) == 1000


def test_many_seeds_of_a_tray_are_listed_under_its_name(lot_of):
    lot = lot_of(["dry healthy"] * 22)
    names = [*(f"IMG 7 #{number}" for number in range(1, 21)), "IMG 8 #1", "loose"]
    records = {name: each.renamed(name) for name, each in zip(names, lot.records.values(), strict=True)}
    listed = " ".join(f"#{number} 98.7" for number in range(1, 21))
    assert f"(22) IMG 8 #1 98.7 loose 98.7 IMG 7 {listed}" in all_text(draft_pdf(replace(lot, records=records)))


def test_a_lot_past_the_limit_is_refused(session):
    lot = session.state.lot(LOT)
    with pytest.raises(SeedStationError, match="at most 20,000 samples"):
        draft_pdf(replace(lot, records=dict.fromkeys(map(str, range(20_001)), lot.record("seed001"))))


def test_a_draft_says_so_on_every_page_and_missing_details_are_not_stated(lot_of, station_home):
    save_laboratory(station_home, Laboratory(paper=Paper.LETTER))
    pdf = draft_pdf(lot_of(["dry healthy"], details=LotDetails()))
    pages = page_texts(pdf)
    assert all("DRAFT: not issued" in page for page in pages)
    assert all(words in pages[0] for words in ("No number", "Customer not stated", "Laboratory not stated"))
    assert drafts.page_image(pdf, 0, 85).size == (85, 110)
    assert not (station_home / "keys").exists()


@pytest.mark.parametrize("length", [40, 180, 4000])
def test_long_names_and_many_classes_lose_nothing(lot_of, station_home, length):
    name = ("茶叶研究所 Société <b>& " * length)[:length].strip()
    save_laboratory(station_home, Laboratory(name, name, logo=logo()))
    classes = tuple(f"class {number}" for number in range(12))
    lot = lot_of(classes, method=dictated_method(classes=classes), details=LotDetails(customer=name, notes=name))
    pages = page_texts(draft_pdf(lot))
    body = "".join(re.sub(r"Draft certificate ·.*", "", page) for page in pages)
    assert squeezed(body).count(squeezed(name)) == 4
    assert all(words in pages[0] for words in ("12 of 12 classified", "Approved by", "only in full"))


def test_photos_take_the_place_of_peaks_and_bring_no_metadata(lot_of):
    method = dictated_method(kind=Kind.PHOTOS, subject="Standing wheat")
    lot = lot_of(["dry healthy", "unknown", "dry mouldy"], method=method)
    assert PLACE in lot.record("seed001").sample.photo.thumbnail
    pdf = draft_pdf(lot)
    first, *rest = page_texts(pdf)
    assert "Photographed Standing wheat" in first
    assert "photos of a standing crop are not a test of seed" in first
    assert "seed002 Unknown" in first
    assert "peak" not in " ".join(rest)
    assert len(images(pdf)) == 3
    assert not any(PLACE in picture or b"Exif" in picture for picture in images(pdf))


def test_what_an_instrument_wrote_never_stops_a_certificate(tmp_path):
    stated = {"instrument": "Spectrum\x01 400", "resolution": "4", "time": "2020-05-06T10:00:00"}
    with session_with(tmp_path / "lot.h5", ["dry healthy"], details=stated) as session:
        assert "Instrument 1 not shown Resolution 4 cm⁻¹ Scanned 2020-05-06" in all_text(
            draft_pdf(session.state.lot(LOT))
        )


def test_deviations_name_warnings_and_repeated_measurements(session):
    record = session.state.lot(LOT).record("seed001")
    warning = Finding("water vapour", Severity.WARNING, verbatim("The air was damp."))
    result = replace(record.result, findings=(warning,), accepted_scans=(0,))
    session.add_results(LOT, dictated_method(), [record.sample], [result], again={record.name: Change.REPLACEMENT})
    assert deviations(session.state.lot(LOT), dictated_method().card) == [
        "Measured again: 1 sample.",
        "Fewer accepted scans than the method's: 1 sample.",
        "Quality warning (water vapour): 1 sample.",
    ]


def test_gaps_say_what_stops_the_issue_and_what_is_only_missing(session):
    session.describe_lots({LOT: replace(DETAILS, notes="🌱", species=""), "empty": LotDetails()})
    found = gaps(session.state.lot(LOT))
    assert [gap.label for gap in found if gap.blocks] == ["Approval"]
    assert [gap.label for gap in found if not gap.blocks] == ["Laboratory's name", "Laboratory's address", "Species"]
    with pytest.raises(SeedStationError, match="The character U\\+1F331"):
        draft_pdf(session.state.lot(LOT))
    with pytest.raises(SeedStationError, match="no results"):
        draft_pdf(session.state.lot("empty"))


@pytest.mark.skipif(not shutil.which("verapdf"), reason="veraPDF is not on the PATH")
def test_verapdf_passes_every_kind_of_document(tmp_path, station_home):
    save_laboratory(station_home, Laboratory("茶叶研究所 & <Co>", logo=logo(), seal=logo()))
    (tmp_path / "report.pdf").write_bytes(method_report(dictated_method().card))
    kinds = {"spectra": {}, "example": {"simulated": True}, "photos": {"method": dictated_method(kind=Kind.PHOTOS)}}
    for name, how in kinds.items():
        with session_with(tmp_path / f"{name}.h5", ["dry healthy"] * 5 + ["unknown"], lot=name, **how) as session:
            (tmp_path / f"{name}-draft.pdf").write_bytes(draft_pdf(session.state.lot(name), language="zh"))
            terms = {"approved_by": "Approver", "password": "open sesame", "language": "en" if how else "zh+en"}
            issue(session, name, out=tmp_path / f"{name}.pdf", **terms)
        write_lab_key(tmp_path / "lab.p12")
        keys.use_lab_key(tmp_path / "lab.p12", "open sesame")
    command = [shutil.which("verapdf"), "--flavour", "2b", "--format", "text", *tmp_path.glob("*.pdf")]
    verdicts = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    assert [line.split()[0] for line in verdicts] == ["PASS"] * 7


def test_a_reason_that_names_an_unprintable_file_does_not_stop_the_certificate(session):
    rejected = Result.rejected(
        "third", [Finding("duplicate", Severity.FAILURE, verbatim("It has the values of بذرة.sp."))]
    )
    session.add_results(LOT, dictated_method(), [Sample("third")], [rejected])
    pdf = draft_pdf(session.state.lot(LOT))
    assert "valuesof[U+0628][U+0630][U+0631][U+0629].sp." in squeezed(all_text(pdf))
    assert json.loads(embedded_data(pdf))["samples"][2]["reason"] == str(rejected.reason)


def test_page_one_warns_of_a_method_that_is_unfit_or_failed_its_test(lot_of):
    lot, warning = lot_of(["dry healthy"] * 3), "The method has been judged not fit for use"
    assert warning not in all_text(draft_pdf(lot))
    failed = MethodTest(lot.method.sha256, "", now(), "", Outcome.FAILED, verbatim(""), Tally(1, 9, 0), 0.1, (), ())
    record_test(failed)
    pdf = draft_pdf(lot)
    assert f"{warning}, so do not rely on this result alone. It failed its last test" in page_texts(pdf)[0]
    assert json.loads(embedded_data(pdf))["remarks"] == [str(Standing.of(lot).remarks[0])]
    record_test(replace(failed, outcome=Outcome.PASSED, when=now() + timedelta(days=1)))
    assert warning not in all_text(draft_pdf(lot))
    few = replace(lot, method=replace(lot.method, card=made_up_card(per_class=3)))
    assert warning in page_texts(draft_pdf(few))[0]


def test_an_unfit_method_never_gets_a_green_box(lot_of):
    def pale_green_pixels():
        page = drafts.page_image(draft_pdf(lot), 0, 300)
        return {colour: count for count, colour in page.getcolors(10**6)}.get((0xE4, 0xF1, 0xE8), 0)

    lot = lot_of(["dry healthy"] * 60, Specification.at_most(["dry mouldy"], 0.3))
    assert pale_green_pixels() > 1000
    record_test(MethodTest(lot.method.sha256, "", now(), "", Outcome.FAILED, verbatim(""), Tally(1, 9, 0), 0.1, (), ()))
    assert "Result Conforms" in all_text(draft_pdf(lot)) and pale_green_pixels() < 50


def test_a_crowded_page_one_keeps_the_result_and_the_approval_and_loses_nothing(lot_of):
    classes = tuple(f"a class with a very long name, number {number}" for number in range(24))
    limits = Specification(tuple(Limit(classes[3 * at : 3 * at + 3], 0.4) for at in range(8)))
    lot = lot_of(classes, limits, LotDetails(*["Long " * 60] * 5), method=dictated_method(classes=classes))
    first, *rest = page_texts(draft_pdf(lot, language="zh+en"))
    assert all(words in first for words in ("Inconclusive", "Continued on the next page", "Approved by"))
    whole = squeezed(first + "".join(rest))
    assert whole.count("Atmost40%") == 8 and "Thespecificationwassetafter" in whole
    assert all(squeezed(f"{name} 1 4.2 %") in whole for name in classes)


def test_of_many_photos_the_defective_ones_are_shown(lot_of):
    lot = lot_of(
        ["dry healthy"] * 97 + ["dry mouldy"] * 2 + ["unknown"], MOULDY, method=dictated_method(kind=Kind.PHOTOS)
    )
    whole = all_text(draft_pdf(lot))
    assert "11 of the 100 photos are shown" in whole and "dry healthy (8 / 97) seed001" in whole
    assert "dry mouldy (2) seed098 seed099 Unknown (1) seed100" in whole


def test_text_that_cannot_be_printed_is_traced_to_where_it_was_typed(session):
    def refusal(lot, **laboratory):
        with pytest.raises(SeedStationError, match="U\\+1F331") as refused:
            Certificate(lot, Laboratory(**laboratory))
        return str(refused.value)

    lot, text = session.state.lot(LOT), "Green 🌱"
    for field in ("customer", "customer_contact", "species", "variety", "origin", "sampler", "condition", "notes"):
        details = LotDetails(supplier=text, **{field: text})  # the supplier is not printed
        assert f'"{word_for("field", field)}"' in refusal(replace(lot, details=details))
    assert '"Lot ID"' in refusal(replace(lot, id=text))
    assert '"Laboratory\'s address"' in refusal(lot, address=text)
    session.exclude(LOT, ["seed001"], by="Technician", reason=text)
    assert "decision on seed001" in refusal(session.state.lot(LOT))
    session.set_specification(LOT, replace(MOULDY, name=text))
    assert '"Specification"' in refusal(session.state.lot(LOT))
