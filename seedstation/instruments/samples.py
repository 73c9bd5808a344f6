"""Scans and samples, as import hands them to a method."""

from dataclasses import dataclass
from enum import StrEnum

from seedstation.common.errors import Finding
from seedstation.common.files import SourceFile
from seedstation.common.wording import Message
from seedstation.photos.decoding import Photo
from seedstation.photos.tray_photos import SeedPhoto, TrayPhoto
from seedstation.spectra.spectrum import SIMULATED_MARK, Spectrum

MAX_SCANS_PER_SAMPLE = 200
DUPLICATE = "duplicate"  # the check that refuses what is counted already, here or elsewhere


class Kind(StrEnum):
    SPECTRA = "spectra"
    PHOTOS = "photos"


@dataclass(frozen=True, eq=False)
class Scan:
    name: str
    source: SourceFile
    index: int  # which of the file's spectra
    spectrum: Spectrum  # as the file stores it, with the unit the technician confirmed
    findings: tuple[Finding, ...] = ()  # from import; a failure keeps the scan out of the average


@dataclass(frozen=True, eq=False)
class Sample:
    """One seed: its scans, its photo, or its part of a tray."""

    name: str
    scans: tuple[Scan, ...] = ()
    photo: Photo | None = None
    label: str | None = None  # the known class of a reference
    group: str | None = None
    findings: tuple[Finding, ...] = ()  # from import; a failure rejects the sample

    @property
    def kind(self) -> Kind:
        return Kind.SPECTRA if self.photo is None else Kind.PHOTOS

    @property
    def tray(self) -> TrayPhoto | None:
        """The picture that it was cut from."""
        return self.photo.tray if isinstance(self.photo, SeedPhoto) else None

    @property
    def simulated(self) -> bool:
        if self.tray:
            return SIMULATED_MARK in self.tray.survey.description
        return any(scan.spectrum.simulated for scan in self.scans)


@dataclass(frozen=True)
class Unread:
    """A file that was offered to a lot and gave it no sample."""

    name: str
    message: Message  # why; it names the file too
    part_of_a_file: bool = False  # then `name` is that of one scan in it
