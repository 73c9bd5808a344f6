"""The station's staff list: who works here, in which roles, and the check of their PINs."""

import secrets
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from math import ceil
from pathlib import Path

import msgspec
from filelock import FileLock

from seedstation.common.errors import SeedStationError, refuse_newer
from seedstation.common.files import patiently, station_home, write_atomically
from seedstation.common.wording import Message

FORMAT_VERSION = 1
FILE_NAME = "staff.json"
ATTEMPTS_FILE = "wrong PINs.json"
SHORTEST_PIN = 6
LONGEST_NAME = 80
FREE_ATTEMPTS = 3
FIRST_WAIT, LONGEST_WAIT = 15, 900  # seconds; it doubles with each wrong PIN
# Argon2id, as RFC 9106 recommends where memory is short. Each hash states its own cost.
ARGON2_COST = {"iterations": 3, "lanes": 4, "memory_cost": 64 * 1024}


class Role(StrEnum):
    TECHNICIAN = "technician"
    APPROVER = "approver"
    DEVELOPER = "method-developer"
    ADMINISTRATOR = "administrator"


class DamagedStaffList(SeedStationError):
    """Never taken for a station without one, which would lift every rule."""


@dataclass(frozen=True)
class Person:
    name: str
    roles: tuple[Role, ...]  # none for someone who has left; the name stays taken
    pin_hash: str = field(repr=False)


@dataclass(frozen=True)
class StaffList:
    format_version: int = FORMAT_VERSION
    # Records carry it, so that a namesake on another station's list cannot approve for this one.
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    revision: int = 0
    people: tuple[Person, ...] = ()
    own_approval: bool = False  # whether approvers may approve lots that they measured, though another could

    def find(self, name: str) -> Person | None:
        return next((person for person in self.people if name_key(person.name) == name_key(name)), None)

    def person(self, name: str) -> Person:
        if (person := self.find(name)) is None:
            raise SeedStationError("staff.unknown", name=name.strip())
        return person

    def having(self, *roles: Role) -> list[str]:
        """The names of those with any of these roles."""
        return [person.name for person in self.people if set(roles) & set(person.roles)]


@dataclass(frozen=True)
class _Version:
    format_version: int


@dataclass(frozen=True)
class _Attempts:
    count: int = 0
    last: float = 0.0

    @property
    def wait(self) -> float:
        """Seconds. Setting the clock back neither lifts the wait nor makes it last for ever."""
        if self.count < FREE_ATTEMPTS:
            return 0
        return min(FIRST_WAIT * 2 ** (self.count - FREE_ATTEMPTS), LONGEST_WAIT) - abs(time.time() - self.last)


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def load_staff(home: Path | None = None) -> StaffList | None:
    path = (home or station_home()) / FILE_NAME
    try:
        content = patiently(path.read_bytes)
        version = msgspec.json.decode(content, type=_Version).format_version
        refuse_newer(Message("newer.file", path=path), version, FORMAT_VERSION)
        return msgspec.json.decode(content, type=StaffList)
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise DamagedStaffList("staff.damaged", path=path) from error


def save_staff(staff: StaffList) -> None:
    write_atomically(station_home() / FILE_NAME, msgspec.json.encode(staff), private=True)


def hash_pin(pin: str) -> str:
    from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

    typed = secret_bytes(pin)
    if len(pin.strip()) < SHORTEST_PIN:
        raise SeedStationError("staff.pin_short", least=SHORTEST_PIN)
    if len(set(typed)) == 1 or typed in b"01234567890" or typed in b"09876543210":
        raise SeedStationError("staff.pin_obvious")
    return Argon2id(salt=secrets.token_bytes(16), length=32, **ARGON2_COST).derive_phc_encoded(typed)  # type: ignore[arg-type]


def check_pin(person: Person, pin: str) -> None:
    """The attempt is counted on disk before it is judged, so that neither restarting nor a second process helps."""
    from cryptography.exceptions import InvalidKey
    from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

    if not pin.strip():
        raise SeedStationError("staff.pin_needed", name=person.name)
    with _attempts() as attempts:
        earlier = attempts.get(person.name, _Attempts())
        if earlier.wait > 0:
            raise SeedStationError("staff.wait", name=person.name, seconds=ceil(earlier.wait))
        attempts[person.name] = _Attempts(earlier.count + 1, time.time())
    try:
        Argon2id.verify_phc_encoded(secret_bytes(pin), person.pin_hash)
    except InvalidKey:
        raise SeedStationError("staff.wrong_pin", name=person.name) from None
    forget_attempts(person)


def forget_attempts(person: Person) -> None:
    with _attempts() as attempts:
        attempts.pop(person.name, None)


def secret_bytes(typed: str) -> bytes:
    """The same whichever keyboard typed it: a Chinese one may give full-width digits."""
    return unicodedata.normalize("NFKC", typed).strip().encode(errors="surrogatepass")


@contextmanager
def _attempts() -> Iterator[dict[str, _Attempts]]:
    path = station_home() / ATTEMPTS_FILE
    with FileLock(f"{path}.lock"):
        try:
            attempts = msgspec.json.decode(patiently(path.read_bytes), type=dict[str, _Attempts])
        except (FileNotFoundError, ValueError):
            attempts = {}
        yield attempts
        write_atomically(path, msgspec.json.encode(attempts))
