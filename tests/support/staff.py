"""A staff list, and commands run by the people on it."""

from seedstation.common import authority
from seedstation.common.staff import Role

HEAD, TECHNICIAN, SECOND = "Head of laboratory", "Technician", "Second approver"
PINS = {HEAD: "482915", TECHNICIAN: "730164", SECOND: "a longer password"}


def as_person(name, pin=None):
    return authority.acting(lambda: (name, pin or PINS[name]))


def hire(*, second_approver=False):
    authority.add_person(HEAD, Role, PINS[HEAD])
    with as_person(HEAD):
        authority.add_person(TECHNICIAN, [Role.TECHNICIAN], PINS[TECHNICIAN])
        if second_approver:
            authority.add_person(SECOND, [Role.APPROVER], PINS[SECOND])


def log_in(monkeypatch, name):
    """For the commands."""
    monkeypatch.setenv("SEEDSTATION_USER", name)
    monkeypatch.setenv("SEEDSTATION_PIN", PINS[name])
