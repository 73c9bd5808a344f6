"""Opening a method of either kind, and the station's library of them, which a technician picks from."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from seedstation.common.authority import Duty, authorise, log_change
from seedstation.common.errors import SeedStationError
from seedstation.common.files import station_home
from seedstation.common.staff import load_staff
from seedstation.common.wording import Message
from seedstation.instruments.samples import Kind
from seedstation.methods.card import MethodCard
from seedstation.methods.method import MAX_BYTES, SUFFIX, Method, MethodFile, damaged, read_card, unpack


def load_method(path: Path) -> Method:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise damaged()
        return method_from_bytes(path.read_bytes())
    except SeedStationError as error:
        raise SeedStationError("file.named", file=path, problem=error.message) from error
    except OSError as error:
        raise SeedStationError("method.unreadable", path=path, system_error=error.strerror) from error


def method_from_bytes(content: bytes) -> Method:
    file = unpack(content)
    try:
        method = _method_class(file.card.kind)(file)
        reproduced = method.reproduces_stored_cases()
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise damaged() from error
    if not reproduced:
        raise SeedStationError("method.not_reproduced")
    return method


def _method_class(kind: Kind) -> type[Method]:
    if kind is Kind.PHOTOS:
        from seedstation.methods.photo.photo_method import PhotoMethod

        return PhotoMethod

    from seedstation.methods.spectral.spectral_method import SpectralMethod

    return SpectralMethod


@dataclass(frozen=True)
class LibraryEntry:
    path: Path
    card: MethodCard


def add_to_library(method: Method | MethodFile) -> Path:
    """The file is named by its hash as well, so no method ever replaces another."""
    by = authorise(Duty.RELEASE_METHODS)
    name = re.sub(r"[^\w-]+", "-", method.card.name).strip("-")[:60] or "method"
    path = station_home() / "methods" / f"{name}-{method.sha256[:12]}{SUFFIX}"
    method.save(path)
    log_change(by, Message("staff.method_added", method=method.card.name, sha256=method.sha256[:12]))
    return path


def require_released(method: Method) -> None:
    """With a staff list, lots take only the methods that a method developer has added to the station's."""
    if not method.card.simulated and load_staff():
        for path in (station_home() / "methods").glob(f"*{SUFFIX}"):
            with path.open("rb") as file:
                if path.stat().st_size == len(method.file.content) and file.read() == method.file.content:
                    return
        raise SeedStationError("staff.method_not_released", method=method.card.name)


def library_methods() -> list[LibraryEntry]:
    """The newest first."""
    found = []
    for path in (station_home() / "methods").glob(f"*{SUFFIX}"):
        try:
            with path.open("rb") as file:
                found.append(LibraryEntry(path, read_card(file)))
        except (SeedStationError, OSError) as error:
            logging.getLogger(__name__).warning("%s is left off the list of methods: %s", path, error)
    return sorted(found, key=lambda each: each.card.created, reverse=True)
