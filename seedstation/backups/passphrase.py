"""The backup's passphrase, under which the signing keys and the staff list leave the PC.

The station keeps only a public key, so a daily backup can seal them with nobody present and cannot open them again.
The private key travels with each backup, encrypted with AES-GCM under a key that Argon2id derives from the passphrase.
"""

import secrets
from typing import Annotated

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from seedstation.common.errors import SeedStationError
from seedstation.common.staff import ARGON2_COST, secret_bytes

SHORTEST_PASSPHRASE = 12
_NONCE = bytes(12)  # each derived key has its own salt, and encrypts once


class PassphraseNeeded(SeedStationError):
    """It was missing or wrong."""


class Lock(msgspec.Struct, frozen=True):
    public: bytes  # X25519
    private: bytes
    salt: bytes
    # Bounded, since they come from the backup.
    iterations: Annotated[int, msgspec.Meta(ge=1, le=20)]
    lanes: Annotated[int, msgspec.Meta(ge=1, le=8)]
    memory_cost: Annotated[int, msgspec.Meta(ge=64, le=1024**2)]  # KiB


class Sealed(msgspec.Struct, frozen=True):
    lock: Lock
    content: bytes  # HPKE (RFC 9180)


def new_lock(passphrase: str) -> Lock:
    if len(passphrase.strip()) < SHORTEST_PASSPHRASE:
        raise SeedStationError("backup.passphrase_short", least=SHORTEST_PASSPHRASE)
    key = X25519PrivateKey.generate()
    lock = Lock(key.public_key().public_bytes_raw(), b"", secrets.token_bytes(16), **ARGON2_COST)
    private = AESGCM(_derived(lock, passphrase)).encrypt(_NONCE, key.private_bytes_raw(), lock.public)
    return msgspec.structs.replace(lock, private=private)


def seal(lock: Lock, files: dict[str, bytes]) -> Sealed:
    return Sealed(lock, _suite().encrypt(msgspec.json.encode(files), X25519PublicKey.from_public_bytes(lock.public)))


def unseal(sealed: Sealed, passphrase: str) -> dict[str, bytes]:
    if not passphrase.strip():
        raise PassphraseNeeded("backup.passphrase_needed")
    lock = sealed.lock
    try:
        private = AESGCM(_derived(lock, passphrase)).decrypt(_NONCE, lock.private, lock.public)
        content = _suite().decrypt(sealed.content, X25519PrivateKey.from_private_bytes(private))
    except (InvalidTag, ValueError):
        raise PassphraseNeeded("backup.wrong_passphrase") from None
    return msgspec.json.decode(content, type=dict[str, bytes])


def _derived(lock: Lock, passphrase: str) -> bytes:
    hasher = Argon2id(
        salt=lock.salt, length=32, iterations=lock.iterations, lanes=lock.lanes, memory_cost=lock.memory_cost
    )
    return hasher.derive(secret_bytes(passphrase))


def _suite() -> hpke.Suite:
    return hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
