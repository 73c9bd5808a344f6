"""Whole days at the bench, through the widgets and the real core."""

import csv
from dataclasses import replace
from functools import partial

from seedstation.certificates.verification import Status, verify
from seedstation.gui.theme import against_mark
from seedstation.sessions.session import read_session
from tests.support import photos
from tests.support.methods import lot_samples, reference_samples, seed_sample, write_samples
from tests.support.pdfs import page_texts
from tests.support.plots import keys_of

REVIEW = "Samples, exceptions first"


def make_method(desk, references, model=None, weights=None):
    desk.click("Make a method")
    desk.drop(references)
    if weights:
        desk.click("Pretrained weights from a folder…", weights)
    desk.click("Next: check their health")
    desk.click("Next: train")
    if model:
        form = desk.window.developer_page.training.form
        form.model.setCurrentIndex(form.model.findData(model))
    desk.click("Train")
    desk.click("Save to the station's methods")
    desk.click("‹ Back")


def test_a_day_with_spectra(sit_down, tmp_path):
    desk = sit_down()
    make_method(desk, write_samples(tmp_path / "references", reference_samples()), "pls-da")
    desk.menu("Laboratory details…")
    desk.type("Name", "Valley Seed Laboratory")
    desk.click("Save")

    desk.click("Start a lot")
    desk.type("Lot ID", "茶-14 <b>")
    desk.type("Customer", "Hill & Dale")
    desk.click("Add scans later")
    desk.click("Specification…")
    desk.tick("Classes", "dry mouldy")
    desk.type("At most", "90")
    desk.click("Save")
    assert f"The number is fixed at {desk.work.lot.planned_seeds}." in desk.text()

    samples = lot_samples(["dry healthy"] * 5 + ["dry mouldy", "plastic"])
    samples.append(seed_sample("seed008", "dry healthy", 8, thickness=12))
    desk.click("Add a folder…", write_samples(tmp_path / "lot", samples))
    assert "8 samples from 24 scans" in desk.text()
    assert not desk.work.lot.records
    assert "fix their number at 8, in place of" in desk.panel.review.all_seeds.text()
    desk.click(desk.panel.review.all_seeds.text())
    desk.click("Accept and classify")
    assert desk.rows(REVIEW)[:2] == [["seed008", "Rejected", ""], ["seed007", "Unknown", ""]]
    assert "Runs on: CPU" in desk.text()

    desk.select(REVIEW, "seed006")
    assert desk.panel.verdicts.card.headline.mark == against_mark()
    desk.tab("Preprocessing")
    assert "seed001" in (plotted := keys_of(desk.panel.panel.plots.before)) and "seed008" not in plotted
    desk.tab("Classification")

    desk.select(REVIEW, "seed008")
    again = write_samples(tmp_path / "again", [seed_sample("repressed", "dry healthy", 8)])
    desk.click("Measure again…", sorted(again.iterdir()))
    assert desk.panel.verdicts.card.headline.text() == "dry healthy"
    desk.select(REVIEW, "seed007")
    assert not desk.panel.verdicts.card.probabilities.bars
    desk.decide("Exclude", "A scrap of packaging")
    assert "Samples counted: 7 of 8 planned" in desk.text()
    assert "Conforms" in desk.text()

    desk.click("Go to Report")
    desk.type("Species", "Camellia sinensis")
    draft = page_texts(desk.panel.document.pdf)[0]
    assert all(words in draft for words in ("Draft", "Camellia sinensis", "茶-14 <b>", "Valley Seed Laboratory"))
    assert desk.panel.preview.pictures
    assert not desk.find("Issue…").isEnabled()
    desk.approve_and_issue(tmp_path / "first.pdf")
    assert verify(tmp_path / "first.pdf").status is Status.GENUINE

    assert desk.find("Origin").isReadOnly()
    desk.click("Change…")
    desk.click("Change it")
    desk.type("Origin", "Hunan")
    assert desk.work.lot.approval is None
    desk.approve_and_issue(tmp_path / "second.pdf", reason="The origin was missing")
    desk.drop(tmp_path / "first.pdf")
    assert "Superseded" in desk.text()
    desk.click("Close")
    desk.menu("Export results…", tmp_path / "results.csv")
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 8
    desk.menu("Rerun from the original files")
    assert "was reproduced" in desk.text()
    desk.close()

    desk = sit_down()
    assert desk.rows("Recent work")[0][:3] == ["茶-14 <b>", "Hill & Dale", "8"]
    desk.click("Reopen")
    assert ["seed007", "Excluded", ""] in desk.rows(REVIEW)
    assert not desk.panel.verdicts.evidence.empty
    desk.tab("Preprocessing")
    desk.tab("Report")
    desk.click("Save PDF…", tmp_path / "reprint.pdf")
    assert (tmp_path / "reprint.pdf").read_bytes() == (tmp_path / "second.pdf").read_bytes()
    desk.menu("Audit trail")
    assert any("A scrap of packaging" in row[-1] for row in desk.rows("Audit trail"))
    desk.click("Close")
    desk.menu("Find a certificate…")
    desk.type("Customer", "dale")
    assert [row[-1].split()[0] for row in desk.rows("Certificates")] == ["Current", "Superseded"]
    desk.select("Certificates", desk.rows("Certificates")[1][0])
    desk.click("Save PDF…", tmp_path / "old.pdf")
    assert (tmp_path / "old.pdf").read_bytes() == (tmp_path / "first.pdf").read_bytes()


