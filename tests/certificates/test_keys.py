import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives.serialization import Encoding

from seedstation.certificates import keys
from seedstation.common.errors import SeedStationError
from seedstation.sessions.laboratory import Laboratory, save_laboratory
from tests.support.certified import write_lab_key


def test_one_station_key_is_made_however_many_ask_at_once(station_home):
    save_laboratory(station_home, Laboratory(name="茶" * 40))
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(lambda _: keys.signing_key().public, range(4)))
    assert keys.trusted_keys() == list(set(made))
    assert made[0].name == "茶" * 21


@pytest.mark.skipif(os.name == "nt", reason="on Windows the user's profile folder keeps others out")
def test_only_its_owner_can_read_the_station_key(station_home):
    keys.current_key()
    assert (station_home / "keys" / "station.json").stat().st_mode & 0o077 == 0


def test_an_exported_key_is_public_only_and_reads_back_in_either_encoding(tmp_path):
    keys.export_key(tmp_path / "lab.cer")
    assert b"PRIVATE" not in (tmp_path / "lab.cer").read_bytes()
    (tmp_path / "lab.der").write_bytes(keys.current_key().certificate.public_bytes(Encoding.DER))
    assert (
        keys.read_public_key(tmp_path / "lab.cer") == keys.read_public_key(tmp_path / "lab.der") == keys.current_key()
    )


def test_the_labs_key_stays_locked_and_its_password_is_not_kept(tmp_path, station_home):
    station = keys.current_key()
    fingerprint = write_lab_key(tmp_path / "lab.p12", "pässword")
    with pytest.raises(keys.PasswordNeeded, match="does not open"):
        keys.use_lab_key(tmp_path / "lab.p12", "wrong")
    assert keys.current_key() == station

    keys.use_lab_key(tmp_path / "lab.p12", "pässword")
    (tmp_path / "lab.p12").unlink()
    assert keys.current_key().fingerprint == keys.signing_key("pässword").public.fingerprint == fingerprint
    with pytest.raises(keys.PasswordNeeded, match="locked"):
        keys.signing_key()
    assert not any(b"ssword" in file.read_bytes() for file in station_home.rglob("*") if file.is_file())

    keys.use_station_key()
    assert keys.signing_key("pässword").public == station
    assert fingerprint in [key.fingerprint for key in keys.trusted_keys()]


def test_an_expired_key_is_refused(tmp_path):
    write_lab_key(tmp_path / "lab.p12", days=-1)
    with pytest.raises(SeedStationError, match="valid only from"):
        keys.use_lab_key(tmp_path / "lab.p12", "open sesame")


@pytest.mark.parametrize("content", [b"", b"hello", b"-----BEGIN CERTIFICATE-----\nAAAA\n", b"0" * 2_000_000], ids=len)
@pytest.mark.parametrize("read", [keys.use_lab_key, keys.read_public_key])
def test_a_file_that_is_no_key_is_named(tmp_path, content, read):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(SeedStationError, match=r"^file is (not|too large)"):
        read(tmp_path / "file")


@pytest.mark.parametrize(("content", "message"), [(b"{", "damaged"), (b'{"format_version": 99}', "newer")])
def test_an_unreadable_station_key_is_never_replaced(station_home, content, message):
    keys.current_key()
    (station_home / "keys" / "station.json").write_bytes(content)
    with pytest.raises(SeedStationError, match=message):
        keys.signing_key()
    assert (station_home / "keys" / "station.json").read_bytes() == content


def test_trust_is_withdrawn_by_the_whole_fingerprint_however_it_is_written():
    key = keys.new_key("Other").public
    keys.trust(key)
    with pytest.raises(SeedStationError, match="No trusted key"):
        keys.distrust(key.fingerprint[:9])
    keys.distrust(key.fingerprint.lower().replace(" ", ":"))
    assert not keys.is_trusted(key)


def test_an_exported_key_replaces_only_a_key(session, tmp_path):
    for _ in range(2):
        keys.export_key(tmp_path / "lab.cer")
    with pytest.raises(SeedStationError, match="not replaced"):
        keys.export_key(session.path)


def test_a_damaged_trusted_key_is_named_and_can_be_distrusted(station_home):
    key = keys.current_key()
    next((station_home / "keys" / "trusted").iterdir()).write_bytes(b"")
    with pytest.raises(SeedStationError, match=r"trusted key .* is damaged"):
        keys.trusted_keys()
    keys.distrust(key.fingerprint)
    assert not keys.is_trusted(key)
