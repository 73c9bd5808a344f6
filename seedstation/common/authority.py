"""Who is acting, and whether they may. Every staff rule is here, and window and commands both come through it.

Someone is either signed in, which lasts, or `acting` with their PIN for one job. What is grave needs the second.
"""

import getpass
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from functools import cache
from pathlib import Path

import msgspec
from filelock import FileLock

from seedstation.common import staff as staff_list
from seedstation.common.errors import SeedStationError
from seedstation.common.files import station_home
from seedstation.common.staff import Person, Role, StaffList, check_pin, hash_pin, load_staff, name_key
from seedstation.common.wording import Message

LOG_FILE = "changes.jsonl"


class Duty(StrEnum):
    RECORD = "record"  # any change to a session, issuing included
    APPROVE = "approve"
    RELEASE_METHODS = "release_methods"
    SET_UP = "set_up"  # the laboratory's details, and whose keys are trusted
    GUARD = "guard"  # the staff list, the backup's passphrase, restoring
    CHANGE_OWN_PIN = "change_own_pin"


ROLES = {
    Duty.RECORD: (Role.TECHNICIAN, Role.APPROVER),
    Duty.APPROVE: (Role.APPROVER,),
    Duty.RELEASE_METHODS: (Role.DEVELOPER,),
    Duty.SET_UP: (Role.ADMINISTRATOR,),
    Duty.GUARD: (Role.ADMINISTRATOR,),
    Duty.CHANGE_OWN_PIN: tuple(Role),
}
NEED_THE_PIN = (Duty.APPROVE, Duty.GUARD, Duty.CHANGE_OWN_PIN)  # a window may have been left unattended


@dataclass(frozen=True)
class Signatory:
    name: str
    staff_list: str = ""  # the ID of the list on which the name was checked; empty if it was not


@dataclass(frozen=True)
class StationChange:
    when: datetime
    by: str
    name_checked: bool
    description: Message


_signed_in: dict[Path, Person] = {}  # by the station's folder
_acting: ContextVar[Callable[[], str] | None] = ContextVar("acting", default=None)
_exempt: ContextVar[bool] = ContextVar("exempt", default=False)


def sign_in(name: str, pin: str) -> None:
    _signed_in[station_home()] = _checked(name, pin)


def sign_out() -> None:
    _signed_in.pop(station_home(), None)


def signed_in() -> str:
    """The name, or nothing."""
    person = _signed_in.get(station_home())
    return person.name if person else ""


@contextmanager
def acting(name_and_pin: Callable[[], tuple[str, str]]) -> Iterator[None]:
    """For this thread and block. They are asked for once, and only if a rule needs them."""
    token = _acting.set(cache(lambda: _checked(*name_and_pin()).name))
    try:
        yield
    finally:
        _acting.reset(token)


@contextmanager
def making_the_example() -> Iterator[None]:
    """Nobody has to sign in. Its names count as unchecked, so it can approve nothing for the station."""
    token = _exempt.set(True)
    try:
        yield
    finally:
        _exempt.reset(token)


def authorise(duty: Duty, name: str = "") -> Signatory:
    """Who does it. A `name` has to be theirs; on a station without a staff list it is taken as typed."""
    if (staff := _staff()) is None:
        return Signatory(name.strip() or login_name())
    person = _present(staff, duty, name)
    if name.strip() and name_key(name) != name_key(person.name):
        raise SeedStationError("staff.pin_needed", name=staff.person(name).name)
    if not set(ROLES[duty]) & set(person.roles):
        roles = [Message("staff.role", role=role) for role in ROLES[duty]]
        raise SeedStationError("staff.not_allowed", name=person.name, duty=duty, roles=roles)
    return Signatory(person.name, staff.id)


def authorise_approval(name: str, analysts: Iterable[Signatory]) -> Signatory:
    approver, staff = authorise(Duty.APPROVE, name), _staff()
    if staff and approver.name not in (allowed := approvers(staff, analysts)):
        raise SeedStationError("staff.own_work", name=approver.name, others=allowed)
    return approver


def approvers(staff: StaffList, analysts: Iterable[Signatory]) -> list[str]:
    """Those who measured none of the lot; all of them if there is no such approver, or the laboratory allows it."""
    everyone, measured = staff.having(Role.APPROVER), {name_key(each.name) for each in analysts}
    independent = [name for name in everyone if name_key(name) not in measured]
    return everyone if staff.own_approval or not independent else independent


def approval_counts(approver: Signatory) -> bool:
    """Not one from before the staff list, from another station's list, or from someone who no longer approves."""
    if (staff := _staff()) is None:
        return not approver.staff_list
    return approver.staff_list == staff.id and approver.name in staff.having(Role.APPROVER)


def login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):
        return "unknown user"


