from dataclasses import replace

from seedstation.certificates.method_report import method_report
from tests.support.cards import made_up_card
from tests.support.pdfs import all_text, page_texts


def test_the_report_gives_the_cards_figures():
    card = made_up_card()
    metrics = card.validation.metrics
    report = all_text(method_report(card))
    for expected in (
        card.validation.design,
        card.rule.guarantee,
        f"right for {100 * metrics.accuracy:.1f} %",
        f"{metrics.kappa:.3f} {metrics.mcc:.3f} {card.validation.calibration_error:.3f}",
        "1 dry healthy " + " ".join(str(count or "·") for count in metrics.confusion[0]),
        "PLS-DA on first derivatives 3.1 % 70.0 %",
        "SVM on SNV 12.4 % not used",
        "Shift of 1 cm⁻¹ 0.3 % 4.2 %",
        "reference 7: It is far from its class.",
    ):
        assert expected in report
    right = sum(each.verdict == "classified" and each.best_class == each.label for each in card.validation.answers)
    assert f"All classes {right} (" in report
    assert "simulated example" not in report


def test_a_small_simulated_method_with_many_classes_says_so_on_every_page():
    card = made_up_card([f"变种 <{number}>" for number in range(30)], per_class=4, simulated=True)
    pages = page_texts(method_report(card))
    assert "No error rate is guaranteed" in pages[0]
    assert "as 30" in " ".join(pages)
    assert all("simulated example" in page for page in pages)


def test_a_reference_whose_name_cannot_be_printed_is_spelled_out():
    card = made_up_card()
    findings = (replace(card.validation.findings[0], subject="seed \N{SEEDLING}"),)
    card = replace(card, validation=replace(card.validation, findings=findings))
    assert "seed [U+1F331]: It is far from its class." in all_text(method_report(card))
