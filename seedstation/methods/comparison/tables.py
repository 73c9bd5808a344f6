"""A comparison as tables of text, the same in the window, the terminal and the PDF."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from seedstation.methods.comparison.options import PART_TITLES, Family
from seedstation.methods.comparison.results import Comparison, Entry, Interval, SmoothingRow
from seedstation.methods.options import SWITCHES
from seedstation.samples import Kind


@dataclass(frozen=True)
class Table:
    """The first column names the row, and the others hold figures."""

    title: str
    note: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


def tables(comparison: Comparison) -> list[Table]:
    """Those that this comparison has figures for."""
    models = whole_models(comparison)
    every = [
        _merits(models),
        _means(models),
        _repeats(comparison.entries),
        _costs(models, comparison.kind),
        _ablation(comparison.entries),
        _smoothing(comparison.smoothing),
    ]
    return [table for table in every if table.rows]


def whole_models(comparison: Comparison) -> list[Entry]:
    """The entries other than the ablation's, the most accurate first."""
    models = [entry for entry in comparison.entries if entry.contender.family is not Family.ABLATION]
    return sorted(models, key=lambda entry: -entry.metrics.accuracy)


def _merits(entries: Sequence[Entry]) -> Table:
    return Table(
        "Accuracy",
        "Held-out samples, in %, with 95 % intervals. Where intervals overlap widely, the order may be chance.",
        ("Model", "Accuracy", "Kappa", "MCC"),
        tuple((entry.contender.title, *_merit_cells(entry)) for entry in entries),
    )


def _merit_cells(entry: Entry) -> tuple[str, ...]:
    metrics, intervals = entry.metrics, entry.intervals
    return (
        _within(metrics.accuracy, metrics.accuracy_interval),
        _within(metrics.kappa, intervals.kappa),
        _within(metrics.mcc, intervals.mcc),
    )


def _means(entries: Sequence[Entry]) -> Table:
    rows = []
    for entry in entries:
        macro, weighted = entry.metrics.macro, entry.metrics.weighted
        cells = [entry.contender.title]
        for mean, interval in ((macro, entry.intervals.macro_f1), (weighted, entry.intervals.weighted_f1)):
            cells += [_percent(mean.precision), _percent(mean.recall), _within(mean.f1, interval)]
        rows.append(tuple(cells))
    return Table(
        "Precision, recall and F1",
        "In %. A macro mean counts every class alike; a weighted mean counts each by its samples.",
        ("Model", *(f"{mean} {rate}" for mean in ("Macro", "Weighted") for rate in ("precision", "recall", "F1"))),
        tuple(rows),
    )


def _repeats(entries: Sequence[Entry]) -> Table:
    return Table(
        "Repeated runs",
        "Accuracy in % over runs with other splits and seeds.",
        ("Model", "Mean", "Standard deviation", "Lowest", "Highest"),
        tuple(
            (entry.contender.title, *(_percent(figure(entry.accuracies)) for figure in (fmean, stdev, min, max)))
            for entry in entries
            if len(entry.accuracies) > 1
        ),
    )


def _costs(entries: Sequence[Entry], kind: Kind) -> Table:
    speed = "Frames a second" if kind is Kind.PHOTOS else "Samples a second"
    return Table(
        "Size and speed",
        "Training is for one split, on this PC. FLOPs are for one sample. "
        "For a model that is not a network, parameters are its stored numbers or tree nodes.",
        ("Model", "Parameters", "FLOPs (millions)", "Training (s)", speed),
        tuple(
            (
                each.contender.title,
                *_size_cells(each),
                f"{each.training_seconds:,.1f}",
                f"{each.samples_per_second:,.1f}",
            )
            for each in entries
        ),
    )


def _size_cells(entry: Entry) -> tuple[str, str]:
    return f"{entry.parameters:,}" if entry.parameters else "–", f"{entry.flops / 1e6:,.2f}" if entry.flops else "–"


def _ablation(entries: Sequence[Entry]) -> Table:
    ablated = {entry.contender.model for entry in entries if entry.contender.family is Family.ABLATION}
    rows = []
    for entry in sorted(entries, key=lambda entry: -len(entry.contender.without)):
        if entry.contender.model in ablated:
            kept = [
                PART_TITLES[part] for part in SWITCHES[entry.contender.model] if part not in entry.contender.without
            ]
            rows.append((" + ".join(kept) or "None", *_merit_cells(entry), *_size_cells(entry)))
    return Table(
        "Ablation",
        "The network with each choice of its three parts. In %, with 95 % intervals.",
        ("Parts kept", "Accuracy", "Kappa", "MCC", "Parameters", "FLOPs (millions)"),
        tuple(rows),
    )


def _smoothing(rows: Sequence[SmoothingRow]) -> Table:
    return Table(
        "Savitzky-Golay filters",
        "Noise (standard deviation) and baseline fluctuation (peak to peak) are in absorbance, where the spectra are "
        "quietest. Retention and shift are those of each spectrum's most prominent peaks.",
        ("Filter", "Noise", "Peak retention (%)", "Peak shift (cm⁻¹)", "Baseline fluctuation"),
        tuple(
            (
                "None" if row.window == 1 else f"{row.window} points, order {row.order}",
                f"{row.noise:.2e}",
                f"{_percent(row.peak_retention)} ± {_percent(row.peak_retention_deviation)}",
                f"{row.peak_shift:.2f}",
                f"{row.baseline_fluctuation:.2e}",
            )
            for row in rows
        ),
    )


def _within(share: float, interval: Interval) -> str:
    return f"{_percent(share)} ({_percent(interval[0])} to {_percent(interval[1])})"


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"