def add_person(name: str, roles: Iterable[Role], pin: str) -> None:
    """The first person begins the staff list, and is an administrator whatever else."""
    name = " ".join(name.split())
    if not (0 < len(name) <= staff_list.LONGEST_NAME and name.isprintable()):
        raise SeedStationError("staff.bad_name", most=staff_list.LONGEST_NAME)

    def add(staff: StaffList) -> tuple[StaffList, Message]:
        if staff.find(name):
            raise SeedStationError("staff.name_taken", name=name)
        person = Person(name, _in_order([*roles, *([] if staff.people else [Role.ADMINISTRATOR])]), hash_pin(pin))
        if not person.roles:
            raise SeedStationError("staff.role_needed")
        return replace(staff, people=(*staff.people, person)), Message("staff.added", name=name, roles=person.roles)

    _change_staff(authorise(Duty.GUARD), add)


def set_roles(name: str, roles: Iterable[Role]) -> None:
    """None for someone who has left."""
    held = _in_order(roles)

    def change(staff: StaffList) -> tuple[StaffList, Message]:
        person = replace(staff.person(name), roles=held)
        if held:
            return _with(staff, person), Message("staff.roles_set", name=person.name, roles=held)
        return _with(staff, person), Message("staff.left", name=person.name)

    _change_staff(authorise(Duty.GUARD), change)


def set_pin(name: str, pin: str) -> None:
    """One's own, or anyone's for an administrator."""

    def change(staff: StaffList) -> tuple[StaffList, Message]:
        person = replace(staff.person(name), pin_hash=hash_pin(pin))
        staff_list.forget_attempts(person)
        return _with(staff, person), Message("staff.pin_set", name=person.name)

    by = authorise(Duty.CHANGE_OWN_PIN)
    own = name_key(by.name) == name_key(name)
    _change_staff(by if own else authorise(Duty.GUARD), change)
    if own and signed_in() == by.name:
        sign_in(name, pin)


def allow_own_approval(allowed: bool) -> None:
    told = Message("staff.own_approval_allowed") if allowed else Message("staff.own_approval_refused")
    _change_staff(authorise(Duty.GUARD), lambda staff: (replace(staff, own_approval=allowed), told))


def log_change(by: Signatory, description: Message) -> None:
    """What concerns the station rather than a session, which has its own audit trail."""
    change = StationChange(
        datetime.now().astimezone().replace(microsecond=0), by.name, bool(by.staff_list), description
    )
    log_lines([msgspec.json.encode(change)])


def log_lines(lines: Iterable[bytes]) -> None:
    path = station_home() / LOG_FILE
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"), path.open("ab") as file:
        file.writelines(b"\n" + line for line in lines)  # first, so that a line torn by a crash spoils no other
        file.flush()
        os.fsync(file.fileno())


def station_changes() -> list[StationChange]:
    """The oldest first."""
    path, changes = station_home() / LOG_FILE, []
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError):
            changes.append(msgspec.json.decode(line, type=StationChange))
    return sorted(changes, key=lambda change: change.when)


def _staff() -> StaffList | None:
    return None if _exempt.get() else load_staff()


def _checked(name: str, pin: str) -> Person:
    if not name.strip():
        raise SeedStationError("needed.name")
    person = (load_staff() or StaffList()).person(name)
    check_pin(person, pin)
    if not person.roles:
        raise SeedStationError("staff.has_left", name=person.name)
    return person


def _present(staff: StaffList, duty: Duty, name: str) -> Person:
    if with_pin := _acting.get():
        return staff.person(with_pin())
    earlier = _signed_in.get(station_home())
    person = staff.find(earlier.name) if earlier else None
    if not (earlier and person and person.pin_hash == earlier.pin_hash):  # a new PIN ends what the old one began
        raise SeedStationError("staff.sign_in")
    if duty in NEED_THE_PIN:
        raise SeedStationError("staff.pin_needed", name=name.strip() or person.name)
    return person


def _change_staff(by: Signatory, change: Callable[[StaffList], tuple[StaffList, Message]]) -> None:
    station_home().mkdir(parents=True, exist_ok=True)
    with FileLock(station_home() / f"{staff_list.FILE_NAME}.lock"):
        before = load_staff()
        if before and before.id != by.staff_list:  # begun by someone else meanwhile
            raise SeedStationError("staff.sign_in")
        staff, description = change(before or StaffList())
        if not staff.having(Role.ADMINISTRATOR):
            raise SeedStationError("staff.administrator_needed")
        staff_list.save_staff(replace(staff, revision=staff.revision + 1))
    log_change(by, description)


def _with(staff: StaffList, person: Person) -> StaffList:
    return replace(staff, people=tuple(person if each.name == person.name else each for each in staff.people))


def _in_order(roles: Iterable[Role]) -> tuple[Role, ...]:
    return tuple(sorted(set(roles), key=list(Role).index))
