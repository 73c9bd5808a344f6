"""Scans, samples and results as a session stores them: plain values, with bytes and arrays named by their hash."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import PureWindowsPath

import msgspec
import numpy as np

from seedstation.common.arrays import Floats
from seedstation.common.errors import Finding, with_subject_renamed
from seedstation.common.files import SourceFile
from seedstation.common.interning import intern_fields, interned
from seedstation.common.wording import Message
from seedstation.instruments.samples import Sample, Scan
from seedstation.methods.card import Instrument
from seedstation.methods.results import Result
from seedstation.photos.decoding import Photo
from seedstation.photos.tray_photos import SeedPhoto, Survey, TrayPhoto
from seedstation.sessions.packed import Deflated, PackedFigures, PackedPeaks
from seedstation.sessions.storage.contents import Attachments, Contents
from seedstation.spectra.spectrum import Spectrum, Unit

KEPT_SURVEYS = 32


@dataclass(frozen=True, slots=True)
class StoredArray:
    sha256: str
    dtype: str
    shape: tuple[int, ...]

    def __post_init__(self) -> None:
        intern_fields(self, "dtype", "shape")

    def load(self, contents: Contents) -> Floats:
        return np.frombuffer(contents.read_array(self.sha256), self.dtype).reshape(self.shape)


@dataclass(frozen=True, slots=True)
class StoredFile:
    path: str
    sha256: str

    def load(self, contents: Contents) -> SourceFile:
        return SourceFile(self.path, self.sha256, partial(contents.read_file, self.sha256))


@dataclass(frozen=True, slots=True)
class StoredScan:
    name: str
    file: StoredFile
    index: int
    spectrum_name: str
    wavenumbers: StoredArray
    values: StoredArray
    unit: Unit
    details: dict[str, str]
    warnings: tuple[Message, ...]
    findings: tuple[Finding, ...]

    def __post_init__(self) -> None:
        intern_fields(self, "wavenumbers", "warnings")
        object.__setattr__(self, "details", {interned(key): interned(text) for key, text in self.details.items()})

    def load(self, contents: Contents) -> Scan:
        wavenumbers, values = self.wavenumbers.load(contents), self.values.load(contents)
        spectrum = Spectrum(self.spectrum_name, wavenumbers, values, self.unit, self.details, self.warnings)
        return Scan(self.name, self.file.load(contents), self.index, spectrum, self.findings)


class _PackedScans(Deflated[StoredScan]):
    __slots__ = ("instruments",)  # which every judgement of the lot asks for

    def __init__(self, scans: Sequence[StoredScan]) -> None:
        super().__init__(scans, StoredScan)
        self.instruments: tuple[Instrument, ...] = ()


@dataclass(frozen=True, slots=True)
class StoredTray:
    """Of the whole picture."""

    fingerprint: str
    thumbnail: str
    survey: str  # the hash of its JSON

    def load(self, file: StoredFile, contents: Contents) -> TrayPhoto:
        return _loaded_tray(self, file, contents)


@lru_cache(KEPT_SURVEYS)
def _loaded_tray(tray: StoredTray, file: StoredFile, contents: Contents) -> TrayPhoto:
    """Its seeds share it, and so also one decoding of the picture."""
    survey = msgspec.json.decode(contents.read_file(tray.survey), type=Survey)
    return TrayPhoto(file.load(contents), tray.fingerprint, contents.read_file(tray.thumbnail), survey)


@dataclass(frozen=True, slots=True)
class StoredRegion:
    tray: StoredTray
    index: int  # of its outline in the survey

    def __post_init__(self) -> None:
        intern_fields(self, "tray")


@dataclass(frozen=True, slots=True)
class StoredPhoto:
    file: StoredFile
    fingerprint: str
    thumbnail: str
    region: StoredRegion | None = None  # of a seed on a tray

    def load(self, contents: Contents) -> Photo:
        thumbnail = contents.read_file(self.thumbnail)
        if self.region is None:
            return Photo(self.file.load(contents), self.fingerprint, thumbnail)
        tray = self.region.tray.load(self.file, contents)
        return SeedPhoto(tray.source, self.fingerprint, thumbnail, tray, self.region.index)


@dataclass(frozen=True, slots=True)
class StoredSample:
    name: str
    scans: Sequence[StoredScan]
    photo: StoredPhoto | None
    group: str | None
    findings: tuple[Finding, ...]
    simulated: bool

    def load(self, contents: Contents) -> Sample:
        scans = tuple(scan.load(contents) for scan in self.scans)
        photo = self.photo.load(contents) if self.photo else None
        return Sample(self.name, scans, photo, group=self.group, findings=self.findings)

    def packed(self) -> "StoredSample":
        """For keeping in memory, and no longer for saving."""
        return replace(self, name=interned(self.name), scans=_PackedScans(self.scans) if self.scans else ())

    def instruments(self, contents: Contents) -> tuple[Instrument, ...]:
        """One for each scan."""
        if isinstance(self.scans, _PackedScans) and self.scans.instruments:
            return self.scans.instruments
        stated = interned(
            tuple(Instrument.stated(scan.details, scan.wavenumbers.load(contents)) for scan in self.scans)
        )
        if isinstance(self.scans, _PackedScans):
            self.scans.instruments = stated
        return stated

    @property
    def files(self) -> list[StoredFile]:
        return [self.photo.file] if self.photo else [scan.file for scan in self.scans]

    @property
    def file_names(self) -> list[str]:
        return [PureWindowsPath(file.path).name for file in self.files]

    def renamed(self, name: str) -> "StoredSample":
        return replace(self, name=name, findings=with_subject_renamed(self.findings, self.name, name))


@dataclass(frozen=True, slots=True)
class StoredResult:
    summary: Result
    spectrum: StoredArray | None
    evidence: StoredArray | None

    def load(self, contents: Contents) -> Result:
        return replace(
            self.summary,
            probabilities=dict(self.summary.probabilities),
            peaks=tuple(self.summary.peaks),
            spectrum=self.spectrum.load(contents) if self.spectrum else None,
            evidence=self.evidence.load(contents) if self.evidence else None,
        )

    def packed(self) -> "StoredResult":
        """For keeping in memory, and no longer for saving."""
        summary = self.summary
        repeated = {
            name: interned(getattr(summary, name)) for name in ("sample", "candidates", "best_class", "accepted_scans")
        }
        peaks = PackedPeaks(summary.peaks) if summary.peaks else ()
        probabilities = PackedFigures(summary.probabilities)
        return replace(self, summary=replace(summary, peaks=peaks, probabilities=probabilities, **repeated))

    def renamed(self, name: str) -> "StoredResult":
        findings = with_subject_renamed(self.summary.findings, self.summary.sample, name)
        return replace(self, summary=replace(self.summary, sample=name, findings=findings))


@dataclass
class Packer:
    """Makes the stored forms for one save, and collects the bytes and arrays that they name."""

    attachments: Attachments = field(default_factory=Attachments)
    trays: dict[TrayPhoto, StoredTray] = field(default_factory=dict)

    def array(self, values: Floats) -> StoredArray:
        values = np.ascontiguousarray(values, values.dtype.newbyteorder("<"))
        sha256 = hashlib.sha256(values.data).hexdigest()
        self.attachments.arrays[sha256] = values
        return StoredArray(sha256, values.dtype.str, values.shape)

    def file(self, source: SourceFile) -> StoredFile:
        self.attachments.files[source.sha256] = source
        # A file name that is not valid Unicode cannot be written as JSON.
        return StoredFile(source.path.encode(errors="backslashreplace").decode(), source.sha256)

    def content(self, name: str, content: bytes) -> str:
        return self.file(SourceFile.holding(name, content)).sha256

    def scan(self, scan: Scan) -> StoredScan:
        spectrum = scan.spectrum
        return StoredScan(
            scan.name,
            self.file(scan.source),
            scan.index,
            spectrum.name,
            self.array(spectrum.wavenumbers),
            self.array(spectrum.values),
            spectrum.unit,
            dict(spectrum.details),
            spectrum.warnings,
            scan.findings,
        )

    def sample(self, sample: Sample) -> StoredSample:
        scans = tuple(self.scan(scan) for scan in sample.scans)
        photo = self._photo(sample.photo) if sample.photo else None
        return StoredSample(sample.name, scans, photo, sample.group, sample.findings, sample.simulated)

    def result(self, result: Result) -> StoredResult:
        # JSON has no NaN, which a model can give for something far from its references.
        position = result.map_position
        summary = replace(
            result,
            peaks=tuple(result.peaks),
            spectrum=None,
            evidence=None,
            probabilities={name: value for name, value in result.probabilities.items() if math.isfinite(value)},
            map_position=position if position and all(map(math.isfinite, position)) else None,
        )
        return StoredResult(
            summary,
            None if result.spectrum is None else self.array(result.spectrum),
            None if result.evidence is None else self.array(result.evidence),
        )

    def _photo(self, photo: Photo) -> StoredPhoto:
        region = StoredRegion(self._tray(photo.tray), photo.index) if isinstance(photo, SeedPhoto) else None
        thumbnail = self.content("thumbnail", photo.thumbnail)
        return StoredPhoto(self.file(photo.source), photo.fingerprint, thumbnail, region)

    def _tray(self, tray: TrayPhoto) -> StoredTray:
        if tray not in self.trays:
            survey = self.content("survey", msgspec.json.encode(tray.survey, enc_hook=np.generic.item))
            self.trays[tray] = StoredTray(tray.fingerprint, self.content("thumbnail", tray.thumbnail), survey)
        return self.trays[tray]
