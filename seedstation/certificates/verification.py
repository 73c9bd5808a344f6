"""Whether a PDF, or the QR code on a paper copy, is of an unchanged, current certificate from a trusted key."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from seedstation.certificates import keys
from seedstation.certificates.content import FORMAT_VERSION, Identity
from seedstation.certificates.keys import PublicKey
from seedstation.certificates.paper_code import VERSION as CODE_VERSION
from seedstation.certificates.paper_code import PaperCode, codes_in
from seedstation.certificates.typesetting.pdf_pages import embedded_data
from seedstation.common.errors import SeedStationError
from seedstation.common.files import STARTS, station_home
from seedstation.common.language import Phrase, tr, tr_in
from seedstation.common.wording import Message
from seedstation.sessions.register import Register, RegisterEntry

if TYPE_CHECKING:  # pyHanko is slow to import, and a code is checked without it
    from seedstation.certificates.pades import Signature

LARGEST_FILE = 500_000_000
LONGEST_CLAIM = 200
PAPER_PIXELS = 3500  # along the page: 300 to the inch
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".heic", ".heif")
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
    NO_CODE = "no code"


HEADLINES = {
    Status.GENUINE: Phrase("Genuine: unchanged, and signed with a trusted key."),
    Status.SUPERSEDED: Phrase("Superseded: a later certificate replaces this one."),
    Status.UNTRUSTED: Phrase("Not trusted: signed with a key that this PC does not trust. Anyone could have made it."),
    Status.NOT_AS_ISSUED: Phrase("Not as issued: the register holds a different certificate under this number."),
    Status.EXAMPLE: Phrase("Example: a simulated example, which certifies nothing."),
    Status.CHANGED: Phrase("Changed: the file is not as it was signed. Do not rely on it."),
    Status.UNSIGNED: Phrase("Not signed: the signature is missing. Do not rely on it."),
    Status.DRAFT: Phrase("Draft: never issued, and not a certificate."),
    Status.NOT_A_CERTIFICATE: Phrase("Not a certificate: the file holds no SeedStation certificate."),
    Status.UNREADABLE: Phrase("Unreadable: the file is damaged or has been changed. Do not rely on it."),
    Status.NEWER: Phrase(
        "Not checked: the file says that a newer SeedStation made it. Update SeedStation and check again."
    ),
    Status.NOT_CHECKED: Phrase(
        "Not checked: this PC could not finish the check. That says nothing about the certificate."
    ),
}
CODE_HEADLINES = HEADLINES | {
    Status.GENUINE: Phrase("Genuine code: a trusted key signed the lines below. The paper must say the same."),
    Status.UNTRUSTED: Phrase(
        "Not trusted: the code names a key that this PC does not trust. Anyone could have made it."
    ),
    Status.CHANGED: Phrase("Changed: the code is not as it was signed. Do not rely on the paper."),
    Status.UNREADABLE: Phrase("Unreadable: this is not the whole text of a certificate's code. Scan it again."),
    Status.NEWER: Phrase("Not checked: the code says that a newer SeedStation made it. Update SeedStation."),
    Status.NO_CODE: Phrase(
        "No code: no certificate's QR code was found. A draft has none, nor has a certificate from SeedStation 0.1.0. "
        "If page one shows a code, photograph it closer."
    ),
}
IN_DOUBT = Phrase("Genuine, but in doubt: since it was issued, a check of the instrument has failed or cannot be read.")

Lines = list[tuple[str, str]]  # labels with their values


@dataclass(frozen=True)
class Verification:
    status: Status
    lines: tuple[tuple[str, str], ...] = ()  # labels with their values
    key: PublicKey | None = None
    data: str = ""  # the embedded results as JSON, only of a genuine certificate or an example
    of_code: bool = False  # only the code was checked, which vouches for nothing else on the page
    code: Mapping[str, str] | None = None  # its fields, only if it is genuine or an example's
    doubts: tuple[Message, ...] = ()  # of a genuine certificate, which only its own station can know

    @property
    def genuine(self) -> bool:
        return self.status is Status.GENUINE

    @property
    def may_be_a_scan(self) -> bool:
        return not self.of_code and self.status in (Status.NOT_A_CERTIFICATE, Status.UNREADABLE)

    @property
    def headline(self) -> str:
        return str(IN_DOUBT if self.doubts else (CODE_HEADLINES if self.of_code else HEADLINES)[self.status])


def verify(path: Path) -> Verification:
    """The file itself. A copy that only shows a good code is never genuine here, as anything else on it may differ."""
    return _unless_in_trouble(partial(_verify, _read(path)))


def verify_code(scanned: str) -> Verification:
    return replace(_unless_in_trouble(partial(_verify_code, scanned)), of_code=True)


def verify_paper(path: Path) -> Verification:
    """The code in a photo of page one, or on the first page of a scanned PDF."""
    from pypdfium2 import PdfiumError

    from seedstation.certificates.drafts import first_page_image
    from seedstation.photos.decoding import decode

    content = _read(path)
    try:
        is_pdf = content.startswith(STARTS["PDF"])
        picture = first_page_image(content, PAPER_PIXELS) if is_pdf else decode(path.name, content, PAPER_PIXELS).image
    except PdfiumError:
        return Verification(Status.UNREADABLE)
    codes = codes_in(picture)
    if len(codes) > 1:
        raise SeedStationError("certificate.several_codes", path=path)
    return verify_code(codes[0]) if codes else Verification(Status.NO_CODE, of_code=True)


def verify_file(path: Path) -> Verification:
    """A PDF's code is read only on request, or a doctored copy could be taken for the genuine file."""
    return verify_paper(path) if path.suffix.lower() in PICTURE_SUFFIXES else verify(path)


