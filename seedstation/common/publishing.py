"""Records as other programs get them in JSON: messages in English, whatever language people are shown."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from operator import attrgetter

import msgspec

from seedstation.common.errors import Finding
from seedstation.common.wording import ENGLISH, Message


def published(value: object) -> object:
    """A copy for msgspec to encode, in which each message, at any depth, is its text."""
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Message):
        return ENGLISH.text(value)
    if isinstance(value, Finding):
        return _finding(value)
    if isinstance(value, tuple | list):
        return [published(item) for item in value]
    if isinstance(value, Mapping):
        return {key: published(item) for key, item in value.items()}
    if isinstance(value, msgspec.Struct):
        return dict(zip(value.__struct_encode_fields__, map(published, msgspec.structs.astuple(value)), strict=True))
    if is_dataclass(value):
        # `also_published` maps further keys to attribute paths, for keys that earlier releases had.
        paths = {field.name: field.name for field in fields(value)} | getattr(value, "also_published", {})
        return {key: published(attrgetter(path)(value)) for key, path in paths.items()}
    return value


def _finding(finding: Finding) -> dict[str, object]:
    return {
        "check": finding.check,
        "severity": finding.severity,
        "cause": ENGLISH.text(finding.message),
        "remedy": ENGLISH.remedy(finding.message),
        "subject": finding.subject,
        "value": finding.value,
        "limit": finding.limit,
        "unit": finding.unit,
        "code": finding.message.code,
        "values": finding.message.values,
    }
