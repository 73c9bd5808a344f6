"""A comparison's figures, unrounded, as rows for a spreadsheet."""

from dataclasses import asdict, astuple, fields

from seedstation.methods.comparison.results import Comparison, Entry, SmoothingRow

Rows = list[list[str | float]]


def sheets(comparison: Comparison) -> dict[str, Rows]:
    """By name; each starts with its header. One that the comparison has no figures for has nothing more."""
    models = [_model_record(entry) for entry in comparison.entries]
    classes: Rows = [["model", "class", "precision", "recall", "f1", *(f"as {name}" for name in comparison.classes)]]
    curves: Rows = [["model", "epoch", "figure", "value"]]
    for entry in comparison.entries:
        title, metrics = entry.contender.title, entry.metrics
        for name, rates, answers in zip(comparison.classes, metrics.per_class, metrics.confusion, strict=True):
            classes.append([title, name, *astuple(rates), *answers])
        curves += [[title, point.epoch, *figure] for point in entry.curve for figure in point.values.items()]
    smoothing: Rows = [[field.name for field in fields(SmoothingRow)]]
    every: dict[str, Rows] = {
        "models": [[*models[0]], *([*record.values()] for record in models)],
        "classes": classes,
        "curves": curves,
        "smoothing": smoothing + [[*astuple(row)] for row in comparison.smoothing],
    }
    if not comparison.simulated:
        return every
    return {
        name: [[*header, "source"], *([*row, "simulated example"] for row in rows)]
        for name, (header, *rows) in every.items()
    }


def _model_record(entry: Entry) -> dict[str, str | float]:
    metrics = entry.metrics
    record: dict[str, str | float] = {"model": entry.contender.title, "accuracy": metrics.accuracy}
    record |= {"kappa": metrics.kappa, "mcc": metrics.mcc}
    for name, mean in (("macro", metrics.macro), ("weighted", metrics.weighted)):
        record |= {f"{name}_{rate}": value for rate, value in asdict(mean).items()}
    for name, (low, high) in ({"accuracy": metrics.accuracy_interval} | asdict(entry.intervals)).items():
        record |= {f"{name}_low": low, f"{name}_high": high}
    return record | {
        "parameters": entry.parameters or "",
        "flops": entry.flops or "",
        "training_seconds": entry.training_seconds,
        "samples_per_second": entry.samples_per_second,
        "description": entry.description,
    }
