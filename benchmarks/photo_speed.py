"""12-megapixel JPEGs on disk to verdicts, beside the usual script. Exits 1 if a target is missed.

    python benchmarks/photo_speed.py REFERENCES

REFERENCES has a subfolder of photos for each class. Two thirds of the groups train the pooled SECA-L-DenseNet; the
rest are enlarged to a phone's size and noise, and classified. Neither side is timed while it loads its model.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from seedstation.instruments.intake import gather_references, gather_samples
from seedstation.methods.options import TrainingOptions
from seedstation.methods.photo import graphs, pretrained
from seedstation.methods.references import References
from seedstation.methods.splits import grouped_split
from seedstation.methods.training import train
from seedstation.photos.decoding import in_threads, open_photo, pixels_of
from seedstation.progress import SILENT

PHONE, REDUCED = (4032, 3024), (448, 336)
SENSOR_NOISE = 5  # grey levels, which give a phone's 3 MB
LEAST_SPEED_UP, MOST_POINTS_LOST = 2.5, 0.5


class UsualScript:
    """Full Pillow decode, batched eager DenseNet121 at 224 px, logistic regression."""

    def __init__(self, paths, labels, weights):
        loaded = pretrained.load_weights(pretrained.DENSENET, weights, SILENT)
        self.network = torch.nn.Sequential(graphs.Standardise(), graphs.densenet(loaded, 1, graphs.PLAIN, 0).features)
        self.head = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(self.features(paths), labels)

    @torch.inference_mode()
    def features(self, paths):
        rows = []
        for start in range(0, len(paths), 16):
            batch = np.stack([fully_decoded(path, (224, 224)) for path in paths[start : start + 16]])
            rows.append(self.network(torch.from_numpy(batch).permute(0, 3, 1, 2).float().contiguous()).mean(dim=(2, 3)))
        return torch.cat(rows).numpy()

    def classify(self, paths):
        return self.head.predict(self.features(paths))


def fully_decoded(path, size):
    with Image.open(path) as picture:
        return picture.convert("RGB").resize(size, Image.Resampling.BILINEAR)


def write_pictures(samples, folder, size, noise=0):
    """In the samples' order, named by number."""
    grain = (noise * np.random.default_rng(0).standard_normal((*size[::-1], 1), np.float32)).round().astype(np.int16)

    def write(at):
        picture = Image.fromarray(pixels_of(samples[at].photo)).resize(size, Image.Resampling.BICUBIC)
        path = folder / f"{at:05}.jpg"
        Image.fromarray((np.asarray(picture) + grain).clip(0, 255).astype(np.uint8)).save(path, quality=92)
        return path

    folder.mkdir()
    return list(in_threads(write, range(len(samples))))


def classify(method, paths):
    return [result.best_class for result in method.classify(gather_samples(paths).samples)]


def timed(title, work, labels):
    wall, cpu = time.perf_counter(), time.process_time()
    answers = work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    accuracy = 100 * np.mean(np.array(answers) == labels)
    print(
        f"{title:14} {len(labels) / wall:6.1f} photos/s {1000 * cpu / len(labels):6.0f} CPU ms each {accuracy:6.1f} %"
    )
    return wall, accuracy


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("references", type=Path)
    parser.add_argument("--weights", type=Path, help="a folder of pretrained weights")
    arguments = parser.parse_args()
    samples = [each for each in gather_references(arguments.references).samples if not each.findings]
    references = References.of(samples)
    parts = grouped_split(references.labels, references.groups, [2, 1], seed=0)
    known, lot = ([samples[row] for row in np.flatnonzero(parts == part)] for part in (0, 1))
    labels = np.array([sample.label for sample in lot])

    with tempfile.TemporaryDirectory() as name:
        small = write_pictures(known, Path(name, "references"), REDUCED)
        large = write_pictures(lot, Path(name, "lot"), PHONE, SENSOR_NOISE)
        known = [replace(sample, photo=open_photo(path)) for sample, path in zip(known, small, strict=True)]
        method = train(known, TrainingOptions(model="seca-l-densenet", weights=arguments.weights))
        script = UsualScript(small, [sample.label for sample in known], arguments.weights)

        print(f"{len(large)} JPEGs of {np.mean([path.stat().st_size for path in large]) / 1e6:.1f} MB; {method.device}")
        their_seconds, their_accuracy = timed("usual script", lambda: script.classify(large), labels)
        seconds, accuracy = timed("SeedStation", lambda: classify(method, large), labels)
        for path in large:
            fully_decoded(path, REDUCED).save(path.with_suffix(".bmp"))
        unhurried = 100 * np.mean(classify(method, [path.with_suffix(".bmp") for path in large]) == labels)

    speed_up, lost = their_seconds / seconds, max(their_accuracy, unhurried) - accuracy
    print(f"SeedStation's method on fully decoded photos: {unhurried:.1f} %")
    print(
        f"{speed_up:.1f} times as fast (target {LEAST_SPEED_UP}); {lost:.1f} points lost (at most {MOST_POINTS_LOST})"
    )
    return speed_up >= LEAST_SPEED_UP and lost <= MOST_POINTS_LOST


if __name__ == "__main__":
    sys.exit(not main())
