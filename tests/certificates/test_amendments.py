import json
from dataclasses import replace

from seedstation.certificates.issuing import issue
from seedstation.certificates.typesetting.pdf_pages import embedded_data
from seedstation.sessions.specifications import Specification
from tests.support.certified import LOT
from tests.support.pdfs import page_texts


def changes_in(certificate):
    changes = json.loads(embedded_data(certificate.pdf()))["changes"]
    return changes and {each["what"]: (each["before"], each["after"]) for each in changes}


def test_an_amendment_gives_old_and_new_values_on_page_one_and_in_its_data(session):
    assert changes_in(issue(session, LOT, approved_by="Approver", customer="Tea Co")) is None
    session.describe_lots({LOT: replace(session.state.lot(LOT).details, customer="Hill <b>& Dale", origin="Hunan")})
    new = issue(session, LOT, approved_by="Approver", reason="Corrected")
    assert changes_in(new) == {"Customer": ("Tea Co", "Hill <b>& Dale"), "Origin": ("", "Hunan")}
    first_page = page_texts(new.pdf())[0]
    assert (
        "Customer: was Tea Co, now Hill <b>& Dale" in first_page and "Origin: was not stated, now Hunan" in first_page
    )


def test_a_changed_result_comes_first_and_each_changed_sample_is_listed(session):
    issue(session, LOT, approved_by="Approver")
    record = next(each for each in session.state.lot(LOT).records.values() if each.class_name)
    session.exclude(LOT, record.name, by="Reviewer", reason="Not of this lot")
    session.set_specification(LOT, Specification.at_most([record.class_name], 0.37))
    new = issue(session, LOT, approved_by="Deputy", reason="Corrected")
    changes = changes_in(new)
    assert next(iter(changes)) in ("Result", "Specification")
    assert changes["Specification"][1] == f"at most 37 % {record.class_name}"
    assert changes[f"Sample {record.name}"] == (record.class_name, "excluded")
    assert changes["Approved by"] == ("Approver", "Deputy")
    assert f"Sample {record.name} {record.class_name} excluded" in " ".join(page_texts(new.pdf())[1:])


def test_an_unchanged_reissue_says_so(session):
    issue(session, LOT, approved_by="Approver")
    new = issue(session, LOT, reason="The laboratory's address was wrong")
    assert changes_in(new) == []
    assert "details and results are the same" in page_texts(new.pdf())[0]
