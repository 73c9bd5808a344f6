"""Instrument standardisation: making one spectrometer's spectra look like another's.

`source` and `target` are (samples, points): the same samples' absorbance on one rising `axis` in cm⁻¹.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from seedstation.common.arrays import Floats, Integers
from seedstation.methods.spectral.views import Viewer, standard_views
from seedstation.spectra.quality import QualityLimits
from seedstation.spectra.spectrum import interpolate

FOLDS = 12
FEWEST_FOR_SLOPES = 8  # samples
WINDOW = 0.1  # of the axis: gain, shift and width change slowly along it
RIDGE = 0.1  # of each term's mean energy
BETTER = 0.95  # a richer form must leave at most this share of a simpler one's error
MISMATCH = 4.0  # times the usual difference between a sample's two spectra
MOST_DOUBLED = 2000  # references; the kernel grows with the square of the rows


class Form(StrEnum):
    """The simplest first."""

    NONE = "none"
    OFFSET = "offset"
    GAIN = "offset and gain"
    SHIFT = "offset, shift and band width"
    ALL = "offset, gain, shift and band width"


_TERMS = {Form.GAIN: [0], Form.SHIFT: [1, 2], Form.ALL: [0, 1, 2]}


@dataclass(frozen=True, eq=False)
class Correction:
    offset: Floats  # (points,), in absorbance
    slopes: Floats  # (3, points): of the spectrum and of its two derivatives

    def __call__(self, spectra: Floats) -> Floats:
        return np.asarray(spectra + self.offset + (_terms(spectra) * self.slopes).sum(axis=1))

    def undone(self, spectra: Floats) -> Floats:
        """The inverse, by fixed-point iteration."""
        found = spectra
        for _ in range(5):
            found = found + spectra - self(found)
        return found


def fit_correction(form: Form, source: Floats, target: Floats) -> Correction:
    """Single-wavelength standardisation with derivative terms (Shenk and Westerhaus 1991), by local ridge regression.

    To first order, a wavenumber shift adds the first derivative, and a change of resolution adds the second. Piecewise
    direct standardisation has far more coefficients than a dozen samples can fix.
    """
    from scipy.ndimage import gaussian_filter1d

    points, differences = source.shape[1], target - source
    offset, slopes = differences.mean(axis=0) * (form is not Form.NONE), np.zeros((3, points))
    if used := _TERMS.get(form):
        terms = _terms(source)[:, used]
        centred, rest = terms - terms.mean(axis=0), _without_presentation(differences - offset, target)
        energies = gaussian_filter1d(np.einsum("sip,sjp->pij", centred, centred), WINDOW * points, axis=0)
        moments = gaussian_filter1d(np.einsum("sip,sp->pi", centred, rest), WINDOW * points, axis=0)
        penalty = np.diag(RIDGE * energies.mean(axis=0).diagonal() + 1e-30)
        slopes[used] = np.linalg.solve(energies + penalty, moments[..., None])[..., 0].T
        offset = offset - (terms.mean(axis=0) * slopes[used]).sum(axis=0)
    return Correction(offset, slopes)


def held_out(form: Form, source: Floats, target: Floats) -> Floats:
    """Each source spectrum, as corrected by a fit to the other samples."""
    folds, corrected = np.arange(len(source)) % FOLDS, np.empty_like(source)
    for fold in np.unique(folds):
        held = folds == fold
        corrected[held] = fit_correction(form, source[~held], target[~held])(source[held])
    return corrected


def differences_left(axis: Floats, corrected: Floats, target: Floats) -> Floats:
    """(samples,), without a unit: the geometric mean, over the models' views, of the RMS difference."""
    viewers = [Viewer(view, axis) for view in standard_views(axis)]
    errors = [(viewer(corrected) - viewer(target)).std(axis=1) for viewer in viewers]
    return np.asarray(np.exp(np.log(np.maximum(errors, 1e-12)).mean(axis=0)))


def choose_form(axis: Floats, source: Floats, target: Floats, *, paired: bool) -> tuple[Form, dict[Form, float]]:
    """By cross-validation on these samples alone. Also what each form leaves, as a share of the whole difference."""
    forms = list(Form) if paired and len(source) >= FEWEST_FOR_SLOPES else [Form.NONE, Form.OFFSET]
    errors = {form: float(differences_left(axis, held_out(form, source, target), target).mean()) for form in forms}
    best = Form.NONE
    for form, error in errors.items():
        best = form if error < BETTER * errors[best] else best
    return best, {form: error / errors[Form.NONE] for form, error in errors.items()}


def mismatched(axis: Floats, source: Floats, target: Floats) -> Integers:
    """The rows whose two spectra are probably not of one sample."""
    left = differences_left(axis, source + np.median(target - source, axis=0), target)
    return np.flatnonzero(left > MISMATCH * max(float(np.median(left)), 1e-6))


@dataclass(frozen=True, eq=False)
class Residuals:
    """How an instrument differs from the references that were converted to it."""

    axis: Floats
    rows: Floats  # (samples, points), in absorbance: what the correction left of each sample that it had not seen
    limits: QualityLimits  # that its own scans need

    @classmethod
    def of(cls, axis: Floats, corrected: Floats, target: Floats, limits: QualityLimits) -> "Residuals":
        return cls(axis, _without_presentation(target - corrected, target), limits)

    def on(self, axis: Floats) -> Floats:
        return interpolate(axis, self.axis, self.rows)


def augmented(spectra: Floats, residuals: Floats, seed: int) -> tuple[Floats, Integers]:
    """Noise injection: each spectrum plus and minus a Gaussian mix of the residuals, and the row that each is from."""
    rows = np.arange(len(spectra))
    if not len(residuals):
        return spectra, rows
    noise = np.random.default_rng(seed).normal(size=(len(spectra), len(residuals))) @ residuals / len(residuals) ** 0.5
    if len(spectra) > MOST_DOUBLED:
        return spectra + noise, rows
    return np.vstack([spectra + noise, spectra - noise]), np.tile(rows, 2)


def in_turn(errors: Floats, count: int) -> Floats:
    """`count` rows: each of the errors, then each with the other sign, and so on. Zeros if there are none."""
    return np.resize(np.vstack([errors, -errors]), (count, errors.shape[1]))


def _terms(spectra: Floats) -> Floats:
    """(samples, 3, points): each spectrum less its straight baseline, and two derivatives, per point."""
    from scipy.ndimage import gaussian_filter1d

    detrended = _detrended(spectra)
    derivatives = (gaussian_filter1d(detrended, 1.5, order=order, mode="nearest", truncate=6) for order in (1, 2))
    return np.stack([detrended, *derivatives], axis=1)


def _detrended(spectra: Floats) -> Floats:
    line = np.linalg.qr(np.vander(np.linspace(-1, 1, spectra.shape[1]), 2))[0]
    return np.asarray(spectra - spectra @ line @ line.T)


def _without_presentation(differences: Floats, spectra: Floats) -> Floats:
    """A sample that is pressed or poured again changes in amount and baseline, which says nothing of the instrument."""
    differences, own = _detrended(differences), _detrended(spectra)
    amounts = (differences * own).sum(axis=1) / np.maximum((own**2).sum(axis=1), 1e-30)
    return np.asarray(differences - amounts[:, None] * own)
