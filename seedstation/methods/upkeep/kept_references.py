"""The references and choices that each method was trained with, kept in the station's folder for revising it.

They are not in the method's file, since every session holds a copy of that. A method's are one zip of JSON and arrays.
Photos are kept at their working size and trays whole, once for all the methods that share them.
"""

import hashlib
import io
import logging
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

import msgspec
import numpy as np

from seedstation.common.arrays import Arrays, Floats
from seedstation.common.errors import SeedStationError, refuse_newer
from seedstation.common.files import SourceFile, replacing, station_home, write_atomically
from seedstation.common.language import tr
from seedstation.common.progress import SILENT, Progress, in_threads
from seedstation.common.wording import Message
from seedstation.instruments.duplicates import is_usable
from seedstation.instruments.samples import Sample, Scan
from seedstation.methods.method import KEY_LENGTH
from seedstation.methods.options import TrainingOptions
from seedstation.methods.spectral.standardisation import Residuals
from seedstation.photos.decoding import Photo, photo_from
from seedstation.photos.tray_photos import SeedPhoto, Survey, TrayPhoto
from seedstation.spectra.quality import QualityLimits
from seedstation.spectra.spectrum import Spectrum, Unit

FORMAT_VERSION = 1
MANIFEST = "references.json"
_DAMAGE = (OSError, zipfile.BadZipFile, KeyError, IndexError, ValueError, EOFError)


@dataclass(frozen=True, eq=False)
class Kept:
    samples: tuple[Sample, ...]
    options: TrainingOptions
    residuals: Residuals | None = None  # once they have been converted to another instrument


class _Scan(msgspec.Struct):
    name: str
    path: str
    sha256: str
    index: int
    axis: int
    row: int  # among the values on that axis
    unit: Unit
    details: dict[str, str]


class _Photo(msgspec.Struct):
    path: str
    sha256: str  # of the kept picture
    fingerprint: str  # of the original
    seed: int | None = None  # its number, if the picture is a tray


class _Sample(msgspec.Struct):
    name: str
    label: str | None
    group: str | None
    scans: list[_Scan]
    photo: _Photo | None


class _Version(msgspec.Struct):
    format_version: int


class _Manifest(_Version):
    options: TrainingOptions
    samples: list[_Sample]
    limits: QualityLimits | None
    surveys: dict[str, Survey]  # of each tray, by its picture's SHA-256


def keep_references(method_sha256: str, kept: Kept) -> None:
    """A full disk must not cost the method, which works without them."""
    try:
        _write(_path(method_sha256), kept)
    except SeedStationError as error:
        logging.getLogger(__name__).warning("The references were not kept for revising: %s", error)


def are_kept(method_sha256: str) -> bool:
    return _path(method_sha256).exists()


def kept_references(method_sha256: str, progress: Progress = SILENT) -> Kept | None:
    if not are_kept(method_sha256):
        return None
    try:
        with zipfile.ZipFile(_path(method_sha256)) as archive:
            manifest = _manifest(archive)
            arrays = {name: np.load(io.BytesIO(archive.read(name))) for name in archive.namelist() if name != MANIFEST}
        trays = {
            each.photo.sha256: each.photo for each in manifest.samples if each.photo and each.photo.seed is not None
        }
        opened = {key: TrayPhoto(**vars(_opened(photo)), survey=manifest.surveys[key]) for key, photo in trays.items()}
        samples: list[Sample] = []
        for sample in in_threads(partial(_restored, arrays, opened), manifest.samples):
            progress.report(len(samples) / len(manifest.samples), tr("Reading the method's references"))
            samples.append(sample)
        residuals = (
            Residuals(arrays["residual axis"], arrays["residuals"], manifest.limits) if manifest.limits else None
        )
    except _DAMAGE as error:
        raise SeedStationError("revision.references_damaged") from error
    return Kept(tuple(samples), manifest.options, residuals)


def share_references(method_sha256: str, other_sha256: str) -> None:
    """For another method with the very same ones."""
    if are_kept(method_sha256):
        write_atomically(_path(other_sha256), _path(method_sha256).read_bytes())


def forget_references(method_sha256: str) -> None:
    """For a method that was thrown away unsaved."""
    with suppress(*_DAMAGE, SeedStationError):  # if any list cannot be read, no photo is known to be spare
        spare = _photos_of(_path(method_sha256))
        _path(method_sha256).unlink()
        for path in _folder().glob("*.zip") if spare else ():
            spare -= _photos_of(path)
        for sha256 in spare:
            _photo_path(sha256).unlink()