def test_a_day_with_photos(sit_down, tmp_path):
    desk = sit_down()
    make_method(desk, photos.write_photos(tmp_path / "references"), weights=photos.tiny_weights())
    lot = photos.write_photos(tmp_path / "Tray 4", count=2, start=100)
    (lot / "static.jpg").write_bytes(photos.encoded(photos.foreign_picture()))

    desk.drop(lot)
    desk.click("Import")
    assert "5 photos" in desk.text()
    review = desk.panel.review
    assert review.gallery.isVisible() and review.gallery.model().rowCount() == 5
    review.gallery.setCurrentIndex(review.gallery.model().index(2))
    assert review.samples.selected == [review.intake.samples[2]]
    desk.click("Accept and classify")
    answers = {name: answer for name, answer, _ in desk.rows(REVIEW)}
    assert answers == {"static": "Unknown"} | {f"{each}{at}": each for each in photos.COLOURS for at in (100, 101)}
    desk.select(REVIEW, "olive100")
    assert "What spoke for olive" in desk.text()
    assert desk.panel.verdicts.gallery.model().rowCount() == 5
    card, photo = desk.panel.verdicts.card, desk.panel.verdicts.photo
    assert photo.height() > 1.5 * card.height()
    assert 0 <= card.height() - card.remark.geometry().bottom() < 30

    desk.select(REVIEW, "static")
    (tmp_path / "retaken.jpg").write_bytes(photos.encoded(photos.seed_picture("amber", 300)))
    desk.click("Measure again…", [tmp_path / "retaken.jpg"])
    assert desk.work.lot.records["static"].class_name == "amber"
    desk.select(REVIEW, "amber100")
    desk.decide("Override", "Judged by eye", "olive")
    assert "The model said: amber" in desk.text()
    for panel in ("Import", "Preprocessing", "Report"):
        desk.tab(panel)
    desk.approve_and_issue(tmp_path / "photos.pdf")
    assert verify(tmp_path / "photos.pdf").genuine
    assert read_session(desk.work.session.path).lot("Tray 4").records["amber100"].class_name == "olive"


def test_models_are_compared_on_photos(sit_down, tmp_path):
    desk = sit_down()
    desk.menu("Compare models")
    desk.drop(photos.write_photos(tmp_path / "references"))
    desk.click("Pretrained weights from a folder…", photos.tiny_weights())
    desk.click("Next: compare models")
    desk.click("SECA-L-DenseNet")  # leaves Auto
    desk.click("Compare")
    desk.tab("Accuracy")
    assert [row[0] for row in desk.rows("Accuracy")] == ["Auto"]


def test_a_folder_of_scans_is_a_draft_certificate_in_five_clicks(desk, scans):
    desk.click("Start a lot")
    desk.click("Import a folder…", scans)
    desk.click("Accept and classify")
    desk.click("Go to Report")
    assert desk.clicks == 5
    assert "Lot B-17" in page_texts(desk.panel.document.pdf)[0]


def test_the_example_says_that_it_is_simulated(sit_down, monkeypatch):
    from seedstation.example import demo

    monkeypatch.setattr(demo, "make_example", partial(demo.make_example, references_a_class=6))
    monkeypatch.setattr(demo, "LOT", {"dry healthy": 2})
    monkeypatch.setattr(demo, "OPTIONS", replace(demo.OPTIONS, model="pls-da"))
    desk = sit_down()
    desk.click("Open the example")
    assert "simulated example" in desk.window.windowTitle()
    assert "Simulated example" in desk.text()
    desk.menu("Close the session")
    assert desk.rows("Recent work")[0][3] == "Simulated example"
    desk.click("Open the example")
    assert len(desk.rows(REVIEW)) == 4
    desk.menu("Make a method")
    desk.drop(desk.work.session.path.parent / "references")
    desk.tab("3  Train")
    assert "Simulated example" in desk.text()
