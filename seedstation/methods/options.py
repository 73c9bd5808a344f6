"""What a method developer can choose. The defaults are meant to be the best choice."""

from dataclasses import dataclass
from pathlib import Path

from seedstation.instruments.samples import Kind
from seedstation.spectra.preprocessing import Step

MODELS = {
    Kind.SPECTRA: ("auto", "eca-densenet", "pls-da", "svm"),
    Kind.PHOTOS: ("auto", "seca-l-densenet"),
}
# Parts of the two networks that can be left out.
SWITCHES = {
    "eca-densenet": ("bcn", "acmix", "eca"),
    "seca-l-densenet": ("se", "eca", "leaky-relu"),
}
PRESETS = {
    "eca-densenet": ("paper",),
    "seca-l-densenet": ("paper", "paper-pooled", "paper-grid"),
}


@dataclass(frozen=True)
class TrainingOptions:
    name: str = "Method"
    model: str = "auto"
    seed: int = 0
    thorough: bool = False
    preset: str | None = None
    without: frozenset[str] = frozenset()
    error_rate: float = 0.05  # share of all samples that may get a wrong class
    steps: tuple[Step, ...] | None = None  # spectra; None leaves preprocessing to the model
    subject: str = ""  # what is measured or photographed, for the certificate
    fixed_light: bool = False  # photos: take them as they are, where the light never changes and colour is the class
    weights: Path | None = None  # photos: a folder of pretrained weights, on an offline PC
    checkpoints: Path | None = None  # where a network's training is kept, to resume after a crash
