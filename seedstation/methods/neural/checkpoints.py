"""A training's state on disk, to carry on from after a crash. It holds arrays only."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from seedstation import __version__
from seedstation.common.arrays import Arrays
from seedstation.common.files import write_atomically

SUFFIX = ".checkpoint"


@dataclass(frozen=True)
class Checkpoint:
    path: Path

    @classmethod
    def of(cls, folder: Path | None, *identity: object) -> "Checkpoint | None":
        """Named by all that decides the training (data, network, recipe, seed), so no other one resumes from it.

        Each part of `identity` is an array, or has a `repr` that is the same in every run.
        """
        if folder is None:
            return None
        digest = hashlib.sha256(__version__.encode())
        for part in identity:
            digest.update(
                hashlib.sha256(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode()).digest()
            )
        return cls(folder / f"{digest.hexdigest()[:24]}{SUFFIX}")

    def save(self, state: Arrays) -> None:
        content = safetensors.numpy.save(state)
        write_atomically(self.path, hashlib.sha256(content).digest() + content)

    def load(self) -> Arrays:
        """Nothing, if there is no sound checkpoint: the training then starts afresh."""
        if not self.path.exists():
            return {}
        stored = self.path.read_bytes()
        digest, content = stored[:32], stored[32:]
        if hashlib.sha256(content).digest() != digest:
            logging.getLogger(__name__).warning("%s is damaged, so its training starts again", self.path)
            return {}
        return safetensors.numpy.load(content)


def has_checkpoints(folder: Path) -> bool:
    return any(folder.glob(f"*{SUFFIX}"))


def discard_checkpoints(folder: Path) -> None:
    """For when the method is saved. Until then, finished folds keep theirs too."""
    for path in folder.glob(f"*{SUFFIX}"):
        with suppress(OSError):
            path.unlink()
