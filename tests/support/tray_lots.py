"""Small simulated trays of wheat, and a method trained on them with generated weights."""

import io
import tempfile
from functools import cache
from pathlib import Path

from PIL import Image

from seedstation.example.wheat_trays import wheat_tray
from seedstation.instruments.intake import gather_references
from seedstation.instruments.tray_intake import reference_seeds
from seedstation.methods.options import TrainingOptions
from seedstation.methods.training import train
from tests.support.photos import tiny_weights

SIZE = (560, 420)


@cache
def small_tray(seed, sound=0, mouldy=0):
    return wheat_tray({"sound": sound, "mouldy": mouldy}, seed, SIZE)


def write_tray(path, seed, sound=0, mouldy=0, change=None):
    """`change` takes and gives a picture. It loses the scanner's tags, and so the scale."""
    path.parent.mkdir(parents=True, exist_ok=True)
    jpeg = small_tray(seed, sound, mouldy).jpeg
    if change:
        change(Image.open(io.BytesIO(jpeg))).save(path, quality=92)
    else:
        path.write_bytes(jpeg)
    return path


def shot_again(picture):
    """Turned, moved, nearer and a little darker."""
    backdrop = picture.getpixel((2, 2))
    turned = picture.rotate(11, Image.Resampling.BICUBIC, True, translate=(9, -6), fillcolor=backdrop)
    return turned.resize((turned.width * 11 // 10, turned.height * 11 // 10)).point(lambda level: 0.96 * level)


def write_tray_references(folder):
    for number in range(3):
        write_tray(folder / "sound" / f"sound {number}.jpg", number, sound=12)
        write_tray(folder / "mouldy" / f"mouldy {number}.jpg", 10 + number, mouldy=12)
    return folder


@cache
def tiny_tray_method():
    """Call it inside a test, so that its feature cache goes to that test's station. It knows trays below 100."""
    with tempfile.TemporaryDirectory() as folder:
        seeds = reference_seeds(gather_references(write_tray_references(Path(folder))))
        return train(seeds.samples, TrainingOptions(name="Tiny trays", subject="wheat", weights=tiny_weights()))
