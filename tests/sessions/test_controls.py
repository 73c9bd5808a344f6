import json
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from seedstation.backups.backing_up import back_up_to_zip
from seedstation.backups.restoring import restore
from seedstation.cli.main import main
from seedstation.common.errors import SeedStationError
from seedstation.common.files import SourceFile
from seedstation.instruments.samples import Scan
from seedstation.sessions import controls, trail
from seedstation.sessions.control_charts import LOTS, Signal, _Limits, _Scale, control_charts
from seedstation.sessions.control_log import ControlLog
from seedstation.sessions.disclosures import disclosures, failed_checks
from seedstation.sessions.records import CheckKind
from seedstation.sessions.register import Register
from seedstation.sessions.session import Session, read_session
from seedstation.spectra.spectrum import SIMULATED_MARK, Spectrum, Unit
from tests.support.scans import absorbance, band, save
from tests.support.sessions import AXIS, HEALTHY, add_answers, card_only_method, given_result, noise_sample

SIGNED = {"by": "Mei", "reason": "The wrong file"}


@pytest.fixture(autouse=True)
def wait(monkeypatch):
    """Moves the clock on from a morning."""
    present = [trail.now().replace(hour=8) - timedelta(days=90)]
    monkeypatch.setattr(trail, "now", lambda: present[0])
    return lambda **span: present.__setitem__(0, present[0] + timedelta(**span))


def scan(name, values, **details):
    spectrum = Spectrum(name, AXIS, values, Unit.ABSORBANCE, details)
    return Scan(name, SourceFile.holding(name, values.tobytes()), 0, spectrum)


def record_blank(name, water, session=None, **details):
    return controls.record_check(CheckKind.BLANK, scan(name, 0.01 + water * band(AXIS, 3450, 130), **details), session)


def record_control(day, change=0.0):
    values = absorbance(1, day, AXIS, noise=2e-3) + change * band(AXIS, 1400, 200)
    return controls.record_check(CheckKind.CONTROL, scan(f"day {day}", values))[0]


def measure(session, name, lot="L1", distance=None, **details):
    sample = noise_sample(name, list(name.encode()))
    scans = tuple(replace(each, spectrum=replace(each.spectrum, details=details)) for each in sample.scans)
    result = replace(given_result(name, HEALTHY), distance=distance)
    session.add_results(lot, card_only_method(), [replace(sample, scans=scans)], [result])


def linked(state, lot="L1"):
    return [[check.name for check in record.checks.values()] for record in state.lot(lot).records.values()]


def test_the_mornings_check_reaches_every_lot_of_the_day_and_stays_in_its_session(
    session, tmp_path, station_home, wait
):
    wet = scan("wet", 0.5 * band(AXIS, 3450, 130))
    session.add_check("L1", CheckKind.BLANK, wet)
    wait(hours=2)
    with Session(tmp_path / "second.h5", create=True) as second:
        measure(second, "a", "L2")
        wait(days=1)
        measure(second, "b", "L2")
    (station_home / "controls").rename(station_home / "gone")

    state = read_session(tmp_path / "second.h5", check_all=True)
    (check,) = state.lot("L2").checks
    assert linked(state, "L2") == [["wet"], []]
    assert check.failed and check.when.hour == 8
    assert check.scan.source.read() == wet.source.read()


def test_a_check_is_for_its_own_instrument(session):
    record_blank("of 1", 0.01, serial="C-1")
    record_blank("of 2", 0.5, serial="C-2")
    measure(session, "a", serial="c 1")
    measure(session, "b", serial="C-3")
    assert linked(session.state) == [["of 1"], []]
    assert [check.name for check in session.state.lot("L1").checks] == ["of 1"]


def test_scans_taken_in_the_next_day_get_the_check_that_they_were_scanned_under(session, wait):
    day = trail.now().date()
    record_blank("wet", 0.5, time=f"{day}T08:00:00")
    record_blank("dried", 0.01, time=f"{day}T11:00:00")
    wait(days=1)
    record_blank("next day", 0.02, time=f"{trail.now().date()}T08:00:00")
    measure(session, "a", time=f"{day}T09:30:00")
    measure(session, "b", time=f"{day}T12:00:00")
    assert linked(session.state) == [["wet"], ["dried"]]


def test_a_later_check_reaches_a_closed_session_and_one_in_use_before_it_is_certified(session, tmp_path, wait):
    with Session(tmp_path / "closed.h5", create=True) as closed:
        measure(closed, "a")
    measure(session, "b")
    session.approve("L1", by="Mei")
    wait(hours=1)
    _, told = record_blank("wet", 0.5)

    assert {message.code for message in told} == {"controls.lot_updated", "controls.out_of_reach"}
    assert linked(read_session(tmp_path / "closed.h5")) == [["wet"]]
    with pytest.raises(SeedStationError, match="not approved"):
        session.issue("L1", Register(tmp_path), lambda _: b"%PDF-", key_fingerprint="")
    assert linked(session.state) == [["wet"]]


def test_a_check_that_passes_takes_no_approval_away(session):
    measure(session, "a")
    session.approve("L1", by="Mei")
    assert record_blank("dry", 0.01, session)[1] == []
    assert session.state.lot("L1").approval


