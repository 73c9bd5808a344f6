import json
import shutil
import subprocess
import sys

import pytest

from seedstation.cli.main import main
from seedstation.sessions.register import Register
from seedstation.sessions.session import Session, read_session
from tests.support.certified import LOT, session_with, write_lab_key
from tests.support.methods import lot_samples, tiny_method
from tests.support.pdfs import all_text


@pytest.fixture
def certify(session, tmp_path, monkeypatch):
    session.close()
    monkeypatch.chdir(tmp_path)
    return lambda *options: main(["certify", "session.h5", "--lot", LOT, "--out", "c.pdf", *options])


def test_from_scans_to_a_verified_certificate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    samples = lot_samples(["dry healthy", "dry mouldy", "plastic"])
    results = tiny_method().classify(samples)
    with Session(tmp_path / "s.h5", create=True) as session:
        session.add_results(LOT, tiny_method(), samples, results)
    assert (
        main(["certify", "s.h5", "--lot", LOT, "--out", "c.pdf", "--customer", "茶 & Co", "--approved-by", "Approver"])
        == 0
    )
    assert main(["verify", "c.pdf", "--json"]) == 0
    certificate = json.loads(capsys.readouterr().out)["certificate"]
    assert certificate["details"]["customer"] == "茶 & Co"
    assert [line["class"] for line in certificate["samples"]] == ["dry healthy", "dry mouldy", None]
    printed = all_text((tmp_path / "c.pdf").read_bytes())
    assert results[0].peaks
    assert all(f"{peak.wavenumber:.1f} {peak.absorbance:.3f} {peak.assignment}" in printed for peak in results[0].peaks)


def test_a_draft_changes_nothing_and_works_beside_an_open_session(certify, tmp_path, capsys):
    with Session(tmp_path / "session.h5") as session:
        assert certify("--customer", "Tea Co") == 0
        assert read_session(session.path).trail == session.state.trail
    assert "Tea Co" in all_text((tmp_path / "c.pdf").read_bytes())
    assert main(["verify", "c.pdf"]) == 1
    assert capsys.readouterr().out.startswith("Draft")


def test_a_draft_replaces_a_draft_but_never_a_certificate(certify, tmp_path, capsys):
    assert [certify(), certify(), certify("--approved-by", "Approver")] == [0, 0, 0]
    issued = (tmp_path / "c.pdf").read_bytes()
    assert certify() == 1
    assert "c.pdf is signed" in capsys.readouterr().err
    assert (tmp_path / "c.pdf").read_bytes() == issued


def test_a_sample_whose_name_cannot_be_printed_is_renamed(certify, tmp_path, capsys):
    rename = ["review", "session.h5", "--lot", LOT, "--rename"]
    assert main([*rename, "seed001", "بذرة"]) == 0
    assert certify("--approved-by", "Approver") == 1
    assert "review --rename" in capsys.readouterr().err
    assert main([*rename, "بذرة", "first seed"]) == certify("--approved-by", "Approver") == 0
    assert "first seed" in all_text((tmp_path / "c.pdf").read_bytes())


def test_another_customer_needs_a_reason_and_until_then_the_certificate_stands(certify, capsys):
    assert certify("--approved-by", "Approver") == 0
    assert certify("--approved-by", "Approver", "--customer", "Other") == 1
    assert "add --reason" in capsys.readouterr().err
    assert certify("--approved-by", "Approver") == 0
    assert capsys.readouterr().err.startswith("Reprinted")
    assert certify("--approved-by", "Approver", "--customer", "Other", "--reason", "Sold on") == 0
    assert "which replaces" in capsys.readouterr().err


@pytest.mark.parametrize("options", [("--approved-by", " "), ("--reason", "Typo")])
def test_wrong_calls(certify, options):
    with pytest.raises(SystemExit, match="2"):
        certify(*options)


def test_keys_are_used_exported_and_trusted(certify, tmp_path, monkeypatch, capsys):
    fingerprint = write_lab_key(tmp_path / "lab.p12")
    assert main(["keys", "--use", "lab.p12"]) == 1
    assert "SEEDSTATION_KEY_PASSWORD" in capsys.readouterr().err
    monkeypatch.setenv("SEEDSTATION_KEY_PASSWORD", "open sesame")
    assert main(["keys", "--use", "lab.p12"]) == main(["keys", "--export", "lab.cer"]) == 0
    assert fingerprint in capsys.readouterr().out
    assert certify("--approved-by", "Approver") == 0

    monkeypatch.setenv("SEEDSTATION_HOME", str(tmp_path / "buyer"))
    assert main(["verify", "c.pdf"]) == 1
    assert main(["keys", "--trust", "lab.cer"]) == main(["verify", "c.pdf"]) == 0
    assert main(["keys", "--distrust", fingerprint]) == 0
    assert main(["verify", "c.pdf"]) == 1


def certified_at_once(folder, lots):
    """What `certify` says for the sessions a and b, started together."""
    command = [sys.executable, "-m", "seedstation", "certify", "--approved-by", "Approver"]
    running = [
        subprocess.Popen(
            [*command, f"{name}.h5", "--lot", lot, "--out", f"{name}.pdf"], cwd=folder, stderr=subprocess.PIPE
        )
        for name, lot in zip("ab", lots, strict=True)
    ]
    return [process.communicate()[1] for process in running]


def test_two_copies_issued_at_the_same_moment_give_one_certificate(tmp_path, station_home):
    session_with(tmp_path / "a.h5", ["dry healthy"]).close()
    shutil.copy(tmp_path / "a.h5", tmp_path / "b.h5")
    said = certified_at_once(tmp_path, [LOT, LOT])
    assert sorted(each.startswith(b"Issued certificate") for each in said) == [False, True]
    assert len(Register(station_home).search()) == 1


def test_two_processes_on_a_new_station_share_one_key_and_no_number(tmp_path, station_home):
    session_with(tmp_path / "a.h5", ["dry healthy"], lot="A").close()
    with session_with(tmp_path / "b.h5", ["dry healthy"] * 2, lot="B") as session:
        session.exclude("B", "seed001", by="Approver", reason="Lot A's seed")
    assert all(each.startswith(b"Issued certificate") for each in certified_at_once(tmp_path, "AB"))
    first, second = Register(station_home).search()
    assert first.number != second.number
    assert first.key_fingerprint == second.key_fingerprint
