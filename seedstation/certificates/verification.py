"""Whether a PDF is an unchanged, current certificate from a trusted key."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import msgspec

from seedstation.certificates import keys
from seedstation.certificates.content import FORMAT_VERSION, Identity
from seedstation.certificates.keys import PublicKey
from seedstation.certificates.pades import Signature, first_signature
from seedstation.certificates.typesetting.pdf_pages import embedded_data
from seedstation.common.errors import SeedStationError
from seedstation.common.files import STARTS, station_home
from seedstation.sessions.register import Register, RegisterEntry

LARGEST_FILE = 500_000_000
LONGEST_CLAIM = 200
# The file is in memory by then, so none of these comes from damage to it.
_TROUBLE_OF_THE_PC = (OSError, MemoryError, ImportError)


class Status(StrEnum):
    GENUINE = "genuine"
    SUPERSEDED = "superseded"
    UNTRUSTED = "untrusted"
    NOT_AS_ISSUED = "not as issued"
    EXAMPLE = "example"
    CHANGED = "changed"
    UNSIGNED = "unsigned"
    DRAFT = "draft"
    NOT_A_CERTIFICATE = "not a certificate"
    UNREADABLE = "unreadable"
    NEWER = "newer"
    NOT_CHECKED = "not checked"


HEADLINES = {
    Status.GENUINE: "Genuine: unchanged, and signed with a trusted key.",
    Status.SUPERSEDED: "Superseded: a later certificate replaces this one.",
    Status.UNTRUSTED: "Not trusted: signed with a key that this PC does not trust. Anyone could have made it.",
    Status.NOT_AS_ISSUED: "Not as issued: the register holds a different certificate under this number.",
    Status.EXAMPLE: "Example: a simulated example, which certifies nothing.",
    Status.CHANGED: "Changed: the file is not as it was signed. Do not rely on it.",
    Status.UNSIGNED: "Not signed: the signature is missing. Do not rely on it.",
    Status.DRAFT: "Draft: never issued, and not a certificate.",
    Status.NOT_A_CERTIFICATE: "Not a certificate: the file holds no SeedStation certificate.",
    Status.UNREADABLE: "Unreadable: the file is damaged or has been changed. Do not rely on it.",
    Status.NEWER: "Not checked: the file says that a newer SeedStation made it. Update SeedStation and check again.",
    Status.NOT_CHECKED: "Not checked: this PC could not finish the check. That says nothing about the certificate.",
}


@dataclass(frozen=True)
class Verification:
    status: Status
    lines: tuple[tuple[str, str], ...] = ()  # labels with their values
    key: PublicKey | None = None
    data: str = ""  # the embedded results as JSON, only of a genuine certificate or an example

    @property
    def genuine(self) -> bool:
        return self.status is Status.GENUINE

    @property
    def headline(self) -> str:
        return HEADLINES[self.status]


def verify(path: Path) -> Verification:
    pdf = _read(path)
    try:
        return _verify(pdf)
    except (SeedStationError, *_TROUBLE_OF_THE_PC) as error:
        return Verification(Status.NOT_CHECKED, (("Cause", str(error) or type(error).__name__),))


def _verify(pdf: bytes) -> Verification:
    if not pdf.startswith(STARTS["PDF"]):
        return Verification(Status.NOT_A_CERTIFICATE)
    try:
        signature, data = first_signature(pdf), embedded_data(pdf)
        identity = msgspec.json.decode(data, type=Identity) if data else None
        key_lines = _key_lines(signature)
    except _TROUBLE_OF_THE_PC:
        raise
    except Exception:  # the PDF, CMS and X.509 parsers raise all kinds for a damaged file
        return Verification(Status.UNREADABLE)
    if identity is None:
        return Verification(Status.CHANGED if signature and not signature.unchanged else Status.NOT_A_CERTIFICATE)
    register, number = Register(station_home()), identity.stamp.number if identity.stamp else None
    entry, replacement = None, None
    if number and signature and signature.unchanged:
        entry, replacement = register.find(number), register.replacement_of(number)
    status = _status(identity, signature, entry, hashlib.sha256(pdf).hexdigest())
    if status is Status.GENUINE and replacement:
        status = Status.SUPERSEDED
    vouched = status in (Status.GENUINE, Status.SUPERSEDED)
    lines = [*_claims(identity, vouched), *key_lines, *_trust_lines(signature), *_advice(status, entry, replacement)]
    return Verification(
        status,
        tuple((label, _tamed(value)) for label, value in lines),
        signature.key if signature else None,
        data if status in (Status.GENUINE, Status.EXAMPLE) else "",
    )


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise SeedStationError("certificate.file_too_large", path=path, megabytes=LARGEST_FILE // 10**6)
        return path.read_bytes()
    except OSError as error:
        raise SeedStationError("certificate.unreadable", path=path, system_error=error.strerror) from error


def _status(identity: Identity, signature: Signature | None, entry: RegisterEntry | None, sha256: str) -> Status:
    if identity.stamp is None:
        return Status.DRAFT
    if signature is None:
        return Status.UNSIGNED
    if not signature.unchanged:
        return Status.CHANGED
    if identity.format_version > FORMAT_VERSION:
        return Status.NEWER
    if identity.simulated:
        return Status.EXAMPLE
    # A key that is trusted for its own certificates cannot vouch for another key's.
    if not keys.is_trusted(signature.key) or signature.key.fingerprint != identity.stamp.key_fingerprint:
        return Status.UNTRUSTED
    if entry and entry.sha256 != sha256:
        return Status.NOT_AS_ISSUED
    return Status.GENUINE


def _claims(identity: Identity, vouched: bool) -> list[tuple[str, str]]:
    stamp = identity.stamp
    lines = [("Laboratory", identity.laboratory or "not stated"), ("Lot", identity.lot)]
    if identity.simulated:
        lines.append(("Data", "simulated example"))
    if stamp:
        lines += [("Number", stamp.number), ("Issued", str(stamp.issued.date())), ("Approved by", stamp.approval.by)]
        lines.append(("Approver's name", "confirmed with a PIN" if stamp.approval.name_checked else "not checked"))
    if stamp and stamp.amends:
        lines.append(("Replaces", f"{stamp.amends} ({stamp.reason})"))
    return lines if vouched else [(f"{label} (as claimed)", value) for label, value in lines]


def _key_lines(signature: Signature | None) -> list[tuple[str, str]]:
    if signature is None:
        return []
    key = signature.key
    return [
        ("File", "unchanged since signing" if signature.unchanged else "changed after signing"),
        ("Name on the key", key.name),
        ("Key's fingerprint", key.fingerprint),
    ]


def _trust_lines(signature: Signature | None) -> list[tuple[str, str]]:
    if signature is None or not signature.unchanged:
        return []
    distrust = "no: trust in it was withdrawn" if keys.is_withdrawn(signature.key.fingerprint) else "no"
    return [("Key is trusted here", "yes" if keys.is_trusted(signature.key) else distrust)]


def _advice(status: Status, entry: RegisterEntry | None, replacement: str | None) -> list[tuple[str, str]]:
    if status is Status.SUPERSEDED and replacement:
        return [("Superseded by", replacement)]
    if status is Status.GENUINE:
        if entry and (gaps := [gap for gap in Register(station_home()).gaps() if entry.issued <= gap.until]):
            days = f"from {gaps[0].since.date()} to {gaps[-1].until.date()}"
            return [("Current", f"as far as is known. The register was restored, and may lack a replacement {days}.")]
        unknown = "not known here. Ask the laboratory whether it has replaced this certificate."
        return [("Current", "yes, by this station's register" if entry else unknown)]
    if status is Status.UNTRUSTED:
        return [("Next", "Get the laboratory's key from the laboratory itself, trust it, and check again.")]
    return []


def _tamed(claim: str) -> str:
    """A forger chooses this text, and could use line breaks or terminal codes to draw a verdict of their own."""
    shown = " ".join("".join(character if character.isprintable() else " " for character in claim).split())
    return shown if len(shown) <= LONGEST_CLAIM else f"{shown[:LONGEST_CLAIM]}…"
