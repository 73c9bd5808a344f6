"""Holding once the values that thousands of records repeat."""

from collections.abc import Hashable
from functools import lru_cache
from typing import TypeVar, cast

Value = TypeVar("Value", bound=Hashable)

RECENT_VALUES = 1024


def interned(value: Value) -> Value:
    """An equal value that was seen lately, or else this one."""
    return cast(Value, _first_seen(value))


def intern_fields(record: object, *names: str) -> None:
    """For a frozen record's `__post_init__`."""
    for name in names:
        object.__setattr__(record, name, _first_seen(getattr(record, name)))


@lru_cache(RECENT_VALUES, typed=True)
def _first_seen(value: object) -> object:
    return value
