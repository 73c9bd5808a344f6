"""Sessions whose results are dictated, so that a certificate's text can be checked against them."""

import hashlib
import io
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from types import SimpleNamespace

import numpy as np
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, pkcs12
from PIL import Image

from seedstation.common.errors import Finding, Severity
from seedstation.common.files import SourceFile
from seedstation.common.wording import NOTHING, Message, verbatim
from seedstation.instruments.samples import Kind, Sample, Scan
from seedstation.methods.results import Result, Verdict
from seedstation.photos.decoding import Photo
from seedstation.sessions.controls import record_check
from seedstation.sessions.records import CheckKind
from seedstation.sessions.session import Session
from seedstation.spectra.peaks import Peak
from seedstation.spectra.spectrum import SIMULATED_MARK, Spectrum, Unit
from tests.support.cards import made_up_card

AXIS = np.arange(600.0, 3801.0, 8.0)
LOT = "L-7"
# What the model would have said for a sample that gets no class. No certificate may show it.
WITHHELD_CONFIDENCE = 0.4321
PLACE = b"Taken at 48.8584 N"


@cache
def dictated_method(**card):
    content = repr(card).encode()
    card = made_up_card(**card)
    # The references were as doubtful as the dictated answers are, so that a lot of those fits.
    doubts = 0.013 * np.exp(np.random.default_rng(0).uniform(-2, 2, len(card.validation.answers)))
    answers = zip(card.validation.answers, doubts.tolist(), strict=True)
    answers = tuple(replace(answer, confidence=1 - doubt, probabilities={}) for answer, doubt in answers)
    card = replace(card, validation=replace(card.validation, answers=answers))
    axis = AXIS if card.kind is Kind.SPECTRA else None
    file = SimpleNamespace(content=content)
    return SimpleNamespace(card=card, sha256=hashlib.sha256(content).hexdigest(), file=file, axis=axis)


def add_samples(session, answers, method=None, lot=LOT, simulated=False, details=None):
    """An answer is a class, or a verdict. Sample n has its one peak at 1000.3 + n."""
    method = method or dictated_method()
    held = session.state.find_lot(lot)
    samples, results = [], []
    for number, answer in enumerate(answers, len(held.records) + 1 if held else 1):
        name = f"seed{number:03d}"
        if method.axis is None:
            samples.append(Sample(name, photo=_photo(name, number)))
            measured = {}
        else:
            values = np.exp(-(((AXIS - 1000.3 - number) / 60) ** 2)) + 1e-6 * sum(lot.encode())  # each lot its own
            stated = {"title": SIMULATED_MARK} if simulated else details or {}
            spectrum = Spectrum(name, AXIS, values, Unit.ABSORBANCE, stated)
            samples.append(Sample(name, (Scan(name, SourceFile.holding(name, values.tobytes()), 0, spectrum),)))
            measured = {"spectrum": values, "peaks": (Peak(1000.3 + number, 1.0, 1.0, "C-O stretch"),)}
        results.append(_result(name, answer, method.card.classes, measured))
    session.add_results(lot, method, samples, results)


def session_with(path, answers, **how):
    session = Session(path, create=True)
    add_samples(session, answers, **how)
    return session


def record_blank(name, water, session=None):
    """For the station. It passes with 0.01 A of water, and fails with 0.5."""
    values = 0.01 + water * np.exp(-(((AXIS - 3450) / 150) ** 2))
    scan = Scan(name, SourceFile.holding(name, values.tobytes()), 0, Spectrum(name, AXIS, values, Unit.ABSORBANCE))
    return record_check(CheckKind.BLANK, scan, session)[0]


def _result(name, answer, classes, measured):
    if answer == Verdict.REJECTED:
        return Result.rejected(name, [Finding("saturation", Severity.FAILURE, verbatim("The pellet is too thick."))])
    if answer in classes:
        return Result(name, Verdict.CLASSIFIED, NOTHING, (answer,), answer, 0.987, **measured)
    candidates = classes[:2] if answer == Verdict.AMBIGUOUS else ()
    reason = Message("result.ambiguous" if candidates else "result.unknown")
    probabilities = {classes[0]: WITHHELD_CONFIDENCE}
    return Result(name, Verdict(answer), reason, candidates, classes[0], WITHHELD_CONFIDENCE, probabilities, **measured)


def _photo(name, number):
    """Unlike a real thumbnail, this one says where it was taken."""
    exif = Image.Exif()
    exif.get_ifd(0x8825)[27] = PLACE
    encoded = io.BytesIO()
    size = (256, 192) if number % 3 else (192, 256)
    Image.new("RGB", size, (number % 256, 140, number // 256)).save(encoded, "JPEG", exif=exif, comment=PLACE)
    return Photo(SourceFile.holding(f"{name}.jpg", encoded.getvalue()), name, encoded.getvalue())


def write_lab_key(path, password="open sesame", days=365):
    """An RSA key in a PKCS#12 file, as a certificate authority would supply it. Returns its fingerprint."""
    private = _rsa_key()
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Valley Seeds")])
    end = datetime.now(UTC) + timedelta(days=days)
    builder = x509.CertificateBuilder(name, name, private.public_key(), x509.random_serial_number())
    certificate = builder.not_valid_before(end - timedelta(days=400)).not_valid_after(end).sign(private, SHA256())
    locked = BestAvailableEncryption(password.encode())
    path.write_bytes(pkcs12.serialize_key_and_certificates(b"lab", private, certificate, None, locked))
    return certificate.fingerprint(SHA256()).hex(" ", 2).upper()


@cache
def _rsa_key():
    return rsa.generate_private_key(65537, 2048)
