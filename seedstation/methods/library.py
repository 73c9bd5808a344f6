"""Opening a method of either kind, and the station's library of them, with each one's state and tests."""

import hashlib
import logging
import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import msgspec

from seedstation.common.authority import Duty, authorise, log_change
from seedstation.common.errors import SeedStationError
from seedstation.common.files import station_home, write_atomically
from seedstation.common.staff import load_staff
from seedstation.common.wording import NOTHING, Message
from seedstation.instruments.samples import Kind
from seedstation.methods.card import MethodCard
from seedstation.methods.method import KEY_LENGTH, MAX_BYTES, SUFFIX, Method, MethodFile, damaged, read_card, unpack
from seedstation.methods.upkeep.testing import MethodTest, disqualification

RETIRED = "retired"  # an empty file in the method's record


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


class State(StrEnum):
    IN_USE = "in use"
    SUPERSEDED = "superseded"  # a later version of it is on the list
    RETIRED = "retired"


@dataclass(frozen=True)
class LibraryEntry:
    path: Path
    card: MethodCard
    key: str  # the start of its SHA-256
    state: State
    tests: tuple[MethodTest, ...]

    @property
    def caution(self) -> Message:
        if self.state is State.IN_USE:
            return NOTHING
        return Message("method.not_in_use", method=self.card.name, version=self.card.version, state=self.state)


def add_to_library(method: Method | MethodFile) -> Path:
    """The file is named by its hash as well, so no method ever replaces another."""
    by = authorise(Duty.RELEASE_METHODS)
    name = re.sub(r"[^\w-]+", "-", method.card.name).strip("-")[:60] or "method"
    path = station_home() / "methods" / f"{name}-{method.sha256[:KEY_LENGTH]}{SUFFIX}"
    method.save(path)
    log_change(by, Message("staff.method_added", method=method.card.name, sha256=method.sha256[:12]))
    return path


def require_released(method: Method) -> None:
    """With a staff list, lots take only the methods that a method developer has added and not retired."""
    if not method.card.simulated and load_staff():
        if (_record(method.sha256) / RETIRED).exists():
            card = method.card
            raise SeedStationError("method.not_in_use", method=card.name, version=card.version, state=State.RETIRED)
        for path in (station_home() / "methods").glob(f"*{SUFFIX}"):
            with path.open("rb") as file:
                if path.stat().st_size == len(method.file.content) and file.read() == method.file.content:
                    return
        raise SeedStationError("staff.method_not_released", method=method.card.name)


def is_in_library(sha256: str) -> bool:
    return any((station_home() / "methods").glob(f"*-{sha256[:KEY_LENGTH]}{SUFFIX}"))


def library_methods() -> list[LibraryEntry]:
    """Those in use first, and the newest first among equals."""
    found = []
    for path in (station_home() / "methods").glob(f"*{SUFFIX}"):
        try:
            with path.open("rb") as file:
                found.append((path, read_card(file), _key_of(path)))
        except (SeedStationError, OSError) as error:
            logging.getLogger(__name__).warning("%s is left off the list of methods: %s", path, error)
    retired = {key for _, _, key in found if (_record(key) / RETIRED).exists()}
    replaced = {earlier[:KEY_LENGTH] for _, card, key in found if key not in retired for earlier in card.replaces}
    entries = []
    for path, card, key in sorted(found, key=lambda each: (each[1].created, each[1].version), reverse=True):
        state = State.RETIRED if key in retired else State.SUPERSEDED if key in replaced else State.IN_USE
        entries.append(LibraryEntry(path, card, key, state, recorded_tests(key)))
    return sorted(entries, key=lambda entry: list(State).index(entry.state))


def cautions(method: Method) -> list[Message]:
    """For whoever is about to use it. Quick, unlike the whole judgement."""
    found = [entry.caution for entry in library_methods() if method.sha256.startswith(entry.key)][:1]
    if reason := disqualification(method.card, recorded_tests(method.sha256)):
        found.append(Message("fitness.unfit", method=method.card.name, reason=reason))
    return list(filter(None, found))


def set_retired(key: str, retired: bool) -> None:
    """Retiring a version puts the one before it back in use."""
    by = authorise(Duty.RELEASE_METHODS)
    if retired:
        write_atomically(_record(key) / RETIRED, b"")
    else:
        (_record(key) / RETIRED).unlink(missing_ok=True)
    log_change(
        by, Message("staff.method_retired", sha256=key) if retired else Message("staff.method_reinstated", sha256=key)
    )


def record_test(test: MethodTest, sha256: str | None = None) -> None:
    """A file for each, so that restoring a backup replaces none. `sha256` is that of a method that inherits it."""
    name = f"test {test.when:%Y-%m-%d %H%M%S.%f}.json"
    write_atomically(_record(sha256 or test.method_sha256) / name, msgspec.json.encode(test))


def recorded_tests(sha256: str) -> tuple[MethodTest, ...]:
    """The oldest first. The start of the hash will do."""
    tests = []
    for path in sorted(_record(sha256).glob("test *.json")):
        try:
            tests.append(msgspec.json.decode(path.read_bytes(), type=MethodTest))
        except (OSError, msgspec.DecodeError) as error:
            logging.getLogger(__name__).warning("The test %s cannot be read: %s", path, error)
    return tuple(tests)


def _key_of(path: Path) -> str:
    """From its name, unless it was copied into the folder by hand: a method for photos is slow to read."""
    named = re.search(rf"-([0-9a-f]{{{KEY_LENGTH}}})$", path.stem)
    return named[1] if named else hashlib.sha256(path.read_bytes()).hexdigest()[:KEY_LENGTH]


def _record(sha256: str) -> Path:
    return station_home() / "methods" / "records" / sha256[:KEY_LENGTH]
