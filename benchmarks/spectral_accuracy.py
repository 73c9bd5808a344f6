"""Each model's error on labelled spectra, and how well `auto` knows when not to answer.

python -m benchmarks.spectral_accuracy FOLDER [--model NAME]... [--unseen]

FOLDER holds NAME.csv.gz tables of references with a `fold` column, and peers.json, which gives each set's `unit`,
whether it is `ranked`, and its `peer_error` in %. Each fold is classified by a method trained on the others.
"""

import argparse
import csv
import gzip
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from seedstation.common.progress import SILENT
from seedstation.instruments.intake import gather_references
from seedstation.instruments.samples import Kind, Sample
from seedstation.methods.comparison.contenders import ComparisonOptions
from seedstation.methods.comparison.spectral_contenders import spectral_benchmark
from seedstation.methods.metrics import calibration_error
from seedstation.methods.options import MODELS, TrainingOptions
from seedstation.methods.results import Result, Verdict
from seedstation.methods.splits import Split
from seedstation.methods.training import train
from seedstation.spectra.spectrum import Unit

Folds = list[tuple[list[Sample], list[Sample]]]
MOST_UNSEEN_CLASSES = 4


def read_folds(table: Path, unit: str) -> Folds:
    with gzip.open(table, "rt", encoding="utf-8") as file:
        fold_of = {row["sample"]: row["fold"] for row in csv.DictReader(file)}
    samples = gather_references(table, unit=Unit(unit)).samples
    return [
        (
            [each for each in samples if fold_of[each.name] != fold],
            [each for each in samples if fold_of[each.name] == fold],
        )
        for fold in sorted(set(fold_of.values()))
    ]


def share(results: Sequence[Result], *verdicts: Verdict) -> float:
    return 100 * float(np.mean([result.verdict in verdicts for result in results]))


def cross_validate(folds: Folds, model: str) -> Iterator[tuple[str, float]]:
    results, labels, disturbances = [], [], defaultdict(list)
    for references, tested in folds:
        method = train(references, TrainingOptions(model=model))
        results += method.classify(tested)
        labels += [sample.label for sample in tested]
        for each in method.card.validation.disturbances:
            disturbances[each.name].append((each.changed, each.undecided))
    right = np.array([result.best_class == label for result, label in zip(results, labels, strict=True)])
    sure = np.array([result.verdict is Verdict.CLASSIFIED for result in results])
    scored = np.array([result.confidence is not None for result in results])
    missed = np.array(
        [bool(each.candidates) and label not in each.candidates for each, label in zip(results, labels, strict=True)]
    )
    yield "error", 100 * float(np.mean(~right))
    yield "classified", 100 * float(sure.mean())
    yield "wrong of those", 100 * float((sure & ~right).sum() / max(1, sure.sum()))
    yield "true class not a candidate", 100 * float(missed.mean())
    yield "turned away", share(results, Verdict.UNKNOWN, Verdict.REJECTED)
    yield (
        "calibration error",
        100 * calibration_error(np.array([each.confidence or 0 for each in results])[scored], right[scored]),
    )
    for name, shares in disturbances.items():
        changed, undecided = 100 * np.mean(shares, axis=0)
        yield f"{name}: class changed", changed
        yield f"{name}: class lost", undecided


def contender_error(folds: Folds, model: str) -> Iterator[tuple[str, float]]:
    """For the models that only `compare` offers, which make no method and so give no verdicts."""
    options = ComparisonOptions(models=(model,))
    benchmark = spectral_benchmark([sample for _, tested in folds for sample in tested], options, SILENT)
    wrong = 0
    for _, tested in folds:
        held = np.isin([sample.name for sample in benchmark.references.samples], [sample.name for sample in tested])
        split = Split(np.flatnonzero(~held), np.flatnonzero(held), np.flatnonzero(held), seed=0)
        scores = benchmark.train(options.contenders(Kind.SPECTRA)[0], split, SILENT).scores(split.tested)
        wrong += int(np.sum(scores.argmax(axis=1) != benchmark.references.labels[held]))
    yield "error", 100 * wrong / len(benchmark.references.samples)


def unseen_class(folds: Folds, model: str) -> Iterator[tuple[str, float]]:
    """What the samples of a class are called by a method that never saw it. One fold is enough."""
    references, tested = folds[0]
    classes = sorted({sample.label or "" for sample in references})
    results = []
    for unseen in classes[:: -(-len(classes) // MOST_UNSEEN_CLASSES)] if len(classes) > 2 else ():
        method = train([sample for sample in references if sample.label != unseen], TrainingOptions(model=model))
        results += method.classify([sample for sample in references + tested if sample.label == unseen])
    for verdict in Verdict if results else ():
        yield f"unseen class: {verdict}", share(results, verdict)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", action="append", help="default: auto")
    parser.add_argument("--unseen", action="store_true", help="also leave classes out of training")
    arguments = parser.parse_args()
    peers = json.loads((arguments.folder / "peers.json").read_bytes())
    for name, about in peers.items():
        folds = read_folds(arguments.folder / f"{name}.csv.gz", about["unit"])
        for model in arguments.model or ["auto"]:
            figures = dict((cross_validate if model in MODELS[Kind.SPECTRA] else contender_error)(folds, model))
            figures |= unseen_class(folds, model) if arguments.unseen and about["ranked"] else {}
            record = {"set": name, "ranked": about["ranked"], "peers": about["peer_error"], "model": model}
            print(
                json.dumps(record | {key: round(value, 1) for key, value in figures.items()}, ensure_ascii=False),
                flush=True,
            )


if __name__ == "__main__":
    main()
