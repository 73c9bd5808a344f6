"""Whether seeds on trays are classified as well as singly, with trays composed from photos of single seeds.

`--photos` is a folder a class, of seeds on a plain, pale backdrop. A CSV file of the same name beside it gives each
`file` its `class` and `fold`, with no group in two folds. Fold 0 is tested, and the others are the references.
"""

import csv
import json
import math
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from benchmarks.bench import Bench
from benchmarks.figures import Figure, amount
from benchmarks.processes import SEEDSTATION, run

TRAYS_A_CLASS, SEEDS_A_TRAY, MOST_POINTS_LOST = 3, 52, 3
BACKDROP = (222, 222, 226)
WARMER, DARKER = 14, 0.5  # than the photo's backdrop; a shadow is neither
GAP = 4  # pixels between the boxes of neighbours


def lifted(photo: Path) -> Image.Image:
    """The seed alone, as RGBA. Plain thresholds, so that the finder has no part in its own test."""
    picture = Image.open(photo).convert("RGB")
    pixels = np.asarray(picture.filter(ImageFilter.BoxBlur(1)), float)
    backdrop = np.median(pixels[[0, -1]], axis=(0, 1))
    warmth = (pixels - backdrop) @ (1, 0, -1)
    seed = ndimage.binary_closing((warmth > WARMER) | (pixels.sum(axis=2) < DARKER * backdrop.sum()), iterations=4)
    numbers, _ = ndimage.label(ndimage.binary_opening(ndimage.binary_fill_holes(seed), iterations=2))
    mask = Image.fromarray(numbers == np.bincount(numbers.ravel())[1:].argmax() + 1).convert("L")
    picture.putalpha(mask.filter(ImageFilter.BoxBlur(1)))
    return picture.crop(picture.getbbox())


def compose(seeds: Sequence[Image.Image], path: Path, rng: np.random.Generator) -> list[tuple[float, float]]:
    """Writes a JPEG with the seeds in close, ragged rows, and gives their centres."""
    width = int(1.3 * sum(seed.width * seed.height for seed in seeds) ** 0.5)
    margin = max(max(seed.size) for seed in seeds) // 3
    corners, x, y, bottom = [], 0, 0, 0
    for seed in seeds:
        if x and x + seed.width > width:
            x, y = 0, bottom + GAP
        corners.append((margin + x, margin + y + int(rng.integers(30))))
        x, bottom = x + seed.width + GAP + int(rng.integers(30)), max(bottom, corners[-1][1] - margin + seed.height)
    size = max(width, *(seed.width for seed in seeds)) + 2 * margin, bottom + 2 * margin
    tray = Image.new("RGB", size, tuple(int(level + rng.integers(-6, 7)) for level in BACKDROP))
    for seed, corner in zip(seeds, corners, strict=True):
        tray.paste(seed, corner, seed)
    path.parent.mkdir(parents=True, exist_ok=True)
    tray.save(path, quality=92)
    return [(x + seed.width / 2, y + seed.height / 2) for seed, (x, y) in zip(seeds, corners, strict=True)]


def accuracy(bench: Bench) -> Iterator[Figure]:
    """Of the best class, whatever the verdict. A seed that is missed, split or rejected is wrong."""
    if bench.real_photos is None:
        return
    with bench.real_photos.with_suffix(".csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    rng, here = np.random.default_rng(0), bench.scratch
    rows = [rows[at] for at in rng.permutation(len(rows))]
    seeds = [lifted(bench.real_photos / row["file"]) for row in rows]
    tested = [at for at, row in enumerate(rows) if row["fold"] == "0"]
    for at, row in enumerate(rows):
        compose(
            [seeds[at]], here / ("singles" if at in tested else f"single references/{row['class']}") / f"{at}.jpg", rng
        )
    for name in sorted({row["class"] for row in rows}):
        own = [seed for seed, row in zip(seeds, rows, strict=True) if row["class"] == name and row["fold"] != "0"]
        for number in range(TRAYS_A_CLASS):
            compose(own[number::TRAYS_A_CLASS], here / "references" / name / f"{name} {number}.jpg", rng)
    run(*SEEDSTATION, "train", here / "references", "--trays", "--out", here / "trays.method")

    places = {}
    for start in range(0, len(tested), SEEDS_A_TRAY):
        own_rows, path = tested[start : start + SEEDS_A_TRAY], here / "lot" / f"{start}.jpg"
        places[path.stem] = dict(zip(own_rows, compose([seeds[at] for at in own_rows], path, rng), strict=True))
    answers, right = _best_classes(here / "trays.method", here / "lot"), 0
    for tray in _records("count", *sorted((here / "lot").iterdir())):
        stem = Path(tray["file"]).stem
        for at, place in places[stem].items():
            near = [
                each for each in tray["seeds"] if math.dist(place, (each["x"], each["y"])) < min(seeds[at].size) / 2
            ]
            right += len(near) == 1 and answers.get(f"{stem} #{near[0]['number']}") == rows[at]["class"]
    what, on_trays = f"{bench.real_photos.name}, {len(tested)} seeds on trays", 100 * right / len(tested)

    run(*SEEDSTATION, "train", here / "single references", "--out", here / "singles.method")
    for peer, method, suffix in (
        ("the same method", "trays.method", " #1"),
        ("`auto` for single photos", "singles.method", ""),
    ):
        answers = _best_classes(here / method, here / "singles")
        singly = 100 * float(np.mean([answers.get(f"{at}{suffix}") == rows[at]["class"] for at in tested]))
        yield Figure(
            what, on_trays, "%", least=singly - MOST_POINTS_LOST, peer=f"singly, {peer}: {amount(singly, '%')}"
        )


def _best_classes(method: Path, photos: Path) -> dict[str, str | None]:
    return {each["sample"]: each["best_class"] for each in _records("classify", method, photos)}


def _records(*command: object) -> list[dict]:
    """A photo in which no seed is found fails the command, and counts as wrong."""
    done = subprocess.run([*SEEDSTATION, *map(str, command), "--json"], capture_output=True, text=True, check=False)
    if not done.stdout:
        raise RuntimeError(done.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()]
