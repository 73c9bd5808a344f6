"""Small simulated samples, and a method trained on them in about a second. Nothing here is marked as the example."""

from functools import cache

import numpy as np

from seedstation.common.files import SourceFile
from seedstation.example import demo
from seedstation.instruments.formats.perkinelmer_sp import write_sp
from seedstation.instruments.samples import Sample, Scan
from seedstation.methods.options import TrainingOptions
from seedstation.methods.origins import as_independent
from seedstation.methods.training import train
from seedstation.spectra.spectrum import Spectrum, Unit

CLASSES = ("dry healthy", "dry mouldy", "soaked healthy")
AXIS = demo.AXIS[::4]


def sample_of(name, percent_scans, label=None, group=None, details=None):
    """Each scan is a real .sp file in memory, named NAME_1.sp and so on."""
    scans = []
    for number, values in enumerate(percent_scans, 1):
        spectrum = Spectrum(f"{name}_{number}", AXIS, values, Unit.PERCENT_TRANSMITTANCE, details or {})
        scans.append(Scan(spectrum.name, SourceFile.holding(f"{spectrum.name}.sp", write_sp(spectrum)), 0, spectrum))
    return Sample(name, tuple(scans), label=label, group=group)


def seed_scans(kind, seed, count=3, thickness=1.0):
    """`kind` is a class, or "plastic" for something unknown. A thickness of 12 is saturated."""
    random = np.random.default_rng(seed)
    plastic = kind == "plastic"
    absorbance = demo.material(demo.POLYETHYLENE, random) if plastic else demo.seed(kind, random, spread=0.08)
    return demo.pellet_scans(absorbance, count, random, thickness)[:, ::4]


def seed_sample(name, kind, seed=0, **how):
    return sample_of(name, seed_scans(kind, [1, seed], **how))


def lot_samples(kinds):
    return [seed_sample(f"seed{number:03d}", kind, number) for number, kind in enumerate(kinds, 1)]


@cache
def reference_samples(each=20):
    return tuple(
        sample_of(f"{label} {number:02d}", seed_scans(label, [2, index, number]), label)
        for index, label in enumerate(CLASSES)
        for number in range(each)
    )


@cache
def tiny_method():
    return train(
        as_independent(reference_samples()),
        TrainingOptions(name="Tea seeds", model="pls-da", subject="KBr pellets of seed"),
    )


def known_samples(each, batch, classes=CLASSES, prefix="new"):
    """Of known class, and none of the references."""
    return [
        sample_of(f"{prefix} {label} {number:02d}", seed_scans(label, [3, batch, index, number]), label)
        for index, label in enumerate(classes)
        for number in range(each)
    ]


def on_other_instrument(samples, shift=3.0, ripple=0.08):
    """Its scale is off, its gain slopes, and its optics add bands of their own."""
    random, along = np.random.default_rng(len(samples)), np.linspace(-1, 1, len(AXIS))

    def measured(scan):
        absorbance = np.interp(AXIS + shift, AXIS[::-1], scan.spectrum.absorbance()[::-1])
        absorbance = absorbance * (1 + 0.15 * along) + ripple * (1 + np.sin(AXIS / 25))
        return 100 * 10 ** -(absorbance + random.normal(0, 2e-4, len(AXIS)))

    stated = {"instrument": "Other spectrometer", "serial": "B2"}
    return [sample_of(each.name, list(map(measured, each.scans)), each.label, each.group, stated) for each in samples]


def write_samples(folder, samples):
    """As the instrument would save them; references go in a folder for each class."""
    for sample in samples:
        (folder / (sample.label or "")).mkdir(parents=True, exist_ok=True)
        for scan in sample.scans:
            (folder / (sample.label or "") / scan.source.name).write_bytes(scan.source.read())
    return folder