def _unless_in_trouble(check: Callable[[], Verification]) -> Verification:
    try:
        return check()
    except (SeedStationError, *_TROUBLE_OF_THE_PC) as error:
        return Verification(Status.NOT_CHECKED, ((tr("Cause"), str(error) or type(error).__name__),))


def _verify_code(scanned: str) -> Verification:
    if (code := PaperCode.parsed(scanned)) is None:
        return Verification(Status.UNREADABLE)
    if code.version > CODE_VERSION:
        return Verification(Status.NEWER)
    named = [key for key in keys.trusted_keys() if code.names(key.fingerprint)]
    if named and not any(map(code.is_whole_for, named)):
        return Verification(Status.UNREADABLE)
    key = next((each for each in named if code.is_signed_by(each)), None)
    register, number = Register(station_home()), code.fields.get("NO", "")
    entry, replacement = (register.find(number), register.replacement_of(number)) if key else (None, None)
    if "EXAMPLE" in code.fields:
        status = Status.EXAMPLE
    elif key is None:
        status = Status.CHANGED if named else Status.UNTRUSTED
    elif entry and not _issued_with(code, register.pdf(entry.number)):
        status = Status.NOT_AS_ISSUED
    else:
        status = Status.SUPERSEDED if replacement else Status.GENUINE
    lines = _as_claimed(code.lines(), vouched=status in (Status.GENUINE, Status.SUPERSEDED))
    if key:
        lines += [(tr("Name on the key"), key.name), (tr("Key's fingerprint"), key.fingerprint)]
    elif status is Status.UNTRUSTED and any(map(code.names, keys.withdrawn_fingerprints())):
        lines.append((tr("Key is trusted here"), tr("no: trust in it was withdrawn")))
    doubts = _doubts(status, entry)
    lines += _advice(status, entry, replacement, doubts)
    if status is Status.GENUINE:
        check = tr("The key has to be that of the laboratory on the paper. For all else on it, ask for the PDF file.")
        lines.append((tr("What to do"), check))
    fields = code.fields if status in (Status.GENUINE, Status.EXAMPLE) else None
    return Verification(status, _tamed_lines(lines), key, code=fields, doubts=doubts)


def _issued_with(code: PaperCode, pdf: bytes) -> bool:
    stamp = msgspec.json.decode(embedded_data(pdf), type=Identity).stamp
    issued = PaperCode.parsed(stamp.paper_code) if stamp else None
    return issued is not None and issued.statement == code.statement


