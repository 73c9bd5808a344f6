"""A photo that has been taken in."""

from dataclasses import dataclass, field

from seedstation.sources import SourceFile


@dataclass(frozen=True, eq=False)
class Photo:
    source: SourceFile
    fingerprint: str  # of the pixels, so that a renamed or retagged copy is recognised
    thumbnail: bytes = field(repr=False)  # an upright JPEG without metadata, for galleries and certificates
