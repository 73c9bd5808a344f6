"""Saving a draft or a certificate, in place of nothing but its own earlier version."""

from collections.abc import Collection
from pathlib import Path

import msgspec

from seedstation.certificates.content import Identity
from seedstation.certificates.typesetting.pdf_pages import embedded_data
from seedstation.common.errors import SeedStationError
from seedstation.common.files import check_output, write_atomically


def check_certificate_output(path: Path, lot_id: str, numbers: Collection[str | None] = ()) -> None:
    """The file may be a draft of the lot, or one of the certificates with those numbers."""
    check_output(path, signed=bool(numbers))
    if path.exists() and (pdf := path.read_bytes()):
        old = _identity(pdf)
        if old is None or not (old.stamp.number in numbers if old.stamp else old.lot.casefold() == lot_id.casefold()):
            raise SeedStationError("certificate.other_pdf", path=path, lot=lot_id)


def save_certificate(path: Path, pdf: bytes) -> None:
    new = _identity(pdf)
    numbers = (new.stamp.number, new.stamp.amends) if new and new.stamp else ()
    check_certificate_output(path, new.lot if new else "", numbers)
    write_atomically(path, pdf)


def _identity(pdf: bytes) -> Identity | None:
    try:
        return msgspec.json.decode(embedded_data(pdf), type=Identity)
    except Exception:  # the PDF parser raises all kinds for a damaged file
        return None
