"""What another light does to a photo method, with and without its correction.

    python -m benchmarks.relit_photos TABLE.csv [--fold 2] [--every N] [--fixed-light] [--by-class] [--light NAME ...]

The table has the columns file, class, group and fold, and lies beside a folder of its own name that holds the files.
"""

import argparse
import csv
import io
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from seedstation.common.files import SourceFile
from seedstation.instruments.samples import Sample
from seedstation.methods.options import TrainingOptions
from seedstation.methods.results import Result, Verdict
from seedstation.methods.training import train
from seedstation.photos.decoding import open_photo, photo_from
from seedstation.photos.lighting import scaled

# Factors of the red, green and blue values as they are stored.
LIGHTS = {"unchanged": (1, 1, 1), "darker": (0.8, 0.8, 0.8), "brighter": (1.2, 1.2, 1.2), "warmer": (1.05, 0.97, 0.87)}
CLASS_LIGHTS = ("unchanged", "darker", "warmer")  # with --by-class, each class in turn has one of these


def sample_of(folder: Path, row: dict[str, str], light: str) -> Sample:
    photo = open_photo(folder / row["file"])
    if light != "unchanged":
        buffer = io.BytesIO()
        Image.fromarray(scaled(photo.pixels(), np.array(LIGHTS[light]))).save(buffer, "JPEG", quality=95)
        photo = photo_from(SourceFile.holding(row["file"], buffer.getvalue()))
    return Sample(row["file"], photo=photo, label=row["class"], group=row["group"])


def line(title: str, samples: Sequence[Sample], results: Sequence[Result]) -> str:
    def share(test: Callable[[Sample, Result], bool]) -> str:
        return f"{100 * np.mean(list(map(test, samples, results))):.1f}"

    return (
        f"{title} ({len(samples)}): error {share(lambda sample, result: result.best_class != sample.label)}, "
        f"classified {share(lambda _, result: result.verdict is Verdict.CLASSIFIED)}, "
        f"classified wrongly {share(lambda sample, result: result.class_name not in (None, sample.label))}, "
        f"unknown {share(lambda _, result: result.verdict is Verdict.UNKNOWN)}, "
        f"rejected {share(lambda _, result: result.verdict is Verdict.REJECTED)}"
    )


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--fold", default="2", help="the one that is tested")
    parser.add_argument("--other-light", metavar="TEXT", help="test the files with this in their name instead")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth photo")
    parser.add_argument("--light", nargs="+", choices=LIGHTS, default=list(LIGHTS))
    parser.add_argument("--by-class", action="store_true", help="give each class its own light, and test in the next")
    parser.add_argument("--fixed-light", action="store_true")
    arguments = parser.parse_args(words)
    with arguments.table.open(newline="") as file:
        rows = list(csv.DictReader(file))[:: arguments.every]
    folder, classes = arguments.table.with_suffix(""), sorted({row["class"] for row in rows})

    def tested(row: dict[str, str]) -> bool:
        return arguments.other_light in row["file"] if arguments.other_light else row["fold"] == arguments.fold

    def own_light(row: dict[str, str], step: int) -> str:
        position = (classes.index(row["class"]) + step) % len(CLASS_LIGHTS)
        return CLASS_LIGHTS[position] if arguments.by_class else "unchanged"

    references = [sample_of(folder, row, own_light(row, 0)) for row in rows if not tested(row)]
    method = train(references, TrainingOptions(fixed_light=arguments.fixed_light))
    for light in ["the next class's light"] if arguments.by_class else arguments.light:
        lot = [sample_of(folder, row, light if light in LIGHTS else own_light(row, 1)) for row in rows if tested(row)]
        print(line(light, lot, method.classify(lot)), flush=True)


if __name__ == "__main__":
    main()