def _write(path: Path, kept: Kept) -> None:
    samples = [sample for sample in kept.samples if is_usable(sample)]
    axes: dict[bytes, tuple[int, list[Spectrum]]] = {}

    def listed(scan: Scan) -> _Scan:
        spectrum, source = scan.spectrum, scan.source
        axis, alike = axes.setdefault(spectrum.wavenumbers.tobytes(), (len(axes), []))
        alike.append(spectrum)
        place = scan.index, axis, len(alike) - 1
        return _Scan(scan.name, _text(source.path), source.sha256, *place, spectrum.unit, dict(spectrum.details))

    trays = {sample.tray.source.sha256: sample.tray for sample in samples if sample.tray}
    for tray in trays.values():
        _keep_picture(tray.source.read())
    photos = in_threads(lambda sample: _keep_photo(sample.photo) if sample.photo else None, samples)
    entries = [
        _Sample(sample.name, sample.label, sample.group, list(map(listed, filter(is_usable, sample.scans))), photo)
        for sample, photo in zip(samples, photos, strict=True)
    ]
    arrays: Arrays = {f"axis {axis}": spectra[0].wavenumbers for axis, spectra in axes.values()}
    if kept.residuals:
        arrays |= {"residual axis": kept.residuals.axis, "residuals": kept.residuals.rows}
    options = replace(kept.options, weights=None, checkpoints=None)
    limits, surveys = (
        kept.residuals.limits if kept.residuals else None,
        {key: each.survey for key, each in trays.items()},
    )
    manifest = _Manifest(FORMAT_VERSION, options, entries, limits, surveys)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(MANIFEST, msgspec.json.encode(manifest))
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        for axis, spectra in axes.values():
            with archive.open(f"values {axis}", "w", force_zip64=True) as member:
                _save_rows(member, [spectrum.values for spectrum in spectra])


def _save_rows(file: IO[bytes], rows: list[Floats]) -> None:
    """As `np.save` would save them stacked, which takes their memory twice."""
    dtype = np.result_type(*{row.dtype for row in rows})
    header = {"descr": dtype.str, "fortran_order": False, "shape": (len(rows), len(rows[0]))}
    np.lib.format.write_array_header_1_0(file, header)
    for row in rows:
        file.write(row.astype(dtype, copy=False).tobytes())


def _keep_photo(photo: Photo) -> _Photo:
    from PIL import Image

    if isinstance(photo, SeedPhoto):
        return _Photo(_text(photo.source.path), photo.source.sha256, photo.tray.fingerprint, photo.index)
    picture = io.BytesIO()
    Image.fromarray(photo.pixels()).save(picture, "PNG", compress_level=1)
    return _Photo(_text(photo.source.path), _keep_picture(picture.getvalue()), photo.fingerprint)


def _keep_picture(content: bytes) -> str:
    sha256 = hashlib.sha256(content).hexdigest()
    if not _photo_path(sha256).exists():
        write_atomically(_photo_path(sha256), content)
    return sha256


def _opened(kept: _Photo) -> Photo:
    source = SourceFile(kept.path, kept.sha256, _photo_path(kept.sha256).read_bytes)
    return replace(photo_from(source), fingerprint=kept.fingerprint)


def _restored(arrays: Arrays, trays: dict[str, TrayPhoto], entry: _Sample) -> Sample:
    scans = []
    for scan in entry.scans:
        values = arrays[f"values {scan.axis}"][scan.row]
        spectrum = Spectrum(scan.name, arrays[f"axis {scan.axis}"], values, scan.unit, scan.details)
        scans.append(Scan(scan.name, SourceFile(scan.path, scan.sha256, bytes), scan.index, spectrum))
    photo = None
    if kept := entry.photo:
        photo = _opened(kept) if kept.seed is None else trays[kept.sha256].seed_photo(kept.seed)
    return Sample(entry.name, tuple(scans), photo, entry.label, entry.group)


def _manifest(archive: zipfile.ZipFile) -> _Manifest:
    content = archive.read(MANIFEST)
    version = msgspec.json.decode(content, type=_Version).format_version
    refuse_newer(Message("newer.references"), version, FORMAT_VERSION)
    return msgspec.json.decode(content, type=_Manifest)


def _photos_of(path: Path) -> set[str]:
    with zipfile.ZipFile(path) as archive:
        return {sample.photo.sha256 for sample in _manifest(archive).samples if sample.photo}


def _text(path: str) -> str:
    """A folder's name need not be valid Unicode."""
    return path.encode(errors="replace").decode()


def _folder() -> Path:
    return station_home() / "methods" / "references"


def _path(method_sha256: str) -> Path:
    return _folder() / f"{method_sha256[:KEY_LENGTH]}.zip"


def _photo_path(sha256: str) -> Path:
    return _folder() / "pictures" / sha256
