"""The developer's pages on another day, and with other references."""

from tests.support.methods import reference_samples, write_samples


def test_validate_shows_the_stations_newest_method_after_a_restart(desk):
    desk.click("Make a method")
    desk.tab("4  Validate and save")
    assert "Tea seeds" in desk.text() and "No method yet" not in desk.text()
    assert not desk.find("Saved").isEnabled()


def test_other_references_take_neither_the_last_name_nor_its_subject(desk, tmp_path):
    desk.click("Make a method")
    desk.drop(write_samples(tmp_path / "Tea", reference_samples(4)))
    desk.tab("3  Train")
    form = desk.window.developer_page.training.form
    form.name.insert(" of 2026")
    form.subject.insert("Ground tea seed")
    desk.drop(tmp_path / "Tea")
    assert (form.name.text(), form.subject.text()) == ("Tea of 2026", "Ground tea seed")
    desk.drop(write_samples(tmp_path / "Wheat", reference_samples(5)))
    assert (form.name.text(), form.subject.text()) == ("Wheat", "")
