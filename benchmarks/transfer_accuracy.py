"""The error on other instruments before a transfer, and after each kind of it.

python -m benchmarks.transfer_accuracy TABLE.csv.gz

The table has `sample`, `class` and absorbances. With the columns `instrument` and `role` (reference, standard or test),
the first instrument's references and standards train the method. With `batch` in their place, the first batch trains
it, and each class's first scan in a batch is its standard.
"""

import argparse
import csv
import gzip
import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from seedstation.common.errors import SeedStationError
from seedstation.common.files import SourceFile
from seedstation.instruments.samples import Sample, Scan
from seedstation.methods.library import method_from_bytes
from seedstation.methods.method import Method
from seedstation.methods.options import TrainingOptions
from seedstation.methods.training import train
from seedstation.methods.upkeep.kept_references import Kept, forget_references, keep_references
from seedstation.methods.upkeep.transferring import transfer
from seedstation.spectra.spectrum import Spectrum, Unit

Roles = dict[str, list[Sample]]


def read_instruments(table: Path) -> dict[str, Roles]:
    with gzip.open(table, "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    columns = [column for column in rows[0] if column[0].isdigit()]
    axis, source = np.array(columns, float), SourceFile.holding(table.name, b"")
    found: dict[str, Roles] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        roles, name, role = found[row.get("instrument") or row["batch"]], row["sample"], row.get("role", "test")
        if "role" not in row and row["class"] not in [each.name for each in roles["standard"]]:
            name, role = row["class"], "standard"
        spectrum = Spectrum(name, axis, np.array([row[column] for column in columns], float), Unit.ABSORBANCE)
        roles[role].append(Sample(name, (Scan(name, source, 0, spectrum),), label=row["class"]))
    return found


def figures(method: Method, samples: Sequence[Sample]) -> dict[str, float]:
    pairs = list(zip(method.classify(samples), samples, strict=True))
    shares = {
        "error": [result.best_class != sample.label for result, sample in pairs],
        "wrong": [result.class_name not in (None, sample.label) for result, sample in pairs],
        "turned away": [not result.candidates for result, _ in pairs],
    }
    return {name: round(100 * float(np.mean(each)), 1) for name, each in shares.items()}


def measure(table: Path) -> Iterator[dict[str, object]]:
    (name, first), *others = read_instruments(table).items()
    kept = Kept((*(first["reference"] or first["test"]), *first["standard"]), TrainingOptions())
    method = train(kept.samples, kept.options)
    if first["reference"]:
        yield {"instrument": name, "transfer": "own", **figures(method, first["test"])}
    for name, roles in others:
        yield {"instrument": name, "transfer": "none", **figures(method, roles["test"])}
        forget_references(method.sha256)
        for kind, old in (("known", None), ("paired", first["standard"]), ("retrained", first["standard"])):
            if kind == "retrained":
                keep_references(method.sha256, kept)
            try:
                moved = method_from_bytes(transfer(method, roles["standard"], old).content)
                yield {"instrument": name, "transfer": kind, **figures(moved, roles["test"])}
            except SeedStationError as error:
                yield {"instrument": name, "transfer": kind, "refused": error.cause}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    table = parser.parse_args().table
    with tempfile.TemporaryDirectory() as home:
        os.environ["SEEDSTATION_HOME"] = home
        for record in measure(table):
            print(json.dumps(record), flush=True)


if __name__ == "__main__":
    main()