def _verify(pdf: bytes) -> Verification:
    from seedstation.certificates.pades import first_signature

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
    vouched, doubts = status in (Status.GENUINE, Status.SUPERSEDED), _doubts(status, entry)
    lines = [*_claims(identity, vouched), *key_lines, *_trust_lines(signature)]
    lines += _advice(status, entry, replacement, doubts)
    return Verification(
        status,
        _tamed_lines(lines),
        signature.key if signature else None,
        data if status in (Status.GENUINE, Status.EXAMPLE) else "",
        doubts=doubts,
    )


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise SeedStationError("certificate.file_too_large", path=path, megabytes=LARGEST_FILE // 10**6)
        return path.read_bytes()
    except OSError as error:
        raise SeedStationError("certificate.unreadable", path=path, system_error=error.strerror) from error


def _status(identity: Identity, signature: "Signature | None", entry: RegisterEntry | None, sha256: str) -> Status:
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


def _claims(identity: Identity, vouched: bool) -> Lines:
    stamp = identity.stamp
    lines = [(tr("Laboratory"), identity.laboratory or tr("not stated")), (tr("Lot"), identity.lot)]
    if identity.simulated:
        lines.append((tr("Data"), tr("simulated example")))
    if stamp:
        approval = stamp.approval
        lines += [
            (tr("Number"), stamp.number),
            (tr_in("on a date", "Issued"), str(stamp.issued.date())),
            (tr("Approved by"), approval.by),
            (tr("Approver's name"), tr("confirmed with a PIN") if approval.name_checked else tr("not checked")),
        ]
    if stamp and stamp.amends:
        lines.append((tr("Replaces"), f"{stamp.amends} ({stamp.reason})"))
    return _as_claimed(lines, vouched)


def _as_claimed(lines: Lines, vouched: bool) -> Lines:
    return lines if vouched else [(tr("{label} (as claimed)").format(label=label), value) for label, value in lines]


def _key_lines(signature: "Signature | None") -> Lines:
    if signature is None:
        return []
    key = signature.key
    return [
        (tr("File"), tr("unchanged since signing") if signature.unchanged else tr("changed after signing")),
        (tr("Name on the key"), key.name),
        (tr("Key's fingerprint"), key.fingerprint),
    ]


def _trust_lines(signature: "Signature | None") -> Lines:
    if signature is None or not signature.unchanged:
        return []
    distrust = tr("no: trust in it was withdrawn") if keys.is_withdrawn(signature.key.fingerprint) else tr("no")
    return [(tr("Key is trusted here"), tr("yes") if keys.is_trusted(signature.key) else distrust)]


def _doubts(status: Status, entry: RegisterEntry | None) -> tuple[Message, ...]:
    if status is not Status.GENUINE or entry is None:
        return ()
    from seedstation.sessions.control_log import ControlLog
    from seedstation.sessions.doubts import doubts_about  # a buyer's PC never needs to load HDF5

    return doubts_about(entry, ControlLog(station_home()))


def _advice(status: Status, entry: RegisterEntry | None, replacement: str | None, doubts: tuple[Message, ...]) -> Lines:
    if doubts:
        current = tr("in doubt. Do not rely on it until the laboratory has reviewed the lot and amended it.")
        return [(tr_in("of a certificate", "Current"), current), *((tr("Cause"), str(each)) for each in doubts)]
    if status is Status.SUPERSEDED and replacement:
        return [(tr("Superseded by"), replacement)]
    if status is Status.GENUINE:
        current = tr("not known here. Ask the laboratory whether it has replaced this certificate.")
        if entry and (gaps := [gap for gap in Register(station_home()).gaps() if entry.issued <= gap.until]):
            current = tr(
                "as far as is known. The register was restored, and may lack a replacement from {first} to {last}."
            ).format(first=gaps[0].since.date(), last=gaps[-1].until.date())
        elif entry:
            current = tr("yes, by this station's register")
        return [(tr_in("of a certificate", "Current"), current)]
    if status is Status.UNTRUSTED:
        return [
            (tr("What to do"), tr("Get the laboratory's key from the laboratory itself, trust it, and check again."))
        ]
    return []


def _tamed_lines(lines: Lines) -> tuple[tuple[str, str], ...]:
    return tuple((label, _tamed(value)) for label, value in lines)


def _tamed(claim: str) -> str:
    """A forger chooses this text, and could use line breaks or terminal codes to draw a verdict of their own."""
    shown = " ".join("".join(character if character.isprintable() else " " for character in claim).split())
    return shown if len(shown) <= LONGEST_CLAIM else f"{shown[:LONGEST_CLAIM]}…"