def test_a_withdrawn_check_stays_on_record_and_the_one_before_takes_its_place(session, station_home, wait):
    record_blank("dry", 0.01)
    wait(hours=1)
    mistake, _ = record_blank("a seed", 0.5)
    wait(hours=1)
    measure(session, "a")
    assert linked(session.state) == [["a seed"]]
    with pytest.raises(SeedStationError, match="reason"):
        controls.withdraw_check(mistake.id, by="Mei", reason=" ", session=session)
    controls.withdraw_check(mistake.id, **SIGNED, session=session)
    measure(session, "b")

    state = read_session(session.path)
    assert linked(state) == [["dry"], ["dry"]]
    assert state.lot("L1").checks[0].withdrawal.reason == "The wrong file"
    assert not failed_checks(state.lot("L1"))
    assert "A failed blank was withdrawn by Mei: The wrong file" in map(str, disclosures(state.lot("L1")))
    assert any("withdrawn by Mei" in str(entry.description) for entry in state.trail)
    assert [point.name for point in control_charts(ControlLog(station_home))[0].points] == ["dry"]


def test_the_example_and_the_station_keep_apart(session, station_home):
    example = scan("example", 0.01 * band(AXIS, 3450, 130), description=SIMULATED_MARK)
    with pytest.raises(SeedStationError, match="simulated"):
        controls.record_check(CheckKind.BLANK, example)
    session.add_check("L2", CheckKind.BLANK, example)
    add_answers(session, [HEALTHY], method=card_only_method(simulated=True))
    session.add_check("L1", CheckKind.SCALE, scan("real", absorbance(1, axis=AXIS)))
    assert not (station_home / "controls").exists()

    record_blank("wet", 0.5, session)
    assert linked(session.state) == [["real"]]
    controls.withdraw_check(session.state.lot("L1").checks[0].id, **SIGNED, session=session)
    assert linked(session.state) == [[]]


def test_restoring_a_backup_adds_to_the_log_and_undoes_no_withdrawal(station_home, tmp_path, monkeypatch):
    first, _ = record_blank("first", 0.01)
    back_up_to_zip(tmp_path / "backup.zip")
    record_blank("second", 0.02)
    controls.withdraw_check(first.id, **SIGNED)
    for home in (station_home, tmp_path / "new PC"):
        monkeypatch.setenv("SEEDSTATION_HOME", str(home))
        restore(tmp_path / "backup.zip")
    assert [bool(check.withdrawal) for check in ControlLog(station_home).checks()] == [True, False]
    assert ControlLog(tmp_path / "new PC").scan(first).name == "first"


@pytest.mark.parametrize(
    ("part", "old", "new", "said"),
    [
        ("checks", '"format_version":1', '"format_version":2', "newer"),
        ("checks", '"findings"', '"find', "damaged"),
        ("scans", '"values":"', '"values":"AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA', "damaged"),
    ],
)
def test_a_check_that_cannot_be_read_is_never_passed_over(session, station_home, part, old, new, said):
    record_blank("wet", 0.5)
    (path,) = (station_home / "controls" / part).iterdir()
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(SeedStationError, match=said):
        measure(session, "a")
    assert not session.state.lots


def test_a_control_sample_that_changes_fails_until_new_limits_are_started(session, wait):
    for day in range(12):
        assert not record_control(day).failed
        wait(days=1)
    assert record_control(12, change=0.02).failed
    measure(session, "a")
    assert [each.code for each in failed_checks(session.state.lot("L1"))] == ["disclosure.failed_control"]
    controls.restart_limits(None, by="Mei", reason="Repaired")
    assert not record_control(13, change=0.02).failed


def test_another_material_fails_as_the_control_even_before_there_are_limits():
    record_control(0)
    assert controls.record_check(CheckKind.CONTROL, scan("other", band(AXIS, 2000, 300)))[0].failed


def test_a_steady_process_seldom_passes_the_limits_and_a_small_lasting_shift_shows():
    def signals(values):
        limits, found = _Limits(_Scale(0.01)), []
        for value in values:
            limits.learn(point := limits.judge("", trail.now(), value))
            found.append(point.signal)
        return found

    runs = np.random.default_rng(0).normal(size=(150, 40))
    assert 0.001 < np.mean([signals(run).count(Signal.OUTSIDE) for run in runs]) / 35 < 0.006
    assert np.mean([Signal.DRIFTING in signals(run + 1.5 * (np.arange(40) >= 20)) for run in runs]) > 0.75


def test_a_lot_that_drifts_shows_while_its_samples_are_still_known(session, station_home, wait):
    for number, distance in enumerate([0.4, 0.42, 0.38, 0.41, 0.39, 0.4, 0.43, 0.8]):
        measure(session, f"s{number}", f"L{number}", distance)
        wait(days=1)
    session.rename_lot("L7", "Last")
    measure(session, "another", "Last", 0.9)
    (chart,) = control_charts(ControlLog(station_home))
    assert chart.subject == LOTS and len(chart.points) == 8
    assert (chart.points[-1].name, chart.points[-1].value) == ("Last", pytest.approx(0.85))
    assert [point.signal for point in chart.points[-2:]] == [Signal.IN_CONTROL, Signal.OUTSIDE]


def test_the_commands_record_chart_and_withdraw(tmp_path, capsys):
    def run(*arguments):
        return main([*map(str, arguments), "--json"]), json.loads(capsys.readouterr().out)

    seed = save(tmp_path / "seed.sp", 1)
    assert run("check", "blank", seed)[1]["id"] is None
    assert run("controls")[1]["checks"] == []
    code, recorded = run("check", "blank", seed, "--record")
    assert code == 1 and run("check", "blank", seed, "--record")[1]["id"] == recorded["id"]
    assert run("controls")[1]["charts"][0]["points"][0]["value"] > 0.15
    _, after = run("controls", "--withdraw", recorded["id"], "--by", "Mei", "--reason", "A seed")
    assert after["charts"] == [] and after["checks"][0]["withdrawal"]["by"] == "Mei"
    assert main(["controls"]) == 0 and "withdrawn by Mei: A seed" in capsys.readouterr().out
