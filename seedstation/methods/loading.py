"""Opening a method of either kind."""

from pathlib import Path

from seedstation.errors import SeedStationError
from seedstation.methods import method_file
from seedstation.methods.method import Method
from seedstation.samples import Kind


def load_method(path: Path) -> Method:
    try:
        if path.stat().st_size > method_file.MAX_BYTES:
            raise method_file.damaged()
        return method_from_bytes(path.read_bytes())
    except SeedStationError as error:
        raise SeedStationError(f"{path}: {error.cause}", error.remedy) from error
    except OSError as error:
        raise SeedStationError(f"The method {path} could not be read: {error.strerror}.") from error


def method_from_bytes(content: bytes) -> Method:
    file = method_file.unpack(content)
    try:
        method = _method_class(file.card.kind)(file)
        reproduced = method.reproduces_stored_cases()
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise method_file.damaged() from error
    if not reproduced:
        raise SeedStationError(
            "The method does not give its stored answers on this PC, so it cannot be trusted here.",
            "Copy the method file again, or reinstall SeedStation.",
        )
    return method


def _method_class(kind: Kind) -> type[Method]:
    if kind is Kind.PHOTOS:
        from seedstation.methods.photo.method import PhotoMethod

        return PhotoMethod

    from seedstation.methods.spectral.method import SpectralMethod

    return SpectralMethod
