"""The keys that the station signs with, and the keys that it trusts.

A key is known by the SHA-256 fingerprint of its X.509 certificate. Anyone can put any name on a key, so names decide
nothing, and neither do certificate authorities.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, pkcs12
from cryptography.x509.oid import NameOID
from filelock import FileLock

from seedstation.common.errors import SeedStationError, refuse_newer
from seedstation.common.files import check_output, station_home, write_atomically
from seedstation.common.wording import Message
from seedstation.sessions.laboratory import load_laboratory

FORMAT_VERSION = 1
STATION_KEY_LIFE = timedelta(days=30 * 365)
LARGEST_KEY_FILE = 1_000_000
_LONGEST_NAME = 64  # bytes, in X.509


class PasswordNeeded(SeedStationError):
    """The PKCS#12 key is locked, and its password was missing or wrong."""


@dataclass(frozen=True)
class PublicKey:
    certificate: x509.Certificate

    @property
    def fingerprint(self) -> str:
        return self.certificate.fingerprint(hashes.SHA256()).hex(" ", 2).upper()

    @property
    def name(self) -> str:
        subject = self.certificate.subject
        names = subject.get_attributes_for_oid(NameOID.COMMON_NAME)
        return str(names[0].value) if names else subject.rfc4514_string()

    @property
    def pem(self) -> bytes:
        return self.certificate.public_bytes(Encoding.PEM)


@dataclass(frozen=True, eq=False)
class SigningKey:
    public: PublicKey
    private: ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey
    chain: tuple[x509.Certificate, ...] = ()


class _StoredKey(msgspec.Struct):
    format_version: int
    certificate: str = ""  # beside the key, so that it can be shown without the password
    pkcs12: bytes = b""

    @property
    def public(self) -> PublicKey:
        return PublicKey(x509.load_pem_x509_certificate(self.certificate.encode()))


def new_key(name: str) -> SigningKey:
    """A self-signed key that is stored nowhere."""
    private = ec.generate_private_key(ec.SECP256R1())
    short_name = " ".join(name.split()).encode()[:_LONGEST_NAME].decode(errors="ignore") or "SeedStation"
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, short_name)])
    start = datetime.now(UTC) - timedelta(days=1)
    other_uses = ("key_encipherment", "data_encipherment", "key_agreement", "key_cert_sign", "crl_sign")
    only_signing = x509.KeyUsage(True, True, **dict.fromkeys((*other_uses, "encipher_only", "decipher_only"), False))
    certificate = (
        x509.CertificateBuilder(subject, subject, private.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + STATION_KEY_LIFE)
        .add_extension(only_signing, critical=True)
        .sign(private, hashes.SHA256())
    )
    return SigningKey(PublicKey(certificate), private)


def current_key() -> PublicKey:
    """The lab's key if one is in use, else the station's, which is made on first use."""
    return _current().public


def signing_key(password: str = "") -> SigningKey:
    return _unlock(_current().pkcs12, password if uses_lab_key() else "", "The signing key")


def uses_lab_key() -> bool:
    return _path("lab.json").exists()


def use_lab_key(file: Path, password: str = "") -> PublicKey:
    """Sign with this PKCS#12 file from now on. It is copied as it is, and its password is not kept."""
    content = _read_key_file(file)
    public = _unlock(content, password, file.name).public
    _store("lab.json", public, content)
    return public


def use_station_key() -> None:
    """Certificates that the lab's key signed still verify."""
    _path("lab.json").unlink(missing_ok=True)


def export_key(file: Path) -> None:
    """The public half, for buyers."""
    check_output(file, "public key")
    write_atomically(file, current_key().pem)


def read_public_key(file: Path) -> PublicKey:
    content = _read_key_file(file)
    load = x509.load_pem_x509_certificate if b"-----BEGIN" in content else x509.load_der_x509_certificate
    try:
        return PublicKey(load(content))
    except (ValueError, x509.InvalidVersion) as error:
        raise SeedStationError("key.not_public", file=file.name) from error


def trust(key: PublicKey) -> None:
    write_atomically(_trust_file(key.fingerprint), key.pem)


def distrust(fingerprint: str) -> None:
    """Also for a key of the station's own that has been stolen."""
    if not _trust_file(fingerprint).exists():
        raise SeedStationError("key.not_trusted", fingerprint=fingerprint)
    _trust_file(fingerprint).unlink()


def trusted_keys() -> list[PublicKey]:
    found = []
    for file in sorted(_path("trusted").glob("*.pem")):
        try:
            found.append(read_public_key(file))
        except SeedStationError as error:
            raise SeedStationError("key.trusted_damaged", file=file) from error
    return found


def is_trusted(key: PublicKey) -> bool:
    return _trust_file(key.fingerprint).exists()


def _current() -> _StoredKey:
    if uses_lab_key():
        return _load("lab.json")
    if not _path("station.json").exists():
        _path().mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(_path("making.lock")):
            if not _path("station.json").exists():
                key = new_key(load_laboratory(station_home()).name)
                bundle = pkcs12.serialize_key_and_certificates(
                    None, key.private, key.public.certificate, None, NoEncryption()
                )
                _store("station.json", key.public, bundle)
    return _load("station.json")


def _store(name: str, public: PublicKey, bundle: bytes) -> None:
    _path().mkdir(mode=0o700, parents=True, exist_ok=True)
    trust(public)
    stored = _StoredKey(FORMAT_VERSION, public.pem.decode(), bundle)
    write_atomically(_path(name), msgspec.json.encode(stored), private=True)


def _load(name: str) -> _StoredKey:
    try:
        stored = msgspec.json.decode(_path(name).read_bytes(), type=_StoredKey)
        refuse_newer(Message("newer.file", path=_path(name)), stored.format_version, FORMAT_VERSION)
        stored.public  # noqa: B018 (parsing it is the check)
    except (msgspec.DecodeError, ValueError) as error:
        raise SeedStationError("key.damaged", path=_path(name)) from error
    return stored


def _unlock(bundle: bytes, password: str, name: str) -> SigningKey:
    try:
        private, certificate, chain = pkcs12.load_key_and_certificates(bundle, password.encode() or None)
    except (ValueError, UnsupportedAlgorithm) as error:
        if "password" not in str(error):
            raise SeedStationError("key.not_pkcs12", name=name) from error
        if password:
            raise PasswordNeeded("key.wrong_password", name=name) from error
        raise PasswordNeeded("key.locked", name=name) from error
    if certificate is None or not isinstance(private, ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey):
        raise SeedStationError("key.no_private_key", name=name)
    first, last = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    if not first <= datetime.now(UTC) <= last:
        raise SeedStationError("key.out_of_date", name=name, first=first.date(), last=last.date())
    return SigningKey(PublicKey(certificate), private, tuple(chain))


def _read_key_file(file: Path) -> bytes:
    if file.stat().st_size > LARGEST_KEY_FILE:
        raise SeedStationError("key.too_large", file=file.name)
    return file.read_bytes()


def _compact(fingerprint: str) -> str:
    return "".join(filter(str.isalnum, fingerprint)).upper()


def _trust_file(fingerprint: str) -> Path:
    return _path("trusted", f"{_compact(fingerprint)}.pem")


def _path(*parts: str) -> Path:
    return station_home().joinpath("keys", *parts)
