"""What certificates and the validation report both say of a method."""

from reportlab.platypus import Flowable

from seedstation.certificates.typesetting.blocks import SMALL, STRONG_FIGURE, table, text
from seedstation.methods.card import MethodCard
from seedstation.methods.metrics import Metrics
from seedstation.samples import Kind
from seedstation.wording import counted, percent

NOT_STATED = "not stated"
WIDEST_MATRIX = 12  # classes side by side; more continue in a further table


def subject_label(card: MethodCard) -> str:
    return "Photographed" if card.kind is Kind.PHOTOS else "Material"


def method_facts(card: MethodCard) -> list[tuple[str, str]]:
    measurement = "Photos, one for each sample"
    if card.kind is Kind.SPECTRA:
        measurement = f"Infrared spectra, {counted(card.scans_per_sample, 'scan')} for each sample"
    return [
        ("Method", card.name),
        ("Measurement", measurement),
        (subject_label(card), card.subject or NOT_STATED),
        ("Preprocessing", "; ".join(card.preprocessing) or "none"),
        ("Model", card.description),
        ("References", f"{counted(sum(card.reference_counts), 'sample')} in {len(card.classes)} classes"),
        ("Trained", f"{card.created.astimezone():%Y-%m-%d} with {card.software} (--model {card.model})"),
        ("Validation", card.validation.design),
    ]


def accuracy_sentence(card: MethodCard) -> str:
    metrics = card.validation.metrics
    low, high = map(percent, metrics.accuracy_interval)
    return (
        f"On {counted(metrics.sample_count, 'reference sample')} held out of training, the method's most probable "
        f"class was right for {percent(metrics.accuracy)} (95 % limits {low} to {high})."
    )


def class_rates(card: MethodCard) -> list[Flowable]:
    metrics = card.validation.metrics
    rows = [
        [name, f"{references:,}", f"{sum(answers):,}", *map(percent, (rates.precision, rates.recall, rates.f1))]
        for name, references, answers, rates in zip(
            card.classes, card.reference_counts, metrics.confusion, metrics.per_class, strict=True
        )
    ]
    for name, mean in (("Mean of the classes", metrics.macro), ("Mean weighted by size", metrics.weighted)):
        rows.append([name, "", "", *map(percent, (mean.precision, mean.recall, mean.f1))])
    header = ["Class", "References", "Held out", "Precision", "Recall", "F1"]
    return [
        table(header, rows, [3, 1, 1, 1, 1, 1], figures=range(1, 6)),
        text(
            "Precision: of the held-out samples given this class, the share that belong to it. "
            "Recall: of those that belong to it, the share given it. F1 is their harmonic mean.",
            SMALL,
        ),
    ]


def confusion_matrix(classes: tuple[str, ...], metrics: Metrics) -> list[Flowable]:
    """Columns go by number, since class names can be long."""
    tables: list[Flowable] = []
    for start in range(0, len(classes), WIDEST_MATRIX):
        columns = range(start, min(start + WIDEST_MATRIX, len(classes)))
        rows = [
            [f"{row + 1}", name, *(_count(counts[column], column == row) for column in columns)]
            for row, (name, counts) in enumerate(zip(classes, metrics.confusion, strict=True))
        ]
        header = ["No.", "True class", *(f"as {column + 1}" for column in columns)]
        widths = [0.7, 4, *[1.0] * len(columns)]
        tables.append(table(header, rows, widths, figures=range(2, len(header))))
    return tables


def _count(count: int, right: bool) -> Flowable | str:
    return text(f"{count:,}", STRONG_FIGURE) if right else f"{count:,}" if count else "·"
