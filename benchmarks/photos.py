"""12-megapixel JPEGs on disk to verdicts, beside the usual script. Neither is timed while it loads its model."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.bench import Bench
from benchmarks.figures import Figure, amount
from benchmarks.inputs import REDUCED
from seedstation.common.progress import SILENT
from seedstation.instruments.intake import gather_samples
from seedstation.methods.library import load_method
from seedstation.methods.photo import backbones, pretrained

LEAST_SPEED_UP, MOST_POINTS_LOST = 2.5, 0.5


class UsualScript:
    """Full Pillow decode, batched eager DenseNet121 at 224 px, logistic regression."""

    def __init__(self, references: list[Path]) -> None:
        loaded = pretrained.load_weights(pretrained.DENSENET, None, SILENT)
        self.network = torch.nn.Sequential(
            backbones.Standardise(), backbones.densenet(loaded, 1, backbones.PLAIN, 0).features
        )
        self.head = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        self.head.fit(self.features(references), [path.parent.name for path in references])

    @torch.inference_mode()
    def features(self, paths: list[Path]) -> np.ndarray:
        rows = []
        for start in range(0, len(paths), 16):
            batch = np.stack([_fully_decoded(path) for path in paths[start : start + 16]])
            rows.append(self.network(torch.from_numpy(batch).permute(0, 3, 1, 2).float().contiguous()).mean(dim=(2, 3)))
        return torch.cat(rows).numpy()

    def classify(self, paths: list[Path]) -> Sequence[str]:
        return self.head.predict(self.features(paths))


def beside_usual_script(bench: Bench) -> Iterator[Figure]:
    lot, method = sorted(bench.photo_lot().iterdir()), load_method(bench.method("seca-l-densenet", photos=True))

    def classify(paths: list[Path]) -> list[str | None]:
        return [result.best_class for result in method.classify(gather_samples(paths).samples)]

    script = UsualScript(sorted(bench.photo_references().glob("*/*")))
    theirs, their_accuracy = _timed(script.classify, lot)
    ours, accuracy = _timed(classify, lot)
    what, peer = f"seca-l-densenet, {bench.photo_title}", f"usual script: {amount(theirs, 'photos/s')}"
    yield Figure(what, ours, "photos/s", least=LEAST_SPEED_UP * theirs, peer=peer)
    unhurried = [bench.scratch / f"{path.stem}.bmp" for path in lot]
    for path, copy in zip(lot, unhurried, strict=True):
        _fully_decoded(path, REDUCED).save(copy)
    peers = {"usual script": their_accuracy, "same method, photos decoded in full": _timed(classify, unhurried)[1]}
    for name, right in peers.items():
        peer = f"{name}: {amount(right, '%')}"
        yield Figure("Its accuracy on those", accuracy, "%", least=right - MOST_POINTS_LOST, peer=peer)


def _fully_decoded(path: Path, size: tuple[int, int] = (224, 224)) -> Image.Image:
    with Image.open(path) as picture:
        return picture.convert("RGB").resize(size, Image.Resampling.BILINEAR)


def _timed(classify: Callable[[list[Path]], Sequence], lot: list[Path]) -> tuple[float, float]:
    """Photos a second, and the percentage that are right."""
    started = time.perf_counter()
    answers = classify(lot)
    rate = len(lot) / (time.perf_counter() - started)
    return rate, 100 * np.mean(np.array(answers) == [path.stem.split(" ", 1)[1] for path in lot])
