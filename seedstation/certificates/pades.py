"""PAdES signatures, made and checked without a network."""

import io
import logging
import warnings
from dataclasses import dataclass

from asn1crypto import cms
from asn1crypto import keys as asn1_keys
from asn1crypto import x509 as asn1_x509
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.utils import CryptographyDeprecationWarning

from seedstation.certificates.keys import PublicKey, SigningKey

with warnings.catch_warnings():
    warnings.simplefilter("ignore", CryptographyDeprecationWarning)  # pyHanko imports DSA, which we never use
    from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
    from pyhanko.pdf_utils.reader import PdfFileReader
    from pyhanko.sign import fields, signers
    from pyhanko.sign.validation import SignatureCoverageLevel
    from pyhanko.sign.validation.generic_cms import validate_sig_integrity
    from pyhanko_certvalidator.registry import SimpleCertificateStore

DIGEST = "sha256"

logging.getLogger("pyhanko").addHandler(logging.NullHandler())  # its remarks on a damaged file are not for users


@dataclass(frozen=True)
class Signature:
    key: PublicKey
    unchanged: bool  # the file is what this key signed, with nothing added


def sign(pdf: bytes, key: SigningKey) -> bytes:
    """An invisible signature that tells PDF readers to allow no later change."""
    private = key.private.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
    own, *chain = (
        asn1_x509.Certificate.load(certificate.public_bytes(Encoding.DER))
        for certificate in (key.public.certificate, *key.chain)
    )
    signer = signers.SimpleSigner(own, asn1_keys.PrivateKeyInfo.load(private), SimpleCertificateStore.from_certs(chain))
    details = signers.PdfSignatureMetadata(
        field_name="Laboratory",
        md_algorithm=DIGEST,
        subfilter=fields.SigSeedSubFilter.PADES,
        certify=True,
        docmdp_permissions=fields.MDPPerm.NO_CHANGES,
    )
    signed = io.BytesIO()
    signers.sign_pdf(IncrementalPdfFileWriter(io.BytesIO(pdf)), details, signer, output=signed)
    return signed.getvalue()


def first_signature(pdf: bytes) -> Signature | None:
    """A later signature counts as a change. A damaged file raises whatever pyHanko does."""
    signatures = PdfFileReader(io.BytesIO(pdf)).embedded_signatures
    if not signatures:
        return None
    signature = signatures[0]
    intact, valid = validate_sig_integrity(
        signature.signer_info, signature.signer_cert, "data", signature.compute_digest(DIGEST)
    )
    whole = signature.evaluate_signature_coverage() is SignatureCoverageLevel.ENTIRE_FILE
    # The space reserved for the signature is the one part of the file that it cannot cover.
    padding = bytes(signature.pkcs7_content)[len(cms.ContentInfo.load(signature.pkcs7_content).dump()) :]
    key = PublicKey(x509.load_der_x509_certificate(signature.signer_cert.dump()))
    return Signature(key, intact and valid and whole and len(signatures) == 1 and not any(padding))
